"""Removing burned-in text from stored pixels, for studies that keep the original values."""

from collections.abc import Iterable

import numpy as np

from mammoreader.imaging.breast import Picture, enlarge_mask, find_breast, grow, shrink

Box = tuple[int, int, int, int]
"""(x, y, width, height) in stored pixels."""

_SKIN_MARGIN = 2
_DIM_MARGIN = 8  # working pixels of air kept beyond the skin, wherever nothing bright lies there


def blank_outside_breast(stored: Picture, display: Picture) -> Picture:
    """A copy in which everything clear of the breast has the air's stored value.

    `display` holds the display values of the same pixels. The breast and a margin around it are
    not touched, so text written over the breast stays: that needs `black_out`.
    """
    breast = find_breast(display)
    near = grow(breast.mask, _SKIN_MARGIN)
    bright = (shrink(display) > breast.air + 0.06) & ~near
    keep = near | (grow(breast.mask, _DIM_MARGIN) & ~grow(bright, 3))
    air = _stored_value(stored, display, breast.air)
    return np.where(enlarge_mask(keep, stored.shape), stored, air)


def black_out(stored: Picture, display: Picture, boxes: Iterable[Box]) -> Picture:
    """A copy in which each box has the stored value that shows darkest."""
    result = stored.copy()
    black = _stored_value(stored, display, 0.0)
    for x, y, width, height in boxes:
        result[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = black
    return result


def _stored_value(stored: Picture, display: Picture, level: float) -> Picture:
    step = max(1, min(stored.shape) // 256)
    nearest = np.argmin(np.abs(display[::step, ::step] - level))
    return np.asarray(stored[::step, ::step].flat[nearest], stored.dtype)
