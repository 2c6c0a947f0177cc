"""Showing top-level windows, and keeping them alive."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mammoreader.gui.application import show_fitted

Window = TypeVar("Window", bound=QWidget)

_open_windows: dict[int, QWidget] = {}


def shown_windows(kind: type[Window]) -> list[Window]:
    """Of those opened here. Qt's own list can hold windows that are just being collected."""
    return [each for each in _open_windows.values() if isinstance(each, kind) and each.isVisible()]


def open_window(window: Window) -> Window:
    """Show a window and keep it alive until it is closed."""
    key = id(window)
    _open_windows[key] = window
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.destroyed.connect(lambda: _open_windows.pop(key, None))
    show_fitted(window)
    return window
