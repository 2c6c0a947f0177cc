"""The nipple, the areola and the skin."""

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import wander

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
    spread += 0.05 * canvas.field(rng, 4) + 0.025 * canvas.field(rng, 1.3)
    thickness = np.clip(1 - canvas.enlarged(spread.clip(0, 2) ** rng.uniform(2, 3)), 0, 1)
    np.power(thickness, 0.7, out=thickness, where=thickness > 0)
    # Its skin lies in rings.
    rings = wander(rng, (1, 64), 1.1 * canvas.mm)[0]
    bent = offsets.real + 0.4 * offsets.imag**2 / radius + 32
    thickness *= canvas.enlarged(1 + 0.06 * np.interp(bent, np.arange(64), rings))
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


def dermis(rng: Generator, canvas: Canvas) -> Floats:
    """A band with a sharp inner edge, and the pores that show where the skin is seen aslant."""
    mm = canvas.mm
    thickness = rng.lognormal(0.35, 0.3) * mm * np.exp(0.15 * canvas.field(rng, 25))
    within = canvas.enlarged(canvas.body_depth - thickness)
    band = np.clip(0.5 - within / 2, 0, 1) - 0.45 * np.clip(1 - within / (5 * mm), 0, 1)
    chances = np.exp(-canvas.body_depth.clip(0) / (5 * mm)) * (canvas.body_depth > mm)
    pores = canvas.somewhere(rng, int(chances.sum() * 16 / mm**2), chances)
    along = 1j * canvas.at(canvas.inward, pores)[:, None] * np.linspace(-0.35, 0.35, 3) * mm
    pits = blurred(canvas.drawn(pores[:, None] + along, np.array(0.07 * mm**2)), 0.22 * mm)
    return np.asarray(rng.uniform(0.6, 2) * band - rng.uniform(0, 2) * pits, np.float32)


def around_nipple(canvas: Canvas) -> Floats:
    """How far each coarse pixel lies within a disc that would hold any nipple."""
    reach = canvas.layout.nipple_length + _NIPPLE_RADIUS_MM * canvas.mm
    return np.asarray(reach - np.abs(canvas.places - canvas.layout.nipple), np.float32)
