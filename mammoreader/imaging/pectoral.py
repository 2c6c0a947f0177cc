"""The pectoral muscle of an oblique view: the bright wedge in the upper corner at the chest wall.

Its edge is taken as the curve x = width * (1 - (y / length) ** bow) across which the picture falls
most steadily.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mammoreader.imaging.breast import (
    Picture,
    distance_from,
    enlarge_mask,
    extent,
    find_breast,
    from_left,
    shrink,
    to_left,
)
from mammoreader.imaging.shapes import BooleanImage

_POINTS = 40
_LEAST_EVIDENCE = 0.42


class MuscleEdge(NamedTuple):
    width: float
    length: float
    bow: float


def pectoral_mask(display: Picture) -> BooleanImage:
    """True on the muscle; all false where there is no clear edge, as in most CC views."""
    breast = find_breast(display)
    inside = to_left(breast.mask, breast.chest_wall)
    small = to_left(shrink(display), breast.chest_wall)
    top, bottom, left, right = extent(inside)
    box = (slice(top, bottom), slice(left, right))
    muscle = np.zeros(inside.shape, bool)
    muscle[box] = _wedge(np.ascontiguousarray(small[box]), inside[box])
    return enlarge_mask(from_left(muscle & inside, breast.chest_wall), display.shape)


def _wedge(image: Picture, inside: BooleanImage) -> BooleanImage:
    edge = muscle_edge(image, inside)
    return _within(edge, image.shape) if edge else np.zeros_like(inside)


def _within(edge: MuscleEdge, shape: tuple[int, ...]) -> BooleanImage:
    row, column = np.mgrid[: shape[0], : shape[1]]
    return np.asarray(column < edge.width * (1 - (row / edge.length) ** edge.bow))


def muscle_edge(image: Picture, inside: BooleanImage) -> MuscleEdge | None:
    """In a picture at the working size that is cropped to the breast, chest wall on the left."""
    rows, columns = image.shape
    smooth = cv2.GaussianBlur(image, (0, 0), 1.5)
    # The fall-off at the skin is an edge too, so gradients near it do not count.
    trusted = distance_from(~inside) > 8
    trusted[:, :3] = False
    fall_x, fall_y = (
        -cv2.Sobel(smooth, cv2.CV_32F, *order) * trusted for order in ((1, 0), (0, 1))
    )
    typical = float(np.median(np.hypot(fall_x, fall_y)[inside])) + 1e-6

    width, length, bow = (
        grid.reshape(-1, 1)
        for grid in np.meshgrid(
            np.arange(0.06 * rows, max(min(0.5 * rows, columns), 0.06 * rows + 1), 2),
            np.arange(0.15 * rows, 0.9 * rows, 3),
            np.array([0.7, 0.85, 1.0, 1.2, 1.5, 1.9]),
        )
    )
    share = (np.arange(_POINTS) + 0.5) / _POINTS
    x = np.minimum(width * (1 - share**bow), columns - 1).astype(int)
    y = (length * share).astype(int)
    slope = width * bow * share ** (bow - 1) / length
    across = (fall_x[y, x] + slope * fall_y[y, x]) / np.hypot(1, slope)
    along = (fall_y[y, x] - slope * fall_x[y, x]) / np.hypot(1, slope)
    evidence = np.tanh((across - np.abs(along)) / (2.5 * typical)).mean(axis=1)
    plausible = length[:, 0] > 0.9 * width[:, 0]
    best = np.argmax(evidence * plausible * np.hypot(width, length)[:, 0] ** 0.3)

    edge = MuscleEdge(*(float(values[best, 0]) for values in (width, length, bow)))
    wedge = _within(edge, image.shape)
    rest = inside & ~wedge
    if evidence[best] < _LEAST_EVIDENCE or not rest.any() or inside[wedge].mean() < 0.9:
        return None
    return edge
