"""A page of words between cases. Enter goes on."""

from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.widgets import label

_WIDTH = 660


class TextPage(QScrollArea):
    def __init__(self, title: str, text: str = "") -> None:
        super().__init__()
        self.title, self.text, self.alert = label(title, "title"), label(text), label("", "alert")
        self.text.setStyleSheet("font-size: 16px")
        self.body = QVBoxLayout()
        self.buttons = QHBoxLayout()
        self.buttons.addStretch()
        self._keys: dict[str, QPushButton] = {}
        card = QWidget()
        card.setMaximumWidth(_WIDTH)
        column = QVBoxLayout(card)
        column.setSpacing(16)
        column.addStretch(2)
        column.addWidget(self.title)
        column.addWidget(self.text)
        column.addLayout(self.body)
        column.addLayout(self.buttons)
        column.addWidget(self.alert)
        column.addStretch(3)
        sheet = QWidget()
        QHBoxLayout(sheet).addWidget(card)
        self.setWidget(sheet)
        self.setWidgetResizable(True)

    def add_action(self, text: str, action: Callable[[], object], *keys: str) -> QPushButton:
        """The first action is the main one, and takes Enter."""
        main = self.buttons.count() == 1
        widget = key_button(
            "", f"{text}  (Enter)" if main else text, action, "primary" if main else ""
        )
        self.buttons.insertWidget(self.buttons.count() - 1, widget)
        enter = ("Return",) if main else ()
        self._keys |= dict.fromkeys((*keys, *enter), widget)
        return widget

    def take_focus(self) -> None:
        self.setFocus()

    def close_window(self) -> None:
        self.window().close()

    def press(self, key: str, repeated: bool) -> bool:
        if key in self._keys and not repeated:
            self._keys[key].click()
        return key in self._keys
