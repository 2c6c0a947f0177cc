"""The planes that the generator paints on: a layout's shading, strands and masses."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy import strands
from mammoreader.engines.synthesis.anatomy.canvas import MARGIN, Canvas, blurred, pooled
from mammoreader.engines.synthesis.anatomy.layout import SHADING_GRID, SKIN_DEPTHS
from mammoreader.engines.synthesis.anatomy.lesions import Mass, mass_shadow
from mammoreader.imaging.shapes import BooleanImage

SHARP_PLANES = 9
KEEP, BASE, INSIDE, MUSCLE = range(4)
SHADOWS = slice(4, 9)
"""Vessels, fibres, ligaments, lobules and masses."""
SMOOTH_PLANES = 8
LANDMARKS = 5
"""The first smooth planes, which a discriminator may see: they hold in the real image too."""
SLANT = 4
"""The smooth plane whose sign changes when the breast is turned upside down."""

_AIR = -2.65  # A logit just below black.
_FEATHER = (-14, -6)  # depths between which the picture fades in


@dataclass(frozen=True)
class Sketch:
    """`sharp` has a value a pixel and `smooth` one a coarse pixel, both with the margin."""

    sharp: Floats
    smooth: Floats
    lesion: BooleanImage


def sketch(rng: Generator, canvas: Canvas, masses: Sequence[Mass]) -> Sketch:
    layout, depth = canvas.layout, canvas.depth
    sharp = np.zeros((SHARP_PLANES, *canvas.shape), np.float32)
    np.clip((depth - _FEATHER[0]) / (_FEATHER[1] - _FEATHER[0]), 0, 1, out=sharp[KEEP])
    sharp[KEEP, MARGIN + round(layout.height) :] = 0
    np.clip(depth / 3 + 0.2, 0, 1, out=sharp[INSIDE])
    sharp[MUSCLE] = canvas.enlarged(0.5 + 0.5 * np.tanh(canvas.muscle_depth / 5))
    tissue = _shading(canvas) + _skin(canvas) + layout.muscle_step * sharp[MUSCLE]
    sharp[BASE] = _AIR + (tissue - _AIR) * np.clip(depth / 5 + 1, 0, 1)

    vessels, fibres, ligaments, lobules, lumps = sharp[SHADOWS]
    under_skin = canvas.enlarged(np.clip(canvas.body_depth / (2.5 * canvas.mm) - 0.2, 0, 1))
    vessels[:] = 2.5 * strands.vessels(rng, canvas) * under_skin
    fibres[:] = strands.fibres(rng, canvas) * under_skin
    ligaments[:] = strands.ligaments(rng, canvas) * under_skin
    lobules[:] = strands.lobules(rng, canvas) * under_skin
    lesion = np.zeros(canvas.shape, bool)
    for mass in masses:
        shadow, body = mass_shadow(rng, canvas, mass)
        lumps += 3 * shadow * under_skin
        lesion |= body
    return Sketch(sharp, _smooth_planes(canvas, lumps), lesion)


def _shading(canvas: Canvas) -> Floats:
    (rows, columns), places, layout = SHADING_GRID, canvas.places, canvas.layout
    x, y = places.real * columns / layout.width - 0.5, places.imag * rows / layout.height - 0.5
    coarse = cv2.remap(layout.shading, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return canvas.enlarged(blurred(coarse, 3))


def _skin(canvas: Canvas) -> Floats:
    steps = 8  # to a pixel, in the table that is looked up
    depths = np.arange(steps * SKIN_DEPTHS[0], steps * SKIN_DEPTHS[-1]) / steps
    table = np.interp(depths, SKIN_DEPTHS, canvas.layout.skin).astype(np.float32)
    return table.take(((canvas.depth - SKIN_DEPTHS[0]) * steps).astype(np.int32), mode="clip")


def _smooth_planes(canvas: Canvas, masses: Floats) -> Floats:
    depth = canvas.body_depth.clip(0)
    from_nipple = np.abs(canvas.places - canvas.layout.nipple)
    grain = 2 * strands.grain_direction(canvas, canvas.places)
    return np.array(
        [
            blurred(pooled(masses), 4) / 2,
            2 * np.exp(-depth / 60) - 1,
            2 * np.exp(-from_nipple / 140),
            np.cos(grain),
            np.sin(grain),
            2 * np.exp(-depth / 12),
            3 * np.exp(-((from_nipple / 30) ** 2)),
            np.tanh(canvas.muscle_depth / 50),
        ],
        np.float32,
    )
