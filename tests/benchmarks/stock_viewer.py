"""The baseline: pydicom with its fastest plugin, `apply_voi_lut` and a stock pyqtgraph item.

Install python-gdcm, pylibjpeg and pylibjpeg-openjpeg to give it every plugin worth having.
"""

import time
from functools import cache

import pydicom
from pydicom.pixels import apply_voi_lut, get_decoder, pixel_array
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QApplication


class StockViewer:
    """`ImageItem` in its fastest mode: row-major, no averaging, no look-up table."""

    def __init__(self, viewport):
        import pyqtgraph

        self.widget = pyqtgraph.GraphicsView()
        self.box = pyqtgraph.ViewBox(lockAspect=True, invertY=True, defaultPadding=0)
        self.item = pyqtgraph.ImageItem(axisOrder="row-major", autoDownsample=False)
        self.box.addItem(self.item)
        self.widget.setCentralItem(self.box)
        self.widget.resize(*viewport)
        self.widget.show()

    def open(self, path):
        dataset = pydicom.dcmread(path)
        pixels = pixel_array(dataset, decoding_plugin=fastest_plugin(path))
        self.item.setImage(apply_voi_lut(pixels, dataset), levels=(0, 4095))
        painted(self.widget.viewport())


@cache
def fastest_plugin(path):
    syntax = pydicom.dcmread(path, stop_before_pixels=True).file_meta.TransferSyntaxUID
    if not syntax.is_compressed:
        return ""
    seconds = {}
    for plugin in get_decoder(syntax).available_plugins:
        start = time.perf_counter()
        pixel_array(path, decoding_plugin=plugin)
        seconds[plugin] = time.perf_counter() - start
    if not seconds:
        raise SystemExit(f"The baseline cannot decode {syntax.name}. Install python-gdcm.")
    return min(seconds, key=seconds.get)


class _PaintWatch(QObject):
    def __init__(self, ready):
        super().__init__()
        self.ready, self.seen = ready, False

    def eventFilter(self, watched, event):
        self.seen = self.seen or (event.type() == QEvent.Type.Paint and bool(self.ready()))
        return False


def painted(widget, ready=lambda: True):
    """Run the event loop until the widget has painted itself while `ready()` held."""
    watch = _PaintWatch(ready)
    widget.installEventFilter(watch)
    run_until(lambda: watch.seen)
    widget.removeEventFilter(watch)


def run_until(done, seconds=120):
    """Sleeps between events, so that waiting takes no time from other threads."""
    deadline = QTimer(singleShot=True)
    deadline.start(1000 * seconds)
    while not done():
        if not deadline.isActive():
            raise TimeoutError
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
