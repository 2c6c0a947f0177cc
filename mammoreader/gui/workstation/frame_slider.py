"""The ruler of depth at the side of a stack, with a tick at each frame that has a mark."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mammoreader.gui.workstation.canvas import Canvas
from mammoreader.imaging.annotations import Annotation
from mammoreader.workstation.drawing import DRAWN_LAYERS

_WIDTH = 26
_END = 8


class FrameSlider(QWidget):
    def __init__(self, view: Canvas) -> None:
        super().__init__(view)
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self.setToolTip("Drag to a frame")
        self._view, self._pane = view, view.pane
        self._pane.changed.connect(self._place)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        pane, middle = self._pane, _WIDTH / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("#4b535f"))
            painter.drawRoundedRect(QRectF(middle - 2, _END, 4, self.height() - 2 * _END), 2, 2)
            for layer, findings in pane.layers.items():
                for each in findings if self._view.shows_findings or layer in DRAWN_LAYERS else ():
                    if isinstance(each, Annotation):
                        tick = QRectF(1, self._y(each.shape.frame) - 1, _WIDTH - 2, 2)
                        painter.fillRect(tick, QColor(each.colour))
            if pane.depth.goal != pane.depth.frame:  # Where the frames being decoded lead.
                painter.drawEllipse(QPointF(middle, self._y(pane.depth.goal)), 6, 6)
            if shown := pane.depth.shown:
                top, bottom = self._y(shown[0]) - 4, self._y(shown[-1]) + 4
                painter.setBrush(QColor("#6cb4dc"))
                painter.drawRoundedRect(QRectF(middle - 7, top, 14, bottom - top), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        share = (event.position().y() - _END) / (self.height() - 2 * _END)
        self._pane.show_frame(round(share * (self._pane.depth.frames - 1)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _y(self, frame: int) -> float:
        return _END + (self.height() - 2 * _END) * frame / max(self._pane.depth.frames - 1, 1)

    def _place(self) -> None:
        is_stack = self._pane.depth.frames > 1 and self._pane.prepared is not None
        self.setVisible(is_stack)
        if is_stack:
            width, height = self._view.width(), self._view.height()
            left = width - _WIDTH - 4 if self._pane.pose.wall == "left" else 4
            self.setGeometry(left, round(0.25 * height), _WIDTH, round(0.55 * height))
