"""Jobs in the window, on a usual input and one ten times it, with the window's longest pause.

    python -m tests.benchmarks.bench_windows [study] [models] [samples]

study    The coordinator's windows, on `bench_commands`' studies of 100 and 1,000 cases.
models   Calcification and the classifier, on an image of 1 and of 10 megapixels, through each door.
samples  The gallery of 12 and 120 samples, against `sample_images` and `synth sample`.

A window's time runs from opening it to its result. Each job is timed once, after a first use has
loaded the libraries and converted the networks. In a pause, no key would be answered.
"""

import sys
import time
from functools import partial

import cv2
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mammoreader
from mammoreader.gui.application import themed_application
from mammoreader.gui.coordinator.results_blocks import FigureView
from mammoreader.gui.coordinator.sampler_page import SamplerPage
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.coordinator.wizard import NewStudyWizard
from mammoreader.gui.help import show_help
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.gui.windows import open_window
from tests.benchmarks.finished_study import finished_study, protocol_for
from tests.benchmarks.full_size_images import full_size_pixels
from tests.benchmarks.timing import command_seconds, scratch_folder, seconds_of
from tests.imaging.dicom_samples import write_dicom

_PATIENCE = 600
_NO_ANSWER_YET = ("Running…", "No image", "")


def in_window(steps):
    """`steps` is a generator that works a window, and yields each condition that it waits for."""
    start = turn = time.perf_counter()
    pause = 0
    for condition in steps:
        while True:
            QApplication.processEvents()
            pause = max(pause, time.perf_counter() - turn)
            time.sleep(0.002)
            turn = time.perf_counter()
            assert turn - start < _PATIENCE, "the window never showed its result"
            if condition():
                break
    return f"window {turn - start:.2f} s (longest pause {pause:.2f} s)"


def put_away():
    QApplication.closeAllWindows()
    QTest.qWait(300)  # for what a window still does behind its result


def signalled(signal):
    arrived = []
    signal.connect(lambda *_: arrived.append(True))
    return lambda: arrived


def surveying(table):
    wizard = open_window(NewStudyWizard(protocol=mammoreader.make_protocol(protocol_for(table))))
    yield wizard.preview._phantom_note.isHidden


def on_tab(window, tab, condition):
    window.tabs.setCurrentWidget(tab)
    yield condition


def every_section(page):
    for row in range(page.contents.count()):
        page.contents.setCurrentRow(row)
        yield lambda: all(each.pixmap() for each in page.findChildren(FigureView))


def study_windows(study):
    yield "the wizard's survey and preview", surveying(study.parent / "pool/cases.csv")
    opened = []

    def opening():
        opened.append(open_window(CoordinatorWindow(study)))
        yield opened[0].isVisible

    yield "opening the study", opening()
    (window,) = opened
    images, review, results = window.images, window.review, window.results
    yield "Images", on_tab(window, images, lambda: images.shown)
    yield "Review", on_tab(window, review, lambda: review.page and review.page.shown)
    yield "Results", on_tab(window, results, lambda: results.page and results.page.analysis)
    yield "every section of the results", every_section(results.page)


def opening_help():
    home = open_window(HomeWindow())
    yield home.isVisible
    show_help(home, "coordinators")
    yield lambda: True


def study(scratch):
    print(f"the home page and Help, at first use: {in_window(opening_help())}")
    for cases in (10, 100, 1000):
        for name, steps in study_windows(finished_study(scratch / str(cases), cases)):
            print(f"{name}, {cases if cases > 10 else 'first use, 10'} cases: {in_window(steps)}")
        put_away()


def viewer_with(key, image):
    window = open_window(ViewerWindow([image]))
    window.activateWindow()
    yield lambda: window.shown and window.isActiveWindow()
    QTest.keyClick(window, key)
    (panel,) = window.panels.values()
    yield lambda: panel.settled if key == "b" else panel.score.text() not in _NO_ANSWER_YET
    assert key == "b" or panel.score.text()[0].isdigit(), panel.reason.text()


def through_each_door(name, steps, function, *words):
    window = in_window(steps)
    put_away()
    python, command = seconds_of(function), command_seconds(*words)
    print(f"{name}: {window}, command {command:.2f} s, Python {python:.2f} s")


def models(scratch):
    for label, rows in (("first use", 1100), ("1 megapixel", 1110), ("10 megapixels", 3510)):
        pixels = cv2.resize(full_size_pixels(), (rows * 13 // 16, rows), None, 0, 0, cv2.INTER_AREA)
        header = {"ImageLaterality": "L", "ViewPosition": "MLO", "PatientID": label}
        header["ImagerPixelSpacing"] = [round(220 / rows, 4)] * 2
        image, out = write_dicom(scratch / label / "view.dcm", pixels, **header), scratch / label
        through_each_door(
            f"calcification, {label}",
            viewer_with("b", image),
            partial(mammoreader.find_bac, image),
            *("bac", "run", image, "--out", out / "bac"),
        )
        through_each_door(
            f"classifier, {label}",
            viewer_with("c", image),
            partial(mammoreader.classify_image, image),
            *("classify", "run", image, "--out", out / "scores.csv"),
        )


def gallery(count):
    page = SamplerPage()
    page.count.setValue(count)
    page.refresh()
    yield signalled(open_window(page).gallery_shown)


def samples(scratch):
    for count in (1, 12, 120):
        through_each_door(
            f"{count} samples" if count > 1 else "first use, 1 sample",
            gallery(count),
            partial(mammoreader.sample_images, scratch / f"set {count}", count),
            *("synth", "sample", scratch / f"set {count} again", "--count", count),
        )


if __name__ == "__main__":
    application = themed_application()
    parts = {part.__name__: part for part in (study, models, samples)}
    with scratch_folder() as folder:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](folder)
