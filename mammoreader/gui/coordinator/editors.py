"""Widgets that each edit one value of a protocol, behind one small interface."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.widgets import button, dropped_files

_TABLES = "Tables (*.csv *.tsv *.xlsx);;All files (*)"


@dataclass(frozen=True)
class Editor:
    widget: QWidget
    value: Callable[[], Any]
    show: Callable[[Any], object]
    edited: SignalInstance


class Choice(QComboBox):
    """Ignores the wheel, so that scrolling a form never changes a protocol."""

    def __init__(self, options: Mapping[Any, str]) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(options)

    def offer(self, options: Mapping[Any, str]) -> None:
        self.clear()
        for value, words in options.items():
            self.addItem(words, value)

    def choose(self, value: Any) -> None:
        self.setCurrentIndex(self.findData(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _Number(QDoubleSpinBox):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        # A click puts the caret inside a word such as "None", where every digit is refused.
        if event.text().isdecimal() and self.text() == self.specialValueText():
            self.selectAll()
        super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class PathLine(QLineEdit):
    """Takes a path that is typed, pasted with its quotes, or dropped."""

    def path(self) -> str:
        typed = self.text().strip().strip('"')
        return str(Path(typed).expanduser()) if typed.startswith("~/") else typed

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_files(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.setText(dropped_files(event)[0])


def text(hint: str = "") -> Editor:
    line = QLineEdit(placeholderText=hint)
    return Editor(line, lambda: line.text().strip(), line.setText, line.textChanged)


def paragraphs(height: int) -> Editor:
    box = QPlainTextEdit(tabChangesFocus=True)
    box.setFixedHeight(height)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return Editor(box, box.toPlainText, box.setPlainText, box.textChanged)


def illustrated(height: int) -> Editor:
    """Paragraphs in Markdown, with a way to put a picture in them."""
    holder, words = QWidget(), paragraphs(height)
    words.widget.setToolTip("**bold**, *italic*, # Heading, and lists that start with - or 1.")

    def add_picture() -> None:
        kinds = "Pictures (*.png *.jpg *.jpeg)"
        if chosen := QFileDialog.getOpenFileName(holder, "Add a picture", "", kinds)[0]:
            words.show(f"{words.value().rstrip()}\n\n![]({chosen})")

    column = QVBoxLayout(holder)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    column.addWidget(words.widget)
    column.addWidget(button("Add a picture…", add_picture, "quiet"), 0, Qt.AlignmentFlag.AlignRight)
    holder.setFocusProxy(words.widget)
    return Editor(holder, words.value, words.show, words.edited)


def words(hint: str = "", separator: str = ",") -> Editor:
    """A list, typed with semicolons or the separator between its items."""
    line = QLineEdit(placeholderText=hint)
    shown: list[str] = []

    def value() -> list[str]:
        if line.text() == f"{separator} ".join(shown):  # a loaded item may itself hold a comma
            return list(shown)
        typed = line.text().replace(";", separator).split(separator)
        return [word.strip() for word in typed if word.strip()]

    def show(items: list[str]) -> None:
        shown[:] = items
        line.setText(f"{separator} ".join(items))

    return Editor(line, value, show, line.textChanged)


def amounts(hint: str) -> Editor:
    """A number for each name, typed as "normal 80" or "80 normal". The protocol refuses others."""
    items = words(hint)

    def value() -> dict[str, float | str]:
        typed: dict[str, float | str] = {}
        for item in items.value():
            last = re.fullmatch(r"(?P<name>.+?)[\s=:]+(?P<amount>\d{1,9}(\.\d+)?)", item)
            if found := last or re.fullmatch(r"(?P<amount>\d{1,9})\s+(?P<name>.+)", item):
                amount = found["amount"]
                typed[found["name"]] = int(amount) if amount.isdecimal() else float(amount)
            else:
                typed[item] = "no number"
        return typed

    def show(given: Mapping[str, float]) -> None:
        items.show([f"{name} {amount:g}" for name, amount in given.items()])

    return Editor(items.widget, value, show, items.edited)


def files(hint: str, kinds: str) -> Editor:
    row, items = QWidget(), words(hint, separator=";")

    def choose() -> None:
        chosen = QFileDialog.getOpenFileNames(row, hint, "", kinds)[0]
        items.show(list(dict.fromkeys([*items.value(), *chosen])))

    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(items.widget, 1)
    layout.addWidget(button("Choose…", choose))
    row.setFocusProxy(items.widget)
    return Editor(row, items.value, items.show, items.edited)


def number(low: float, high: float, decimals: int = 0, unit: str = "", lowest: str = "") -> Editor:
    """`lowest` is the word shown for the lowest value, such as "none"."""
    box = _Number(decimals=decimals, minimum=low, maximum=high)
    box.setSpecialValueText(lowest)
    box.setSuffix(f" {unit}" if unit else "")
    box.setSingleStep(0.01 if decimals > 1 else 1)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    box.setFixedWidth(150)
    convert = float if decimals else int
    return Editor(box, lambda: convert(box.value()), box.setValue, box.valueChanged)


def optional_whole(hint: str) -> Editor:
    """Empty is None. Anything but digits is passed on as it is, for the protocol to refuse."""
    line = QLineEdit(placeholderText=hint)

    def value() -> int | str | None:
        typed = line.text().strip()
        return int(typed) if typed.isdecimal() and len(typed) < 30 else typed or None

    return Editor(
        line,
        value,
        lambda given: line.setText("" if given is None else str(given)),
        line.textChanged,
    )


def switch(words: str) -> Editor:
    box = QCheckBox(words)
    return Editor(box, box.isChecked, box.setChecked, box.toggled)


def ticks(options: Mapping[Any, str], columns: int = 1) -> Editor:
    """Any of several values."""
    holder = QWidget()
    group, grid = QButtonGroup(holder, exclusive=False), QGridLayout(holder)
    grid.setContentsMargins(0, 0, 0, 0)
    boxes = {value: QCheckBox(words) for value, words in options.items()}
    for place, box in enumerate(boxes.values()):
        group.addButton(box)
        grid.addWidget(box, *divmod(place, columns))

    def ticked() -> list[str]:
        return [value for value, box in boxes.items() if box.isChecked()]

    def show(values: list[str] | None) -> None:
        for value, box in boxes.items():
            box.setChecked(value in (values or ()))

    return Editor(holder, ticked, show, group.buttonToggled)


def choice(options: Mapping[Any, str]) -> Editor:
    box = Choice(options)
    return Editor(box, box.currentData, box.choose, box.currentIndexChanged)


def place(hint: str, tables: bool = False) -> Editor:
    """A folder, or with `tables` also a table."""
    row, line = QWidget(), PathLine(placeholderText=hint)

    def take(chosen: str) -> None:
        if chosen:
            line.setText(chosen)

    def choose_folder() -> None:
        take(QFileDialog.getExistingDirectory(row, "Choose a folder", line.path()))

    def choose_table() -> None:
        take(QFileDialog.getOpenFileName(row, "Choose a table", line.path(), _TABLES)[0])

    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(line, 1)
    layout.addWidget(button("Folder…", choose_folder))
    if tables:
        layout.addWidget(button("Table…", choose_table))
    row.setFocusProxy(line)
    return Editor(row, line.path, line.setText, line.textChanged)
