"""Editors for the parts of a protocol that are lists: generators, options and conditions."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.editors import Editor
from mammoreader.gui.widgets import button


class Generators(QWidget):
    """One folder for each generator. A first row left empty is the shipped one."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.folders: list[Editor] = []
        self._names: list[str] = []
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._column.addWidget(button("Add another generator", self.add_row, "quiet"))

    def editor(self) -> Editor:
        return Editor(self, self._value, self._show, self.edited)

    def add_row(self, name: str = "", place: str = "") -> None:
        folder = editors.place("Its samples or model" if self.folders else "The shipped generator")
        folder.show(place)
        folder.edited.connect(lambda: self.edited.emit())
        self._column.insertWidget(len(self.folders), folder.widget)
        self.folders.append(folder)
        self._names.append(name)

    def _value(self) -> dict[str, str]:
        # A folder's name could be a patient's, so generators are numbered and not named after it.
        rows = enumerate(zip(self._names, self.folders, strict=True), 1)
        chosen = {
            name or f"generator {number}": folder.value()
            for number, (name, folder) in rows
            if folder.value() or name or number == 1
        }
        return {} if list(chosen.values()) == [""] else chosen

    def _show(self, generators: dict[str, str]) -> None:
        for folder in self.folders:
            folder.widget.hide()
            folder.widget.deleteLater()
        self.folders, self._names = [], []
        for name, place in generators.items() or [("", "")]:
            self.add_row(name, place)


class Options(QTableWidget):
    """A question's options, with an empty row at the end to type the next one in."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(0, 4)
        self.setHorizontalHeaderLabels(["Option", "Key", "Score", "Definition"])
        for column in (0, 3):
            self.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultSectionSize(60)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(26)
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.setFixedHeight(192)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setStyleSheet("QTableWidget { gridline-color: #2a2f38; }")
        self.cellChanged.connect(self._changed)

    def editor(self) -> Editor:
        return Editor(self, self._value, self._show, self.edited)

    def _changed(self, row: int) -> None:
        if row == self.rowCount() - 1 and self._text(row, 0):
            self.insertRow(row + 1)
        self.edited.emit()

    def _text(self, row: int, column: int) -> str:
        item = self.item(row, column)
        return item.text().strip() if item else ""

    def _value(self) -> list[dict[str, Any]]:
        return [
            {
                "label": name,
                "key": self._text(row, 1),
                "score": _score(self._text(row, 2)),
                "definition": self._text(row, 3),
            }
            for row in range(self.rowCount())
            if (name := self._text(row, 0))
        ]

    def _show(self, options: list[dict[str, Any]]) -> None:
        self.setRowCount(0)
        self.setRowCount(len(options) + 1)
        for row, option in enumerate(options):
            score = option.get("score")
            score = f"{score:g}" if isinstance(score, float) else score or ""
            cells = option["label"], option["key"], score, option.get("definition", "")
            for column, words in enumerate(cells):
                self.setItem(row, column, QTableWidgetItem(words))


class ConditionEditor(QWidget):
    """Which earlier answers bring a question up."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.question = editors.Choice({})
        self.answers = editors.words("The answers that bring it up")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.question)
        column.addWidget(self.answers.widget)
        self.question.activated.connect(self._changed)
        self.answers.edited.connect(self._changed)

    def editor(self) -> Editor:
        return Editor(self, self._value, self._show, self.edited)

    def offer(self, earlier: list[dict[str, Any]]) -> None:
        choices = {
            each["id"]: f"Depending on: {each['text']}" for each in earlier if each["options"]
        }
        self.question.offer({"": "Always", **choices})

    def _changed(self) -> None:
        self.answers.widget.setVisible(bool(self.question.currentData()))
        self.edited.emit()

    def _value(self) -> dict[str, Any] | None:
        question = self.question.currentData()
        return {"question": question, "answers": self.answers.value()} if question else None

    def _show(self, condition: dict[str, Any] | None) -> None:
        self.question.choose(condition["question"] if condition else "")
        self.answers.show(condition["answers"] if condition else [])
        self.answers.widget.setVisible(bool(condition))


def _score(typed: str) -> float | str | None:
    """What is not a number is passed on as it is, for the protocol to refuse by name."""
    try:
        return float(typed.replace(",", ".")) if typed else None
    except ValueError:
        return typed
