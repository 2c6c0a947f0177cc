"""Where a breast's picture ends: the film's edges are cut off, and the outline is made even."""

import cv2
import numpy as np

from mammoreader.imaging.breast import WORKING_SIZE, Picture, extent, filled, shrink

_EDGE_STEP = 0.1
_BORDER_WHITE = 0.6
_FAINTEST, _SURELY_LIT, _RIM_FLOOR = 1.5 / 255, 12 / 255, 16 / 255


def breast_box(pixels: Picture, keep: Picture, air: float, trim_wall: bool) -> tuple[slice, slice]:
    """The rows and columns that hold the breast, without a film's borders and tape."""
    top, bottom, left, right = extent(keep > 0)
    small, rows = shrink(pixels), len(pixels)
    above, below = (round(white_rows(small[::way], air) * rows / len(small)) for way in (1, -1))
    top, bottom = max(top, above), min(bottom, rows - below)
    inside = pixels[top:bottom, left:right]
    lit = (inside > air + 0.006) & (keep[top:bottom, left:right] > 127)
    if not lit.any():
        return slice(None), slice(None)
    first_row, last_row, first_column, last_column = extent(lit)
    top, bottom = top + first_row, top + last_row
    left, right = left + first_column, left + last_column
    if trim_wall:
        breast = pixels[top:bottom, left:right]
        span = max(breast.shape)
        left += _edge_width(breast, reach=span // 30, least_length=span // 3, pitch=span // 256)
        widths = lit[first_row:last_row].sum(axis=1)
        # A round top is the breast's own outline, whose skin line would pass for an edge.
        if widths[len(widths) // 100] > max(span // 8, 0.7 * widths[len(widths) // 12]):
            top += _edge_width(breast.T, span // 12, least_length=span // 6, pitch=span // 256)
    return slice(top, bottom), slice(left, right)


def white_rows(small: Picture, air: float) -> int:
    """How many of the first rows a white border takes. Unlike a skin line, it has air behind it."""
    strip = small[: WORKING_SIZE // 12]
    if len(strip) < WORKING_SIZE // 12:
        return 0
    white = strip > _BORDER_WHITE
    white[0] |= white[1]  # The very first row may be half padding.
    depth, columns = white.argmin(axis=0), np.arange(strip.shape[1])
    beyond = strip[np.minimum(depth + 3, len(strip) - 1), columns]
    if np.count_nonzero((depth > 0) & (beyond < air + 0.05)) < WORKING_SIZE // 16:
        return 0
    # It may lie askew, and so reach furthest where it crosses the tissue.
    stops_short = (depth > 0) & (beyond < strip[:2].max(axis=0) - 0.2)
    return int(np.percentile(depth[stops_short], 98)) + 3


def _edge_width(pixels: Picture, reach: int, least_length: int, pitch: int) -> int:
    """How many of the first columns lie before a long, straight step: a film's edge, or tape."""
    gap = max(1, pitch)
    reach = min(reach, pixels.shape[1] // 4)
    if reach < 2 or pixels.shape[1] < reach + 2 * gap:
        return 0
    strip = cv2.blur(np.ascontiguousarray(pixels[:, : reach + 2 * gap]), (1, 9 * gap))
    step = strip[:, 2 * gap :] - strip[:, : -2 * gap]
    length = np.maximum((step > _EDGE_STEP).sum(axis=0), (step < -_EDGE_STEP).sum(axis=0))
    edges = np.flatnonzero(length > least_length)
    return int(edges[-1]) + 2 * gap if edges.size else 0


def with_even_outline(image: Picture, keep: Picture, size: int) -> Picture:
    """Pure black beyond a smooth line where the tissue ends, and no black notches inside it.

    A narrow window shows the faintest grey, so grain, ringing or a generator's fringe in the air
    would mark an arm. The picture is only held between two limits, which a second pass leaves be.
    """
    pitch = size / WORKING_SIZE
    sigma = max(1.5, 1.25 * pitch)
    # Ringing is a small share of the edge that causes it.
    nearby = cv2.dilate(image, _square(sigma))
    lit = image > np.clip(0.1 * nearby, _FAINTEST, _SURELY_LIT)
    # The fat of a digital view can be as black as the air.
    lit |= cv2.erode((keep > 0.99).view(np.uint8), _square(6 * pitch)) > 0
    share = _smoothed(filled(lit).astype(np.float32), sigma)
    # Near the line, the blurred mask rises as a Gaussian's peak does: 0.4 for each sigma.
    cover = np.clip((share - 0.5) * (sigma / 0.4) + 0.5, 0, 1)
    floor = np.minimum(0.5 * _smoothed(image, sigma), _RIM_FLOOR) * cover * (share < 0.99)
    return np.asarray(np.minimum(np.maximum(image, floor), cover))


def _square(radius: float) -> Picture:
    return np.ones((2 * round(radius) + 1,) * 2, np.uint8)


def _smoothed(image: Picture, sigma: float) -> Picture:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma)
