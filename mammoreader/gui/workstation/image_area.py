"""The black field in which the lightbox's panes are laid out."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoreader.gui.application import show_error
from mammoreader.gui.workstation.frame_slider import FrameSlider
from mammoreader.gui.workstation.image_view import ImageView
from mammoreader.gui.workstation.monitors import bezel_within
from mammoreader.workstation.controls import Controls
from mammoreader.workstation.frame_store import FrameStore
from mammoreader.workstation.layout import Room
from mammoreader.workstation.pane import Pane

_CINE_FRAMES_A_SECOND = 15
_MOVES = (QEvent.Type.Resize, QEvent.Type.Move, QEvent.Type.DevicePixelRatioChange)


class ImageArea(QWidget):
    _advance_due = Signal()

    def __init__(self, controls: Controls) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.views: dict[Pane, ImageView] = {}
        self._controls, self._lightbox = controls, controls.lightbox
        self._cine = QTimer(self, interval=1000 // _CINE_FRAMES_A_SECOND)
        self._cine.timeout.connect(controls.play_on)
        feed = self._lightbox.feed
        self._advance_due.connect(self._advance, Qt.ConnectionType.QueuedConnection)
        feed.store.arrived = self._advance_due.emit
        self.destroyed.connect(partial(_stop_decoding, feed.store))
        feed.failed.connect(partial(show_error, self))
        self._lightbox.advance_due.connect(self._advance_due.emit)
        self._lightbox.pane_added.connect(self._add_view)
        self._lightbox.arranged.connect(self._arrange)
        controls.switched.connect(self._arrange)
        self._add_view(self._lightbox.active)
        self._arrange()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self.window().installEventFilter(self)  # Moving the window moves the bezel.
        if event.type() in (*_MOVES, QEvent.Type.Show):
            self._measure()
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Move:
            self._measure()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), Qt.GlobalColor.black)

    def _advance(self) -> None:
        self._lightbox.feed.advance()

    def _measure(self) -> None:
        ratio = self.devicePixelRatioF()
        self._lightbox.resize(Room(self.width(), self.height(), ratio, bezel_within(self)))

    def _add_view(self, pane: Pane) -> None:
        view = self.views[pane] = ImageView(pane, self)
        view.captions = partial(self._controls.captions, pane)
        FrameSlider(view)

    def _arrange(self) -> None:
        controls, cells = self._controls, self._lightbox.cells
        for pane, view in self.views.items():
            if pane in cells:
                view.setGeometry(*cells[pane])
            view.setVisible(pane in cells)
            view.set_magnifier(controls.magnifying)
            view.shows_findings = controls.shows_findings
            is_chosen = pane is self._lightbox.active and len(cells) > 1
            view.is_underlined = is_chosen and controls.shows_text
            view.update()
        if controls.playing != self._cine.isActive():
            self._cine.start() if controls.playing else self._cine.stop()


def _stop_decoding(store: FrameStore) -> None:
    store.arrived = lambda: None
    store.forget()
