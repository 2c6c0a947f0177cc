"""A document as an A4 PDF."""

import io
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle

from mammoreader.progress import Progress, silent, tracked
from mammoreader.report.document import Document, FigureBlock, Paragraph, TableBlock
from mammoreader.report.pdf_text import BOLD, REGULAR, Typesetter
from mammoreader.report.style import INK, figure_bytes

_MARGIN = 52
_WIDTH = A4[0] - 2 * _MARGIN - 12
_CELL_SIZE, _CELL_PADDING = 7.5, 4
_MUTED = "#555C66"
_SHORT_TABLE_ROWS = 25


def _style(size: float, **settings: Any) -> Any:
    defaults = {"fontName": REGULAR, "leading": 1.4 * size, "textColor": INK}
    return ParagraphStyle("", fontSize=size, **(defaults | settings))


_STYLES = {
    "title": _style(18, fontName=BOLD, spaceAfter=2),
    "heading": _style(12, fontName=BOLD, textColor="#0B5480", spaceBefore=16, spaceAfter=5),
    "body": _style(9, spaceAfter=6),
    "conclusion": _style(
        10,
        backColor="#EEF5FA",
        borderPadding=8,
        leftIndent=8,
        rightIndent=8,
        spaceBefore=14,
        spaceAfter=14,
    ),
    "note": _style(7.5, textColor=_MUTED, spaceBefore=3, spaceAfter=3),
    "caption": _style(8.5, spaceBefore=8, spaceAfter=4),
    "cell": _style(_CELL_SIZE, leading=9.5),
    "header": _style(_CELL_SIZE, leading=9.5, fontName=BOLD),
}


def write_pdf(document: Document, path: Path, progress: Progress = silent) -> None:
    layout = _Layout(document)
    images = {
        picture.name: _image(picture)
        for picture in tracked(document.pictures(), "Drawing figures", progress)
    }
    story = [layout.text(document.title, "title"), layout.text(document.subtitle, "note")]
    for section in document.sections:
        heading = [layout.text(section.title, "heading")]
        for block in section.blocks:
            if isinstance(block, Paragraph):
                parts = [layout.text(block.text, block.role)]
            elif isinstance(block, FigureBlock):
                parts = [platypus.Spacer(0, 10), images[block.name], layout.caption(block)]
            else:
                parts = layout.table(block)
            if isinstance(block, TableBlock) and len(block.rows) > _SHORT_TABLE_ROWS:
                story += [platypus.CondPageBreak(140), *heading, *parts]
            else:
                story.append(platypus.KeepTogether([*heading, *parts]))
            heading = []
    with path.open("wb") as stream:
        template = platypus.SimpleDocTemplate(
            stream,
            pagesize=A4,
            leftMargin=_MARGIN,
            rightMargin=_MARGIN,
            topMargin=_MARGIN,
            bottomMargin=_MARGIN,
            title=document.title,
            author="",
            creator="mammoreader",
            initialFontName=REGULAR,
        )
        template.build(story, onFirstPage=_number_page, onLaterPages=_number_page)


class _Layout:
    def __init__(self, document: Document) -> None:
        self._type = Typesetter("".join(_all_text(document)))
        self._numbers = {"Table": count(1), "Figure": count(1)}

    def text(self, text: str, style: str) -> Any:
        return platypus.Paragraph(self._type.markup(text), _STYLES[style])

    def caption(self, block: TableBlock | FigureBlock) -> Any:
        kind = "Table" if isinstance(block, TableBlock) else "Figure"
        text = self._type.markup(block.caption.removesuffix("."))
        return platypus.Paragraph(
            f"<b>{kind} {next(self._numbers[kind])}.</b> {text}.", _STYLES["caption"]
        )

    def table(self, block: TableBlock) -> list[Any]:
        cells = [[self.text(cell, "header") for cell in block.header]]
        cells += [[self.text(cell, "cell") for cell in row] for row in block.rows]
        rules = [
            ("LINEABOVE", (0, 0), (-1, 0), 0.9, INK),
            ("LINEBELOW", (0, 0), (-1, 0), 0.5, INK),
            ("LINEBELOW", (0, -1), (-1, -1), 0.9, INK),
            ("FONTNAME", (0, 0), (-1, -1), REGULAR),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            *((f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("TOP", "BOTTOM")),
            *((f"{side}PADDING", (0, 0), (-1, -1), _CELL_PADDING) for side in ("LEFT", "RIGHT")),
        ]
        grid = platypus.Table(cells, self._widths(block), style=rules, repeatRows=1, splitInRow=1)
        note = [self.text(block.note, "note")] if block.note else []
        return [self.caption(block), grid, *note, platypus.Spacer(0, 6)]

    def _widths(self, block: TableBlock) -> list[float]:
        """Columns as wide as their cells; if the page is too narrow, the widest give way."""
        needs, gutter = [], 2 * _CELL_PADDING + 1
        for header, *cells in zip(block.header, *block.rows, strict=True):
            words = (self._type.width(word, _CELL_SIZE, bold=True) for word in header.split())
            lines = (self._type.width(cell, _CELL_SIZE) for cell in set(cells))
            needs.append(max(*words, *lines, 0) + gutter)
        headers = (self._type.width(header, _CELL_SIZE, bold=True) for header in block.header)
        roomy = [max(need, header + gutter) for need, header in zip(needs, headers, strict=True)]
        for widths in (roomy, needs):
            if sum(widths) <= _WIDTH:
                return [width + (_WIDTH - sum(widths)) / len(widths) for width in widths]
        room, cap = _WIDTH, _WIDTH
        for place, need in enumerate(sorted(needs)):
            cap = room / (len(needs) - place)
            if need > cap:
                break
            room -= need
        return [min(need, cap) for need in needs]


def _image(picture: FigureBlock) -> Any:
    figure = picture.draw()
    width, height = figure.get_size_inches() * 72
    scale = min(_WIDTH / width, 620 / height)
    return platypus.Image(
        io.BytesIO(figure_bytes(figure)), width * scale, height * scale, mask=None
    )


def _all_text(document: Document) -> Iterator[str]:
    yield document.title
    for block in document.blocks():
        if isinstance(block, TableBlock):
            yield from (block.caption, block.note, *block.header)
            yield from (cell for row in block.rows for cell in row)
        else:
            yield block.text if isinstance(block, Paragraph) else block.caption


def _number_page(canvas: Any, template: Any) -> None:
    canvas.setFont(REGULAR, 7.5)
    canvas.setFillColor(_MUTED)
    canvas.drawCentredString(A4[0] / 2, _MARGIN / 2, str(template.page))
