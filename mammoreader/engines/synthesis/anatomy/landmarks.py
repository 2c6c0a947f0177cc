"""The nipple, and what may lie over a breast at the chest wall: muscle, and folds of skin."""

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas

_NIPPLE_RADIUS_MM = 5.2
_SHORTEST_NIPPLE = 6  # pixels. Less is the roughness of an outline.


def nipple(rng: Generator, canvas: Canvas, depth: Floats) -> Floats:
    """A knob that is one at its thickest. Where it meets the breast it is thinner."""
    layout = canvas.layout
    if layout.nipple_length < _SHORTEST_NIPPLE:
        return np.zeros(canvas.shape, np.float32)
    length = layout.nipple_length
    radius = (_NIPPLE_RADIUS_MM * canvas.mm + 0.15 * length) * rng.lognormal(-0.1, 0.15)
    middle = rng.uniform(0.15, 0.55) * length
    offsets = (canvas.places - layout.nipple) / layout.outward - middle
    offsets *= np.exp(1j * rng.normal(0, 0.12))
    spread = np.hypot(offsets.real / (length - middle), offsets.imag / radius)
    thickness = np.clip(1 - canvas.enlarged(spread) ** 2.6, 0, 1) ** 0.4
    neck = 1 - rng.uniform(0.05, 0.7) * np.exp(-((depth / (0.3 * length)) ** 2))
    return np.asarray(thickness * neck * (depth < 2), np.float32)


def around_nipple(canvas: Canvas) -> Floats:
    """How far each coarse pixel lies within a disc that would hold any nipple."""
    reach = canvas.layout.nipple_length + _NIPPLE_RADIUS_MM * canvas.mm
    return np.asarray(reach - np.abs(canvas.places - canvas.layout.nipple), np.float32)


def overlying(rng: Generator, canvas: Canvas) -> Floats:
    """Logits for the coarse pixels: a view from above may catch the muscle, and any view a fold."""
    layout, places, mm = canvas.layout, canvas.places, canvas.mm
    contrast = 0.22 + 3 * np.exp(layout.texture[3])
    total = np.zeros(places.shape, np.float32)
    if layout.muscle.width < 1 and rng.random() < 0.22:
        middle = layout.height * rng.uniform(0.35, 0.6)
        span, bulge = layout.height * rng.uniform(0.15, 0.33), rng.uniform(4, 17) * mm
        within = bulge * (1 - ((places.imag - middle) / span) ** 2) - places.real
        total += contrast * rng.lognormal(0, 0.3) * _edge(within, 4) * (0.6 + within / (25 * mm))
    oblique = layout.muscle.width >= 1
    for end, chance in ((0, 0.15), (-1, 0.4 if oblique else 0.15)):
        if rng.random() < chance:
            corner = 1j * layout.outline[end].imag
            radius = rng.uniform(35, 90) * mm
            away = -np.exp(1j * rng.uniform(0.15, 0.9) * (-1 if end else 1))
            centre = corner + away * (radius - rng.uniform(5, 22) * mm)
            within = radius - np.abs(places - centre)
            fading = 0.35 + np.exp(-within.clip(0) / (rng.uniform(3, 12) * mm))
            gap = rng.uniform(0, 0.5) * np.exp(-(((within + 5) / 4) ** 2))
            total += contrast * rng.lognormal(0, 0.35) * (_edge(within, 3) * fading - gap)
    return total


def _edge(within: Floats, softness: float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(within / softness))
