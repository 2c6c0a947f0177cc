"""The toolbar's icons, from the line drawings in resources/icons.toml."""

import tomllib
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from mammoreader.locations import resource_path

_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><g fill="none" stroke="{ink}" '
    'stroke-width="1.6" stroke-linecap="round" stroke-linejoin="round">{drawing}</g></svg>'
)
_INKS = {QIcon.Mode.Normal: "#d3d9e1", QIcon.Mode.Disabled: "#4b515a"}
_SIDE = 66


@cache
def _drawings() -> dict[str, str]:
    return tomllib.loads(resource_path("icons.toml").read_text(encoding="utf-8"))


def icon(name: str) -> QIcon:
    """Empty for a name that has no drawing."""
    made = QIcon()
    for mode, ink in _INKS.items() if name in _drawings() else ():
        pixmap = QPixmap(_SIDE, _SIDE)
        pixmap.fill(Qt.GlobalColor.transparent)
        source = _SVG.format(ink=ink, drawing=_drawings()[name].replace("INK", ink))
        with QPainter(pixmap) as painter:
            QSvgRenderer(source.encode()).render(painter)
        made.addPixmap(pixmap, mode)
    return made
