"""What every benchmark shares: timing side by side and printing the ratio."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path


def median_seconds(*actions, repeats=5):
    """Time the actions in turn, after a warm-up, so that all meet the same machine load."""
    times = [[] for _ in actions]
    for _ in range(repeats + 1):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def print_ratio(name, ours, baseline, goal):
    print(
        f"{name}: {ours * 1000:.1f} ms against {baseline * 1000:.1f} ms, "
        f"{baseline / ours:.1f}x (goal {goal}x)",
        flush=True,
    )


def seconds_of(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def command_seconds(*words):
    """A whole `mammoreader` command, start-up included."""
    command = [sys.executable, "-m", "mammoreader", *map(str, words)]
    return seconds_of(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def scratch_folder():
    """It holds the user's data folder too, unless `MAMMOREADER_DATA` already names one."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("MAMMOREADER_DATA", scratch)
        yield Path(scratch)
