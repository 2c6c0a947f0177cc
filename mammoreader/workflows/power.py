"""How many readers and cases a study needs, from a pilot or from assumptions."""

from pathlib import Path
from typing import Any

from mammoreader.analysis.study_size import SizePlan, size_study
from mammoreader.workflows.analysis import load_reads, split_options


def plan_size(
    pilot: str | Path | None = None,
    *,
    unblind: bool = False,
    **options: Any,
) -> SizePlan:
    """Size a study of one modality against chance, or of two against each other.

    `options` are those of the `power` command, with `target` for `--power`.
    """
    layout, options = split_options(options)
    data = None if pilot is None else load_reads(pilot, unblind=unblind, **layout)
    return size_study(data, **options)
