"""The breast as the lesion-regions network is shown it."""

import numpy as np

from mammoreader.engines.breast_view import BreastView, fitted, resized
from mammoreader.engines.runtime import Floats
from mammoreader.imaging.breast import Picture

DETAIL = 800
"""Rows of a whole view, which makes a pixel about 0.3 mm."""

CANVAS = (816, 504)
CELL = 12
"""The side of a cell of the finder's maps."""

CROP = 140
"""The side of the square that the judges see around a candidate."""


def shape_on_canvas(view: BreastView) -> tuple[int, int]:
    scale = DETAIL / max(view.working_shape)
    rows, columns = (max(round(size * scale), 1) for size in view.pixels.shape)
    return (rows, columns) if columns <= CANVAS[1] else fitted((rows, columns), CANVAS)


def at_canvas_scale(view: BreastView, picture: Picture) -> Floats:
    """An 8-bit picture that covers the view, in 0..1."""
    return np.asarray(resized(picture, shape_on_canvas(view)) / np.float32(255), np.float32)


def levelled(view: BreastView) -> Floats:
    """Every breast gets the same mean and contrast, whatever its scanner or window."""
    levels = np.arange(256, dtype=np.float32) / 255
    tissue = levels[view.pixels[::4, ::4][view.inside[::4, ::4]]]
    if tissue.size:
        levels = 0.5 + 0.17 * (levels - tissue.mean()) / (tissue.std() + 0.01)
    picture = np.maximum(levels, 0)[view.pixels] * view.inside
    return np.asarray(resized(picture.astype(np.float32), shape_on_canvas(view)), np.float32)


def canvas_of(view: BreastView) -> Floats:
    picture = levelled(view)
    canvas = np.zeros((1, *CANVAS), np.float32)
    canvas[0, : picture.shape[0], : picture.shape[1]] = picture
    return canvas
