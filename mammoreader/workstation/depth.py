"""Where a pane is in a tomosynthesis stack, and where it is going."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape
from mammoreader.workstation.pyramid import Prepared

SLABS_MM = (0.0, 5.0, 10.0)
"""0 is one frame. Where the distance between frames is not known, these count frames."""
_AROUND_MM, _USUAL_SPACING_MM = 1.0, 0.1
_BRIGHTEST_SHARE = 0.05


@dataclass
class Depth:
    frames: int = 1
    frame_mm: float | None = None
    slab_mm: float = 0.0
    frame: int = field(init=False)
    """The frame on screen, or the middle one of the slab."""
    goal: int = field(init=False)
    shown: range = range(0)
    """The frames on screen."""
    _leaping: bool = False
    _direction: int = 1

    def __post_init__(self) -> None:
        self.frame = self.goal = self.frames // 2

    @property
    def next_frame(self) -> int:
        """The next on the way to the goal."""
        if self._leaping or self.frame == self.goal:
            return self.goal
        return self.frame + (1 if self.goal > self.frame else -1)

    @property
    def has_arrived(self) -> bool:
        return self.frame == self.goal and self.shown == self.slab_at(self.goal)

    def slab_at(self, frame: int) -> range:
        count = max(round(self.slab_mm / (self.frame_mm or 1)), 1)
        first = frame - (count - 1) // 2
        return range(max(first, 0), min(first + count, self.frames))

    def scroll(self, frames: int) -> None:
        if frames * (self.goal - self.frame) < 0:  # Turning back must not wait for the backlog.
            self.goal = self.frame
        self._direction = 1 if frames > 0 else -1
        self.goal = min(max(self.goal + frames, 0), self.frames - 1)

    def leap(self, frame: int) -> None:
        self.goal, self._leaping = min(max(frame, 0), self.frames - 1), True

    def sweep(self) -> None:
        """One tick of a cine loop, which turns at each end and waits for a late frame."""
        if self.frame == self.goal:
            at_end = not 0 <= self.frame + self._direction < self.frames
            self.scroll(-self._direction if at_end else self._direction)

    def arrive(self, frame: int) -> None:
        self.frame, self.shown, self._leaping = frame, self.slab_at(frame), False

    def soonest_first(self) -> list[int]:
        """All frames: the nearest first, and those ahead sooner than those behind."""
        here = self.next_frame

        def wait(frame: int) -> int:
            ahead = (frame - here) * self._direction
            return ahead if ahead >= 0 else -3 * ahead

        return sorted(range(self.frames), key=wait)


def slab(frames: Sequence[Prepared]) -> Prepared:
    """The brightest of the frames at each pixel, which gathers a cluster of calcifications."""
    middle = frames[len(frames) // 2]
    if len(frames) == 1:
        return middle
    source = middle.source
    brighter = np.maximum if _rises(source) else np.minimum
    return Prepared(replace(source, pixels=reduce(brighter, (it.source.pixels for it in frames))))


def brightest_at(shape: Shape, frames: Mapping[int, Mammogram]) -> int:
    """The frame of a slab that shows what was marked there; of equals, the nearest the middle."""

    def brightness(frame: int) -> tuple[float, float]:
        image = frames[frame]
        reach = round(_AROUND_MM / min(image.spacing_mm or (_USUAL_SPACING_MM,))) + 1
        left, top, right, bottom = (round(edge) for edge in shape.extent)
        rows = slice(max(top - reach, 0), bottom + reach + 1)
        columns = slice(max(left - reach, 0), right + reach + 1)
        values = np.sort(image.pixels[rows, columns] * (1.0 if _rises(image) else -1.0), axis=None)
        brightest = values[-math.ceil(_BRIGHTEST_SHARE * values.size) :]
        return float(brightest.mean()), -abs(frame - (min(frames) + max(frames)) / 2)

    return max(frames, key=brightness)


def _rises(image: Mammogram) -> bool:
    """Whether higher stored values show brighter."""
    return image.inverted == (image.rescale[0] < 0)
