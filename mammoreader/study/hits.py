"""Which lesion a mark hits, and what a read's marks then count for."""

import math
from collections.abc import Mapping, Sequence

from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Lesion
from mammoreader.study.marks import Mark
from mammoreader.study.results import ScoredMark

Depths = Mapping[tuple[int, int], float | None]
"""In mm, by a stack's slot and frame."""


def lesion_hit(mark: Shape, lesions: Sequence[Lesion], depths: Depths, tolerance_mm: float) -> int:
    """The number of the nearest lesion that holds the mark's centre, or 0.

    In a stack, the mark may lie on any frame within the tolerance of the lesion's.
    """
    holding = [
        (math.dist(mark.centre, shape.centre), apart, lesion.number)
        for lesion in lesions
        if (shape := lesion.shape).slot == mark.slot
        and (apart := _depth_apart(mark, shape, depths)) <= tolerance_mm + 1e-6
        and shape.contains(*mark.centre)
    ]
    return min(holding)[-1] if holding else 0


def _depth_apart(one: Shape, other: Shape, depths: Depths) -> float:
    """Frames with no stated position are taken to be 1 mm apart, as most makers' are."""
    first, second = (depths.get((shape.slot, shape.frame)) for shape in (one, other))
    return abs(one.frame - other.frame if first is None or second is None else first - second)


def scored_marks(marks: Sequence[Mark], hits: Sequence[int]) -> tuple[ScoredMark, ...]:
    """A lesion keeps its highest-rated mark; further marks on it are neither hits nor false.

    Linked marks are one finding: a hit if any of them is, and otherwise one false mark.
    """
    found, false = dict[int, float](), dict[int, float]()
    hitting = {mark.link for mark, lesion in zip(marks, hits, strict=True) if lesion and mark.link}
    for place, (mark, lesion) in enumerate(zip(marks, hits, strict=True)):
        if mark.rating is not None and (lesion or mark.link not in hitting):
            best, key = (found, lesion) if lesion else (false, mark.link or -1 - place)
            best[key] = max(mark.rating, best.get(key, -math.inf))
    missed = (ScoredMark(0, rating) for rating in false.values())
    return (*missed, *(ScoredMark(*hit) for hit in sorted(found.items())))
