"""Choosing one arm's images from its candidates, in the order given."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from mammoreader.cases.arm_images import ArmImage, Unusable, free_of_text, opened, with_breast
from mammoreader.cases.audit.inputs import REAL
from mammoreader.cases.audit.likeness import alike_pairs, signature
from mammoreader.cases.audit.marks import marks_on
from mammoreader.cases.synthetic_arm import is_copy, seen_in_training
from mammoreader.collection.account import LeftOut, Reason
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.harmonise import LINES_SHOW_FROM, Harmonising, framing, render
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

_BATCH = 16
_PIXELS_ALWAYS_OPENED = 150_000_000  # so that a small folder's bad files are all named
_JUDGING_SIDE = 256
_DOUBTS = {"unsure": "it may have text over the breast", "declared": "it declares burned-in text"}


@dataclass(frozen=True)
class ArmSelection:
    images: list[ArmImage]
    """Those with drawbacks come last. Fewer than were asked for, if there are not enough."""
    left_out: list[LeftOut]


class Selector:
    """Draws one arm, an image a patient. It takes an image with a drawback only if it must.

    `models` are the generators whose training images it knows. `met` holds the digests of the
    pixels that it has opened, and is shared by a study's arms. `quotas` are counts by truth word,
    which are filled before any further image is taken.
    """

    def __init__(
        self,
        count: int,
        options: Harmonising,
        models: Sequence[Path],
        met: dict[bytes, Path],
        quotas: Mapping[str, int] | None = None,
    ) -> None:
        self._quotas = Counter[str | None](quotas or {})
        self._count, self._options, self._models, self._met = count, options, models, met
        self._chosen: dict[str, ArmImage] = {}
        self._spares: list[ArmImage] = []
        self._text_queried: list[ArmImage] = []
        self._in_training: set[str] = set()
        self._tissues: list[tuple[Path, Picture]] = []
        self._left_out: list[LeftOut] = []
        self._pixels = 0

    def offer(self, candidates: Sequence[ArmImage], stage: str, progress: Progress) -> set[str]:
        """Take those without a drawback while there is room. Gives the keys of all taken so far."""
        for start in range(0, len(candidates), _BATCH):
            progress(stage, len(self._chosen), self._count)
            batch = candidates[start : start + _BATCH]
            if self._pixels >= _PIXELS_ALWAYS_OPENED:
                batch = list(filter(self._is_worth_judging, batch))
            self._pixels += sum(image.side**2 for image in batch)
            self._take_flawless(self._first_copies(self._open(batch)))
        return {image.key for image in self._chosen.values()}

    def choose(
        self, candidates: Sequence[ArmImage], stage: str, progress: Progress
    ) -> ArmSelection:
        """The arm, from these and from all that were offered before."""
        self.offer(candidates, stage, progress)
        self._take_spares()
        kept = {image.key for image in self._chosen.values()}
        for image in self._spares:
            if image.marks and image.key not in kept:
                marks = " and ".join(sorted(image.marks))
                self._leave_out(image, Reason.MARKED, f"{marks} would give it away")
        for image in self._text_queried:
            if image.key not in kept:
                self._leave_out(image, Reason.MARKED, _DOUBTS[image.text_queries[0].reason])
        return ArmSelection(list(self._chosen.values()), sorted(self._left_out, key=str))

    def _is_worth_judging(self, image: ArmImage) -> bool:
        """A generator that was trained on one of a patient's images has most likely seen all."""
        return self._has_room_for(image) and image.owner not in self._in_training

    def _has_room_for(self, image: ArmImage) -> bool:
        return len(self._chosen) < self._count and image.owner not in self._chosen

    @property
    def lacking(self) -> Counter[str | None]:
        """What the quotas still call for."""
        return self._quotas - Counter(image.label for image in self._chosen.values())

    def _next_to_try(self, images: Sequence[ArmImage]) -> list[ArmImage]:
        """One a patient, and no more than there is room for."""
        lacking = self.lacking
        room = lacking.total() or self._count - len(self._chosen)
        firsts: dict[str, ArmImage] = {}
        for image in filter(self._has_room_for, images):
            if image.owner not in firsts and (not lacking or lacking[image.label] > 0):
                firsts[image.owner] = image
                lacking.subtract([image.label] if lacking else ())
        return list(firsts.values())[:room]

    def _take_flawless(self, images: list[ArmImage]) -> None:
        images = list(filter(self._is_worth_judging, images))
        if not self._options.patches:
            images = self._unrepeated(self._sifted(with_breast, images))
        judged = self._sifted(self._judged, images)
        flawless = [image for image in judged if not any(image.drawbacks)]
        passed_over = self._take(flawless)
        flawed = [image for image in judged if any(image.drawbacks)]
        self._in_training |= {image.owner for image in flawed if not image.marks}
        self._spares += [image.closed() for image in (*passed_over, *flawed)]

    def _take_spares(self) -> None:
        """Last come those that may have text, which the coordinator must then look at."""
        self._take(sorted(self._spares, key=lambda image: image.drawbacks))
        while queried := self._next_to_try(self._text_queried):
            self._chosen |= {image.owner: opened(image, whole_breast=False) for image in queried}

    def _take(self, images: list[ArmImage]) -> list[ArmImage]:
        """In order, while there is room; gives back those that only a quota keeps waiting.

        Seeking text is costly, so no image has it in vain.
        """

        def check(image: ArmImage) -> ArmImage:
            ready = image if image.preview.size else opened(image, whole_breast=False)
            return free_of_text(ready, self._options)

        while trial := self._next_to_try(images):
            checked = self._sifted(check, trial)
            self._chosen |= {image.owner: image for image in checked if not image.text_queries}
            self._text_queried += [image.closed() for image in checked if image.text_queries]
            tried = {image.key for image in trial}
            images = [image for image in images if image.key not in tried]
        return list(filter(self._has_room_for, images))

    def _judged(self, image: ArmImage) -> ArmImage:
        if image.arm != REAL:
            if any(is_copy(image.preview, model) for model in self._models):
                raise Unusable(Reason.NEAR_COPY, "it is a near copy of a training image")
            return image
        seen = any(seen_in_training([image.preview], model)[0] for model in self._models)
        image, options = replace(image, seen_in_training=seen), self._options
        outranked = seen and len(self._chosen.keys() | self._in_training) >= 2 * self._count
        if outranked or options.patches or not options.remove_labels:
            return image
        options = replace(options, bit_depth=8)
        framed = framing(image.preview, options, image.breast)
        marks = marks_on(render(framed, _JUDGING_SIDE, options))
        size = min(options.size or framed.largest_size, framed.largest_size)
        if size >= LINES_SHOW_FROM and not marks:  # Fine things show only at the full size.
            marks = marks_on(render(framed, size, options)) - {"markers"}
        return replace(image, marks=marks)

    def _open(self, images: Sequence[ArmImage]) -> list[ArmImage]:
        return self._sifted(partial(opened, whole_breast=not self._options.patches), images)

    def _first_copies(self, images: list[ArmImage]) -> list[ArmImage]:
        """Without those whose very pixels were met before, in either arm."""
        kept = []
        for image, digest in zip(images, in_parallel(_digest, images), strict=True):
            if first := self._met.get(digest):
                self._leave_out(image, Reason.COPY, f"it is a duplicate of {first}")
            else:
                self._met[digest] = image.path
                kept.append(image)
        return kept

    def _unrepeated(self, images: list[ArmImage]) -> list[ArmImage]:
        """Without those that show an earlier image of this arm again, resized or saved anew.

        A sample that copies a real image is for the audit to report.
        """
        if not images:
            return images
        known = len(self._tissues)
        self._tissues += in_parallel(_tissue, images)
        pairs = alike_pairs([pattern for _, pattern in self._tissues], first=known)
        repeats = {later - known: self._tissues[earlier][0] for earlier, later in pairs}
        for index, first in repeats.items():
            self._leave_out(images[index], Reason.COPY, f"it is a duplicate of {first}")
        return [image for index, image in enumerate(images) if index not in repeats]

    def _sifted(
        self, check: Callable[[ArmImage], ArmImage], images: Sequence[ArmImage]
    ) -> list[ArmImage]:
        """The images as the check returns them, without those that it finds unusable."""

        def attempt(image: ArmImage) -> ArmImage | None:
            try:
                return check(image)
            except Unusable as fault:
                self._leave_out(image, fault.reason, str(fault))
                return None

        return list(filter(None, in_parallel(attempt, images)))

    def _leave_out(self, image: ArmImage, reason: Reason, cause: str) -> None:
        self._left_out.append(LeftOut(image.path, reason, cause))


def _digest(image: ArmImage) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(image.preview).data).digest()


def _tissue(image: ArmImage) -> tuple[Path, Picture]:
    assert image.breast
    return image.path, signature(image.preview, image.breast)
