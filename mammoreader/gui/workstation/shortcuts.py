"""The sheet of shortcuts, made from the same commands that the keys run."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QLabel, QWidget

from mammoreader.gui.widgets import label
from mammoreader.workstation.keys import DRAFT_COMMANDS, MOUSE, Command

_COLUMNS = 4
_ARROWS = "Left or Right or Up or Down"


def spelled(keys: Iterable[str]) -> str:
    """As this system writes them."""
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(QKeySequence(key).toString(native) or key for key in keys)


def shortcut_sheet(parent: QWidget, commands: Sequence[Command]) -> QDialog:
    sheet = QDialog(parent)
    sheet.setWindowTitle("Shortcuts")
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    sheet.setStyleSheet("QLabel { font-size: 12px }")
    row = QHBoxLayout(sheet)
    row.setContentsMargins(20, 8, 20, 16)
    row.setSpacing(22)
    columns = [QGridLayout() for _ in range(_COLUMNS)]
    for heading, lines in sorted(_sections(commands).items(), key=lambda each: -len(each[1])):
        grid = min(columns, key=QGridLayout.rowCount)
        title = _cell(heading, "heading")
        title.setContentsMargins(0, 10, 0, 0)
        grid.addWidget(title, grid.rowCount(), 0, 1, 2)
        for name, keys in lines:
            line = grid.rowCount()
            grid.addWidget(_cell(name), line, 0)
            grid.addWidget(_cell(keys, "muted"), line, 1)
    for grid in columns:
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(3)
        grid.setRowStretch(grid.rowCount(), 1)
        row.addLayout(grid)
    return sheet


def _sections(commands: Sequence[Command]) -> dict[str, list[tuple[str, str]]]:
    """Commands of one name share a line."""
    keys: dict[tuple[str, str], list[str]] = {}
    for command in (*commands, *DRAFT_COMMANDS):
        keys.setdefault((command.section, command.name.rstrip("…")), []).extend(command.keys)
    sections = {"Mouse": list(MOUSE)}
    for (section, name), own in keys.items():
        arrows = " or ".join(own).replace("Shift+", "") == _ARROWS
        words = own[0].replace("Left", "arrows") if arrows else spelled(own)
        sections.setdefault(section, []).append((name, words))
    return sections


def _cell(text: str, role: str = "") -> QLabel:
    cell = label(text, role)
    cell.setWordWrap(False)
    return cell
