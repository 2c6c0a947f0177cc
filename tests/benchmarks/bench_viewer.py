"""The viewer against `stock_viewer`, on a 4096 x 3328, 12-bit image, with no GPU.

Each time runs from the action to the end of the paint that shows it, and is the median of turns
taken alternately. Window, pan and zoom go through the whole viewer window, captions included.
Opening starts from the file with nothing cached but the operating system's copy. Run it under
`xvfb-run -s "-screen 0 4400x2800x24"` to include handing each frame to the X server.
"""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from pydicom import uid
from PySide6.QtCore import QSize, QTimer

from mammoreader.gui.application import themed_application
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.shapes import Shape
from tests.benchmarks.full_size_images import VIEWPORTS, full_size_pixels, write_full_size
from tests.benchmarks.stock_viewer import StockViewer, fastest_plugin, painted, run_until
from tests.benchmarks.timing import median_seconds, print_ratio
from tests.imaging.dicom_samples import save, texture, write_exam

LISTED_FILES = 10_000


def sized_window(viewport):
    window = ViewerWindow()
    window.show()
    painted(window.stage.active)
    window.resize(window.size() + QSize(*viewport) - window.stage.area.size())
    run_until(lambda: window.stage.active.pane.viewport == viewport)
    return window


def open_in(window, path):
    window.open([path])
    view = window.stage.active
    painted(view, lambda: view.pane.prepared)
    return view


def settle(window):
    run_until(lambda: window.stage.lightbox.feed.store.idle and not window.exams.scanning)


def print_rate(name, view, action):
    signs = itertools.cycle([1] * 5 + [-1] * 5)
    (seconds,) = median_seconds(lambda: (action(next(signs)), painted(view)), repeats=39)
    print(f"{name}: {1 / seconds:.0f} frames a second (goal 60)", flush=True)


def interaction(name, window, stock, path, pixels):
    view = open_in(window, path)
    stock.item.setImage(pixels, levels=(0, 4095))
    signs, tops = itertools.cycle([1, -1]), itertools.cycle([3000, 3100])
    ours, theirs = median_seconds(
        lambda: (view.pane.adjust_window(0.05 * next(signs), 0), painted(view)),
        lambda: (stock.item.setLevels((100, next(tops))), painted(stock.widget.viewport())),
        repeats=25,
    )
    print_ratio(f"{name} window/level", ours, theirs, 2)
    print_rate(f"{name} window/level", view, lambda sign: view.pane.adjust_window(0.05 * sign, 0))
    print_rate(f"{name} zoom", view, lambda sign: view.pane.zoom_by(1.25**sign))
    for scale in (0.8, 1, 2.5):
        view.pane.look_at(1200, 2000, scale)
        print_rate(
            f"{name} pan at {scale:.0%}", view, lambda sign: view.pane.pan_by(9 * sign, 7 * sign)
        )
    view.pane.look_at(1200, 2000, 0.8)
    view.pane.set_findings([Annotation(Shape.mask(np.abs(pixels.astype(int) - 2000) < 20))])
    # Whole strokes, long enough that the mask's kept pixels run out and must be made again.
    signs = [1] * 30 + [-1] * 30
    (seconds,) = median_seconds(
        lambda: [(view.pane.pan_by(18 * sign, 14 * sign), painted(view)) for sign in signs],
        repeats=3,
    )
    print(f"{name} pan with a mask: {len(signs) / seconds:.0f} frames a second (goal 60)")


def opening(name, window, stock, path):
    firsts = []

    def ours():
        start = time.perf_counter()
        view = open_in(window, path)
        firsts.append(time.perf_counter() - start)
        if view.pane.prepared.is_preview:
            painted(view, lambda: not view.pane.prepared.is_preview)
        settle(window)

    whole, theirs = median_seconds(ours, lambda: stock.open(path), repeats=3)
    print_ratio(f"{name} against {fastest_plugin(path)}", np.median(firsts[1:]), theirs, 3)
    print(f"{name}, to full resolution: {whole * 1000:.0f} ms", flush=True)


def listing(folder):
    from pydicom import dcmread

    dataset = dcmread(write_exam(folder / "model")[0])
    dataset.Rows, dataset.Columns, dataset.PixelData = 48, 40, texture().tobytes()
    dataset.PatientID = "P0000000"
    content = save(folder / "model/small.dcm", dataset).read_bytes()
    (folder / "many").mkdir()
    for number in range(LISTED_FILES):
        named = content.replace(b"P0000000", b"P%07d" % number)
        (folder / "many" / f"{number:05}.dcm").write_bytes(named)
    window = sized_window(VIEWPORTS[0])
    ticks = [time.perf_counter()]
    pulse = QTimer(interval=10)
    pulse.timeout.connect(lambda: ticks.append(time.perf_counter()))
    pulse.start()
    window.open([folder / "many"])
    painted(window.exams.rows.viewport(), lambda: window.exams.entries)
    first = time.perf_counter() - ticks[0]
    run_until(lambda: not window.exams.scanning)
    assert len(window.exams.entries) == LISTED_FILES
    print(
        f"list {LISTED_FILES:,} files: first rows in {first:.2f} s (goal 1), all in "
        f"{ticks[-1] - ticks[0]:.1f} s, longest pause of the window {max(np.diff(ticks)):.2f} s"
    )
    window.close()


def main():
    themed_application()
    pixels = full_size_pixels()
    syntaxes = {"JPEG Lossless": uid.JPEGLosslessSV1, "JPEG 2000": uid.JPEG2000Lossless}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plain = write_full_size(folder / "plain.dcm", pixels, uid.ExplicitVRLittleEndian)
        files = {name: write_full_size(folder / name, pixels, it) for name, it in syntaxes.items()}
        for viewport in VIEWPORTS:
            size = "{}x{}".format(*viewport)
            stock, window = StockViewer(viewport), sized_window(viewport)
            stock.widget.move(window.width() + 10, 0)
            interaction(size, window, stock, plain, pixels)
            for name, path in files.items():
                opening(f"{size} open {name}", window, stock, path)
            window.close()
            stock.widget.close()
        listing(folder)


if __name__ == "__main__":
    main()
