"""A layout's fields on a grid of pixels, and drawing curves on that grid."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.splatting import splat
from mammoreader.engines.synthesis.anatomy.layout import (
    FRAME,
    MUSCLE_DEPTHS,
    SHADING_GRID,
    Layout,
    Places,
)

MARGIN = 32
"""Pixels around the frame, which the generator's layers need as context."""
CELL = 64
"""The generator's coarsest pixel. A canvas is a whole number of them."""
COARSE = 4
"""Smooth fields are computed on pixels this many times as large."""

_AIR = 24  # pixels kept beyond the nipple
_NARROWEST = 384  # A crop for training must fit.


class Canvas:
    """As high as the frame and as wide as the breast, with a margin all round."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        width = np.clip(layout.width + layout.nipple_length + _AIR, _NARROWEST, FRAME) + 2 * MARGIN
        self.shape = (FRAME + 2 * MARGIN, int(np.ceil(width / CELL)) * CELL)
        self.mm = 1 / float(np.clip(layout.spacing_mm, 0.08, 0.5))
        """Pixels in a millimetre."""

    @cached_property
    def places(self) -> Places:
        """Of the coarse pixels."""
        y, x = (np.arange(0, side, COARSE) + (COARSE - 1) / 2 - MARGIN for side in self.shape)
        return np.asarray(x + 1j * y[:, None], np.complex64)

    @cached_property
    def body_depth(self) -> Floats:
        """How far each coarse pixel lies under the skin, nipple apart. Air is negative."""
        from scipy.interpolate import CubicSpline

        outline = self.layout.outline
        steps = np.arange(len(outline))
        skin = CubicSpline(steps, outline)(np.linspace(0, steps[-1], 12 * len(outline)))
        first, last = (
            skin[end] + 4 * FRAME * np.exp(1j * np.angle(skin[end] - skin[inner]))
            for end, inner in ((0, 12), (-1, -13))
        )
        behind = [-8 * FRAME + 1j * last.imag, -8 * FRAME + 1j * first.imag]
        corners = np.concatenate([[first], skin, [last], behind]) + MARGIN * (1 + 1j)
        inside = np.zeros(self.shape, np.uint8)
        points = np.rint(16 * np.column_stack([corners.real, corners.imag])).astype(np.int32)
        cv2.fillPoly(inside, [points], (1,), shift=4)
        return blurred(pooled(signed_depth(inside)), 0.8)

    @cached_property
    def depth(self) -> Floats:
        """The same for every pixel."""
        return self.enlarged(self.body_depth)

    @cached_property
    def inward(self) -> Places:
        """The direction away from the nearest skin, at each coarse pixel."""
        down, right = np.gradient(blurred(self.body_depth, 2) / COARSE)
        return np.asarray(right + 1j * down, np.complex64)

    def cell_of(self, place: complex) -> tuple[int, int]:
        rows, columns = self.places.shape
        row, column = (int(part + MARGIN) // COARSE for part in (place.imag, place.real))
        return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)

    def around(self, place: complex, reach: float) -> tuple[slice, slice]:
        """The coarse pixels of a square."""
        first, last = (self.cell_of(place + side * reach * (1 + 1j)) for side in (-1, 1))
        return slice(first[0], last[0] + 1), slice(first[1], last[1] + 1)

    def at(self, coarse: npt.NDArray[Any], places: Places) -> npt.NDArray[Any]:
        rows, columns = (
            ((part + MARGIN) // COARSE).astype(int).clip(0, side - 1)
            for part, side in zip((places.imag, places.real), coarse.shape[:2], strict=True)
        )
        return np.asarray(coarse[rows, columns])

    @cached_property
    def grid_places(self) -> tuple[Floats, Floats]:
        """Each coarse pixel's column and row in the shading's grid, which follows the outline."""
        layout, (rows, columns) = self.layout, SHADING_GRID
        hub = -0.25 * layout.width + 1j * (layout.nipple.imag + layout.height / 2) / 2
        marks = np.angle(np.array([0, layout.nipple, 1j * layout.height]) - hub)
        around = np.interp(np.angle(self.places - hub), np.sort(marks), [0, 0.5, 1])
        from_wall = self.places.real.clip(0) + 1
        outward = (from_wall / (from_wall + self.body_depth.clip(0))) ** 1.3
        return outward * np.float32(columns - 1), (around * (rows - 1)).astype(np.float32)

    @cached_property
    def muscle_parts(self) -> Floats:
        """The pictures that a layout's `muscle_shading` weighs, on the coarse pixels."""
        depth, count = self.muscle_depth, len(MUSCLE_DEPTHS)
        parts = [np.interp(depth, MUSCLE_DEPTHS, own) for own in np.eye(count)]
        parts.append(0.5 - (self.places.imag / self.layout.muscle.length).clip(0, 1))
        return np.asarray(np.array(parts) * (0.5 + 0.5 * np.tanh(depth / 5)), np.float32)

    @cached_property
    def shading(self) -> Floats:
        return self.shading_of(self.layout.shading)

    def shading_of(self, grid: Floats) -> Floats:
        coarse = cv2.remap(grid, *self.grid_places, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        return blurred(coarse, 3)

    @cached_property
    def muscle_depth(self) -> Floats:
        """How far each coarse pixel lies within the pectoral muscle."""
        width, length, bow = self.layout.muscle
        if width < 1:
            return np.full(self.places.shape, -FRAME, np.float32)
        share = (self.places.imag / length).clip(0.01)
        slope = width * bow * share ** (bow - 1) / length
        return np.asarray((width * (1 - share**bow) - self.places.real) / np.hypot(1, slope))

    def field(self, rng: Generator, scale_mm: float) -> Floats:
        """Smooth noise of about unit variance on the coarse pixels."""
        knots = [int(side / (scale_mm * self.mm)) + 3 for side in self.shape]
        noise, size = rng.standard_normal(knots, np.float32), self.places.shape[::-1]
        return np.asarray(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC), np.float32)

    def as_contrast(self, plane: Floats) -> Floats:
        """With no mean nearby, and a deviation of one in the breast."""
        plane = plane - self.enlarged(blurred(pooled(plane, 16), 2.5))
        inside = plane[::COARSE, ::COARSE][self.body_depth > 0]
        return np.asarray(plane / (inside.std() + 1e-6) if inside.size else plane)

    def holding(self, picture: npt.NDArray[Any], outside: float) -> Floats:
        """A picture that begins at the frame's corner, on this canvas."""
        held = np.full(self.shape, outside, np.float32)
        part = picture[:, : self.shape[1] - MARGIN]
        held[MARGIN:, MARGIN:][: part.shape[0], : part.shape[1]] = part
        return held

    def enlarged(self, coarse: npt.NDArray[Any]) -> Floats:
        return np.asarray(cv2.resize(coarse.astype(np.float32), self.shape[::-1]), np.float32)

    def somewhere(self, rng: Generator, count: int, chances: npt.NDArray[Any]) -> Places:
        """Places in the frame, by the chances of the coarse pixels."""
        places = self.places.ravel()
        seen = (places.real > 0) & (places.imag > 0) & (places.imag < self.layout.height)
        totals = np.cumsum((chances.ravel() + 1e-9) * seen, dtype=np.float64)
        drawn = places[np.searchsorted(totals, rng.random(count) * totals[-1])]
        return np.asarray(drawn + COARSE * (rng.random(count) + 1j * rng.random(count)))

    def drawn(self, places: npt.NDArray[Any], ink: npt.NDArray[Any]) -> Floats:
        x, y = places.real.astype(np.float32) + MARGIN, places.imag.astype(np.float32) + MARGIN
        return splat(x, y, np.broadcast_to(ink, places.shape), self.shape)


def signed_depth(inside: npt.NDArray[np.uint8]) -> Floats:
    within, without = (cv2.distanceTransform(part, cv2.DIST_L2, 5) for part in (inside, 1 - inside))
    return np.asarray(np.clip(within - without - inside + np.float32(0.5), -FRAME, FRAME))


def pooled(plane: npt.NDArray[Any], factor: int = COARSE) -> Floats:
    size = (plane.shape[1] // factor, plane.shape[0] // factor)
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), np.float32)


def blurred(plane: npt.NDArray[Any], sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)
