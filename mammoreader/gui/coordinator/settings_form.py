"""A form whose rows edit a protocol's settings in place."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from mammoreader.gui.coordinator.editors import Editor
from mammoreader.gui.widgets import label

FormValues = dict[str, Any]
Applies = Callable[[FormValues], object]


def always(settings: FormValues) -> bool:
    return True


@dataclass(frozen=True)
class FormRow:
    """`key` is the dotted path of the setting. A row without a `title` spans the form."""

    key: str
    title: str
    editor: Editor
    applies: Applies = always


class SettingsForm(QWidget):
    """Writes only what the user edits, so a loaded protocol keeps whatever the form cannot show."""

    edited = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[str, FormRow] = {}
        self.settings: FormValues = {}
        self._shown_if: list[tuple[QWidget, Applies]] = []
        self._loading = False
        self._form = QFormLayout()
        column = QVBoxLayout(self)
        column.addLayout(self._form)
        column.addStretch()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setVerticalSpacing(8)

    def add(self, key: str, title: str, editor: Editor, applies: Applies = always) -> None:
        row = self.rows[key] = FormRow(key, title, editor, applies)
        editor.edited.connect(partial(self._store, row))
        self.add_widget(editor.widget, title, applies)

    def add_widget(self, widget: QWidget, title: str = "", applies: Applies = always) -> None:
        if title:
            self._form.addRow(title, widget)
            widget.setAccessibleName(title)
        else:
            self._form.addRow(widget)
        self._shown_if.append((widget, applies))

    def add_heading(self, words: str, applies: Applies = always) -> None:
        heading = label(words, "heading")
        heading.setContentsMargins(0, 8 if self._shown_if else 0, 0, 0)
        self.add_widget(heading, applies=applies)

    def load(self, settings: FormValues) -> None:
        self.settings = settings
        self._loading = True
        for row in self.rows.values():
            table, name = self._place_of(row.key)
            row.editor.show(table.get(name))
        self._loading = False
        self.show_what_applies()

    def reworded(self, message: str) -> str:
        """The message with each protocol key that has a row here called by the row's title."""
        for row in self.rows.values():
            if row.title and "." in row.key:
                message = re.sub(rf"\b{re.escape(row.key)}\b", f"“{row.title}”", message)
        return message

    def show_what_applies(self) -> None:
        for widget, applies in self._shown_if:
            self._form.setRowVisible(widget, bool(applies(self.settings)))

    def _store(self, row: FormRow, *signalled: object) -> None:
        if not self._loading:
            table, name = self._place_of(row.key)
            table[name] = row.editor.value()
            self.show_what_applies()
            self.edited.emit(row.key)

    def _place_of(self, key: str) -> tuple[FormValues, str]:
        table, _, name = key.rpartition(".")
        return (self.settings[table] if table else self.settings), name
