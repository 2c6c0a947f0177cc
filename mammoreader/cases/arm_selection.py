"""Choosing one arm's images from its candidates, at random but fixed by the seed."""

import hashlib
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from mammoreader.cases.arm_sources import Candidate
from mammoreader.cases.audit.likeness import alike_pairs, signature
from mammoreader.collection.screening import WRITING, is_writing
from mammoreader.errors import UserError
from mammoreader.imaging.breast import Breast, Picture, find_breast, shrink
from mammoreader.imaging.display import display_values
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.lettering import lettering_over
from mammoreader.imaging.loading import load
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

WORKING_SIDE = 1024
_BATCH = 16
_PIXELS_ALWAYS_CHECKED = 150_000_000  # so a small folder's bad files are all named

_NO_PIXELS = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class ArmImage:
    """An image of either arm. `preview` is its display, at most `WORKING_SIDE` pixels a side."""

    key: str
    preview: Picture
    side: int
    arm: str = "real"
    path: Path | None = None
    patient: str | None = None
    view: str | None = None
    label: str | None = None
    seen_in_training: bool = False
    marks: frozenset[str] = frozenset()
    """What the audit would find on it after harmonising: text, borders or markers."""
    breast: Breast | None = None

    @property
    def drawbacks(self) -> tuple[bool, bool, bool]:
        """The gravest first."""
        return bool(self.marks - {"markers"}), self.seen_in_training, bool(self.marks)

    def display(self, size: int) -> Picture:
        """Display values with detail to spare for an output of this size."""
        if self.path is None or max(self.preview.shape) >= min(self.side, 3 * size):
            return self.preview
        return display_values(load(self.path))


Judge = Callable[[bool, ArmImage], ArmImage]
"""Fills in an image's drawbacks. Told that there are spares, it may stop at `seen_in_training`."""


