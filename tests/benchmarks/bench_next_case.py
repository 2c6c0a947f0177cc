"""From one case to the next in the reading window, against `stock_viewer`.

The study holds 4096 x 3328, 12-bit images and has no blank. Our time runs from Enter to the end of
the paint that shows the next case, less the durable commit, which is printed apart. The reader is
given time to look at each case, in which the window loads the next. The baseline opens the source
file. A study stores its pixels in one form whatever the source was, so ours is measured once.
Run it under `xvfb-run -s "-screen 0 4800x2800x24"` to include handing frames to the X server.
"""

import statistics
import tempfile
import threading
import time
from pathlib import Path

from pydicom import uid
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtTest import QTest

from mammoreader.gui.application import themed_application
from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.workflows.study.creation import create_study
from tests.benchmarks.full_size_images import VIEWPORTS, full_size_pixels, write_full_size
from tests.benchmarks.stock_viewer import StockViewer, painted, run_until
from tests.benchmarks.timing import median_seconds, print_ratio

CASES = 8
LOOKING_MS = 700


def diagnostic_study(folder, files, readers, **cases):
    rows = [f"{path.name},{number},{number % 2}" for number, path in enumerate(files)]
    (folder / "cases.csv").write_text("\n".join(["file,patient,truth", *rows]))
    settings = {
        "template": "diagnostic",
        "readers": readers,
        "cases": {"source": str(folder / "cases.csv"), **cases},
        "reading": {"blank_ms": 0, "display_check": "off", "ask_experience": False},
    }
    create_study(folder / "study.mrstudy", settings)
    return folder / "study.mrstudy"


def start_reading(study, reader, viewport):
    window = ReadingWindow(study, reader)
    window.show()
    window.activateWindow()
    run_until(window.isActiveWindow)
    enter(window)
    run_until(lambda: window.runner.current)
    grid = window.case_page.workstation
    grid.active.update()
    painted(grid.active)
    window.resize(window.size() + QSize(*viewport) - grid.area.size())
    run_until(lambda: grid.area.size() == QSize(*viewport))
    return window


def fill_in(window):
    for key in ("1", "5", "0", Qt.Key.Key_Tab, "n"):
        QTest.keyClick(window.focusWidget() or window, key)
    assert not window.case_page.sheet.unsettled()


def enter(window):
    QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Return)


def next_case(window):
    before, view = window.runner.current, window.case_page.workstation.active
    enter(window)
    painted(view, lambda: view.pane.prepared and window.runner.current not in (None, before))


def look():
    over = threading.Event()
    QTimer.singleShot(LOOKING_MS, over.set)
    run_until(over.is_set)


def timed_commits(sitting):
    seconds, record = [], sitting.record

    def timed(*arguments):
        start = time.perf_counter()
        result = record(*arguments)
        seconds.append(time.perf_counter() - start)
        return result

    sitting.record = timed
    return seconds


def compare(study, viewport, plain, jpeg_2000):
    name = "{}x{}".format(*viewport)
    stock, window = StockViewer(viewport), start_reading(study, name, viewport)
    stock.widget.move(window.width() + 10, 0)
    commits, ours, theirs = timed_commits(window.runner.sitting), [], []
    for _ in range(CASES - 1):
        start = time.perf_counter()
        stock.open(plain)
        theirs.append(time.perf_counter() - start)
        fill_in(window)
        look()
        start = time.perf_counter()
        next_case(window)
        ours.append(time.perf_counter() - start - commits[-1])
    (slow,) = median_seconds(lambda: stock.open(jpeg_2000), repeats=1)
    median = statistics.median
    print_ratio(f"{name} next case, uncompressed", median(ours), median(theirs), 5)
    print_ratio(f"{name} next case, JPEG 2000", median(ours), slow, 30)
    print(f"{name} durable commit: {1000 * median(commits):.1f} ms", flush=True)
    window.close()
    stock.widget.close()


def main():
    themed_application()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [
            write_full_size(folder / f"{n}.dcm", full_size_pixels(n), uid.ExplicitVRLittleEndian)
            for n in range(CASES)
        ]
        jpeg_2000 = write_full_size(folder / "j2k.dcm", full_size_pixels(), uid.JPEG2000Lossless)
        study = diagnostic_study(folder, files, ["{}x{}".format(*each) for each in VIEWPORTS])
        for viewport in VIEWPORTS:
            compare(study, viewport, files[0], jpeg_2000)


if __name__ == "__main__":
    main()
