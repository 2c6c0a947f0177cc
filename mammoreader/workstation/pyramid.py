"""Area-averaged copies of an image, from which any viewport is sampled at full depth."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.display import brightness
from mammoreader.imaging.hanging import Pose, standard_pose
from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.workstation.camera import WHOLE, Patch, Placement, Region, Size

_SMALLEST_SIDE = 64
_KEPT_SIZES = 3
_OUTLINE_SIDE = 150
_AIR = 2.5 / 255
_TISSUE_MARGIN = 0.03
"""Of the longer side, as are the next two. It brings back a nipple that was too thin to count."""
_THINNEST_ACROSS = 0.04
_THINNEST_ALONG = 0.01
_MINOR_PART = 0.2


class Prepared:
    """A mammogram to draw. What drawing needs is worked out on first use, or ahead by `prepare`."""

    def __init__(self, mammogram: Mammogram, preview_of: tuple[int, int] | None = None) -> None:
        self.mammogram = _as_large_as(mammogram, preview_of) if preview_of else mammogram
        self.is_preview = preview_of is not None
        self.source, self.span = _with_dark_padding(mammogram)
        """What is drawn, and its lowest and highest value."""
        self._halvings: list[Pixels] = []
        self._reduced: dict[Size, Pixels] = {}

    @cached_property
    def pose(self) -> Pose:
        return standard_pose(self.source)

    @cached_property
    def tissue(self) -> Region:
        """Around the breast, without labels and a film's edges. Where air is not plain, more."""
        ample = (each for each in self._levels[::-1] if max(each.shape) >= _OUTLINE_SIDE)
        shown = brightness(self.source, next(ample, self._levels[0]))
        air = np.percentile(shown, 5)
        solid = _extent(shown - air, _THINNEST_ACROSS)
        if solid is None or air > 0.1:  # There is no air to leave out.
            return WHOLE
        # Along the chest wall, a thin strip may be the axilla.
        thin, size = _extent(shown - air, _THINNEST_ALONG), shown.shape[::-1]
        along = np.argmax(solid[1] - solid[0])
        if thin is not None:
            solid[:, along] = (
                min(thin[0, along], solid[0, along]),
                max(thin[1, along], solid[1, along]),
            )
        margins = np.array([[-1], [1]]) * _TISSUE_MARGIN * max(size)
        left, top, right, bottom = np.clip((solid + margins) / size, 0, 1).ravel().tolist()
        return left, top, right, bottom

    @cached_property
    def unpadded(self) -> Region:
        """Without the black columns that make a harmonised picture square."""
        pixels = self.source.pixels
        if pixels.shape[0] != pixels.shape[1] or pixels[:, -1].any() or not pixels[:, 0].any():
            return WHOLE
        width = (np.flatnonzero(pixels.any(axis=0))[-1] + 1) / len(pixels)
        return 0.0, 0.0, min(float(width) + _TISSUE_MARGIN, 1.0), 1.0

    @property
    def _levels(self) -> list[Pixels]:
        self._halvings = self._halvings or halvings(self.source.pixels)
        return self._halvings

    def release(self) -> None:
        """Drop the reduced copies, which a whole stack's frames have no room for."""
        self._halvings, self._reduced = [], {}

    def with_spacing(self, spacing_mm: float, basis: str) -> "Prepared":
        twin = copy.copy(self)
        spacing = spacing_mm, spacing_mm
        twin.mammogram = replace(self.mammogram, spacing_mm=spacing, spacing_basis=basis)
        return twin

    def reduced(self, size: Size) -> Pixels:
        """The whole image averaged down to this width and height. The last few are kept."""
        reduced = self._reduced.get(size)
        if reduced is None:
            # Averaging from a level barely larger than the result would blur twice.
            ample = (each for each in self._levels[::-1] if _ratio(each, size) >= 1.5)
            reduced = cv2.resize(next(ample, self._levels[0]), size, interpolation=cv2.INTER_AREA)
            # Replaced whole, as another thread may be reducing for the next step.
            self._reduced = dict([*self._reduced.items(), (size, reduced)][-_KEPT_SIZES:])
        return reduced

    def reduce_for(self, placement: Placement) -> None:
        """Do now the averaging that `sample` will need."""
        if _ratio(self.source.pixels, placement.stored_size) > 1:
            self.reduced(placement.stored_size)

    def sample(self, placement: Placement, patch: Patch, draft: bool = False) -> Pixels:
        """The stored values under each device pixel of `patch`.

        A draft interpolates the nearest level, which is quick, slightly soft, and skips nothing.
        """
        size, level = placement.stored_size, self.source.pixels
        ratio, (rows, columns) = _ratio(level, size), level.shape
        if ratio > 1 and not draft:
            return stretch(self.reduced(size), placement, patch, cv2.INTER_NEAREST)
        if depth := max(round(math.log2(ratio)), 0):
            depth = min(depth, len(self._levels) - 1)
            level = self._levels[depth]
        step = 2**depth * placement.shape[1] / columns, 2**depth * placement.shape[0] / rows
        linear, border = cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
        return resample(level, (0, 0), step, placement, patch, linear, border)


