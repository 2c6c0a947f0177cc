"""The readers' verdicts as a class and a set of regions for each image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.pictures import CaseImage
from mammoreader.study.protocol import Protocol
from mammoreader.study.verdicts import CaseVerdict, same_place
from mammoreader.tables.words import class_name, is_not_known

UNKNOWN = "unknown"


@dataclass(frozen=True)
class ImageLabel:
    """`regions` are masks. They are None where the image is positive but nobody outlined it."""

    image: CaseImage
    word: str
    regions: tuple[Shape, ...] | None


@dataclass(frozen=True)
class Labelling:
    """`classes` name the negative and the positive class, in place of the usual words."""

    protocol: Protocol
    classes: Sequence[str] = ()
    both_breasts: bool = False

    def __post_init__(self) -> None:
        endpoint, names = self.protocol.endpoint, set(map(class_name, self.classes))
        if self.protocol.study_design.has_arms:
            raise UserError("In this study readers judge where an image came from, not a finding.")
        if not (endpoint.decision or self._grades):
            raise UserError(
                "Labels need a decision or a graded scale, and this study has neither. "
                "Give a threshold: the lowest rating that counts as positive."
            )
        if self.classes and (
            not len(self.classes) == len(names - {""}) == 2 or any(map(is_not_known, names))
        ):
            raise UserError("Name two classes, the negative one first, as in normal,malignant.")

    @property
    def takes_areas(self) -> bool:
        drawn = (each.drawn_as for each in self.protocol.questions if each.kind == "marks")
        return any({"circle", "box", "outline"} & set(kinds) for kinds in drawn)

    def of_case(self, verdict: CaseVerdict, images: Sequence[CaseImage]) -> list[ImageLabel]:
        """Of a settled case's current images."""
        current = [image for image in images if not image.prior]
        labels = []
        for image in current:
            value = self._value(verdict, image, current)
            lesions = [each for each in verdict.lesions if each.slot == image.slot]
            regions = tuple(filter(None, (_agreed(each, verdict, image) for each in lesions)))
            if value == self._lowest:
                labels.append(ImageLabel(image, self._word(value), ()))
            else:
                labels.append(ImageLabel(image, self._word(value), regions or None))
        return labels

    @property
    def _grades(self) -> list[float]:
        if not self.protocol.endpoint.rating:
            return []
        question = self.protocol.question(self.protocol.endpoint.rating)
        return [score for label in question.labels if (score := question.score(label)) is not None]

    @property
    def _lowest(self) -> float:
        return 0 if self.protocol.endpoint.decision else min(self._grades)

    def _value(
        self, verdict: CaseVerdict, image: CaseImage, case: Sequence[CaseImage]
    ) -> float | None:
        """Of the image's breast; None if nothing says which breast the verdict is about."""
        protocol, side = self.protocol, image.mammogram.laterality
        if protocol.decides_breasts and side:
            score = protocol.decision if protocol.endpoint.decision else protocol.rating
            return score(verdict.reads[0].answers, side)
        sides = {each.slot: each.mammogram.laterality for each in case}
        if verdict.value == self._lowest or len(set(sides.values())) == 1:
            return verdict.value
        drawn = {sides.get(each.slot) for each in verdict.lesions}
        marked = drawn or _pointed_at(protocol, verdict, sides) or _rated_higher(protocol, verdict)
        if marked:
            return verdict.value if side in marked else self._lowest
        return verdict.value if self.both_breasts else None

    def _word(self, value: float | None) -> str:
        if value is None:
            return UNKNOWN
        if self.classes or self.protocol.endpoint.decision:
            return (self.classes or ("negative", "positive"))[value != self._lowest].strip()
        return f"grade {value:g}"


def _pointed_at(
    protocol: Protocol, verdict: CaseVerdict, sides: dict[int, str | None]
) -> set[str | None]:
    """The breasts that most of those who marked anything marked."""
    marked = [
        {sides.get(shape.slot) for shape in shapes}
        for read in verdict.reads
        if (shapes := [mark.shape for mark in protocol.marks(read.answers)])
    ]
    return {side for side in sides.values() if 2 * sum(side in it for it in marked) > len(marked)}


def _rated_higher(protocol: Protocol, verdict: CaseVerdict) -> set[str | None]:
    """The breast that most of those who gave the verdict rated above the other."""
    higher = []
    for read in verdict.reads:
        right, left = (protocol.rating(read.answers, side) for side in "RL")
        if right is not None and left is not None and right != left:
            higher.append("R" if right > left else "L")
    return {side for side in higher if 2 * higher.count(side) > len(verdict.reads)}


def _agreed(lesion: Shape, verdict: CaseVerdict, image: CaseImage) -> Shape | None:
    """The pixels that at least half of those who drew this place took in."""
    size = image.mammogram.shape
    votes, voters = np.zeros(size, np.uint16), 0
    for drawing in verdict.drawings:
        if own := [shape.pixels(size) for shape in drawing if same_place(shape, lesion)]:
            votes += np.logical_or.reduce(own)
            voters += 1
    mask = Shape.mask(2 * votes >= voters, slot=lesion.slot, frame=lesion.frame)
    return None if mask.is_empty else mask
