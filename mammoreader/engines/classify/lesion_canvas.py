"""The breast as the lesion-attention network is shown it."""

import numpy as np

from mammoreader.engines.breast_view import fitted, resized
from mammoreader.imaging.breast import Picture

CANVAS = (392, 224)
_DETAIL = (256, 256)


def canvas_of(pixels: Picture) -> Picture:
    """Most training films hold 256 rows, so a sharper image is first brought down to that."""
    rows, columns = fitted(pixels.shape, CANVAS)
    if max(pixels.shape) > max(_DETAIL):
        pixels = resized(pixels, fitted(pixels.shape, _DETAIL))
    canvas = np.zeros(CANVAS, pixels.dtype)
    canvas[:rows, :columns] = resized(pixels, (rows, columns))
    return canvas
