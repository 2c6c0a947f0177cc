"""Calcifications: fine specks, clusters in cancers, and coarse harmless ones."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import Places, Values
from mammoreader.engines.synthesis.anatomy.lesions import Mass
from mammoreader.engines.synthesis.anatomy.strands import grain_direction


def calcifications(rng: Generator, canvas: Canvas, masses: Sequence[Mass]) -> Floats:
    """A few scattered specks and coarse ones, and in some cancers a cluster, as logits."""
    in_gland = (canvas.body_depth > 50) * (canvas.muscle_depth < 0) * np.exp(2 * canvas.shading)
    count = rng.poisson(rng.exponential(1.2))
    specks = canvas.somewhere(rng, count, in_gland)
    strengths = rng.lognormal(-0.45, 0.4, count).clip(0, 1.3)
    for mass in [mass for mass in masses if mass.malignant and rng.random() < 0.3]:
        count = int(rng.integers(8, 35))
        spread = rng.normal(0, 0.55 * mass.radius, (2, count))
        specks = np.concatenate([specks, mass.centre + spread[0] + 1j * spread[1]])
        strengths = np.concatenate([strengths, rng.lognormal(-0.6, 0.4, count)])
    # A speck is a few grains, so that none is quite round, and the brighter ones are larger.
    grains = rng.normal(0, 0.13 * canvas.mm, (2, len(specks), 24)) * strengths[:, None]
    places = specks[:, None] + grains[0] + 1j * grains[1]
    contrast = 0.1 + 1.7 * np.exp(canvas.layout.texture[2])
    inks = np.broadcast_to(strengths[:, None] ** 2, places.shape)
    for centre in canvas.somewhere(rng, rng.poisson(rng.exponential(0.2)), in_gland):
        for offset in rng.normal(0, 1.5 * canvas.mm, (rng.geometric(0.5), 2)) @ [1, 1j]:
            grains, ink = _coarse_calcification(rng, canvas, centre + offset)
            places, inks = np.append(places, grains), np.append(inks, ink)
    return blurred(canvas.drawn(places, contrast * inks), 0.7)


def _coarse_calcification(rng: Generator, canvas: Canvas, centre: complex) -> tuple[Places, Values]:
    """A harmless one, as grains and their ink: a shell, a lump, or a rod in a duct."""
    radius, count = np.clip(rng.lognormal(-0.4, 0.4), 0.35, 1.6) * canvas.mm, 500
    points = rng.standard_normal((3, count))
    points /= np.linalg.norm(points, axis=0)
    offsets = points[0] + 1j * points[1]
    uneven = np.exp(0.5 * np.sin(rng.normal(0, 2, 3) @ points + rng.uniform(0, 7)))
    kind = rng.choice(["shell", "lump", "rod"], p=[0.1, 0.7, 0.2])
    offsets *= (
        uneven**0.25 if kind == "shell" else 0.85 * (rng.random(count) * uneven**2) ** (1 / 3)
    )
    if kind == "rod":
        along = np.exp(1j * grain_direction(canvas, np.array([centre])))
        offsets = along * (2.6 * offsets.real + 0.4j * offsets.imag)
    ink = rng.uniform(2.5, 6) * np.pi * radius**2 / count
    return centre + radius * offsets, ink * uneven
