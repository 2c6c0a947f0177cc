"""Labels and buttons in the application's style. `role` names a rule in resources/style.qss."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget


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


def stacked(rows: Sequence[Sequence[QWidget]], stretching: QWidget, margin: int = 0) -> QVBoxLayout:
    """Rows of widgets, of which the one that holds `stretching` takes the spare height."""
    column = QVBoxLayout()
    column.setContentsMargins(margin, margin, margin, margin)
    column.setSpacing(7)
    for row in rows:
        line = QHBoxLayout()
        for widget in row:
            line.addWidget(widget)
        column.addLayout(line, int(stretching in row))
    return column


def dropped_files(event: QDropEvent) -> list[str]:
    """The files among what is being dragged, or has been dropped."""
    return [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
