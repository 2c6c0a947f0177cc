"""What every benchmark shares: timing side by side and printing the ratio."""

import statistics
import time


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
