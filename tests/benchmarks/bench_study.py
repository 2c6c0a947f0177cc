"""Merging and analysing at scale, and the durable commit.

A study of 100 readers is filled at 200 and at 2,000 cases, with tiny images. Each reader's answers
file is merged in one call. Linear growth is a ratio of about 10.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from mammoreader.study.connection import connect
from mammoreader.study.events import append, next_event
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import start_file
from mammoreader.workflows.study.management import merge_answers, study_status, verify_study
from mammoreader.workflows.study.results import study_results
from tests.study.building import tiny_study, verdict


def answers_file(study, reader, path):
    events = [None]
    for (presentation,) in study.rows("SELECT id FROM presentations WHERE reader = ?", reader):
        events.append(next_event(study.id, events[-1], reader, verdict(), presentation))
    with connect(start_file(path, study, "answers").path) as connection:
        append(connection, events[1:])
    return path


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(folder, cases):
    folder.mkdir()
    readers = [f"reader {number}" for number in range(100)]
    study = tiny_study(folder / "study", cases, readers, side=2)
    files = [answers_file(study, reader, folder / reader) for reader in readers[1:]]
    seconds = {"merge": timed(lambda: merge_answers(study.path, files))}
    with Sitting(study, readers[0]) as sitting:
        commits = [timed(lambda: sitting.record(sitting.pending(), verdict())) for _ in range(50)]
    return seconds | {
        "status": timed(lambda: study_status(study.path)),
        "verify": timed(lambda: verify_study(study.path)),
        "collect results": timed(lambda: study_results(study.path, unblind=True)),
        "durable commit of one answer": statistics.median(commits),
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MAMMOREADER_DATA"] = scratch
        small, large = (measure(Path(scratch, str(cases)), cases) for cases in (200, 2000))
    for name, seconds in large.items():
        growth = seconds / small[name]
        print(
            f"{name}, 100 readers x 2,000 cases: {seconds:.3f} s, {growth:.1f}x that of 200 cases"
        )


if __name__ == "__main__":
    main()
