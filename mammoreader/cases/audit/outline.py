"""How the breast meets the air, as a narrow window shows it at full size."""

import cv2
import numpy as np

from mammoreader.imaging.breast import WORKING_SIZE, Breast, Picture, enlarge_mask, filled, grow
from mammoreader.imaging.shapes import BooleanImage

_ABOVE_AIR = 0.5 / 255
_NARROW_WINDOW = 12 / 255


def outline_measures(display: Picture, breast: Breast) -> dict[str, float]:
    size = max(display.shape)
    pitch = size / WORKING_SIZE
    air = enlarge_mask(~grow(breast.mask, 6), display.shape)
    level = float(np.median(display[air][::7])) if air.any() else 0.0
    lit = display > level + _ABOVE_AIR
    # Fat can be as black as the air, so only the outer edge counts.
    deep = enlarge_mask(~grow(~breast.mask, 10), display.shape)
    faint = filled(lit & ~air | deep)
    plain = filled((display > level + _NARROW_WINDOW) & ~air | deep)
    even = _smoothed(faint, max(3, 2 * pitch))
    length = max(np.count_nonzero(grow(even, 1) & ~even), size / 2)
    wobble = _smoothed(plain, pitch) != _smoothed(plain, 6 * pitch)
    return {
        "specks": float(np.count_nonzero(lit & air) / max(np.count_nonzero(air), size)),
        "ragged_air": float(np.count_nonzero(faint != even) / length),
        "ragged_skin": float(np.count_nonzero(wobble) / length / size * 1024),
        "fade": float(np.count_nonzero(faint & ~plain) / length / size),
    }


def _smoothed(mask: BooleanImage, radius: float) -> BooleanImage:
    side = 2 * round(radius) + 1
    return np.asarray(cv2.stackBlur(mask.view(np.uint8) * np.uint8(255), (side, side)) > 127)
