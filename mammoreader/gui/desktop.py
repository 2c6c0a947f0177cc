"""Starting from an icon or a double click, where no terminal would show an error."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from mammoreader.errors import UserError
from mammoreader.gui.application import Application, run_window, show_error
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.opening import window_for
from mammoreader.gui.windows import open_window


def first_window(file: Path | None) -> QWidget:
    if file is None:
        return HomeWindow()
    try:
        return window_for(file)
    except (UserError, OSError) as error:
        home = HomeWindow()
        home.show()
        show_error(home, error)
        return home


def open_files_from_the_system(already_open: Path | None) -> None:
    """Started from a terminal, a Mac names the argument once more."""
    repeats = [already_open.resolve()] if already_open else []

    def open_file(file: Path) -> None:
        if file.resolve() in repeats:
            repeats.clear()
            return
        try:
            open_window(window_for(file))
        except (UserError, OSError) as error:
            show_error(QApplication.activeWindow() or open_window(HomeWindow()), error)

    if isinstance(application := QApplication.instance(), Application):
        application.file_opened.connect(open_file)


def main() -> int:
    file = next(map(Path, sys.argv[1:]), None)

    def start() -> QWidget:
        open_files_from_the_system(file)
        return first_window(file)

    return run_window(start)
