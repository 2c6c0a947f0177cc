"""The next hanging step and the next case, with four 4096 x 3328 views and their priors.

At 2048 x 2560, in the viewer and in the reading window. Each time runs from the key to the end of
the last view's paint, after the time that a reader would take to look. The reading window's leaves
out the durable commit. Run it under `xvfb-run -s "-screen 0 4400x2800x24"` to include the X server.
"""

import statistics
import tempfile
import threading
import time
from pathlib import Path

from pydicom import uid

from mammoreader.gui.application import themed_application
from mammoreader.workflows.study.creation import create_study
from tests.benchmarks.bench_next_case import enter, fill_in, look, start_reading, timed_commits
from tests.benchmarks.bench_viewer import settle, sized_window
from tests.benchmarks.full_size_images import VIEWPORTS, full_size_pixels
from tests.benchmarks.stock_viewer import run_until
from tests.imaging.dicom_samples import write_dicom

PATIENTS = 4
VIEWS = {"RCC": "P\\L", "LCC": "A\\R", "RMLO": "P\\FL", "LMLO": "A\\FR"}


def write_patients(folder):
    films = {"MLO": full_size_pixels(0), "CC": full_size_pixels(2)}
    header = {"WindowCenter": 2000, "WindowWidth": 3800, "ImagerPixelSpacing": [0.07, 0.07]}
    for patient in range(PATIENTS):
        for date in ("20240101", "20260101"):
            exam = {"PatientID": f"P{patient}", "StudyDate": date}
            exam["StudyInstanceUID"] = uid.generate_uid()
            for name, orientation in VIEWS.items():
                side, view = name[0], name[1:]
                facts = {"ImageLaterality": side, "ViewPosition": view, **exam, **header}
                path = folder / ("normal", "malignant")[patient % 2] / f"P{patient}" / date / name
                pixels = films[view][:, :: 1 if side == "L" else -1] + patient
                write_dicom(path, pixels, PatientOrientation=orientation, **facts)


def study_of(folder, source, **cases):
    reading = {"blank_ms": 0, "display_check": "off", "ask_experience": False}
    settings = {"template": "diagnostic", "readers": ["a"], "reading": reading}
    cases |= {"source": str(source), "positive": ["malignant"]}
    create_study(folder / "study.mrstudy", {**settings, "cases": cases})
    return folder / "study.mrstudy"


class Stopwatch:
    def __init__(self, lightbox):
        self.lightbox, self.drawn, self.times = lightbox, {}, {}
        for pane in lightbox.panes:
            self.watch(pane)
        lightbox.pane_added.connect(self.watch)

    def watch(self, pane):
        pane.drawn.connect(lambda: self.drawn.update({pane: pane.prepared and pane.picture}))

    def all_drawn(self):
        cells = self.lightbox.cells
        return all(pane.picture and self.drawn.get(pane) is pane.picture for pane in cells)

    def time(self, name, action, has_changed=lambda: True):
        look()
        while any(thread.name == "mammoreader decoder" for thread in threading.enumerate()):
            look()
        self.drawn.clear()
        start = time.perf_counter()
        action()
        run_until(lambda: has_changed() and self.all_drawn())
        self.times.setdefault(name, []).append(time.perf_counter() - start)

    def step_through(self):
        while self.lightbox.step is not self.lightbox.steps[-1]:
            self.time("next step", self.lightbox.step_on)

    def report(self, window):
        for name, times in self.times.items():
            median, longest = 1000 * statistics.median(times), 1000 * max(times)
            print(f"{window}, {name}: {median:.0f} ms, at most {longest:.0f} (goal 50)", flush=True)


def view(source):
    window = sized_window(VIEWPORTS[1])
    window.open([source])
    settle(window)
    watch = Stopwatch(window.stage.lightbox)
    for _ in range(PATIENTS - 1):
        watch.step_through()
        watch.time("next case", lambda: window.stage.press("PgDown"))
    watch.report("viewer")
    window.close()


def read(study):
    window = start_reading(study, "a", VIEWPORTS[1])
    watch, runner = Stopwatch(window.case_page.workstation.lightbox), window.runner
    commits = timed_commits(runner.sitting)
    for _ in range(PATIENTS - 1):
        watch.step_through()
        fill_in(window)
        old = None, runner.current
        watch.time("next case", lambda: enter(window), lambda old=old: runner.current not in old)
        watch.times["next case"][-1] -= commits[-1]
    watch.report("reading window")
    window.close()


def main():
    themed_application()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_patients(folder / "exams")
        view(folder / "exams")
        read(study_of(folder, folder / "exams"))


if __name__ == "__main__":
    main()
