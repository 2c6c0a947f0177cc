"""A document as a Word file to edit: styles, numbered captions and cross-references are Word's."""

import io
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Mm, Pt, RGBColor

from mammoreader.phrases import sentence
from mammoreader.progress import Progress, silent
from mammoreader.report.columns import column_widths
from mammoreader.report.document import Document, FigureBlock, Paragraph, TableBlock, runs
from mammoreader.report.rendering import Rendered, rendered_figures

_WIDTH, _TALLEST = 460, 560  # In points.
_CELL_SIZE = 8
_SHORT_TABLE_ROWS = 25
_FONT = "Arial"
_ROLES = {"body": "Normal", "conclusion": "Key Result", "note": "Note", "item": "List Item"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_word(document: Document, path: Path, progress: Progress = silent) -> None:
    figures = rendered_figures(document, "png", progress)
    writer = _Writer(document)
    for level, section in document.walk():
        heading = writer.paragraph(section.title, f"Heading {level}")
        heading.paragraph_format.page_break_before = section.supplement or None
        for block in section.blocks:
            if isinstance(block, Paragraph):
                writer.paragraph(block.text, _ROLES[block.role], block.lead)
            elif isinstance(block, FigureBlock):
                writer.figure(block, figures[block.name])
            else:
                writer.table(block)
    with path.open("wb") as stream:
        writer.file.save(stream)


class _Writer:
    def __init__(self, document: Document) -> None:
        self.file: Any = docx.Document()
        self._labels, self._bookmarks = document.labels(), count(1)
        about = self.file.core_properties
        about.title, about.author, about.comments = _clean(document.title), "", ""
        about.created = about.modified = datetime.now(UTC)
        _set_styles(self.file.styles)
        # Finding a style by its name is slow, and a table asks once for every cell.
        self._styles = {style.name: style.style_id for style in self.file.styles}
        page = self.file.sections[0]
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = Emu((Mm(210) - Pt(_WIDTH)) // 2)
        foot = page.footer.paragraphs[0]
        foot.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _field(foot, "PAGE", "1")
        self.paragraph(document.title, "Title")
        self.paragraph(document.subtitle, "Subtitle")

    def paragraph(self, text: str, style: str, lead: str = "") -> Any:
        paragraph = self.file.add_paragraph()
        if lead:
            paragraph.add_run(f"{_clean(lead)}. ", "Strong")
        self._fill(paragraph, text, style)
        return paragraph

    def figure(self, block: FigureBlock, figure: Rendered) -> None:
        inches = min(0.97 * _WIDTH, _TALLEST * figure.width / figure.height) / 72
        holder = self.paragraph("", "Normal")
        holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        shape = holder.add_run().add_picture(io.BytesIO(figure.data), Inches(inches))
        shape._inline.docPr.set("descr", _clean(block.caption))
        self._caption(block)

    def table(self, block: TableBlock) -> None:
        self._caption(block).paragraph_format.keep_with_next = True
        grid = self.file.add_table(0, len(block.header), "Ruled")
        grid.autofit = False
        for column, width in zip(grid.columns, column_widths(block, _WIDTH, _width), strict=True):
            column.width = Pt(width)
        short = len(block.rows) <= _SHORT_TABLE_ROWS
        for index, texts in enumerate((block.header, *block.rows)):
            row = grid.add_row()
            flags = ("cantSplit", "tblHeader") if index == 0 else ("cantSplit",) * short
            row._tr.get_or_add_trPr().extend(map(_element, flags))
            for cell, text in zip(row.cells, texts, strict=True):
                paragraph = cell.paragraphs[0]
                self._fill(paragraph, text, "Table Text" if index else "Table Heading")
                if short and (block.note or index < len(block.rows)):
                    paragraph.paragraph_format.keep_with_next = True
        self.paragraph(block.note, "Note")

    def _fill(self, paragraph: Any, text: str, style: str) -> None:
        paragraph._p.style = self._styles[style]
        for kind, piece in runs(_clean(text), self._labels):
            if kind == "label":
                _field(paragraph, rf"REF {_bookmark(piece)} \h \* MERGEFORMAT", piece)
            elif kind == "gap":
                paragraph.add_run(piece).font.highlight_color = WD_COLOR_INDEX.YELLOW
            else:
                paragraph.add_run(piece)

    def _caption(self, block: TableBlock | FigureBlock) -> Any:
        paragraph = self.paragraph("", "Caption")
        if block.label:
            series, identifier = block.label.rstrip("0123456789"), str(next(self._bookmarks))
            paragraph._p.append(
                _element("bookmarkStart", id=identifier, name=_bookmark(block.label))
            )
            paragraph.add_run(series)
            counter = series.strip().replace(" ", "_")
            _field(paragraph, rf"SEQ {counter} \* ARABIC", block.label.removeprefix(series))
            paragraph._p.append(_element("bookmarkEnd", id=identifier))
            paragraph.add_run(". ")
        paragraph.add_run(_clean(sentence(block.caption, start=False)))
        return paragraph


def _set_styles(styles: Any) -> None:
    for name, size, bold, before, after in (
        ("Normal", 10, False, 0, 7),
        ("Title", 20, True, 0, 4),
        ("Subtitle", 11, False, 0, 10),
        ("Heading 1", 14, True, 18, 5),
        ("Heading 2", 11, True, 12, 4),
        ("Caption", 9, False, 8, 5),
        ("Key Result", 10, False, 0, 7),
        ("Note", 8, False, 3, 8),
        ("List Item", 9, False, 0, 3),
        ("Table Text", _CELL_SIZE, False, 1.5, 1.5),
        ("Table Heading", _CELL_SIZE, True, 2, 2),
    ):
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        # The template's theme fonts would override the font that is set here.
        style.element.get_or_add_rPr().clear()
        style.font.name, style.font.size, style.font.bold = _FONT, Pt(size), bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.0 if size < 10 else 1.15
    ruled = styles.add_style("Ruled", WD_STYLE_TYPE.TABLE)
    ruled.base_style = styles["Normal Table"]
    margins = [_element(side, w="60", type="dxa") for side in ("left", "right")]
    borders = _element("tblBorders", _rule("top", 8), _rule("bottom", 8))
    under_header = _element("tcPr", _element("tcBorders", _rule("bottom", 4)))
    ruled.element.append(_element("tblPr", borders, _element("tblCellMar", *margins)))
    ruled.element.append(_element("tblStylePr", under_header, type="firstRow"))


def _rule(side: str, eighths: int) -> Any:
    return _element(side, val="single", sz=str(eighths), color="000000")


def _element(tag: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): text for key, text in attributes.items()})
    element.extend(children)
    return element


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    """A field that Word keeps up to date, and what it shows until then (ECMA-376, 17.16.2)."""
    code = _element("instrText")
    code.text = instruction
    for part in (
        _element("fldChar", fldCharType="begin"),
        code,
        _element("fldChar", fldCharType="separate"),
    ):
        paragraph.add_run()._r.append(part)
    paragraph.add_run(shown)
    paragraph.add_run()._r.append(_element("fldChar", fldCharType="end"))


def _bookmark(label: str) -> str:
    return f"_Ref_{label.replace(' ', '_')}"


def _width(text: str, bold: bool) -> float:
    from reportlab.pdfbase.pdfmetrics import stringWidth

    # Arial has Helvetica's widths.
    return float(stringWidth(text, "Helvetica-Bold" if bold else "Helvetica", _CELL_SIZE))


def _clean(text: str) -> str:
    return _NOT_XML.sub(" ", text)
