"""Whole commands as a user runs them, start-up included, on a usual input and one ten times it.

Each is timed once, after the networks have been converted. The images are CBIS-DDSM's, at 256
pixels, so this needs the public test data. The window and Python call the same functions.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mammoreader
from mammoreader.study.study_file import open_study_file
from tests.benchmarks.timing import median_seconds
from tests.conftest import SHARED_DATA
from tests.study.building import read, verdict

IMAGES = SHARED_DATA / "cbis-ddsm-mass-256"


def run(*words):
    start = time.perf_counter()
    command = [sys.executable, "-m", "mammoreader", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def measure(folder, count):
    study = folder / "study"
    files = sorted(IMAGES.glob("images/*.png"))[:count]
    arms = ("--real", IMAGES, "--count", count, "--readers", "a", "--seed", 1)
    seconds = {f"study create ({2 * count} images)": run("study", "create", study, *arms)}
    if mammoreader.study_status(study).blocked_by:
        mammoreader.accept_audit(study, "only timed")
    read(open_study_file(study), "a", count, verdict("Real"))
    read(open_study_file(study), "a", None, verdict("Synthetic"))
    return seconds | {
        "study packet": run("study", "packet", study, folder / "packet", "--reader", "a"),
        "study verify": run("study", "verify", study),
        "analyze": run("analyze", study),
        "export": run("export", study, folder / "reads.xlsx"),
        "report": run("report", study, folder / "report.pdf"),
        f"classify run ({count} images)": run("classify", "run", *files, "--out", folder / "s.csv"),
    }


def main():
    print(f"--help: {median_seconds(lambda: run('--help'))[0]:.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MAMMOREADER_DATA"] = scratch
        run("synth", "sample", Path(scratch, "warm"), "--count", 1)
        run("classify", "run", Path(scratch, "warm"), "--out", Path(scratch, "warm.csv"))
        usual, large = (measure(Path(scratch, str(count)), count) for count in (40, 400))
    for (name, seconds), longer in zip(usual.items(), large.values(), strict=True):
        print(f"{name}: {seconds:.2f} s; ten times the input: {longer:.2f} s")


if __name__ == "__main__":
    main()
