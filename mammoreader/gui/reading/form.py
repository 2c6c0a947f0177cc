"""Draws an answer sheet, and passes the reader's clicks on to it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import (
    QApplication,
    QGraphicsOpacityEffect,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.reading.answer_sheet import AnswerSheet, Entry
from mammoreader.gui.reading.fields import Field, field_for
from mammoreader.gui.reading.mark_list import MarkList
from mammoreader.study.questions import Question

_SET_ASIDE_OPACITY = 0.35


class AnswerForm(QScrollArea):
    edited = Signal()

    def __init__(self, sheet: AnswerSheet) -> None:
        super().__init__()
        self._sheet = sheet
        self.fields: dict[str, Field] = {}
        self.mark_fields: dict[str, Field] = {}
        """The questions about the selected mark."""
        self.mark_list: MarkList | None = None
        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(10)
        for question in sheet.questions:
            if question.kind == "marks":
                self.mark_list = MarkList(question)
                column.addWidget(self.mark_list)
                for own in question.mark_questions:
                    self.mark_fields[own.id] = self._add_field(column, own, of_mark=True)
            else:
                self.fields[question.id] = self._add_field(column, question, of_mark=False)
        column.addStretch()
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.draw()

    def draw(self) -> None:
        sheet, entries = self._sheet, self._sheet.entries()
        for fields, of_mark in ((self.fields, False), (self.mark_fields, True)):
            for field in fields.values():
                entry = self._entry(field.question, of_mark)
                applies = entry in entries and (entry.mark is not None) == of_mark
                field.setVisible(applies)
                field.set_active(applies and entry == sheet.active)
                field.draw(sheet.value(entry) if applies else None)
                # "Cannot assess" sets the answers aside, in view, until it is taken back.
                _dim(field, sheet.cannot_assess and field.question.kind != "text")
        if self.mark_list:
            self.mark_list.draw(sheet)
            _dim(self.mark_list, sheet.cannot_assess)

    def follow_keyboard(self) -> None:
        """Give the keyboard to the active question, and bring it and the last change into view."""
        sheet, active = self._sheet, self._field(self._sheet.active)
        if active.box and active.question.kind == "number":
            active.box.setFocus()
            if sheet.typed is None:
                active.box.selectAll()
            else:
                active.box.setText(sheet.typed)
        else:
            (active.box if active.box and sheet.typing_text else self).setFocus()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        for entry in filter(None, (sheet.last_changed, sheet.active)):
            self.ensureWidgetVisible(self._field(entry), 0, 8)

    def _field(self, entry: Entry) -> Field:
        return (self.fields if entry.mark is None else self.mark_fields)[entry.question.id]

    def _entry(self, question: Question, of_mark: bool) -> Entry:
        return Entry(question, self._sheet.selected if of_mark else None)

    def _add_field(self, column: QVBoxLayout, question: Question, of_mark: bool) -> Field:
        def edit(change: Callable[..., None], *given: str) -> None:
            change(self._entry(question, of_mark), *given)
            self.edited.emit()

        field = field_for(question)
        field.chosen.connect(partial(edit, self._sheet.choose))
        field.written.connect(partial(edit, self._sheet.write))
        field.entered.connect(partial(edit, self._sheet.activate))
        column.addWidget(field)
        return field


def _dim(widget: QWidget, dimmed: bool) -> None:
    if dimmed != bool(widget.graphicsEffect()):
        effect = QGraphicsOpacityEffect(widget, opacity=_SET_ASIDE_OPACITY) if dimmed else None
        widget.setGraphicsEffect(effect)  # type: ignore[arg-type]
