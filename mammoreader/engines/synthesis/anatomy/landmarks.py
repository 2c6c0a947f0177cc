"""The nipple, the areola and the skin."""

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import wander

_NIPPLE_RADIUS_MM = 5.6
_SHORTEST_NIPPLE = 6  # pixels. Less is the roughness of an outline.
_OUT_OF_PROFILE = 0.7  # the share, among nipples that do not stand out at all


def nipple(rng: Generator, canvas: Canvas) -> Floats:
    """A blunt knob that is one at its thickest. A long one has a neck, and a short one a foot."""
    layout = canvas.layout
    if layout.nipple_length < _SHORTEST_NIPPLE:
        return np.zeros(canvas.shape, np.float32)
    length = 0.8 * layout.nipple_length + 4
    erect = np.clip((layout.nipple_length - 16) / 16 + rng.normal(0, 0.3), 0, 1)
    radius = (_NIPPLE_RADIUS_MM * canvas.mm + 0.15 * length) * rng.lognormal(-0.15, 0.15)
    offsets = (canvas.places - layout.nipple) / layout.outward * np.exp(1j * rng.normal(0, 0.15))
    foot = rng.uniform(0.2, 1.1) * (1 - 0.8 * erect) * np.exp(-offsets.real.clip(0) / length * 4)
    middle = erect * rng.uniform(0.35, 0.55) * length
    offsets = offsets - middle
    reach = np.where(offsets.real > 0, length - middle, 1.5 * length)
    bluntness = rng.uniform(1.9, 2.7)
    spread = np.abs(offsets.real / reach) ** bluntness
    spread = (spread + np.abs(offsets.imag / radius / (1 + foot)) ** bluntness) ** (1 / bluntness)
    spread += 0.06 * canvas.field(rng, 4) + 0.025 * canvas.field(rng, 1.3)
    thickness = np.clip(1 - canvas.enlarged(spread.clip(0, 2) ** rng.uniform(2, 3.5)), 0, 1)
    np.power(thickness, 0.7, out=thickness, where=thickness > 0)
    # Its skin lies in rings.
    rings = wander(rng, (1, 64), 1.1 * canvas.mm)[0]
    bent = offsets.real + 0.4 * offsets.imag**2 / radius + 32
    waist = np.exp(-((canvas.body_depth / (0.3 * length)) ** 2))
    neck = 1 + (0.4 * (1 - erect) - rng.uniform(0, 0.5) * erect) * waist
    shape = canvas.enlarged(neck * (1 + 0.04 * np.interp(bent, np.arange(64), rings)))
    return np.asarray(thickness * shape * np.clip(2 - canvas.depth / 4, 0, 1), np.float32)


def areola(rng: Generator, canvas: Canvas) -> Floats:
    """In logits: the thicker skin around the nipple, and a nipple that is out of profile."""
    layout, mm, depth = canvas.layout, canvas.mm, canvas.depth
    near = np.exp(-((np.abs(canvas.places - layout.nipple) / (rng.uniform(14, 28) * mm)) ** 2))
    near = canvas.enlarged(near)
    shadow = near * np.clip((rng.uniform(1.2, 2.6) * mm * (0.4 + near) - depth) / 3, 0, 1)
    shadow *= rng.uniform(0.4, 1.1)
    contrast = 0.1 + 11 * np.exp(layout.texture[2])
    # A film is all but black there, and shows none.
    if contrast > 0.55 and rng.random() < _OUT_OF_PROFILE * np.exp(-layout.nipple_length / 15):
        offsets = (canvas.places - layout.nipple) / layout.outward / mm
        deep, wide = rng.uniform(2, 6), _NIPPLE_RADIUS_MM * rng.lognormal(0, 0.15)
        spread = np.hypot(offsets.real / deep, offsets.imag / wide) + 0.06 * canvas.field(rng, 3)
        shadow += rng.uniform(0.7, 1.5) * np.clip(4 - 4 * canvas.enlarged(spread.clip(0, 2)), 0, 1)
    return np.asarray(contrast * shadow * np.clip(depth / 2, 0, 1), np.float32)


def dermis(rng: Generator, canvas: Canvas) -> Floats:
    """A band with a sharp inner edge, and the pores that show where the skin is seen aslant."""
    mm = canvas.mm
    thickness = rng.lognormal(0.35, 0.3) * mm * np.exp(0.15 * canvas.field(rng, 25))
    within = canvas.depth - canvas.enlarged(thickness)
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
