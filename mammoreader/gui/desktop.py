"""Starting from an icon or a double click, where no terminal would show an error."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mammoreader.errors import UserError
from mammoreader.gui.application import run_window, show_error
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.opening import window_for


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


def main() -> int:
    return run_window(lambda: first_window(next(map(Path, sys.argv[1:]), None)))
