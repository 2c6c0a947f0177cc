"""Which hanging steps a reader has truly had on screen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mammoreader.imaging.hanging_steps import Step
from mammoreader.workstation.pictures import Picture

_ENOUGH_FRAMES = 0.9
"""The outermost frames of a stack show only skin and blur."""


@dataclass
class Coverage:
    """A step is seen once each of its images has been drawn: every part, and nearly every frame."""

    seen: set[str] = field(default_factory=set)
    """The steps' names."""
    _parts: dict[tuple[str, int], set[int]] = field(default_factory=dict)
    _frames: dict[int, set[int]] = field(default_factory=dict)

    def note(self, step: Step, picture: Picture, frames: range, part: int | None) -> None:
        self._frames.setdefault(picture.slot, set()).update(frames)
        if part is not None:
            self._parts.setdefault((step.name, picture.slot), set()).add(part)

    def has_frames(self, picture: Picture) -> bool:
        return len(self._frames.get(picture.slot, ())) >= _ENOUGH_FRAMES * picture.frames

    def completes(self, step: Step, pictures: Sequence[Picture], parts: int) -> bool:
        """Whether the step has only now become seen."""
        complete = step.name not in self.seen and all(
            len(self._parts.get((step.name, each.slot), ())) >= parts and self.has_frames(each)
            for each in (pictures[index] for index in step.images)
        )
        if complete:
            self.seen.add(step.name)
        return complete
