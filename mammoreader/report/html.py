"""A document as one self-contained HTML page."""

import base64
from functools import partial
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from mammoreader.locations import resource_path
from mammoreader.phrases import sentence
from mammoreader.progress import Progress, silent, tracked
from mammoreader.report.document import Document, runs
from mammoreader.report.style import figure_bytes


def write_html(document: Document, path: Path, progress: Progress = silent) -> None:
    drawings = {
        picture.name: base64.b64encode(figure_bytes(picture.draw(), "svg", picture.dpi)).decode()
        for picture in tracked(document.pictures(), "Drawing figures", progress)
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.globals |= {
        "runs": partial(runs, labels=set()),
        "sentence": partial(sentence, start=False),
    }
    template = resource_path("report", "report.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(document=document, drawings=drawings)
    path.write_text(page, encoding="utf-8")
