"""Starting Qt, with the dark theme and the handler for unexpected errors."""

import os
import sys
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFileOpenEvent, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from mammoreader.errors import UserError, plain_message
from mammoreader.locations import resource_path, user_data_folder

_BRIEF_LINES, _BRIEF_CHARACTERS = 12, 1000
# Enough for any desktop's frame, whose size is not known until the window is shown.
_FRAME = QSize(16, 48)
_COLOURS = {
    QPalette.ColorRole.Window: "#16181c",
    QPalette.ColorRole.WindowText: "#c9ced6",
    QPalette.ColorRole.Base: "#0f1114",
    QPalette.ColorRole.AlternateBase: "#1a1d22",
    QPalette.ColorRole.Text: "#c9ced6",
    QPalette.ColorRole.PlaceholderText: "#7d8590",
    QPalette.ColorRole.Button: "#23272e",
    QPalette.ColorRole.ButtonText: "#c9ced6",
    QPalette.ColorRole.Highlight: "#2b6485",
    QPalette.ColorRole.HighlightedText: "#f2f5f8",
    QPalette.ColorRole.ToolTipBase: "#23272e",
    QPalette.ColorRole.ToolTipText: "#c9ced6",
    QPalette.ColorRole.Link: "#6cb4dc",
}


class Application(QApplication):
    file_opened = Signal(Path)
    """A Mac names a double-clicked file in an event, and not among the program's arguments."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def themed_application() -> QApplication:
    # The colours are our own, and asking Windows for the desktop's crashes under Wine.
    QApplication.setDesktopSettingsAware(sys.platform != "win32")
    running = QApplication.instance()
    application = running if isinstance(running, QApplication) else Application(["mammoreader"])
    application.setDesktopFileName("mammoreader")
    application.setStyle("Fusion")
    palette = QPalette(QColor(_COLOURS[QPalette.ColorRole.Button]))
    for role, colour in _COLOURS.items():
        palette.setColor(role, QColor(colour))
    application.setPalette(palette)
    application.setStyleSheet(resource_path("style.qss").read_text(encoding="utf-8"))
    application.setWindowIcon(QIcon(str(resource_path("icon.svg"))))
    return application


def require_screen() -> None:
    """Qt would abort the process with a page of plugin errors."""
    settings = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, settings)):
        raise UserError("This needs a window, and there is no screen here (DISPLAY is not set).")


def run_window(make_window: Callable[[], QWidget]) -> int:
    """Show one window and run until the last window closes."""
    require_screen()
    application = themed_application()
    window = make_window()
    sys.excepthook = _report_uncaught
    show_fitted(window)
    return application.exec()


def room_for(window: QWidget) -> QSize:
    return window.screen().availableSize() - _FRAME


def show_fitted(window: QWidget) -> None:
    """Show a window, maximised if it and its frame would not otherwise fit the screen."""
    room, wanted = room_for(window), window.size()
    if wanted.boundedTo(room) != wanted and not window.isVisible():
        window.resize(wanted.boundedTo(room))
        window.setWindowState(window.windowState() | Qt.WindowState.WindowMaximized)
    window.show()


def show_error(parent: QWidget | None, error: BaseException) -> None:
    """Tell the user what went wrong, without blocking the event loop."""
    if (text := plain_message(error)) is None:
        text = (
            "Something unexpected went wrong. Answers already recorded are safe.\n"
            f"Details, without patient data, are in {_log(error)}"
        )
    brief = "\n".join(text[:_BRIEF_CHARACTERS].splitlines()[:_BRIEF_LINES])
    box = QMessageBox(QMessageBox.Icon.Warning, "mammoreader", text, parent=parent)
    if brief != text.rstrip("\n"):  # The box would grow past the screen, and take its button along.
        box.setText(f"{brief}…")
        box.setDetailedText(text)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if parent is None:
        box.exec()
    else:
        box.open()


def _report_uncaught(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    show_error(QApplication.activeWindow(), error)


def _log(error: BaseException) -> Path:
    # The message may quote a file name or a header, so only the type and the code path are kept.
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {type(error).__name__}"]
    lines += [f"  {Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    path = user_data_folder() / "errors.log"
    with path.open("a", encoding="utf-8") as log:
        log.write("\n".join(lines) + "\n")
    return path
