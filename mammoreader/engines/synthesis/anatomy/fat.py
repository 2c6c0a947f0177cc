"""Lobules of fat, and the ligaments that are their walls."""

import cv2
import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import densely

_SIZES_MM = (4.5, 7, 11, 17)
_CELL = 44  # pixels of the tile on which a foam is drawn
_CELLS = 10
_CREST_REACH_MM = 16


def foam(rng: Generator, canvas: Canvas) -> tuple[Floats, Floats]:
    """Layers of cells, stretched along the grain: their dark middles, and their thin walls."""
    layout, (rows, columns) = canvas.layout, canvas.shape
    # The cells are round in coordinates that run along and across the ducts.
    focus = layout.nipple + 0.55 * layout.width * layout.outward
    seen = (focus - canvas.places) / layout.outward
    flat = np.abs(seen) / rng.uniform(1.3, 1.9) + 1j * np.angle(seen) * 0.95 * layout.width
    middles, walls = (
        np.zeros((rows // 2, columns // 2), np.float32),
        np.zeros(canvas.shape, np.float32),
    )
    distances, edges = _tile(rng)
    for size_mm in np.multiply(_SIZES_MM, rng.lognormal(0, 0.2)):
        where = flat * (_CELL / (0.75 * size_mm * canvas.mm)) + complex(*rng.integers(880, size=2))
        where += 0.15 * _CELL * (canvas.field(rng, size_mm) + 1j * canvas.field(rng, size_mm))
        planes = np.dstack([where.real, where.imag]).astype(np.float32)
        depths = np.tanh(1.5 * distances**2) * np.float32(size_mm**0.5)
        middles += _laid(depths, planes, middles.shape)
        if size_mm > 12:  # A wall shows only where the beam happens to run along it.
            showing = (0.1 + 0.6 * canvas.field(rng, 0.9 * size_mm)).clip(0)
            walls += _laid(edges, planes, canvas.shape) * canvas.enlarged(showing)
    return canvas.as_contrast(canvas.enlarged(middles)), np.asarray(walls, np.float32)


def _tile(rng: Generator) -> tuple[Floats, Floats]:
    """The distance to the nearest of some seeds, in cells, and the ridges between them."""
    seeds = (rng.random((_CELLS * _CELL,) * 2) > 1 / _CELL**2).astype(np.uint8)
    distances = cv2.distanceTransform(seeds, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    distances = np.sqrt(np.rint(distances**2))  # Its last digit varies from call to call.
    ridges = (-1.6 * cv2.Laplacian(blurred(distances, 1.1), cv2.CV_32F)).clip(0)
    return np.divide(distances, _CELL), np.asarray(ridges, np.float32)


def _laid(tile: Floats, where: Floats, shape: tuple[int, ...]) -> Floats:
    places = cv2.resize(where, shape[::-1])
    return np.asarray(cv2.remap(tile, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT))


def crests(rng: Generator, canvas: Canvas) -> Floats:
    """Under the skin the lobules lie in rows. The gland rises between them in crests, each of
    which goes on to the skin as a ligament (Cooper's)."""
    layout, mm = canvas.layout, canvas.mm
    skin = densely(layout.outline[None], 600)[0]
    inward = 1j * np.exp(1j * np.angle(np.gradient(skin)))
    lengths = np.cumsum(np.abs(np.gradient(skin)))
    total, thickness = np.zeros(canvas.shape, np.float32), rng.uniform(7, 15) * mm
    for row in range(3):
        gaps = rng.lognormal(np.log(1.9 * thickness), 0.35, 80)
        chosen = np.searchsorted(lengths, np.cumsum(gaps) - gaps[0] * rng.random())
        chosen = chosen[chosen < len(skin)]
        # The layer thins to nothing at the nipple, where the gland meets the skin.
        sizes = thickness * np.tanh(np.abs(skin[chosen] - layout.nipple) / (22 * mm))
        sizes *= rng.lognormal(0, 0.22, len(chosen))
        centres = skin[chosen] + inward[chosen] * sizes * (0.15 + 0.45 * row)
        places = canvas.places + 0.9 * mm * (canvas.field(rng, 9) + 1j * canvas.field(rng, 9))
        beyond = np.full(places.shape, _CREST_REACH_MM * mm, np.float32)
        for centre, size, axis in zip(centres, sizes.tolist(), inward[chosen], strict=True):
            near = canvas.around(centre, 1.45 * (size + _CREST_REACH_MM * mm) + 3 * mm)
            offsets = (places[near] - complex(centre)) * complex(axis.conjugate())
            own = np.hypot(offsets.real, offsets.imag / 1.45) - size
            np.minimum(beyond[near], own, out=beyond[near])
        deep = (canvas.body_depth / (6 * mm)).clip(0, 1)
        showing = canvas.enlarged((0.5 + 0.6 * canvas.field(rng, 10)).clip(0) * deep)
        ridges = (-cv2.Laplacian(beyond, cv2.CV_32F) / 5).clip(0) * (beyond < 0)
        beyond = canvas.enlarged(beyond)
        outside = np.abs(beyond)
        edge = np.clip(0.5 + beyond / 5, 0, 1) * (1 + 0.7 / (1 + outside / 2)) - 0.5
        total += showing * (2 * edge / (1 + (outside / (4 * mm)) ** 2) + canvas.enlarged(ridges))
    return total
