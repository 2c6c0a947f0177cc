"""The report, as Word, PDF or HTML, its figures as files, and the bundle of data to share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoreader.analysis.results import Analysis
from mammoreader.databases import is_study_file
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.report.content.outline import results_document
from mammoreader.report.document import Document
from mammoreader.report.writing import check_suffix, save_figures, write_document
from mammoreader.workflows.analysis import analyze, check_output

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults


def write_report(
    source: str | Path,
    out: str | Path,
    *,
    figures: str | Path | None = None,
    names: bool = False,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Path:
    """Write the report of a study or a table; `options` are those of `analyze`.

    Readers get pseudonyms unless `names` is set. `figures` is a folder for SVG and PNG copies.
    """
    out = Path(out)
    check_suffix(out)
    check_output(source, out, force)
    if figures is not None:
        refuse_existing(Path(figures), force)
    document = report_document(analyze(source, pseudonyms=not names, **options), Path(source))
    write_document(document, out, force, progress)
    if figures is not None:
        save_figures(document, Path(figures), force, progress)
    return out


def share_data(
    source: "str | Path | StudyResults",
    out: str | Path,
    *,
    unblind: bool = False,
    force: bool = False,
) -> Path:
    """Write a zip of pseudonymous reads, dictionary and protocol, which `analyze` takes."""
    from mammoreader.analysis.formats.bundle import write_bundle

    out = Path(out)
    if out.suffix.lower() != ".zip":
        raise UserError(f"{out}: end the name of a data-sharing bundle with .zip.")
    check_output(source, out, force)
    analysis = analyze(source, unblind=unblind, pseudonyms=True)
    if analysis.data.study is None:
        raise UserError(f"{source} is a table, with no protocol to share. Use `export` for it.")
    with new_file(out, force) as scratch:
        write_bundle(analysis.data.study, analysis.conclusion, analysis.as_dict(), scratch)
    return out


def report_document(analysis: Analysis, study: Path) -> Document:
    """The results with the images that fooled readers. No real image is ever put in a report."""
    images = {}
    if analysis.data.design.has_arms and analysis.most_misjudged and is_study_file(study):
        from mammoreader.workflows.study.results import case_pictures

        found = case_pictures(study, [int(case.case) for case in analysis.most_misjudged])
        paired = analysis.data.design.is_paired
        images = {
            case.case: found[int(case.case)][case.truth if paired else 0]
            for case in analysis.most_misjudged
            if int(case.case) in found
        }
    return results_document(analysis, images)
