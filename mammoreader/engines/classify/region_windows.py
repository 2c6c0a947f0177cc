"""Randomly altered windows of marked breasts, for the finder and the judges to learn from."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.region_canvas import at_canvas_scale, levelled
from mammoreader.engines.runtime import Floats

Places = NDArray[np.intp]
"""Rows of (row, column), at the canvas's scale."""

_LEAST_DEPTH = 2.5  # pixels: a thinner scrap of a mask is no lesion
_CORE = 0.65
_MARGIN = 12
_ONE = 255


@dataclass
class MarkedBreast:
    """`marks` has three 8-bit layers: the lesions, their cores, and the clear tissue."""

    case: Case
    picture: NDArray[np.float16]
    marks: NDArray[np.uint8]
    cores: list[Places]
    anywhere: Places
    deceptive: Places = field(default_factory=lambda: np.empty((0, 2), np.intp))


def marked_breast(case: Case) -> MarkedBreast:
    view = case.view
    drawn = np.zeros_like(view.pixels) if case.lesion is None else case.lesion
    lesions = (at_canvas_scale(view, drawn) > 0.5).astype(np.uint8)
    depth = cv2.distanceTransform(np.pad(lesions, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    count, numbers = cv2.connectedComponents(lesions)
    core, cores = np.zeros_like(lesions), []
    for number in range(1, count):
        own = depth * (numbers == number)
        if own.max() >= max(_LEAST_DEPTH, 0.3 * depth.max()):
            core |= own >= _CORE * own.max()
            cores.append(np.argwhere(own >= _CORE * own.max()))
    clear = cv2.distanceTransform(1 - lesions, cv2.DIST_L2, 3) > _MARGIN
    picture = levelled(view)
    anywhere = np.argwhere(picture[::16, ::16] > 0) * 16
    marks = np.dstack([lesions, core, clear]).astype(np.uint8) * np.uint8(_ONE)
    return MarkedBreast(case, picture.astype(np.float16), marks, cores, anywhere)


def window(
    rng: Generator,
    breast: MarkedBreast,
    centre: NDArray[np.float64] | Places,
    shape: tuple[int, int],
    degrees: float,
) -> Floats:
    """Four layers around `centre`, turned by up to `degrees`: the picture, then its marks."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-degrees, degrees), _around_one(rng, 0.2))
    stretch = _around_one(rng, 0.08)
    move = np.diag([stretch, rng.choice([-1, 1]) / stretch]) @ turn
    reach = round(0.66 * math.hypot(*shape))
    top, left = np.maximum(np.asarray(centre, int) - reach, 0)
    part = np.s_[top : int(centre[0]) + reach, left : int(centre[1]) + reach]
    move[:, 2] = (np.array(shape[::-1]) - 1) / 2 - move[:, :2] @ (centre[1] - left, centre[0] - top)

    picture = cv2.warpAffine(
        breast.picture[part].astype(np.float32), move, shape[::-1], flags=cv2.INTER_CUBIC
    )
    marks = cv2.warpAffine(breast.marks[part], move, shape[::-1], borderValue=(0, 0, _ONE))
    picture = np.maximum(picture, 0)
    picture = 0.5 * (2 * picture) ** _around_one(rng, 0.3) * _around_one(rng, 0.12)
    if rng.random() < 0.4:  # Another system's sharpness, softer or harder.
        picture += (picture - cv2.GaussianBlur(picture, (0, 0), 1.2)) * rng.uniform(-0.8, 1.2)
    return np.concatenate([picture[None], marks.transpose(2, 0, 1) / np.float32(_ONE)])


def _around_one(rng: Generator, spread: float) -> float:
    return math.exp(rng.uniform(-spread, spread))
