"""Labels and buttons in the application's style. `role` names a rule in resources/style.qss."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton


def label(text: str = "", role: str = "") -> QLabel:
    """A wrapping label that never reads its text as markup. Roles: title, heading, muted, alert."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setProperty("role", role)
    return widget


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """A button whose text is shown as given. Roles: primary, quiet."""
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: on_click())
    return widget
