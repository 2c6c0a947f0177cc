"""Blanking the air and blacking out shapes, in stored pixels. `engines.text` says where text is."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import cv2
import numpy as np
from msgspec import Struct

from mammoreader.imaging.breast import (
    Breast,
    Picture,
    enlarge_mask,
    extent,
    find_breast,
    grow,
    largest_part,
    shrink,
    to_left,
)
from mammoreader.imaging.image_kinds import Kinds
from mammoreader.imaging.shapes import BooleanImage, Shape

_SKIN_MARGIN = 2
_DIM_MARGIN = 10  # working pixels kept beyond the skin, for dim tissue and markers
_MARKER_REACH = 8  # how far past that margin a marker, with the room around it, may reach
_FOLD_REACH = 32  # how far from the chest wall skin folds are followed
_BRIGHTEST_AIR = 0.12  # of the breast's level
_FLAT_AIR = 0.1  # of the breast's detail
_TISSUE_DETAIL = (0.3, 1.5)  # as a share of the breast's: air has far less, and tape has more


class TextQuery(Struct, frozen=True, omit_defaults=True):
    """Something that a person must look at: a place that may be text, or a whole image."""

    reason: Literal["unsure", "declared"]
    shape: Shape | None = None


class KeptArea(NamedTuple):
    """Masks at the working size: the breast, and that with the margin and folds that are kept."""

    breast: BooleanImage
    whole: BooleanImage


def kept_area(stored: Picture, display: Picture, kinds: Kinds = ()) -> KeptArea:
    """`display` holds the display values of the same pixels.

    The outline is that of a whole breast in air. In any other picture it would take fat for air,
    so there all is kept.
    """
    # A window can clip the dim periphery, and raw values can squeeze it, so both have a say.
    pictures = shrink(display), _unclipped(stored, display)
    area = joined_areas(_tissue(find_breast(small), small) for small in pictures)
    if any(kind.is_close_up for kind in kinds) or _leaves_out_tissue(area, *pictures):
        return KeptArea(np.ones_like(area.breast), np.ones_like(area.whole))
    return area


def joined_areas(areas: Iterable[KeptArea]) -> KeptArea:
    return KeptArea(*np.any(list(areas), axis=0))


def blanked(stored: Picture, area: KeptArea, shapes: Iterable[Shape] = ()) -> Picture:
    """A copy with the air's value outside the area, and in these shapes up to the skin."""
    keep = enlarge_mask(area.whole, stored.shape)
    for shape in shapes:
        keep &= ~shape.pixels(stored.shape) | enlarge_mask(area.breast, stored.shape)
    step = _sampling_step(stored)
    sample, outside = stored[::step, ::step], ~keep[::step, ::step]
    # Farther out, a film's tape and borders can outnumber its air.
    air = np.sort(sample[outside & enlarge_mask(grow(area.whole, _DIM_MARGIN), sample.shape)])
    return np.where(keep, stored, air[air.size // 2] if air.size else stored.min())


def black_out(stored: Picture, display: Picture, shapes: Iterable[Shape]) -> Picture:
    """A copy in which each shape has the stored value that shows darkest."""
    result = stored.copy()
    black = stored.min() if _rises(stored, display) else stored.max()
    for shape in shapes:
        result[shape.pixels(stored.shape)] = black
    return result


def _tissue(breast: Breast, small: Picture) -> KeptArea:
    """The breast with a margin, and whatever is joined to it along the chest wall."""
    near = grow(breast.mask, _SKIN_MARGIN)
    raised = cv2.morphologyEx(small, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8)) > 0.06
    by_wall = np.zeros(small.shape, bool)
    wall = extent(to_left(breast.mask, breast.chest_wall))[2]
    to_left(by_wall, breast.chest_wall)[:, wall : wall + _FOLD_REACH] = True
    folds = largest_part(breast.mask | (by_wall & (small > breast.air + 0.004))) & by_wall
    standing_out = raised | (small > breast.air + 0.25)
    joined = largest_part(breast.mask | (folds & (small > breast.air + 0.06)))
    margin = grow(breast.mask, _DIM_MARGIN) | grow(folds, _SKIN_MARGIN)
    things = grow(standing_out & ~near & ~joined, 3)
    # A label runs on into the air. A marker on the skin ends by the margin, and stays whole.
    _, parts = cv2.connectedComponents(things.view(np.uint8))
    labels = things & np.isin(parts, parts[~grow(margin, _MARKER_REACH)])
    markers = things & ~labels & np.isin(parts, parts[grow(breast.mask, _DIM_MARGIN)])
    return KeptArea(near | joined, near | joined | (margin & ~things) | markers)


def _leaves_out_tissue(area: KeptArea, shown: Picture, small: Picture) -> bool:
    """Whether what lies outside the area has the breast's texture, or is too bright for air."""
    if area.whole.all():
        return False
    detail = np.abs(cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 3))
    least, most = np.multiply(_TISSUE_DETAIL, np.median(detail[area.breast]))
    outside = np.median(detail[~area.whole])
    if np.percentile(shown[~area.whole], 20) > _BRIGHTEST_AIR * np.median(shown[area.breast]):
        # Fog is as bright, but it is smooth and lies all round.
        return bool(outside > least or area.whole.mean() > 0.9)
    # Large labels and borders have texture too, but flat air lies between them and the skin.
    beside = np.median(detail[grow(area.whole, _DIM_MARGIN) & ~area.whole])
    return bool(least < outside < most and beside > _FLAT_AIR * np.median(detail[area.breast]))


def _unclipped(stored: Picture, display: Picture) -> Picture:
    """The stored values over their own range, at the working size, with the air dark."""
    small = shrink(stored) * (1 if _rises(stored, display) else -1)
    low, high = np.percentile(small, [0.5, 99.5])
    return np.asarray(np.clip((small - low) / max(high - low, 1e-6), 0, 1), np.float32)


def _rises(stored: Picture, display: Picture) -> bool:
    """Whether higher stored values show brighter."""
    step = _sampling_step(stored)
    values, shown = stored[::step, ::step], display[::step, ::step]
    bright = shown > (shown.min() + shown.max()) / 2
    if not bright.any():
        return True
    return bool(np.median(values[bright]) >= np.median(values[~bright]))


def _sampling_step(stored: Picture) -> int:
    return max(1, min(stored.shape) // 256)
