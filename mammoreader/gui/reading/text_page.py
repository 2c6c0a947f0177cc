"""A page of words between cases. Enter goes on."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.widgets import label
from mammoreader.gui.workstation.monitors import bezel_within

_WIDTH = 680


class TextPage(QWidget):
    """Long words scroll, and the buttons stay in view below them."""

    def __init__(self, title: str, text: str | QLabel = "") -> None:
        super().__init__()
        self.title, self.alert = label(title, "title"), label("", "alert")
        self.text = label(text) if isinstance(text, str) else text
        self.text.setStyleSheet("font-size: 16px")
        self._keys: dict[str, QPushButton] = {}
        self._words = QScrollArea(widgetResizable=True)
        self._words.setWidget(content := QWidget())
        self._words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.body = QVBoxLayout(content)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addWidget(self.title)
        self.body.addWidget(self.text)
        self.foot = QVBoxLayout()
        """For what must be seen before going on."""
        self.buttons = QHBoxLayout()
        self.buttons.addStretch()
        self._card = card = QWidget()
        card.setMaximumWidth(_WIDTH)
        column = QVBoxLayout(card)
        column.addStretch(2)
        column.addWidget(self._words, 1000)
        column.addLayout(self.foot)
        column.addLayout(self.buttons)
        column.addWidget(self.alert)
        column.addStretch(3)
        for layout in (column, self.body):
            layout.setSpacing(16)
        QHBoxLayout(self).addWidget(card)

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

    def offer_help(self, show: Callable[[], object]) -> None:
        self._keys["F1"] = key_button("", "Help", show, "quiet")
        self._keys["F1"].setToolTip("The manual (F1)")
        self.buttons.addWidget(self._keys["F1"])

    def take_focus(self) -> None:
        self.setFocus()

    def close_window(self) -> None:
        self.window().close()

    def press(self, key: str, repeated: bool) -> bool:
        if key in ("PgUp", "PgDown"):
            bar = self._words.verticalScrollBar()
            bar.setValue(bar.value() + bar.pageStep() * (1 if key == "PgDown" else -1))
            return True
        if key in self._keys and not repeated:
            self._keys[key].click()
        return key in self._keys

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Across two monitors, the words keep to the first.
        self.setContentsMargins(0, 0, self.width() - (bezel_within(self) or self.width()), 0)
        self._card.setMaximumWidth(max(_WIDTH, self._card.minimumSizeHint().width()))
        # A scroll area does not ask for the height of what it holds.
        self._words.setMaximumHeight(self.body.totalHeightForWidth(self._words.width()))
