"""One widget for each kind of question."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.reading.option_button import OptionButton
from mammoreader.gui.widgets import button, label
from mammoreader.study.questions import MAX_TEXT, Question

_HALF_WIDTH = 134  # of the form, beside a scroll bar
_SLIDER_STEPS = 100
_VIEW_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home)


def key_button(
    key: str, text: str, on_click: Callable[[], object], role: str = "option"
) -> QPushButton:
    """A button that names its key and leaves the keyboard to the page."""
    widget = button(f"{key}   {text}" if key else text, on_click, role)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


class Field(QWidget):
    """A question's text above its controls."""

    edited = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.question = question
        self._title = label(question.text + ("" if question.required else " (optional)"), "heading")
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(4)
        self.column.addWidget(self._title)

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def press(self, key: str) -> bool:
        """Answer by key, if the key is one of this question's."""
        return False

    def start_typing(self) -> None:
        """Take the keyboard, if this question is answered by typing."""

    def set_active(self, active: bool) -> None:
        self._title.setStyleSheet("color: #6cb4dc" if active else "")


class OptionField(Field):
    def __init__(self, question: Question) -> None:
        super().__init__(question)
        grid = QGridLayout()
        grid.setSpacing(4)
        self.buttons = {
            text: OptionButton(key, text)
            for key, text in zip(question.keys, question.labels, strict=True)
        }
        widest = max(option.sizeHint().width() for option in self.buttons.values())
        columns = 2 if widest <= _HALF_WIDTH and len(self.buttons) <= 4 else 1
        for index, (text, option) in enumerate(self.buttons.items()):
            option.clicked.connect(partial(self._chosen, text))
            grid.addWidget(option, *divmod(index, columns))
            grid.setColumnStretch(index % columns, 1)
        self.column.addLayout(grid)

    def value(self) -> Any:
        chosen = [text for text, option in self.buttons.items() if option.isChecked()]
        return chosen if self.question.kind == "multiple" else next(iter(chosen), None)

    def set_value(self, value: Any) -> None:
        for text, option in self.buttons.items():
            option.setChecked(text in value if isinstance(value, list) else text == value)

    def press(self, key: str) -> bool:
        if not key or key not in self.question.keys:
            return False
        self.buttons[self.question.labels[self.question.keys.index(key)]].click()
        return True

    def _chosen(self, text: str, *signalled: object) -> None:
        # A required choice cannot be unmade, so a doubled key leaves it as it is.
        stays = self.question.required or self.buttons[text].isChecked()
        if self.question.kind != "multiple":
            self.set_value(text if stays else None)
        self.edited.emit()


class NumberEdit(QLineEdit):
    """Takes the keys of a number, and passes the others on to the page."""

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setPlaceholderText(f"{question.minimum:g}–{question.maximum:g}")
        self.setMaxLength(12)
        self.setFixedWidth(78)
        self._signs = "-" if question.minimum < 0 else ""

    def number(self) -> float | str | None:
        """Text that is no number is given as it is, so that the question refuses it."""
        try:
            number = float(self.text().replace(",", "."))
        except ValueError:
            return self.text() or None
        return number if math.isfinite(number) else self.text()

    def set_number(self, number: float | str | None) -> None:
        self.setText(f"{number:.10g}" if isinstance(number, int | float) else number or "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        typed = event.text()
        foreign = typed.isprintable() and typed not in f"0123456789.,{self._signs}"
        if foreign or event.key() in _VIEW_KEYS:
            event.ignore()
        else:
            super().keyPressEvent(event)


class _Slider(QSlider):
    """Ignores the wheel, so that scrolling the form never changes a rating."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberControl(QWidget):
    """A number by keyboard or by mouse."""

    edited = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._low, self._span = question.minimum, question.maximum - question.minimum
        self.edit = NumberEdit(question)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setRange(0, _SLIDER_STEPS)
        self.slider.sliderPressed.connect(self._slid)
        self.slider.actionTriggered.connect(self._slid)
        self.edit.textChanged.connect(self._follow_text)
        self.edit.textEdited.connect(self.edited)
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.addWidget(self.edit)
        self.row.addWidget(self.slider, 1)

    def _slid(self) -> None:
        number = self._low + self._span * self.slider.sliderPosition() / _SLIDER_STEPS
        self.edit.set_number(round(number) if self._span >= _SLIDER_STEPS else round(number, 4))
        self.edited.emit()

    def _follow_text(self) -> None:
        number = self.edit.number()
        share = (number - self._low) / self._span if isinstance(number, float) else 0
        self.slider.setValue(round(min(max(share, 0), 1) * _SLIDER_STEPS))


class NumberField(Field):
    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.control = NumberControl(question)
        self.control.edited.connect(self.edited)
        self.column.addWidget(self.control)

    def value(self) -> Any:
        return self.control.edit.number()

    def set_value(self, value: Any) -> None:
        self.control.edit.set_number(value)

    def start_typing(self) -> None:
        self.control.edit.setFocus()
        self.control.edit.selectAll()


class TextField(Field):
    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.edit = QLineEdit()
        self.edit.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.edit.setPlaceholderText("T to type, Esc to leave")
        self.edit.setMaxLength(MAX_TEXT)
        self.edit.textEdited.connect(self.edited)
        self.column.addWidget(self.edit)

    def value(self) -> Any:
        return self.edit.text().strip()

    def set_value(self, value: Any) -> None:
        self.edit.setText(value or "")

    def start_typing(self) -> None:
        self.edit.setFocus()


class MarksField(Field):
    """Rated marks. They are placed by clicking the image."""

    removed = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.column.addWidget(label("Click a lesion to mark it, then rate the mark.", "muted"))
        self.rows: list[tuple[dict[str, Any], NumberControl]] = []

    def value(self) -> Any:
        return [{**place, "rating": control.edit.number()} for place, control in self.rows]

    def set_value(self, value: Any) -> None:
        for _, control in self.rows:
            control.edit.clearFocus()  # or hiding it would act as a Tab
            control.hide()
            control.deleteLater()
        self.rows = []
        for number, mark in enumerate(value or (), 1):
            control = NumberControl(self.question)
            control.edit.set_number(mark["rating"])
            control.row.insertWidget(0, label(str(number)))
            control.row.addWidget(
                key_button("", "Remove", partial(self.remove, number - 1), "quiet")
            )
            control.edited.connect(self.edited)
            self.column.addWidget(control)
            control.show()
            self.rows.append((dict(mark), control))

    def add(self, slot: int, x: float, y: float) -> None:
        mark = {"slot": slot, "x": round(x, 1), "y": round(y, 1), "rating": None}
        self.set_value([*self.value(), mark])
        self.edited.emit()
        self.start_typing()

    def remove(self, index: int) -> None:
        self.set_value([mark for place, mark in enumerate(self.value()) if place != index])
        self.edited.emit()
        self.removed.emit()

    def start_typing(self) -> None:
        for mark, (_, control) in zip(self.value(), self.rows, strict=True):
            if not self.question.accepts([mark]):
                control.edit.setFocus()


def field_for(question: Question) -> Field:
    kinds: dict[str, type[Field]] = {"number": NumberField, "text": TextField, "marks": MarksField}
    return kinds.get(question.kind, OptionField)(question)
