"""The questions of one case, answered by keyboard or by mouse."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mammoreader.gui.reading.fields import Field, MarksField, field_for, key_button
from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.questions import Answers, asked, first_unsettled
from mammoreader.study.responses import Response


class AnswerForm(QWidget):
    """One question is active. A key goes to it, or else to the nearest one that has the key."""

    edited = Signal()
    moved_to = Signal(object)
    """The field that has become active."""

    def __init__(self, script: ReaderProtocol) -> None:
        super().__init__()
        self._questions = script.questions
        self.fields = {question.id: field_for(question) for question in script.questions}
        self.marks = next(
            (each for each in self.fields.values() if isinstance(each, MarksField)), None
        )
        self.cannot_assess = key_button("X", "Cannot assess", self._toggle_cannot_assess)
        self.recognised = key_button("K", "I recognise this image", self.edited.emit)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(12)
        for field in self.fields.values():
            field.edited.connect(partial(self._answered, field))
            column.addWidget(field)
        for toggle in (self.cannot_assess, self.recognised):
            toggle.setCheckable(True)
            column.addWidget(toggle)
        column.addStretch()
        self.recognised.setVisible(script.reading.ask_recognised)
        self._active = self._before_marks = next(iter(self.fields.values()))
        if self.marks:
            self.marks.removed.connect(partial(self._resume, self.marks))
        self.fill(Response())

    def fill(self, response: Response) -> None:
        for identifier, field in self.fields.items():
            field.set_value(response.answers.get(identifier))
        self.cannot_assess.setChecked(response.cannot_assess)
        self.recognised.setChecked(response.recognised)
        self._activate(self._applying()[0])
        self.edited.emit()

    def response(self) -> Response:
        return Response(
            answers=dict(self._answers()),
            cannot_assess=self.cannot_assess.isChecked(),
            recognised=self.recognised.isChecked(),
        )

    def is_complete(self) -> bool:
        return self.cannot_assess.isChecked() or not first_unsettled(
            self._questions, self._answers()
        )

    def point_to_missing(self) -> str:
        """Go to the first question that needs attention, and say what it needs."""
        question = first_unsettled(self._questions, self._answers())
        if question is None:
            return ""
        self._activate(self.fields[question.id], typing=True)
        if question.kind in ("number", "marks"):
            each = "each mark needs " if question.kind == "marks" else ""
            span = f"{question.minimum:g} to {question.maximum:g}"
            return f"{question.text}: {each}a number from {span}."
        return f"Still to answer: {question.text}"

    def press(self, key: str) -> bool:
        """Give the form a letter or digit. False if it has no use for it."""
        fields = self._applying()
        if key == "T":
            texts = [field for field in fields if field.question.kind == "text"]
            if texts:
                self._activate(self._active if self._active in texts else texts[0], typing=True)
            return bool(texts)
        if toggle := {"X": self.cannot_assess, "K": self.recognised}.get(key):
            if not toggle.isHidden():
                toggle.click()
            return True
        here = fields.index(self._active)
        return any(field.press(key) for field in [*fields[here:], *reversed(fields[:here])])

    def step(self, direction: int) -> None:
        fields = self._applying()
        self._activate(fields[(fields.index(self._active) + direction) % len(fields)], typing=True)

    def _answers(self) -> Answers:
        return {identifier: field.value() for identifier, field in self.fields.items()}

    def _applying(self) -> list[Field]:
        """The fields of the questions that apply; the others are hidden."""
        fields = [self.fields[question.id] for question in asked(self._questions, self._answers())]
        for field in self.fields.values():
            field.setVisible(field in fields)
        return fields

    def _answered(self, field: Field) -> None:
        fields = self._applying()
        if field.question.kind != "text":
            self.cannot_assess.setChecked(False)
        if field.question.kind in ("choice", "scale"):
            later = fields[fields.index(field) + 1 :]
            self._activate(next((each for each in later if each.question.required), field))
        else:
            self._highlight(field)
        self.edited.emit()

    def _resume(self, marks: MarksField) -> None:
        """After a mark is taken back, digits go where they would have gone without it."""
        if marks.rows and not marks.question.accepts(marks.value()):
            self._activate(marks, typing=True)
        else:
            self._activate(self._before_marks)

    def _toggle_cannot_assess(self) -> None:
        if self.cannot_assess.isChecked():
            for field in self.fields.values():
                if field.question.kind != "text":
                    field.set_value(None)
            self._activate(self._applying()[0])
        self.edited.emit()

    def _activate(self, field: Field, typing: bool = False) -> None:
        self._highlight(field)
        self.setFocus()
        # Text takes the keyboard only when asked, since it would swallow the answer keys.
        if typing or field.question.kind == "number":
            field.start_typing()

    def _highlight(self, field: Field) -> None:
        if field is not self._active:
            self._active.set_active(False)
        self._active = field
        if field is not self.marks:
            self._before_marks = field
        field.set_active(True)
        self.moved_to.emit(field)
