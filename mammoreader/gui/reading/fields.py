"""One widget for each kind of question. A field draws an answer and holds none."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.keys import key_name
from mammoreader.gui.reading.option_button import OptionButton
from mammoreader.gui.widgets import button, label
from mammoreader.study.questions import MAX_TEXT, Question

_HALF_WIDTH = 134  # of the form, beside a scroll bar
_SLIDER_STEPS = 100


def key_button(
    key: str, text: str, on_click: Callable[[], object], role: str = "option"
) -> QPushButton:
    """A button that names its key and leaves the keyboard to the page."""
    widget = button(f"{key}   {text}" if key else text, on_click, role)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


class _Box(QLineEdit):
    clicked = Signal()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self.clicked.emit()


class DigitsBox(_Box):
    """Takes the top row's keys as digits on any layout, and no letters."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = key_name(event)
        if key.isdigit() or key in (".", ","):
            self.insert(key)
        elif key in ("Backspace", "Del", "Left", "Right"):
            super().keyPressEvent(event)
        else:
            event.ignore()


class Field(QWidget):
    """A question's text above its controls."""

    chosen = Signal(str)
    written = Signal(str)
    entered = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.question = question
        self.title = label(question.text + ("" if question.required else " (optional)"), "heading")
        self.box: QLineEdit | None = None
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(4)
        self.column.addWidget(self.title)
        self._active = False

    def draw(self, value: Any) -> None:
        raise NotImplementedError

    def set_active(self, active: bool) -> None:
        if active != self._active:
            self._active = active
            self.title.setStyleSheet("color: #6cb4dc" if active else "")

    def _use_box(self, box: _Box) -> _Box:
        self.box = box
        box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        box.setAccessibleName(self.question.text)
        box.textEdited.connect(self.written)
        box.clicked.connect(self.entered)
        return box


class OptionField(Field):
    def __init__(self, question: Question) -> None:
        super().__init__(question)
        grid = QGridLayout()
        grid.setSpacing(4)
        self.buttons = {
            option.label: OptionButton(key, option.label, option.definition)
            for key, option in zip(question.keys, question.options, strict=True)
        }
        widest = max(option.sizeHint().width() for option in self.buttons.values())
        is_brief = len(self.buttons) <= 4 and not any(each.definition for each in question.options)
        columns = 2 if widest <= _HALF_WIDTH and is_brief else 1
        for index, (text, option) in enumerate(self.buttons.items()):
            option.clicked.connect(partial(self._choose, text))
            grid.addWidget(option, *divmod(index, columns))
            grid.setColumnStretch(index % columns, 1)
        self.column.addLayout(grid)

    def draw(self, value: Any) -> None:
        for text, option in self.buttons.items():
            option.setChecked(text in value if isinstance(value, list) else text == value)

    def _choose(self, text: str, *signalled: object) -> None:
        self.chosen.emit(text)


class _Slider(QSlider):
    """Ignores the wheel, so that scrolling the form never changes a rating."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberField(Field):
    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._low, self._span = question.minimum, question.maximum - question.minimum
        self._digits = self._use_box(DigitsBox(f"{question.minimum:g}–{question.maximum:g}"))
        self._digits.setFixedWidth(78)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setRange(0, _SLIDER_STEPS)
        self.slider.sliderPressed.connect(self._slid)
        self.slider.actionTriggered.connect(self._slid)
        row = QHBoxLayout()
        row.addWidget(self._digits)
        row.addWidget(self.slider, 1)
        self.column.addLayout(row)

    def draw(self, value: Any) -> None:
        self._digits.setText("" if value is None else f"{value:.10g}")
        share = 0 if value is None else (value - self._low) / self._span
        self.slider.setValue(round(min(max(share, 0), 1) * _SLIDER_STEPS))

    def _slid(self) -> None:
        number = self._low + self._span * self.slider.sliderPosition() / _SLIDER_STEPS
        self.written.emit(str(round(number) if self._span >= _SLIDER_STEPS else round(number, 4)))
        self.entered.emit()  # so that a digit starts a new number


class TextField(Field):
    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._words = self._use_box(_Box(placeholderText="T to type, Esc to leave"))
        self._words.setMaxLength(MAX_TEXT)
        self.column.addWidget(self._words)

    def draw(self, value: Any) -> None:
        if self._words.text().strip() != (value or ""):  # Setting it again would move the cursor.
            self._words.setText(value or "")


def field_for(question: Question) -> Field:
    kinds: dict[str, type[Field]] = {"number": NumberField, "text": TextField}
    return kinds.get(question.kind, OptionField)(question)
