"""One name for each key, whatever the keyboard's layout.

Qt's shortcuts follow the characters that a layout types: a French keyboard then has no digits
without Shift, and a Russian one has no Latin letters at all.
"""

import sys
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

# What a US keyboard has at each place, by the PC's scan codes. X11 and Wayland add 8 to them.
_ROWS = {2: "1234567890-", 16: "QWERTYUIOP[]", 30: "ASDFGHJKL", 44: "ZXCVBNM"}
_OFFSET = 0 if sys.platform == "win32" else 8
_US_KEYS = {
    first + _OFFSET + place: key for first, row in _ROWS.items() for place, key in enumerate(row)
}
_BRACKETS = ("[", "]")
_SAME_KEYS = {Qt.Key.Key_Enter: "Return", Qt.Key.Key_Backtab: "Tab"}
_MODIFIERS = {
    Qt.KeyboardModifier.MetaModifier: "Meta+",
    Qt.KeyboardModifier.ControlModifier: "Ctrl+",
    Qt.KeyboardModifier.AltModifier: "Alt+",
}
_NEVER_TYPED = {"Return", "Esc", "Tab", "Shift+Tab", "Up", "Down", "PgUp", "PgDown"}
_NEVER_TYPED |= {f"F{number}" for number in range(1, 13)}


def key_name(event: QKeyEvent) -> str:
    """The key as `QKeySequence` spells it: R, 3, +, Shift+Left, Ctrl+O, PgDown.

    A Latin letter or a sign is the one printed on the key. The top row gives digits, and the
    letters of another alphabet give the Latin ones that share their keys.
    """
    if event.text() in _BRACKETS:  # Many layouts have them on the top row, behind AltGr.
        return event.text()
    shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
    key = _SAME_KEYS.get(Qt.Key(event.key())) or QKeySequence(event.key()).toString()
    us_key = _US_KEYS.get(event.nativeScanCode(), "")
    if us_key.isalpha() or us_key in _BRACKETS:
        key = key if key.isascii() else us_key
    elif us_key and not shifted and (us_key.isdigit() or key not in ("+", "=")):
        key = us_key  # The French minus is on the 6, so the key after the 0 stands in for it.
    held = "".join(word for modifier, word in _MODIFIERS.items() if event.modifiers() & modifier)
    # Which digits and signs need Shift differs from layout to layout, so it is no part of them.
    if shifted and (len(key) > 1 or key.isalpha()):
        held += "Shift+"
    return held + key


class KeyFilter(QObject):
    """Gives `press(name, repeated)` each key before the children of `root` can take it.

    `press` says whether it had a use for the key. A box of text keeps the keys that type in it.
    """

    def __init__(self, root: QWidget, press: Callable[[str, bool], bool]) -> None:
        super().__init__(root)
        self._root, self._press = root, press
        root.installEventFilter(self)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and watched is self._root:
            self._root.window().windowHandle().installEventFilter(self)
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if watched.isWindowType():
            # Qt tells of no change of focus in a window that it takes for inactive, as it may one
            # just spread over two monitors, although the keys still come.
            self._follow_focus(None, self._root.window().focusWidget())
            return False
        name = key_name(event)
        if is_text_box(watched) and name not in _NEVER_TYPED:
            return False
        try:
            if self._press(name, event.isAutoRepeat()):
                return True
            # A capital that means nothing of its own means its letter.
            return name[:-1] == "Shift+" and self._press(name[-1], event.isAutoRepeat())
        except Exception as error:  # Left to Qt, the key would go to the parent and act again.
            sys.excepthook(type(error), error, error.__traceback__)
            return True

    def _follow_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        if focused and self._root.isAncestorOf(focused):
            focused.installEventFilter(self)


def is_text_box(widget: QObject | None) -> bool:
    takes_text = Qt.WidgetAttribute.WA_InputMethodEnabled
    return isinstance(widget, QWidget) and widget.testAttribute(takes_text)
