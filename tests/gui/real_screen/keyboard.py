"""Presses the keys that a person would, on each layout, as real X events."""

import subprocess
from itertools import pairwise

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from mammoreader.gui.application import show_fitted

# What each layout has printed on its keys, by X keycode: the top row from 10, then from 24, 38
# and 52. A Russian keyboard shows the Latin letters beside its own.
_LETTERS = {
    "us": ("QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"),
    "fr": ("AZERTYUIOP", "QSDFGHJKLM", "WXCVBN"),
    "de": ("QWERTZUIOP", "ASDFGHJKL", "YXCVBNM"),
    "ru": ("QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"),
}
_SIGNS = {
    "us": {"+": "shift+21", "=": "21", "-": "20", "?": "shift+61", ".": "60"},
    "fr": {"+": "shift+21", "=": "21", "-": "20", "?": "shift+58", ".": "shift+59"},
    "de": {"+": "35", "=": "shift+19", "-": "61", "?": "shift+20", ".": "60"},
    "ru": {"+": "shift+21", "=": "21", "-": "20", "?": "shift+16", ".": "61"},
}
_BRACKETS = {"us": ("34", "35"), "fr": ("108+14", "108+20"), "de": ("108+17", "108+18")}
_BRACKETS["ru"] = _BRACKETS["us"]
_KEYSYMS = {
    **{"Esc": "Escape", "Backspace": "BackSpace", "Del": "Delete", "Ins": "Insert"},
    **{"PgDown": "Next", "PgUp": "Prior", "Space": "space"},
}
LAYOUTS = tuple(_LETTERS)
TYPED_BY_KEYS_24_AND_29 = {"us": "qy", "fr": "ay", "de": "qz", "ru": "йн"}


def wait_until(condition, what):
    deadline = QTimer(singleShot=True, interval=20_000)
    ticks = QTimer(interval=10)
    deadline.start()
    ticks.start()
    while not condition():
        assert deadline.isActive(), f"waited in vain for {what}"
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def bring_up(window):
    show_fitted(window)
    window.activateWindow()
    wait_for_focus(window)
    return window


def wait_for_focus(window):
    # The window manager may give the focus elsewhere as the window before this one closes.
    asking = QTimer(interval=500, timeout=window.activateWindow)
    asking.start()
    wait_until(lambda: _has_focus(window), "the focus")
    asking.stop()


def _has_focus(window):
    """By the word of Qt, then of the window manager, then of the X server.

    Qt alone says so too early. Openbox may focus a new window, only then learn that the last one
    has closed, and take the focus to itself for a moment, in which keys are lost.
    """
    answers = (
        subprocess.run(["xdotool", *question], capture_output=True, text=True).stdout.strip()
        for question in (["getactivewindow"], ["getwindowfocus", "-f"])
    )
    focused = QApplication.focusWindow()
    is_ours = focused is not None and focused is window.windowHandle()
    return is_ours and all(answer == str(focused.winId()) for answer in answers)


def _parted(stroke, following):
    return (stroke, "shift") if stroke.split("+")[-1] == following.split("+")[-1] else (stroke,)


class _Arrivals(QObject):
    """Sees the Pause key, which means nothing, arrive behind the keys that were sent before it."""

    arrived = False

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.KeyRelease and event.key() == Qt.Key.Key_Pause:
            self.arrived = True
        return False


class Keyboard:
    def __init__(self, layout):
        self.layout = layout
        rows = zip((10, 24, 38, 52), ("1234567890", *_LETTERS[layout]), strict=True)
        self._codes = {
            key: str(first + place) for first, row in rows for place, key in enumerate(row)
        }
        self._codes |= _SIGNS[layout] | _KEYSYMS | dict(zip("[]", _BRACKETS[layout], strict=True))
        # The first key that xdotool sends makes the server load that device's own layout.
        subprocess.run(["xdotool", "key", "shift"], check=True)
        subprocess.run(["setxkbmap", layout], check=True)

    def press(self, *names):
        """Keys by the names in the table of commands."""
        self.send(*map(self._strokes, names))

    def send(self, *strokes):
        arrivals, windows = _Arrivals(), QApplication.topLevelWindows()
        for window in windows:
            window.installEventFilter(arrivals)
        # Qt takes a key that comes twice in one millisecond for a held one, so Shift parts them.
        parted = [each for pair in pairwise((*strokes, "Pause")) for each in _parted(*pair)]
        subprocess.run(["xdotool", "key", "--delay", "0", *parted, "Pause"], check=True)
        wait_until(lambda: arrivals.arrived, f"the keys {strokes}")
        arrivals.deleteLater()

    def _strokes(self, name):
        *held, key = [name] if len(name) == 1 else name.split("+")
        return "+".join([*map(str.lower, held), self._codes.get(key, key)])
