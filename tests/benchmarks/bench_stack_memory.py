"""Resident memory over 50 cases of four 60-frame 2457 x 1996 stacks, at 2048 x 2560.

Every stack is scrolled from end to end. The viewer's patients are links to one patient's files; the
reader's cases are one case of a study, loaded afresh each time. Each runs in a new process. It
takes several minutes, and needs Linux.
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

from pydicom import uid

from mammoreader.gui.application import themed_application
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.study.pictures import case_images, case_numbered
from mammoreader.study.study_file import open_study_file
from tests.benchmarks.bench_hanging import VIEWS, study_of
from tests.benchmarks.bench_reading_memory import report
from tests.benchmarks.bench_tomosynthesis import full_size_frames, scroll_through, write_full_stack
from tests.benchmarks.bench_viewer import sized_window
from tests.benchmarks.full_size_images import VIEWPORTS
from tests.benchmarks.stock_viewer import run_until

GOAL_MB = 2000


def read_every_frame(workstation):
    lightbox = workstation.lightbox
    assert [step.name for step in lightbox.steps] == ["Overview", "CC", "MLO"]
    for step in lightbox.steps[1:]:
        lightbox.go_to(step)
        run_until(lambda: not lightbox.feed.loading)
        for pane in lightbox.step_panes:
            scroll_through(workstation.area.views[pane], -1)
            scroll_through(workstation.area.views[pane], 1)


def view(folder, cases):
    themed_application()
    window = sized_window(VIEWPORTS[1])
    window.open([folder])
    run_until(lambda: window.shown and not window.exams.scanning)

    def step():
        read_every_frame(window.stage)
        assert window.exams.step(1)

    report("viewer", step, cases, GOAL_MB)
    window.close()


def read(path, cases):
    themed_application()
    study, workstation = open_study_file(path), Workstation("reader")
    workstation.resize(*VIEWPORTS[1])
    workstation.show()

    def load_ahead():
        return workstation.make_ready(case_images(study, case_numbered(study, 1)))

    coming = [load_ahead()]

    def step():
        workstation.hang(coming.pop())
        coming.append(load_ahead())
        read_every_frame(workstation)

    report("a reader's workstation", step, cases, GOAL_MB)
    workstation.clear()


def write_patients(folder, cases):
    """With no ids in the headers, the files' names say whose they are."""
    for name in VIEWS:
        side, kind, nameless = name[0], name[1:], {"PatientID": "", "StudyInstanceUID": ""}
        frames = full_size_frames(side)
        path = write_full_stack(folder / name, frames, uid.JPEGLosslessSV1, side, kind, **nameless)
        for number, place in enumerate([*["many"] * cases, "two/normal", "two/malignant"]):
            (folder / place).mkdir(parents=True, exist_ok=True)
            (folder / place / f"case{number}_{side}_{kind}.dcm").hardlink_to(path)


def main(cases=50):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_patients(folder, cases)
        study = study_of(folder, folder / "two", remove_text=False)  # It would search 480 frames.
        for target, source in ((view, folder / "many"), (read, study)):
            child = multiprocessing.get_context("spawn").Process(
                target=target, args=(source, cases)
            )
            child.start()
            child.join()
            assert child.exitcode == 0


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
