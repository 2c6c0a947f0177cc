"""The same jobs through a window and through Python, on a usual input and one ten times it.

A window's time runs from opening it to its result. Each is timed once, after a first use has loaded
the libraries and converted the networks.
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mammoreader
from mammoreader.gui.application import themed_application
from mammoreader.gui.coordinator.results_page import ResultsPage
from mammoreader.gui.coordinator.sampler_page import SamplerPage
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.workflows.study.results import study_results
from tests.study.building import read, tiny_study, verdict
from tests.workflows.study_inputs import save


def wait(condition):
    while not condition():
        QApplication.processEvents()
        time.sleep(0.002)


def wait_for_signal(window, signal):
    arrived = []
    signal.connect(lambda: arrived.append(True))
    window.show()
    wait(lambda: arrived)
    return window


def results_window(study):
    page = ResultsPage(study, study_results(study))
    return wait_for_signal(page, page.ready)


def sampler_window(count):
    page = SamplerPage()
    page.count.setValue(count)
    page.refresh()
    return wait_for_signal(page, page.gallery_shown)


def viewer_with(key, image):
    window = ViewerWindow([image])
    window.show()
    window.activateWindow()
    wait(lambda: window.shown and window.isActiveWindow())
    window.stage.lightbox.feed.set_spacing(
        [window.shown[0].source], 200 / max(window.shown[0].mammogram.shape)
    )
    QTest.keyClick(window, key)
    (panel,) = window.panels.values()
    wait(lambda: panel.settled if key == "b" else panel.score.text()[:1].isdigit())
    return window


def jobs(folder, scale):
    """By name: the job in a window, and the job in Python."""
    mammoreader.sample_images(folder / "one", 1, technology="film")
    side = round(1024 * scale**0.5)
    sample = mammoreader.load(next(folder.rglob("*.png"))).pixels
    image = save(folder / "image.png", cv2.resize(sample, (side, side)))
    study = tiny_study(folder / "study", 80 * scale, readers=["a", "b", "c"])
    for turn, reader in enumerate(study.readers()):
        read(study, reader, 30 * scale + turn, verdict("Synthetic"))
        read(study, reader)
    return {
        "results": (partial(results_window, study.path), partial(mammoreader.analyze, study.path)),
        "samples": (
            partial(sampler_window, 40 * scale),
            partial(mammoreader.sample_images, folder / "set", 40 * scale),
        ),
        "calcification": (
            partial(viewer_with, "b", image),
            partial(mammoreader.find_bac, image, spacing_mm=200 / side),
        ),
        "classifier": (
            partial(viewer_with, "c", image),
            partial(mammoreader.classify_image, image),
        ),
    }


def main():
    application, windows = themed_application(), []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MAMMOREADER_DATA"] = scratch
        for label, scale in (("first use", 1), ("usual", 1), ("ten times", 10)):
            for name, (in_window, in_python) in jobs(Path(scratch, label), scale).items():
                start = time.perf_counter()
                windows.append(in_window())
                shown = time.perf_counter()
                application.closeAllWindows()
                time.sleep(1)  # for what the window still does behind its result
                again = time.perf_counter()
                in_python()
                python = time.perf_counter() - again
                print(f"{label}, {name}: window {shown - start:.2f} s, Python {python:.2f} s")


if __name__ == "__main__":
    main()
