"""The way from any window to its page of the manual. The manual is loaded only when asked for."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton, QWidget

from mammoreader.gui.windows import open_window, shown_windows
from mammoreader.locations import is_reader_bundle

_NAME = "help"


class HelpButton(QPushButton):
    """Opens Help, as F1 does anywhere in `window`.

    `topic` is "page" or "page#anchor", or gives that. With none, it is that of the window's parent.
    """

    def __init__(self, window: QWidget, topic: str | Callable[[], str] = "") -> None:
        super().__init__("Help", window)
        self._window, self._topic = window, topic
        self.setProperty("role", "quiet")
        self.setToolTip("The manual (F1)")
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(self._show)
        QShortcut(QKeySequence("F1"), window).activated.connect(self._show)

    def topic(self) -> str:
        if self._topic:
            return self._topic if isinstance(self._topic, str) else self._topic()
        parent = self._window.parentWidget()
        buttons = parent.window().findChildren(HelpButton) if parent else []
        return next((each.topic() for each in buttons if each._topic), "coordinators")

    def _show(self) -> None:
        show_help(self._window, self.topic())


def show_help(window: QWidget, topic: str, for_reader: bool = False) -> None:
    """Help belongs to the window that asked, so that it also works over a modal dialog."""
    from mammoreader.gui.help_window import HelpWindow

    close_help()
    manual = open_window(HelpWindow(window.window(), for_reader or is_reader_bundle()))
    manual.setObjectName(_NAME)
    manual.go_to(topic)  # Only now, as a heading's place depends on the window's width.


def close_help() -> None:
    for window in shown_windows(QWidget):
        if window.objectName() == _NAME:
            window.close()
