"""Exporting reads for spreadsheets, R, iMRMC and RJafroc."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoreader.analysis.formats.exporting import Exported, export_format, write_reads
from mammoreader.workflows.analysis import check_output, load_reads

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults


def export(
    source: "str | Path | StudyResults",
    out: str | Path,
    *,
    format: str | None = None,
    names: bool = False,
    unblind: bool = False,
    force: bool = False,
    **layout: Any,
) -> Exported:
    """Write the reads in the format that `out`'s suffix implies, or in `format`.

    Readers get pseudonyms unless `names` is set. `layout` says how to read a table.
    """
    out = Path(out)
    kind = export_format(out, format)
    check_output(source, out, force)
    data = load_reads(source, unblind=unblind, **layout)
    return write_reads(data, out, kind, names, force)
