"""Showing top-level windows, and keeping them alive."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mammoreader.gui.application import show_fitted

Window = TypeVar("Window", bound=QWidget)

_open_windows: dict[int, QWidget] = {}


def open_window(window: Window) -> Window:
    """Show a window that has no parent, and keep it alive until it is closed."""
    key = id(window)
    _open_windows[key] = window
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.destroyed.connect(lambda: _open_windows.pop(key, None))
    show_fitted(window)
    return window
