"""How many readers and cases a study needs, from a pilot, its own cases or assumptions."""

from pathlib import Path
from typing import Any

from mammoreader.analysis.study_size import SizePlan, size_protocol, size_study
from mammoreader.errors import UserError
from mammoreader.workflows.analysis import is_table, load_reads, split_options


def plan_size(
    pilot: str | Path | None = None,
    *,
    study: str | Path | None = None,
    plot: str | Path | None = None,
    unblind: bool = False,
    force: bool = False,
    **options: Any,
) -> SizePlan:
    """Size a study of one modality against chance, or of two against each other.

    `study` gives the endpoint, readers, cases and prevalence; so does a `pilot` that nobody has
    read yet. `options` are those of the `power` command, with `target` for `--power`.
    """
    if plot is not None and Path(plot).suffix not in (".png", ".svg"):
        raise UserError(f"{plot}: end the name of a plot with .png or .svg.")
    if pilot is not None and study is None and _is_unread(Path(pilot)):
        pilot, study = None, pilot
    layout, options = split_options(options)
    data = None if pilot is None else load_reads(pilot, unblind=unblind, **layout)
    if study is None:
        plan = size_study(data, **options)
    else:
        from mammoreader.workflows.study.results import planned_cases

        plan = size_protocol(*planned_cases(study), data, **options)
    if plot is not None:
        from mammoreader.report.power_figure import power_figure
        from mammoreader.report.style import save_figure

        save_figure(power_figure(plan), Path(plot), force)
    return plan


def _is_unread(path: Path) -> bool:
    if is_table(path) or path.suffix.lower() == ".zip":
        return False

    from mammoreader.workflows.study.management import study_status

    return not any(reader.done for reader in study_status(path).readers)
