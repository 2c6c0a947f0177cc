"""Area-averaged copies of an image, from which any viewport is sampled at full depth."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.gui.viewer.camera import Box, Placement, Size
from mammoreader.imaging.display import brightness, coarse_sample
from mammoreader.imaging.hanging import standard_pose
from mammoreader.imaging.mammogram import Mammogram, Pixels

_SMALLEST_SIDE = 64
_AIR = 1.5 / 255


class Prepared:
    """A mammogram made ready to draw. Any thread may build one."""

    def __init__(self, mammogram: Mammogram, preview_of: tuple[int, int] | None = None) -> None:
        self.mammogram = mammogram
        self.is_preview = preview_of is not None
        self.pose = standard_pose(mammogram)
        self.source, self.span = _with_dark_padding(mammogram)
        """What is drawn, and its lowest and highest value."""
        self._levels = halvings(self.source.pixels)
        self._reduced: Pixels | None = None
        if preview_of:
            self.mammogram = _as_large_as(mammogram, preview_of)

    @property
    def laterality(self) -> str | None:
        return self.mammogram.laterality

    @property
    def view(self) -> str | None:
        return self.mammogram.view

    @property
    def nbytes(self) -> int:
        return 2 * self._levels[0].nbytes

    def with_spacing(self, spacing_mm: float, basis: str) -> "Prepared":
        twin = copy.copy(self)
        spacing = spacing_mm, spacing_mm
        twin.mammogram = replace(self.mammogram, spacing_mm=spacing, spacing_basis=basis)
        return twin

    def reduced(self, size: Size) -> Pixels:
        """The whole image averaged down to this width and height. The last one is kept."""
        reduced = self._reduced
        if reduced is None or reduced.shape != size[::-1]:
            # Averaging from a level barely larger than the result would blur twice.
            ample = (each for each in self._levels[::-1] if _ratio(each, size) >= 1.5)
            level = next(ample, self._levels[0])
            reduced = self._reduced = cv2.resize(level, size, interpolation=cv2.INTER_AREA)
        return reduced

    def reduce_for(self, placement: Placement) -> None:
        """Do now the averaging that `sample` will need."""
        if _ratio(self._levels[0], placement.stored_size) > 1:
            self.reduced(placement.stored_size)

    def sample(self, placement: Placement, box: Box, draft: bool = False) -> Pixels:
        """The stored values under each device pixel of `box`.

        A draft interpolates the nearest level, which is quick, slightly soft, and skips nothing.
        """
        size = placement.stored_size
        ratio = _ratio(self._levels[0], size)
        if ratio > 1 and not draft:
            return stretch(self.reduced(size), placement, box, cv2.INTER_NEAREST)
        depth = min(max(round(math.log2(ratio)), 0), len(self._levels) - 1)
        level, (rows, columns) = self._levels[depth], self._levels[0].shape
        step = 2**depth * placement.shape[1] / columns, 2**depth * placement.shape[0] / rows
        return resample(level, (0, 0), step, placement, box, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)

    def tissue_box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, in stored pixels, of all that is not plain black."""
        rows, columns = self.mammogram.shape
        shown = brightness(self.source, coarse_sample(self.source.pixels)) > _AIR
        left, top, width, height = cv2.boundingRect(shown.view(np.uint8))
        if not width:
            return -0.5, -0.5, columns - 0.5, rows - 0.5
        across, down = columns / shown.shape[1], rows / shown.shape[0]
        return (
            max(left - 2, 0) * across - 0.5,
            max(top - 2, 0) * down - 0.5,
            min((left + width + 2) * across, columns) - 0.5,
            min((top + height + 2) * down, rows) - 0.5,
        )


def prepare(mammogram: Mammogram) -> Prepared:
    """Do the slow part of showing an image. Safe to call off the GUI thread."""
    return Prepared(mammogram)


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


def stretch(array: NDArray[Any], placement: Placement, box: Box, interpolation: int) -> Pixels:
    """Resample an array that covers the whole image to the device pixels of `box`."""
    rows, columns = placement.shape
    step = columns / array.shape[1], rows / array.shape[0]
    return resample(array, (0, 0), step, placement, box, interpolation, cv2.BORDER_REPLICATE)


def resample(
    array: NDArray[Any],
    origin: tuple[int, int],
    step: tuple[float, float],
    placement: Placement,
    box: Box,
    interpolation: int,
    border: int,
) -> NDArray[Any]:
    """The same for an array that starts at stored pixel `origin`, with `step` of them a cell."""
    left, top, right, bottom = box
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
