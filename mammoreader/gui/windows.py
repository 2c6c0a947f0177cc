"""Opening top-level windows, and the right one for a file."""

from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mammoreader.gui.application import show_fitted
from mammoreader.locations import is_reader_bundle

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


def window_for(path: Path) -> QWidget:
    """A packet opens for reading, a study for its coordinator, and anything else in the viewer."""
    from mammoreader.databases import is_study_file
    from mammoreader.study.study_file import open_study_file

    if not is_study_file(path):
        from mammoreader.gui.viewer.window import ViewerWindow

        return ViewerWindow([path])
    if open_study_file(path, "study", "packet").kind == "packet" or is_reader_bundle():
        from mammoreader.gui.reading.window import ReadingWindow

        return ReadingWindow(path)
    from mammoreader.gui.coordinator.window import CoordinatorWindow

    return CoordinatorWindow(path)


def open_results(path: Path) -> None:
    from mammoreader.gui.coordinator.table_window import TableWindow
    from mammoreader.gui.coordinator.window import CoordinatorWindow
    from mammoreader.workflows.analysis import is_table

    if is_table(path):
        open_window(TableWindow(path))
    else:
        open_window(CoordinatorWindow(path)).show_results()
