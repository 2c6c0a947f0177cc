"""Removing burned-in text from stored pixels, for studies that keep the original values."""

from collections.abc import Iterable
from typing import Literal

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
from mammoreader.imaging.lettering import lettering_over
from mammoreader.imaging.shapes import BooleanImage, Box, Shape

_SKIN_MARGIN = 2
_DIM_MARGIN = 10  # working pixels kept beyond the skin, wherever nothing stands out there
_FOLD_REACH = 32  # how far from the chest wall skin folds are followed


class TextQuery(Struct, frozen=True, omit_defaults=True):
    """Something that a person must look at: a place that may be text, or a whole image."""

    reason: Literal["unsure", "declared"]
    shape: Shape | None = None


def without_text(stored: Picture, display: Picture) -> tuple[Picture, list[Shape]]:
    """A copy in which everything clear of the breast has the air's stored value.

    `display` holds the display values of the same pixels. Lines of text over the breast are blacked
    out, and their boxes are returned too.
    """
    # A window can clip the dim periphery, and raw values can squeeze it, so both have a say.
    shown, unclipped = shrink(display), _unclipped(stored, display)
    keep = _tissue(find_breast(shown), shown) | _tissue(find_breast(unclipped), unclipped)
    keep = enlarge_mask(keep, stored.shape)
    step = _sampling_step(stored)
    air = np.sort(stored[::step, ::step][~keep[::step, ::step]])
    blanked = np.where(keep, stored, air[air.size // 2]) if air.size else stored.copy()
    lines = [Shape.box(*_with_margin(*line)) for line in lettering_over(display, keep)]
    return black_out(blanked, display, lines) if lines else blanked, lines


def _with_margin(x: int, y: int, width: int, height: int) -> Box:
    """Room for tall letters, tails, and a letter or two that were lost at either end."""
    letter = min(width, height)
    along, across = 2 * letter, letter // 2 + 2
    sideways, upwards = (along, across) if width > height else (across, along)
    return x - sideways, y - upwards, width + 2 * sideways, height + 2 * upwards


def black_out(stored: Picture, display: Picture, shapes: Iterable[Shape]) -> Picture:
    """A copy in which each shape has the stored value that shows darkest."""
    result = stored.copy()
    black = stored.min() if _rises(stored, display) else stored.max()
    for shape in shapes:
        result[shape.pixels(stored.shape)] = black
    return result


def _tissue(breast: Breast, small: Picture) -> BooleanImage:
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
    writing = grow(standing_out & ~near & ~joined, 3)
    return near | joined | (margin & ~writing)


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
