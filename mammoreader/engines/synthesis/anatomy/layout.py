"""A breast's outline, nipple, muscle and broad shading, as a few hundred numbers.

Places are complex numbers x + iy, in pixels of a frame with the chest wall on its left edge and
the top of the breast on its top edge. Grey values are logits, on which shadows add up as they do
on a film's curve.
"""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.imaging.pectoral import MuscleEdge

Places = npt.NDArray[np.complexfloating[Any, Any]]
Values = npt.NDArray[Any]

FRAME = 1024
HALF_OUTLINE = 20
"""Points of the outline on each side of the nipple."""
SHADING_GRID = (13, 9)
"""Steps around the breast, and from the chest wall to the skin."""
MUSCLE_DEPTHS = np.array([0, 15, 45, 120], np.float32)
SKIN_DEPTHS = np.array([-8, -3, -1, 1, 3, 5, 8, 12, 18, 28, 44, 66, 96, 136], np.float32)
BANDS = 6
"""Octaves of texture, from the finest."""

_BLACK = 0.08  # How far below black the logits' curve begins, so that air is exactly black.
_RANGE = 1.1


@dataclass(frozen=True)
class Layout:
    outline: Places
    """From the top or the chest wall, through the nipple's base, to the bottom or the wall."""
    height: float
    """Where the detector ends."""
    nipple_length: float
    nipple_grey: float
    muscle: MuscleEdge
    muscle_shading: Floats
    """What the muscle adds at each of `MUSCLE_DEPTHS`, and then how much more at its top."""
    spacing_mm: float
    shading: Floats
    skin: Floats
    """What is added to the shading at each of `SKIN_DEPTHS`."""
    texture: Floats
    """The logarithm of each band's amplitude."""

    @property
    def nipple(self) -> complex:
        return complex(self.outline[HALF_OUTLINE])

    @property
    def outward(self) -> complex:
        """The direction in which the nipple points."""
        along = complex(self.outline[HALF_OUTLINE + 1] - self.outline[HALF_OUTLINE - 1])
        return -1j * along / (abs(along) or 1)

    @property
    def width(self) -> float:
        return float(np.clip(self.outline.real.max(), 16, FRAME))

    def as_vector(self) -> Floats:
        """In units in which a step of one is about as plain to see in each."""
        muscle, outline = self.muscle, self.outline / 60
        lengths = [self.height / 30, muscle.width / 30, muscle.length / 60]
        others = [self.nipple_length**0.5, 2 * self.nipple_grey, 4 * muscle.bow]
        return np.concatenate(
            [
                *(outline.real, outline.imag, lengths, others, [10 * np.log(self.spacing_mm)]),
                *(3 * self.muscle_shading, self.shading.ravel(), 2 * self.skin, 5 * self.texture),
            ],
            dtype=np.float32,
        )

    @classmethod
    def from_vector(cls, vector: Floats) -> "Layout":
        points = 2 * HALF_OUTLINE + 1
        counts = [
            points,
            points,
            7,
            len(MUSCLE_DEPTHS) + 1,
            math.prod(SHADING_GRID),
            len(SKIN_DEPTHS),
        ]
        x, y, singles, muscle, shading, skin, texture = np.split(vector, np.cumsum(counts))
        height, width, length, nipple, grey, bow, spacing = singles.tolist()
        return cls(
            outline=60 * (x + 1j * y),
            height=min(30 * height, FRAME),
            nipple_length=max(nipple, 0) ** 2,
            muscle=MuscleEdge(max(30 * width, 0), max(60 * length, 1), max(bow / 4, 0.7)),
            nipple_grey=grey / 2,
            muscle_shading=np.divide(muscle, 3),
            spacing_mm=float(np.exp(spacing / 10)),
            shading=shading.reshape(SHADING_GRID),
            skin=np.divide(skin, 2),
            texture=np.divide(texture, 5),
        )


AIR = -2.65
"""A logit just below black."""


def to_logits(grey: npt.NDArray[Any]) -> Floats:
    share = (grey + _BLACK) / _RANGE
    return np.asarray(np.log(share / (1 - share)), np.float32)


def densely(curves: npt.NDArray[Any], count: int) -> npt.NDArray[Any]:
    """Each row of real or complex numbers, smoothly interpolated to `count` values."""
    if np.iscomplexobj(curves):
        return np.asarray(densely(curves.real, count) + 1j * densely(curves.imag, count))
    rows = np.ascontiguousarray(curves, np.float32)
    return np.asarray(cv2.resize(rows, (count, len(rows)), interpolation=cv2.INTER_CUBIC))


def smoothed(line: Places, sigma: int) -> Places:
    """Its ends stay where they are."""
    padded = np.pad(line, 4 * sigma, "reflect", reflect_type="odd")
    kernel = cv2.getGaussianKernel(8 * sigma + 1, sigma)[:, 0]
    return np.asarray(np.convolve(padded, kernel, "valid"))


def wander(rng: Generator, shape: tuple[int, ...], scale: float) -> Values:
    """Rows of smooth noise of about unit variance, which changes over `scale` values."""
    return densely(rng.standard_normal((shape[0], int(shape[1] / scale) + 3)), shape[1])
