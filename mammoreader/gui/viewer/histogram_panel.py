"""The active image's histogram, under the curve that is being applied to it."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mammoreader.gui.widgets import label
from mammoreader.imaging.display import brightness, coarse_sample

if TYPE_CHECKING:
    from mammoreader.gui.viewer.window import ViewerWindow

_BINS = 128


class HistogramPanel(QWidget):
    def __init__(self, window: "ViewerWindow") -> None:
        super().__init__()
        self._window = window
        plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.setYRange(0, 1)
        plot.setLabels(bottom="Stored value", left="Brightness")
        plot.setFixedHeight(240)
        self.counts = plot.plot(stepMode="center", fillLevel=0, brush="#39414c", pen=None)
        self.curve = plot.plot(pen=pyqtgraph.mkPen("#6cb4dc", width=2), antialias=True)
        layout = QVBoxLayout(self)
        layout.addWidget(plot)
        layout.addWidget(label("Grey: how common each value is. Blue: how it is shown.", "muted"))
        layout.addStretch()
        self.setMinimumWidth(300)
        for signal in (window.shown_changed, window.active_changed, window.display_changed):
            signal.connect(self.activate)

    def activate(self) -> None:
        if not self.isVisible():
            return
        shown = self._window.active
        if shown is None:
            self.counts.clear()
            self.curve.clear()
            return
        sample = coarse_sample(shown.mammogram.pixels)
        low, high = int(sample.min()), int(sample.max())
        step = (high - low) // _BINS + 1
        counts = np.bincount((sample.ravel().astype(np.int32) - low) // step)
        # Air fills a bin or two, which would flatten all the others.
        top = np.sort(counts)[-min(4, len(counts))] or counts.max()
        self.counts.setData(low + step * np.arange(len(counts) + 1), np.minimum(counts / top, 1))
        stored = np.linspace(low, high, 2 * _BINS)
        self.curve.setData(stored, brightness(shown.mammogram, stored, shown.view.pane.adjustment))
