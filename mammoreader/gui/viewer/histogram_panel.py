"""The active image's histogram, under the curve that is being applied to it."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mammoreader.gui.widgets import label
from mammoreader.imaging.display import brightness, coarse_sample

if TYPE_CHECKING:
    from mammoreader.gui.viewer.stage import Shown
    from mammoreader.gui.viewer.window import ViewerWindow

_BINS = 128


class _Plot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(240)
        self.show_image(None)

    def show_image(self, shown: "Shown | None") -> None:
        self.counts = self.curve = np.zeros(0)
        if shown is not None:
            sample = coarse_sample(shown.mammogram.pixels)
            low, high = self._ends = int(sample.min()), int(sample.max())
            step = (high - low) // _BINS + 1
            counts = np.bincount((sample.ravel().astype(np.int32) - low) // step)
            # Air fills a bin or two, which would flatten all the others.
            top = np.sort(counts)[-min(4, len(counts))] or counts.max()
            self.counts = np.minimum(counts / top, 1)
            stored = np.linspace(low, high, 2 * _BINS)
            self.curve = brightness(shown.mammogram, stored, shown.view.pane.adjustment)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.counts):
            return
        painter = QPainter(self)
        low, high = self._ends
        for text, side in ((low, "Left"), ("Stored value", "HCenter"), (high, "Right")):
            place = Qt.AlignmentFlag[f"Align{side}"] | Qt.AlignmentFlag.AlignBottom
            painter.drawText(self.rect(), place, str(text))
        floor = self.height() - self.fontMetrics().height() - 4
        height, bar = floor - 2, self.width() / len(self.counts)
        for number, share in enumerate(self.counts):
            painter.fillRect(QRectF(number * bar, floor, bar, -share * height), QColor("#39414c"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("#6cb4dc"), 2))
        across = np.linspace(0, self.width(), len(self.curve))
        painter.drawPolyline(list(map(QPointF, across, floor - height * self.curve)))


class HistogramPanel(QWidget):
    def __init__(self, window: "ViewerWindow") -> None:
        super().__init__()
        self._window = window
        self.plot = _Plot()
        layout = QVBoxLayout(self)
        layout.addWidget(self.plot)
        layout.addWidget(label("Grey: how common each value is. Blue: how it is shown.", "muted"))
        layout.addStretch()
        self.setMinimumWidth(300)
        for signal in (window.shown_changed, window.active_changed, window.display_changed):
            signal.connect(self.activate)

    def activate(self) -> None:
        if self.isVisible():
            self.plot.show_image(self._window.active)
