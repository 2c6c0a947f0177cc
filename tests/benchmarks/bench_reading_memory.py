"""Resident memory over 500 different 4096 x 3328, 12-bit cases, at a 2048 x 2560 viewport.

The reading window and the viewer each run in a new process. The images are enlarged phantoms: small
on disk, and as large in memory as any other. It takes a few minutes, and needs Linux.
"""

import multiprocessing
import re
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from pydicom import uid

from mammoreader.gui.application import themed_application
from mammoreader.imaging.phantom import phantom
from tests.benchmarks.bench_next_case import diagnostic_study, fill_in, next_case, start_reading
from tests.benchmarks.bench_viewer import sized_window
from tests.benchmarks.full_size_images import VIEWPORTS, write_full_size
from tests.benchmarks.stock_viewer import painted, run_until


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1000


def report(name, step, cases, goal=1000):
    resident = []
    for _ in range(cases - 1):
        step()
        resident.append(megabytes("VmRSS"))
    fifths = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(resident, 5))
    peak = megabytes("VmHWM")
    print(f"{name}, {cases} cases: {fifths} MB by fifths, peak {peak} MB (goal {goal})", flush=True)


def read(study, cases):
    themed_application()
    window = start_reading(study, "a", VIEWPORTS[1])
    report("reading window", lambda: (fill_in(window), next_case(window)), cases)
    window.close()


def view(files, cases):
    themed_application()
    window = sized_window(VIEWPORTS[1])
    window.open(files)
    run_until(lambda: window.shown and not window.exams.scanning)

    def step():
        assert window.exams.step(1)
        painted(window.stage.active, lambda: window.shown)

    report("viewer", step, cases)
    window.close()


def main(cases=500):
    with tempfile.TemporaryDirectory() as scratch:
        folder, files = Path(scratch), []
        for number in range(cases):
            small = (phantom(np.random.default_rng(number), 128) * 4095).astype(np.uint16)
            pixels = cv2.resize(small, (3328, 4096), interpolation=cv2.INTER_NEAREST)
            files.append(write_full_size(folder / f"{number}.dcm", pixels, uid.JPEGLSLossless))
        # The search for text would take a CPU second for each view, and changes no image's size.
        study = diagnostic_study(folder, files, ["a"], remove_text=False)
        for target, source in ((read, study), (view, files)):
            child = multiprocessing.get_context("spawn").Process(
                target=target, args=(source, cases)
            )
            child.start()
            child.join()
            assert child.exitcode == 0


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
