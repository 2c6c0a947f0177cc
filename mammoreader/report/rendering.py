"""Drawing all of a document's figures, for whatever lays it out."""

from typing import NamedTuple

from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress
from mammoreader.report.document import Document, FigureBlock
from mammoreader.report.style import figure_bytes


class Rendered(NamedTuple):
    """The width and height are in inches."""

    data: bytes
    width: float
    height: float


def rendered_figures(document: Document, kind: str, progress: Progress) -> dict[str, Rendered]:
    """By name. Matplotlib draws one at a time, and meanwhile the next one's images are read."""

    def render(picture: FigureBlock) -> tuple[str, Rendered]:
        figure = picture.draw()
        data = figure_bytes(figure, kind, picture.dpi)
        return picture.name, Rendered(data, *figure.get_size_inches())

    return dict(in_parallel(render, document.pictures(), "Drawing figures", progress))
