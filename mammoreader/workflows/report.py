"""The report, as PDF or HTML, and its figures as files."""

from pathlib import Path
from typing import Any

from mammoreader.analysis.results import Analysis
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent, tracked
from mammoreader.report.content.outline import results_document
from mammoreader.report.document import Document
from mammoreader.report.style import save_figure
from mammoreader.workflows.analysis import analyze, check_output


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
    _check_suffix(out)
    check_output(source, out, force)
    if figures is not None:
        refuse_existing(Path(figures), force)
    document = report_document(analyze(source, pseudonyms=not names, **options), Path(source))
    write_document(document, out, force, progress)
    if figures is not None:
        save_figures(document, Path(figures), force, progress)
    return out


def report_document(analysis: Analysis, study: Path) -> Document:
    """The results with the images that fooled readers. No real image is ever put in a report."""
    images = {}
    if analysis.data.study and analysis.data.design.has_arms and analysis.most_misjudged:
        from mammoreader.workflows.study.results import case_pictures

        found = case_pictures(study, [int(case.case) for case in analysis.most_misjudged])
        paired = analysis.data.design.is_paired
        images = {
            case.case: found[int(case.case)][case.truth if paired else 0]
            for case in analysis.most_misjudged
            if int(case.case) in found
        }
    return results_document(analysis, images)


def write_document(
    document: Document, out: Path, force: bool = False, progress: Progress = silent
) -> None:
    _check_suffix(out)
    with new_file(out, force) as scratch:
        if out.suffix.lower() == ".pdf":
            from mammoreader.report.pdf import write_pdf

            write_pdf(document, scratch, progress)
        else:
            from mammoreader.report.html import write_html

            write_html(document, scratch, progress)


def save_figures(
    document: Document, folder: Path, force: bool = False, progress: Progress = silent
) -> list[Path]:
    pictures = tracked(document.pictures(), "Saving figures", progress)
    return [
        path for each in pictures for path in save_figure(each.draw(), folder / each.name, force)
    ]


def _check_suffix(out: Path) -> None:
    if out.suffix.lower() not in (".pdf", ".html", ".htm"):
        raise UserError(f"{out}: end the name of a report with .pdf or .html.")
