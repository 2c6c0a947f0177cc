"""A document as an A4 PDF."""

import io
from pathlib import Path
from typing import Any

from reportlab import platypus, rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle

from mammoreader.phrases import sentence
from mammoreader.progress import Progress, silent
from mammoreader.report.columns import GUTTER, column_widths
from mammoreader.report.document import Document, FigureBlock, Paragraph, TableBlock, runs
from mammoreader.report.pdf_text import BOLD, REGULAR, Typesetter
from mammoreader.report.rendering import Rendered, rendered_figures
from mammoreader.report.style import INK

_MARGIN = 52
_WIDTH = A4[0] - 2 * _MARGIN - 12
_CELL_SIZE = 7.5
_MUTED = "#555C66"
_SHORT_TABLE_ROWS = 25
rl_config.useA85 = 0  # Spelling pictures out as text is slow, and makes them a quarter larger.


def _style(size: float, **settings: Any) -> Any:
    defaults = {"fontName": REGULAR, "leading": 1.4 * size, "textColor": INK}
    return ParagraphStyle("", fontSize=size, **(defaults | settings))


_STYLES = {
    "title": _style(18, fontName=BOLD, spaceAfter=2),
    "subtitle": _style(9.5, textColor=_MUTED),
    "heading 1": _style(12.5, fontName=BOLD, textColor="#0B5480", spaceBefore=16, spaceAfter=5),
    "heading 2": _style(9.5, fontName=BOLD, spaceBefore=9, spaceAfter=3),
    "item": _style(8, leftIndent=14, firstLineIndent=-14, spaceAfter=3),
    "body": _style(9, spaceAfter=6),
    "conclusion": _style(
        9,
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
    figures = rendered_figures(document, "png", progress)
    story = [layout.text(document.title, "title"), layout.text(document.subtitle, "subtitle")]
    headings: list[Any] = []
    for level, section in document.walk():
        story += [platypus.PageBreak()] if section.supplement else []
        headings.append(layout.text(section.title, f"heading {level}"))
        for block in section.blocks:
            if isinstance(block, Paragraph):
                parts, whole = [layout.text(block.text, block.role, block.lead)], False
            elif isinstance(block, FigureBlock):
                parts = [platypus.Spacer(0, 8), _image(figures[block.name]), layout.caption(block)]
                whole = True
            else:
                parts, whole = layout.table(block), len(block.rows) <= _SHORT_TABLE_ROWS
            if whole:
                story.append(platypus.KeepTogether([*headings, *parts]))
            else:
                room = 30 * (len(headings) + 1) + 60 * isinstance(block, TableBlock)
                story += [platypus.CondPageBreak(room), *headings, *parts]
            headings = []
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
        self._type = Typesetter("".join(document.texts()))
        self._labels = document.labels()

    def text(self, text: str, style: str, lead: str = "", anchor: str = "") -> Any:
        markup = [f'<a name="{anchor}"/>'] if anchor else []
        markup += [f"<b>{self._type.markup(lead)}.</b> "] if lead else []
        for kind, piece in runs(text, self._labels):
            around = {
                "text": "{}",
                "gap": '<font backColor="#FFF3A8">{}</font>',
                "label": '<a href="#{0}" color="#0B5480">{0}</a>',
            }[kind]
            markup.append(around.format(self._type.markup(piece)))
        return platypus.Paragraph("".join(markup), _STYLES[style])

    def caption(self, block: TableBlock | FigureBlock) -> Any:
        return self.text(sentence(block.caption, start=False), "caption", block.label, block.label)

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
            *((f"{side}PADDING", (0, 0), (-1, -1), GUTTER / 2) for side in ("LEFT", "RIGHT")),
        ]
        widths = column_widths(
            block, _WIDTH, lambda text, bold: self._type.width(text, _CELL_SIZE, bold)
        )
        grid = platypus.Table(cells, widths, style=rules, repeatRows=1, splitInRow=1)
        note = [self.text(block.note, "note")] if block.note else []
        return [self.caption(block), grid, *note, platypus.Spacer(0, 6)]


def _image(figure: Rendered) -> Any:
    data, width, height = figure
    scale = min(_WIDTH / width, 620 / height)
    return platypus.Image(io.BytesIO(data), width * scale, height * scale, mask=None)


def _number_page(canvas: Any, template: Any) -> None:
    canvas.setFont(REGULAR, 7.5)
    canvas.setFillColor(_MUTED)
    canvas.drawCentredString(A4[0] / 2, _MARGIN / 2, str(template.page))