def prepare(mammogram: Mammogram, preview_of: tuple[int, int] | None = None) -> Prepared:
    """Do the slow part of showing an image. Safe to call off the GUI thread."""
    prepared = Prepared(mammogram, preview_of)
    _ = prepared.pose, prepared.tissue
    return prepared


def halvings(
    pixels: NDArray[Any], then: Callable[[NDArray[Any]], NDArray[Any]] = lambda level: level
) -> list[NDArray[Any]]:
    """The array, and copies of half the size before, each pixel the mean of four."""
    levels = [pixels]
    while max(levels[-1].shape) > _SMALLEST_SIDE and min(levels[-1].shape) > 1:
        rows, columns = levels[-1].shape
        half = (columns + 1) // 2, (rows + 1) // 2
        even = levels[-1]
        if rows % 2 or columns % 2:  # OpenCV is several times faster at exactly one half.
            even = cv2.copyMakeBorder(even, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        levels.append(then(cv2.resize(even, half, interpolation=cv2.INTER_AREA)))
    return levels


def stretch(array: NDArray[Any], placement: Placement, patch: Patch, interpolation: int) -> Pixels:
    """Resample an array that covers the whole image to the device pixels of `patch`."""
    rows, columns = placement.shape
    step = columns / array.shape[1], rows / array.shape[0]
    return resample(array, (0, 0), step, placement, patch, interpolation, cv2.BORDER_REPLICATE)


def resample(
    array: NDArray[Any],
    origin: tuple[int, int],
    step: tuple[float, float],
    placement: Placement,
    patch: Patch,
    interpolation: int,
    border: int,
) -> NDArray[Any]:
    """The same for an array that starts at stored pixel `origin`, with `step` of them a cell."""
    left, top, right, bottom = patch
    to_stored = np.array(
        [
            [step[0], 0, origin[0] + (step[0] - 1) / 2],
            [0, step[1], origin[1] + (step[1] - 1) / 2],
            [0, 0, 1],
        ]
    )
    matrix = (placement.matrix @ to_stored)[:2]
    matrix[:, 2] -= left + 0.5, top + 0.5
    size = right - left, bottom - top
    return cv2.warpAffine(array, matrix, size, flags=interpolation, borderMode=border)


def _extent(above_air: NDArray[np.float64], thinnest: float) -> NDArray[Any] | None:
    """The first and last (x, y) of the parts that give much of the light; None if all is dark."""
    side = 2 * round(thinnest * max(above_air.shape) / 2) + 1
    lit, square = (above_air > _AIR).view(np.uint8), np.ones((side, side), np.uint8)
    thick = cv2.morphologyEx(lit, cv2.MORPH_OPEN, square, borderValue=(0,))
    count, numbers, parts, _ = cv2.connectedComponentsWithStats(thick)
    if count < 2:
        return None
    light = np.bincount(numbers.ravel(), above_air.ravel())[1:]
    major = parts[1:][light >= _MINOR_PART * light.max()]
    return np.array([major[:, :2].min(axis=0), (major[:, :2] + major[:, 2:4]).max(axis=0)])


def _ratio(level: Pixels, size: Size) -> float:
    return float(max(level.shape[1] / size[0], level.shape[0] / size[1]))


def _with_dark_padding(mammogram: Mammogram) -> tuple[Mammogram, tuple[int, int]]:
    """Move padding to the dark end of the values, or averaging would draw a bright skin line."""
    pixels = mammogram.pixels
    lowest, highest = int(pixels.min()), int(pixels.max())
    if not mammogram.padding:
        return mammogram, (lowest, highest)
    low, high = mammogram.padding
    low_is_dark = mammogram.inverted == (mammogram.rescale[0] < 0)
    already_dark = low <= lowest if low_is_dark else high >= highest
    if already_dark or high < lowest or low > highest:
        return mammogram, (lowest, highest)
    limits = np.iinfo(pixels.dtype)
    dark = max(lowest - 1, limits.min) if low_is_dark else min(highest + 1, limits.max)
    moved = np.where((pixels >= low) & (pixels <= high), pixels.dtype.type(dark), pixels)
    span = min(lowest, dark), max(highest, dark)
    return replace(mammogram, pixels=moved, padding=(dark, dark)), span


def _as_large_as(preview: Mammogram, shape: tuple[int, int]) -> Mammogram:
    """A blank of the full size, so that the view keeps its place when the real pixels arrive."""
    return replace(preview, pixels=np.zeros(shape, preview.pixels.dtype))
