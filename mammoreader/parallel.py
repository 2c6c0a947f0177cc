"""Running image work on all cores, in order, with only a few results in memory."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from mammoreader.progress import Progress, silent, tracked

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8  # each may hold a full-size exam


def worker_count() -> int:
    """One for each core that this process may use: a batch system grants a job only some."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def in_parallel(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    stage: str = "",
    progress: Progress = silent,
) -> Iterator[Result]:
    """Like `map`, on threads: decoders, OpenCV and NumPy all release the interpreter's lock."""
    threads = worker_count()
    waiting = iter(items)
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for _ in tracked(items, stage, progress):
            ahead = islice(waiting, threads + 1 - len(running))
            running.extend(pool.submit(work, item) for item in ahead)
            yield running.popleft().result()
