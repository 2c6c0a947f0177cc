"""The nipple, and what may lie over a breast besides: muscle, folds of skin, and a film's dust."""

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas

_NIPPLE_RADIUS_MM = 5.6
_SHORTEST_NIPPLE = 6  # pixels. Less is the roughness of an outline.


def nipple(rng: Generator, canvas: Canvas, depth: Floats) -> Floats:
    """A knob that is one at its thickest. Where it meets the breast it is thinner."""
    layout = canvas.layout
    if layout.nipple_length < _SHORTEST_NIPPLE:
        return np.zeros(canvas.shape, np.float32)
    length = 0.7 * layout.nipple_length + 4
    radius = (_NIPPLE_RADIUS_MM * canvas.mm + 0.15 * length) * rng.lognormal(-0.1, 0.15)
    middle = rng.uniform(0.05, 0.4) * length
    offsets = (canvas.places - layout.nipple) / layout.outward - middle
    offsets *= np.exp(1j * rng.normal(0, 0.12))
    reach = np.where(offsets.real > 0, length - middle, 1.5 * length)
    spread = np.hypot(offsets.real / reach, offsets.imag / radius)
    spread += 0.05 * canvas.field(rng, 4)
    thickness = np.clip(1 - canvas.enlarged(spread.clip(0)) ** 2.4, 0, 1) ** 0.55
    neck = 1 - rng.uniform(0, 0.5) * np.exp(-((depth / (0.3 * length)) ** 2))
    return np.asarray(thickness * neck * (depth < 2), np.float32)


def areola(rng: Generator, canvas: Canvas, depth: Floats) -> Floats:
    """The skin is thicker around the nipple, in logits."""
    layout, mm = canvas.layout, canvas.mm
    near = np.exp(-((np.abs(canvas.places - layout.nipple) / (rng.uniform(14, 28) * mm)) ** 2))
    near = canvas.enlarged(near)
    band = np.clip((rng.uniform(1.2, 2.6) * mm * (0.4 + near) - depth) / 3, 0, 1)
    contrast = rng.uniform(0.4, 1.1) * (0.1 + 11 * np.exp(layout.texture[2]))
    return np.asarray(contrast * near * band * np.clip(depth / 2, 0, 1), np.float32)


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
    for end, chance in ((0, 0.04), (-1, 0.12 if oblique else 0.04)):
        if rng.random() < chance:
            corner = 1j * layout.outline[end].imag
            away = -np.exp(1j * rng.uniform(0.1, 1.1) * (-1 if end else 1))
            offsets = (places - corner) / away
            within = offsets.real + rng.uniform(5, 24) * mm + 0.8 * mm * canvas.field(rng, 18)
            within -= offsets.imag**2 / (rng.uniform(120, 500) * mm) * rng.choice([-0.3, 1])
            fading = 0.35 + np.exp(-within.clip(0) / (rng.uniform(3, 12) * mm))
            gap = rng.uniform(0, 0.2) * np.exp(-(((within + 5) / 4) ** 2))
            near = np.exp(-((np.abs(offsets) / (45 * mm)) ** 2)) * rng.lognormal(0.2, 0.35)
            total += contrast * near * (_edge(within, rng.uniform(2, 8)) * fading - gap)
    return total


def dust(rng: Generator, canvas: Canvas) -> Floats:
    """Specks of a pixel or two on a film, most of them white, in logits."""
    count = rng.poisson(rng.exponential(5))
    places = canvas.somewhere(rng, count, canvas.body_depth > 0)
    return canvas.drawn(
        places, rng.lognormal(0, 0.5, count) * rng.choice([1.1, 1.1, 1.1, -0.8], count)
    )


def _edge(within: Floats, softness: float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(within / softness))
