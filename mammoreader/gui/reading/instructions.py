"""A study's instructions, formatted. Nothing in them can open a file, a link or a connection."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel

from mammoreader.gui.widgets import label

_WIDEST_PICTURE = 620
_STYLE = """<style>
h1 { font-size: large } h2, h3 { font-size: medium } th, td { padding: 3px 14px 3px 0 }
</style>"""


def instructions_label(instructions: str, pictures: Mapping[str, bytes]) -> QLabel:
    """`pictures` are the study's own PNG files. Any other is left as its caption."""

    def picture(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
        png = pictures.get(str(tokens[index].attrs["src"]), b"")
        caption = escape(tokens[index].content)
        if not (width := min(QImage.fromData(png).width(), _WIDEST_PICTURE)):
            return f"[Picture: {caption}]"
        shown = f'<img width="{width}" src="data:image/png;base64,{b64encode(png).decode()}">'
        return f"{shown}<br><small>{caption}</small>" if caption else shown

    markdown = MarkdownIt("zero", {"breaks": True})
    markdown.enable(["heading", "list", "table", "emphasis", "newline", "escape", "image"])
    markdown.add_render_rule("image", picture)
    widget = label()
    widget.setTextFormat(Qt.TextFormat.RichText)
    widget.setText(_STYLE + markdown.render(instructions))
    widget.setStyleSheet("font-size: 16px")
    return widget
