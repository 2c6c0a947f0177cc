"""The right window for a file. Each is imported only when wanted, to start quickly."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from mammoreader.gui.windows import open_window
from mammoreader.locations import is_reader_bundle


def window_for(path: Path) -> QWidget:
    """A packet opens for reading, a study for its coordinator, and anything else in the viewer."""
    from mammoreader.databases import is_study_file
    from mammoreader.study.study_file import open_study_file

    if not is_study_file(path):
        from mammoreader.gui.viewer.window import ViewerWindow

        return ViewerWindow([path])
    if open_study_file(path, "study", "packet").kind == "packet" or is_reader_bundle():
        return reading_window(path)
    from mammoreader.gui.coordinator.window import CoordinatorWindow

    return CoordinatorWindow(path)


def reading_window(path: Path, reader: str | None = None, trial: bool = False) -> QWidget:
    from mammoreader.gui.reading.window import ReadingWindow

    window = ReadingWindow(path, reader, trial)
    window.results_asked.connect(lambda: open_results(path))
    return window


def open_results(path: Path) -> None:
    from mammoreader.gui.coordinator.table_window import TableWindow
    from mammoreader.gui.coordinator.window import CoordinatorWindow
    from mammoreader.workflows.analysis import is_table

    if is_table(path):
        open_window(TableWindow(path))
    else:
        open_window(CoordinatorWindow(path)).show_results()
