"""Masses and nodes: where they lie, and their shadows."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import MARGIN, Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import Places, densely, wander
from mammoreader.engines.synthesis.anatomy.strands import grain_direction
from mammoreader.imaging.shapes import BooleanImage

CLASSES_WITH_A_MASS = ("benign", "malignant")


@dataclass(frozen=True)
class Mass:
    centre: complex
    radius: float
    malignant: bool
    contrast: float = 0.0
    """How much brighter its middle is than the shading, in logits."""


def place_mass(rng: Generator, canvas: Canvas, malignant: bool) -> Mass:
    radius_mm = np.clip(rng.lognormal(np.log(10 if malignant else 8), 0.3), 4.5, 18)
    radius = min(float(radius_mm) * canvas.mm, float(canvas.body_depth.max()) / 3)
    clear = (canvas.body_depth > radius + 14 * canvas.mm) & (canvas.muscle_depth < -radius)
    places, height = canvas.places, canvas.layout.height
    clear &= (places.real > 1.5 * radius) & (abs(places.imag - height / 2) < 0.36 * height)
    chances = clear if clear.any() else canvas.body_depth >= canvas.body_depth.max() / 2
    # Masses grow in the gland.
    shading = canvas.shading
    chances = chances * np.exp(
        (shading - shading[chances].max()) / (shading[chances].std() + 0.05) / 1.5
    )
    contrast = (0.27 + 7.5 * float(np.exp(canvas.layout.texture[2]))) * rng.lognormal(0, 0.2)
    return Mass(complex(canvas.somewhere(rng, 1, chances)[0]), radius, malignant, contrast)


def mass_shadow(rng: Generator, canvas: Canvas, mass: Mass) -> tuple[Floats, BooleanImage]:
    """The shadow, which is about one at its thickest, and the mass's body without its spicules.

    A benign mass is an oval with a few lobes. A malignant one is a heap of lumps.
    """
    rows, columns = (
        slice(max(int(middle - 2 * mass.radius), 0), min(int(middle + 2 * mass.radius) + 2, side))
        for middle, side in zip(
            (mass.centre.imag + MARGIN, mass.centre.real + MARGIN), canvas.shape, strict=True
        )
    )
    y, x = np.mgrid[rows, columns].astype(np.float32) - MARGIN
    turned = (x + 1j * y - mass.centre) / mass.radius * np.exp(1j * rng.uniform(0, np.pi))
    stretch = rng.uniform(1.03, 1.3)
    offsets = turned.real / stretch + 1j * turned.imag * stretch
    broad, fine = (0.11, 0.05) if mass.malignant else (0.05, 0.012)
    offsets += broad * _bends(rng, offsets.shape, 6) + fine * _bends(rng, offsets.shape, 17)
    count, least, most, core = (12, 0.25, 0.55, 0.75) if mass.malignant else (4, 0.45, 0.7, 0.88)
    squared = core**2 - np.abs(offsets) ** 2
    for radius in rng.uniform(least, most, count):
        centre = (rng.uniform(0.85, 1.12) - radius) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        squared = np.maximum(squared, radius**2 - np.abs(offsets - centre) ** 2)
    shadow, body = np.zeros(canvas.shape, np.float32), np.zeros(canvas.shape, bool)
    body[rows, columns] = squared > 0
    thickness = (squared.clip(0) / core**2).astype(np.float32) ** 0.6
    # Part of the margin is sharp, and part is hidden in the tissue around it.
    hidden = 0.5 + 0.5 * np.tanh(2 * (offsets.real + rng.uniform(-0.4, 0.8)))
    softness = mass.radius * (0.05 if mass.malignant else 0.025)
    sharp, soft = (blurred(thickness, sigma) for sigma in (softness, 0.24 * mass.radius))
    shadow[rows, columns] = sharp + hidden * (soft - sharp)
    if mass.malignant and rng.random() < 0.6:
        shadow += _spicules(rng, canvas, mass)
    return shadow, body


def _bends(rng: Generator, shape: tuple[int, ...], knots: int) -> Places:
    rows = densely(rng.standard_normal((knots, knots, 2)) @ [1, 1j], shape[0])
    return densely(rows.T, shape[1])


def stroma(rng: Generator, canvas: Canvas, mass: Mass) -> Floats:
    """The tissue in which a mass grew: sheaves that leave it on a broad foot, along the grain."""
    sheaves, fibres, along = int(rng.integers(3, 8)), 14, np.linspace(0, 1, int(6 * mass.radius))
    grain = grain_direction(canvas, np.array([mass.centre]))
    shape, each = (sheaves, 1, 1), (sheaves, fibres, 1)
    angles = grain + np.pi * rng.integers(2, size=shape) + rng.normal(0, 0.7, shape)
    angles = angles - 0.4 * along * np.sin(2 * (angles - grain))
    angles += 0.03 * wander(rng, (sheaves, len(along)), len(along) / 2)[:, None]
    across = rng.normal(0, 0.3, each) * np.exp(-2.5 * along)
    across += rng.normal(0, 0.25, each) * along
    reach = 0.5 + rng.lognormal(1, 0.35, shape) * rng.uniform(0.5, 1.2, each) * along
    lines = mass.centre + mass.radius * (reach + 1j * across) * np.exp(1j * angles)
    ink = rng.lognormal(-5.3, 0.5, each) * mass.radius
    ink = ink * np.minimum(5 * along, 1) * (1 - along) ** 1.5
    return blurred(canvas.drawn(lines, ink * np.abs(np.gradient(lines, axis=2))), 1.6)


def _spicules(rng: Generator, canvas: Canvas, mass: Mass) -> Floats:
    count, length = int(rng.integers(40, 110)), int(4 * mass.radius) + 4
    along = np.linspace(0, 1, length)
    reach = 0.6 + rng.lognormal(0.35, 0.5, (count, 1)).clip(0, 3.5) * along
    angles = rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, 0.15, (count, 1)) * along
    # Many are the breast's own strands, pulled in.
    grain = grain_direction(canvas, np.array([mass.centre]))
    angles -= 0.12 * np.sin(2 * (angles - grain))
    angles += 0.016 * wander(rng, (count, length), length / 4)
    lines = mass.centre + mass.radius * reach * np.exp(1j * angles)
    ink = rng.lognormal(-1.5, 0.4, (count, 1)) * np.minimum(4 * along, 1) * (1 - along)
    return blurred(canvas.drawn(lines, ink * np.abs(np.gradient(lines, axis=1))), 1.5)


def nodes(rng: Generator, canvas: Canvas) -> Floats:
    """Small, harmless ovals: lymph nodes in the armpit, and nodules anywhere."""
    layout, total = canvas.layout, np.zeros(canvas.shape, np.float32)
    armpit = (canvas.muscle_depth > -20) & (canvas.places.imag < 0.6 * layout.muscle.length)
    for chances, mean, size_mm in ((canvas.body_depth > 40, 0.8, 2.0), (armpit, 1.0, 3.6)):
        for centre in canvas.somewhere(rng, rng.poisson(mean) * int(chances.any()), chances):
            node = Mass(complex(centre), size_mm * rng.lognormal(0, 0.3) * canvas.mm, False)
            total += rng.uniform(0.6, 1.6) * mass_shadow(rng, canvas, node)[0]
    return total
