"""The first look: places where the detector sees any hint of text."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from mammoreader.engines.text.networks import text_map
from mammoreader.engines.text.strips import Strip, relief
from mammoreader.imaging.breast import Picture, extent, grow
from mammoreader.imaging.shapes import BooleanImage

_HINT = 0.003
_MOST_PIXELS = 1_000_000
_FEWEST_PIXELS = 8
_TILE, _TILES = 256, 6
_CELL = 32
_BAND = 2 * _CELL
_SPREAD = 1.6  # The detector marks only a line's core; this undoes that (Liao et al., 2020).


class Lead(NamedTuple):
    chance: float
    strip: Strip


def find_leads(image: Picture, span: float, region: BooleanImage, zoom: float) -> list[Lead]:
    """The likeliest first. `region` covers the image at any scale.

    The image is enlarged by `zoom`, or by as much as time allows.
    """
    reduction = max(image.shape) / max(region.shape)
    top, bottom, left, right = (round(edge * reduction) for edge in extent(grow(region, 8)))
    crop = image[top:bottom, left:right].astype(np.float32)
    leads = _leads_in(crop, span, zoom, (left, top))
    if crop.size > 1.5 * _MOST_PIXELS:
        # Small print is lost in shrinking a large image, so its sharpest parts are seen whole.
        for x, y in _sharpest_tiles(crop, span):
            leads += _leads_in(crop[y : y + _TILE, x : x + _TILE], span, 1, (left + x, top + y))
    return sorted(leads, key=lambda lead: -lead.chance)


def cores(chances: Picture, least: float, fewest: int = 1) -> Iterator[tuple[float, Picture]]:
    """Each patch of the detector's map: its highest chance, and its stronger pixels as (x, y)."""
    _, patches, boxes, _ = cv2.connectedComponentsWithStats((chances > least).view(np.uint8))
    for patch in 1 + np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= fewest):
        left, top, width, height, _ = boxes[patch]
        box = np.s_[top : top + height, left : left + width]
        own = np.where(patches[box] == patch, chances[box], 0)
        peak = float(own.max())
        yield peak, np.argwhere(own > peak / 5)[:, ::-1] + (left, top)


def line_around(core: Picture) -> Strip:
    strip = Strip.around(core)
    margin = _SPREAD * strip.length / (2 * (strip.length + strip.height))
    return strip.grown(margin, margin)


def _leads_in(crop: Picture, span: float, zoom: float, corner: tuple[int, int]) -> list[Lead]:
    zoom = min(zoom, math.sqrt(_MOST_PIXELS / crop.size))
    size = [max(1, round(side * zoom)) for side in crop.shape[::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    sized = cv2.resize(crop, size, interpolation=method)
    chances = text_map(relief(sized, span))
    return [
        Lead(peak, line_around((core + 0.5) / zoom - 0.5 + corner))
        for peak, core in cores(chances, _HINT, _FEWEST_PIXELS)
        if len(core) >= _FEWEST_PIXELS
    ]


def _sharpest_tiles(crop: Picture, span: float) -> Iterator[tuple[int, int]]:
    """The corners of the tiles whose middles have the most fine edges for their neighbourhood."""
    cells = _fine_energy(crop)
    sharpness = cells / (cv2.medianBlur(cells, 5) + (0.004 * span) ** 2)
    reach = _TILE // _CELL // 2 - 1
    for _ in range(_TILES):
        row, column = np.unravel_index(np.argmax(sharpness), sharpness.shape)
        seen = tuple(slice(max(middle - reach, 0), middle + reach + 1) for middle in (row, column))
        sharpness[seen] = 0
        corner = (np.array([column, row]) + 0.5) * _CELL - _TILE / 2
        x, y = np.maximum(np.minimum(corner, np.subtract(crop.shape[::-1], _TILE)), 0)
        yield int(x), int(y)


def _fine_energy(crop: Picture) -> Picture:
    """Its mean in each cell. Whole copies of a large image would cost more than the sums do."""
    tops = range(0, max(len(crop) - _CELL, 1), _BAND)
    shrunk = partial(cv2.resize, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
    bands = []
    for top, bottom in pairwise([*tops, len(crop)]):
        above = min(top, 2)
        smooth = cv2.blur(crop[top - above : bottom + 2], (5, 5))[above : above + bottom - top]
        bands.append(shrunk(np.square(crop[top:bottom] - smooth), None))
    return np.vstack(bands)