@dataclass
class Selector:
    """Draws the arms of one study. It remembers the pixels it has met, to name duplicates."""

    progress: Progress
    whole_breasts: bool = True
    left_out: list[str] = field(default_factory=list)
    _first_with: dict[bytes, Path] = field(default_factory=dict)
    _tissues: list[tuple[Path | None, Picture]] = field(default_factory=list)

    def choose(
        self, candidates: Sequence[Candidate], count: int, arm: str, judge: Judge | None = None
    ) -> list[ArmImage]:
        """The first `count` usable candidates, one a patient; those with drawbacks come last.

        Gives fewer if there are not enough.
        """
        self._tissues.clear()  # a sample that copies a real image is for the audit to report
        best: dict[str, ArmImage] = {}
        marked: list[ArmImage] = []
        waiting, checked, flawless = list(reversed(candidates)), 0, 0

        def may_improve(image: Candidate | ArmImage) -> bool:
            known = best.get(image.patient or image.key)
            return flawless < count and (known is None or bool(known.marks))

        while waiting and (flawless < count or checked < _PIXELS_ALWAYS_CHECKED):
            self.progress(f"Choosing {arm} images", min(flawless, count), count)
            batch = [waiting.pop() for _ in range(min(_BATCH, len(waiting)))]
            if checked >= _PIXELS_ALWAYS_CHECKED:
                batch = list(filter(may_improve, batch))
            checked += sum(candidate.side**2 for candidate in batch)
            opened = list(filter(may_improve, self._usable(batch, arm)))
            images = self._unwritten(self._unrepeated(opened))
            spares = sum(not image.marks for image in best.values()) >= count
            for image in in_parallel(partial(judge, spares), images) if judge else images:
                known = best.get(image.patient or image.key)
                marked += [image] if image.marks else []
                if known is None or image.drawbacks < known.drawbacks:
                    best.pop(image.patient or image.key, None)  # among equals, the earlier wins
                    best[image.patient or image.key] = image
            ranked = sorted(best.items(), key=lambda entry: entry[1].drawbacks)
            flawless = sum(not any(image.drawbacks) for _, image in ranked)
            # The rest can no longer be chosen: remember their patients, but not their pixels.
            best.update(
                {
                    key: replace(image, preview=_NO_PIXELS, breast=None)
                    for key, image in ranked[count:]
                }
            )
        chosen = sorted(best.values(), key=lambda image: image.drawbacks)[:count]
        kept = {image.key for image in chosen}
        self.left_out += [
            f"{image.path}: {' and '.join(sorted(image.marks))} would give it away"
            for image in marked
            if image.key not in kept
        ]
        return chosen

    def without_thumbnails(self, candidates: list[Candidate], other_side: float) -> list[Candidate]:
        """Nothing is enlarged, so one stray thumbnail would shrink the whole study."""
        least = min(typical_side(candidates), other_side) / 2
        self.left_out += [
            f"{each.path}: at {each.side} pixels it is under half the size of the others"
            for each in candidates
            if each.side < least
        ]
        return [each for each in candidates if each.side >= least]

    def too_few(self, place: Path, arm: str, found: int, count: int, why: str = "") -> UserError:
        lines = [
            f"{place} gives {found} usable {arm} images{why}, and the study needs {count}. "
            "Add images, or ask for fewer with --count."
        ]
        lines += [f"  left out: {line}" for line in self.left_out[:20]]
        if len(self.left_out) > 20:
            lines.append(f"  and {len(self.left_out) - 20} more")
        return UserError("\n".join(lines))

    def _unrepeated(self, images: list[ArmImage]) -> list[ArmImage]:
        """Without those that show an earlier image of this arm again, resized or saved anew."""
        if not (self.whole_breasts and images):
            return images
        signed, known = list(in_parallel(_with_signature, images)), len(self._tissues)
        self._tissues += [(image.path, pattern) for image, pattern in signed]
        pairs = alike_pairs([pattern for _, pattern in self._tissues], first=known)
        repeats = {later - known: self._tissues[earlier][0] for earlier, later in pairs}
        for index, first in repeats.items():
            self.left_out.append(f"{images[index].path}: it is a duplicate of {first}")
        return [image for index, (image, _) in enumerate(signed) if index not in repeats]

    def _unwritten(self, images: list[ArmImage]) -> list[ArmImage]:
        """Without those with text on the breast. Shrunk, it can escape the audit and be legible."""
        written = list(in_parallel(_has_text, images))
        for image in compress(images, written):
            self.left_out.append(f"{image.path}: it has text over the breast")
        return [image for image, has_text in zip(images, written, strict=True) if not has_text]

    def _usable(self, batch: Sequence[Candidate], arm: str) -> list[ArmImage]:
        images = []
        opener = partial(_open, whole_breast=self.whole_breasts)
        for candidate, opened in zip(batch, in_parallel(opener, batch), strict=True):
            if isinstance(opened, str):
                self.left_out.append(f"{candidate.path}: {opened}")
            elif first := self._first_with.get(opened[1]):
                self.left_out.append(f"{candidate.path}: it is a duplicate of {first}")
            else:
                self._first_with[opened[1]] = candidate.path
                facts = (candidate.path, candidate.patient, candidate.view, candidate.label)
                images.append(ArmImage(candidate.key, opened[0], candidate.side, arm, *facts))
        return images


def _has_text(image: ArmImage) -> bool:
    return bool(image.breast and lettering_over(image.preview, image.breast.mask))


def _with_signature(image: ArmImage) -> tuple[ArmImage, Picture]:
    breast = find_breast(image.preview)
    return replace(image, breast=breast), signature(image.preview, breast)


def typical_side(candidates: Sequence[Candidate]) -> float:
    return statistics.median([candidate.side for candidate in candidates] or [0])


def _open(candidate: Candidate, whole_breast: bool) -> tuple[Picture, bytes] | str:
    """A preview and a digest of the pixels, or why the image cannot be used."""
    try:
        mammogram = load(candidate.path)
    except ImageError as error:
        return error.cause
    if mammogram.unsuitable:
        return mammogram.unsuitable
    display = display_values(mammogram)
    if max(display.shape) > WORKING_SIDE:
        display = shrink(display, WORKING_SIDE)
    if display.max() - display.min() < 0.01:
        return "it is blank"
    if whole_breast and is_writing(display):
        return WRITING
    return display, hashlib.sha256(mammogram.pixels.data).digest()
