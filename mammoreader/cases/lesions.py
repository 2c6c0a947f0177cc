"""A positive case's lesions: where a mark is a hit, and which views show the same one."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mammoreader.cases.case_truth import Meanings
from mammoreader.cases.model_aids import Examined
from mammoreader.collection.masks import lesion_shapes
from mammoreader.collection.patients import TruthLesion
from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Lesion
from mammoreader.study.truth import IN_THE_AIR, clear_of_the_breast


def numbered_lesions(images: Sequence[Examined], meanings: Meanings, scored: bool) -> list[Lesion]:
    """Without a lesion column, the largest in each view of a breast is one lesion, and so on.

    Where marks are `scored`, a lesion that no reader could mark stops the build.
    """
    numbers: dict[object, int] = {}
    lesions = []
    for each in images:
        located = sorted(_located(each, meanings), key=lambda entry: -int(entry[1].crop().sum()))
        if scored and located:
            _require_tissue(each, located)
        for rank, (told, shape) in enumerate(located):
            name = told.name or (each.image.source.laterality, rank)
            lesions.append(Lesion(numbers.setdefault(name, len(numbers) + 1), shape))
    return lesions


def _located(each: Examined, meanings: Meanings) -> Iterator[tuple[TruthLesion, Shape]]:
    rows, columns = each.mammogram.shape
    frames = each.image.source.frames
    for told in each.image.lesions:
        if meanings.get(told.truth or each.image.truth) == 0:
            continue
        shapes = lesion_shapes(told, (rows, columns))
        if not shapes:
            raise UserError(f"{told.where}: the lesion's mask is empty.")
        if told.frame is None and frames > 1:
            raise UserError(f"{told.where}: a lesion in a stack needs its frame, counted from 1.")
        if not (told.frame or 0) < frames:
            raise UserError(f"{told.where}: the lesion's frame is past the image's {frames}.")
        for shape in shapes:
            x, y = shape.centre
            if not (0 <= x < columns and 0 <= y < rows) or shape.radius > max(rows, columns):
                raise UserError(f"{told.where}: the lesion's {shape.kind} is outside the image.")
            yield told, replace(shape, slot=each.slot)


def _require_tissue(each: Examined, located: Sequence[tuple[TruthLesion, Shape]]) -> None:
    in_the_air = clear_of_the_breast(each.mammogram, [shape for _, shape in located])
    for told, shape in located:
        if shape in in_the_air:
            raise UserError(f"{told.where}: the lesion's {shape.kind} {IN_THE_AIR}")
