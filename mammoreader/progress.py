"""How long jobs report progress and are cancelled."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

Progress = Callable[[str, int, int], None]
"""Called with (stage, steps done, steps in all). It raises `Cancelled` to stop the job."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


def tracked(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    """Yield the items, reporting before each and after the last."""
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
