"""A positive case's lesions: where a mark is a hit, and which views show the same one."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mammoreader.cases.case_truth import Meanings
from mammoreader.cases.model_aids import Examined
from mammoreader.collection.masks import lesion_shapes
from mammoreader.collection.patients import TruthLesion
from mammoreader.errors import UserError
from mammoreader.imaging.breast import enlarge_mask, find_breast, grow
from mammoreader.imaging.display import display_values
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Lesion

_SKIN_MARGIN = 3  # working pixels
_ABOVE_THE_AIR = 0.05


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
    """The outline of a breast can be wrong, so what lies beyond it must be as dark as air too."""
    display = display_values(each.mammogram)
    breast = find_breast(display)
    near = enlarge_mask(grow(breast.mask, _SKIN_MARGIN), display.shape)
    for told, shape in located:
        covered = shape.pixels(each.mammogram.shape)
        if not near[covered].any() and display[covered].mean() < breast.air + _ABOVE_THE_AIR:
            raise UserError(
                f"{told.where}: the lesion's {shape.kind} lies in the air, clear of the breast. "
                "x is the column and y the row, from the top left of the image as it is stored."
            )
