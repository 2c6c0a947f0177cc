"""A pair of portrait monitors: finding it, and spreading the images over it."""

from itertools import pairwise

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QWidget

from mammoreader.gui.widgets import label

_LEAST_SHARE = 0.25
_FRAMELESS = Qt.WindowType.FramelessWindowHint


def bezel_within(widget: QWidget) -> int | None:
    """Where one monitor ends and the next begins, if a fair part of the widget is on each."""
    area = QRect(widget.mapToGlobal(QPoint()), widget.size())
    edges = [
        screen.geometry().left() - area.left()
        for screen in QGuiApplication.screens()
        if screen.geometry().intersects(area)
    ]
    inner = [edge for edge in edges if _LEAST_SHARE <= edge / area.width() <= 1 - _LEAST_SHARE]
    return inner[0] if inner and len(edges) > 1 else None


def monitor_pair() -> QRect | None:
    """Two monitors of one size side by side; portrait ones before others, then the largest."""
    screens = sorted((each.geometry() for each in QGuiApplication.screens()), key=QRect.left)
    pairs = [
        left.united(right)
        for left, right in pairwise(screens)
        if left.size() == right.size() and left.topRight() + QPoint(1, 0) == right.topLeft()
    ]
    return max(pairs, key=lambda pair: (is_portrait(pair), pair.height()), default=None)


def is_portrait(pair: QRect) -> bool:
    return pair.width() < 2 * pair.height()


class Spread:
    """With a third monitor the images leave their window, which keeps the form. With only two,
    the whole window covers both, and what stands beside the images is a strip at the edge."""

    def __init__(self, area: QWidget, home: QBoxLayout) -> None:
        self.is_on = False
        self._area, self._home = area, home
        self._stand_in = label("The images are on the two monitors. F12 brings them back.", "muted")
        self._stand_in.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stand_in.setParent(home.parentWidget())
        self._stand_in.hide()
        self._before: tuple[QRect, Qt.WindowState] | None = None

    def toggle(self) -> None:
        pair = monitor_pair()
        if self.is_on:
            self._gather()
        elif pair:
            self._spread(pair)
        self.is_on = not self.is_on and pair is not None
        self._window.activateWindow()

    @property
    def _window(self) -> QWidget:
        owner = self._home.parentWidget()
        assert owner
        return owner.window()

    def _spread(self, pair: QRect) -> None:
        window = self._window
        self._before = window.normalGeometry(), window.windowState()
        others = [it for it in QGuiApplication.screens() if not it.geometry().intersects(pair)]
        window.setWindowState(Qt.WindowState.WindowNoState)
        if others:
            self._swap(self._area, self._stand_in)
            # It never takes the focus, so that the keys still go to the window with the form.
            flags = Qt.WindowType.Tool | Qt.WindowType.WindowDoesNotAcceptFocus
            self._area.setWindowFlags(flags | _FRAMELESS)
            _cover(self._area, pair)
            third = window.screen() if window.screen() in others else others[0]
            window.setGeometry(third.availableGeometry().adjusted(8, 36, -8, -8))
        else:
            _set_frameless(window, True)
            _cover(window, pair)

    def _swap(self, leaving: QWidget, coming: QWidget) -> None:
        self._home.insertWidget(self._home.indexOf(leaving), coming, 1)
        self._home.removeWidget(leaving)
        leaving.hide()
        coming.show()

    def _gather(self) -> None:
        window = self._window
        if self._area.isWindow():
            self._area.setWindowFlags(Qt.WindowType.Widget)
            self._swap(self._stand_in, self._area)
        else:
            _set_frameless(window, False)
        if self._before:
            window.setGeometry(self._before[0])
            window.setWindowState(self._before[1])


def _set_frameless(window: QWidget, frameless: bool) -> None:
    """`QWidget.setWindowFlags` would hide the window. Hidden and shown again before a busy window
    manager has first put it up, it may never appear."""
    flags = window.windowFlags()
    window.overrideWindowFlags(flags | _FRAMELESS if frameless else flags & ~_FRAMELESS)
    if handle := window.windowHandle():
        handle.setFlag(_FRAMELESS, frameless)


def _cover(window: QWidget, pair: QRect) -> None:
    window.setGeometry(pair)
    window.show()
    window.setGeometry(pair)  # A window manager may keep a new window to one monitor.
