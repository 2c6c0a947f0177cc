"""The planes that the generator paints on: a layout's shading, strands and masses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy import fat, landmarks, overlays, strands
from mammoreader.engines.synthesis.anatomy.calcium import calcifications
from mammoreader.engines.synthesis.anatomy.canvas import MARGIN, Canvas, blurred, pooled
from mammoreader.engines.synthesis.anatomy.layout import AIR, SKIN_DEPTHS
from mammoreader.engines.synthesis.anatomy.lesions import Mass, mass_shadow, nodes, stroma
from mammoreader.engines.synthesis.anatomy.vessels import vessels
from mammoreader.imaging.shapes import BooleanImage

if TYPE_CHECKING:
    from torch import Tensor

SHARP_PLANES = 9
KEEP, VESSELS, BASE, INSIDE, EDGES = range(5)
GUIDES = slice(BASE, None)
"""What the generator's layers see. If they saw the vessels, they would break them up."""
SHADOWS = slice(5, 9)
"""Fibres, ligaments, lobules and masses."""
VESSEL_GAINS = (3.8, 5.2)
"""The least and the most that the generator may choose, in the texture's amplitude."""
SMOOTH_PLANES = 8
LANDMARKS = 5
"""The first smooth planes, which a discriminator may see: they hold in the real image too."""
SLANT = 4
"""The smooth plane whose sign changes when the breast is turned upside down."""

_FEATHER = (-14, -6)  # depths between which the picture fades in

Amplitude = TypeVar("Amplitude", float, "Tensor")


@dataclass(frozen=True)
class Sketch:
    """`sharp` has a value a pixel and `smooth` one a coarse pixel, both with the margin."""

    sharp: Floats
    smooth: Floats
    lesion: BooleanImage


def sketch(rng: Generator, canvas: Canvas, masses: Sequence[Mass]) -> Sketch:
    layout, depth = canvas.layout, canvas.depth
    sharp = np.zeros((SHARP_PLANES, *canvas.shape), np.float32)
    np.clip(depth / 3 + 0.2, 0, 1, out=sharp[INSIDE])
    shading, overlying = canvas.shading, overlays.overlying(rng, canvas)
    muscle = np.tensordot(layout.muscle_shading, canvas.muscle_parts, 1)
    tissue = canvas.enlarged(shading + muscle + overlying)
    tissue += _skin(layout.skin, depth) + landmarks.areola(rng, canvas) - AIR
    nipple = landmarks.nipple(rng, canvas)
    lit = np.maximum(
        tissue * np.clip(depth / 5 + 1, 0, 1), 1.05 * (layout.nipple_grey - AIR) * nipple
    )
    sharp[BASE] = AIR + lit
    within_muscle = canvas.enlarged(canvas.muscle_parts[:-1].sum(0))
    sharp[EDGES] = within_muscle + canvas.enlarged(overlying) - nipple
    kept = np.maximum(depth - _FEATHER[0], canvas.enlarged(landmarks.around_nipple(canvas)))
    np.clip(kept / (_FEATHER[1] - _FEATHER[0]), 0, 1, out=sharp[KEEP])
    sharp[KEEP, MARGIN + round(layout.height) :] = 0

    fibres, ligaments, lobules, lumps = sharp[SHADOWS]
    under_skin = np.clip(depth / (2.5 * canvas.mm) - 0.2, 0, 1)
    sharp[VESSELS] = (
        vessels(rng, canvas) * _in_fat(canvas, shading) + nodes(rng, canvas)
    ) * under_skin
    sharp[VESSELS] += 0.33 * strands.streaks(rng, canvas)
    in_gland = under_skin * (1 - 0.6 * within_muscle)
    middles, walls = fat.foam(rng, canvas)
    fibres[:] = strands.fibres(rng, canvas) * in_gland
    ligaments[:] = 2 * walls + 1.6 * fat.crests(rng, canvas) + strands.thorns(rng, canvas)
    ligaments *= in_gland
    ligaments += (strands.creases(rng, canvas) + landmarks.dermis(rng, canvas)) * sharp[INSIDE]
    lobules[:] = middles * in_gland
    lesion = np.zeros(canvas.shape, bool)
    for mass in masses:
        shadow, body = mass_shadow(rng, canvas, mass)
        shadow += stroma(rng, canvas, mass) * (1 - shadow).clip(0)
        lumps += mass.contrast / mass_gain(np.exp(layout.texture[2])) * shadow * under_skin
        lesion |= body
    return Sketch(sharp, _smooth_planes(canvas, lumps), lesion)


def finish_for_a_sample(
    rng: Generator, drawn: Sketch, canvas: Canvas, masses: Sequence[Mass]
) -> None:
    """Add what a discriminator sees too seldom to teach.

    The generator learns to play down masses, since many real ones are subtle. Their shadows
    therefore also join the vessels, which it cannot touch.
    """
    amplitude = float(np.exp(canvas.layout.texture[2]))
    _, _, lobules, lumps = drawn.sharp[SHADOWS]
    uneven = (0.75 + 0.1 * lobules).clip(0.4, 1.05)
    logits = lumps * uneven * mass_gain(amplitude)
    drawn.sharp[VESSELS] += logits / (amplitude * sum(VESSEL_GAINS) / 2)
    drawn.sharp[BASE] += calcifications(rng, canvas, masses)


def _in_fat(canvas: Canvas, shading: Floats) -> Floats:
    """Blood is as dense as gland, so a vessel shows best where it displaces fat."""
    fat = np.quantile(shading[canvas.body_depth >= canvas.body_depth.max() / 8], 0.3)
    gland = (shading - fat).clip(0) / (0.3 + 5 * np.exp(canvas.layout.texture[2]))
    muscle = canvas.muscle_parts[:-1].sum(0)
    return canvas.enlarged((1 - 0.35 * muscle) * (0.45 + 0.55 / (1 + gland**2)))


def mass_gain(amplitude: Amplitude) -> Amplitude:
    """The logits of a unit of the masses' plane, in tissue of this texture."""
    return 0.07 + 1.5 * amplitude


def _skin(profile: Floats, depth: Floats) -> Floats:
    steps = 8  # to a pixel, in the table that is looked up
    depths = np.arange(steps * SKIN_DEPTHS[0], steps * SKIN_DEPTHS[-1]) / steps
    table = np.interp(depths, SKIN_DEPTHS, profile).astype(np.float32)
    places = ((depth - SKIN_DEPTHS[0]) * steps).astype(np.int32)
    return np.asarray(table.take(places, mode="clip"))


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
