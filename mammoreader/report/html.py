"""A document as one self-contained HTML page."""

import base64
from functools import partial
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from mammoreader.locations import resource_path
from mammoreader.phrases import sentence
from mammoreader.progress import Progress, silent
from mammoreader.report.document import Document, runs
from mammoreader.report.rendering import rendered_figures


def write_html(document: Document, path: Path, progress: Progress = silent) -> None:
    figures = rendered_figures(document, "svg", progress)
    drawings = {name: base64.b64encode(figure.data).decode() for name, figure in figures.items()}
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.globals |= {
        "runs": partial(runs, labels=set()),
        "sentence": partial(sentence, start=False),
    }
    template = resource_path("report", "report.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(document=document, drawings=drawings)
    path.write_text(page, encoding="utf-8")
