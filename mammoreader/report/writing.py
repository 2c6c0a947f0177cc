"""Saving a document in the format that its name asks for, and its figures as files."""

from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.outputs import new_file
from mammoreader.progress import Progress, silent, tracked
from mammoreader.report.document import Document
from mammoreader.report.style import save_figure

FORMATS = {"Word, to edit (*.docx)": ".docx", "PDF (*.pdf)": ".pdf", "Web page (*.html)": ".html"}


def write_document(
    document: Document, out: Path, force: bool = False, progress: Progress = silent
) -> None:
    check_suffix(out)
    with new_file(out, force) as scratch:
        if out.suffix.lower() == ".pdf":
            from mammoreader.report.pdf import write_pdf

            write_pdf(document, scratch, progress)
        elif out.suffix.lower() == ".docx":
            from mammoreader.report.word import write_word

            write_word(document, scratch, progress)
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


def check_suffix(out: Path) -> None:
    if out.suffix.lower() not in (*FORMATS.values(), ".htm"):
        raise UserError(f"{out}: end the name with .docx, .pdf or .html.")
