"""Fibres: of the gland and its stroma, of the muscle, and the creases of the skin."""

import cv2
import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import Places, Values, densely, wander

_KNOTS = 10
_GAUGES = ((0.05, 13, 0.85, 1.05), (0.012, 36, 1.3, 2.0), (0.003, 48, 3.0, 5.0))
"""For each: bundles in a square millimetre, their length in mm, their blur and their ink."""


def grain_direction(canvas: Canvas, places: Places) -> Values:
    """Ducts leave the chest wall square to it, and gather behind the nipple.

    Near the skin everything is seen edge on, and runs along it.
    """
    layout = canvas.layout
    towards = (layout.nipple - places) / layout.outward + 11 * canvas.mm
    bend = 1 - 0.5 * np.tanh(np.abs(towards.real) / (0.8 * layout.width))
    ducts = layout.outward * np.exp(1j * bend * np.angle(towards))
    inward = canvas.at(canvas.inward, places)
    share = 0.9 * np.exp(-canvas.at(canvas.body_depth, places).clip(0) / (14 * canvas.mm))
    return np.asarray(np.angle(ducts - share * inward * (ducts * inward.conj()).real))


def fibres(rng: Generator, canvas: Canvas) -> Floats:
    """Taut bundles in three sheets. Within a sheet neighbours agree, and the sheets cross."""
    total = np.zeros(canvas.shape, np.float32)
    area = (canvas.body_depth > 0).mean() * total.size / canvas.mm**2
    disorder, crowding = rng.uniform(0.12, 0.3), rng.lognormal(0, 0.3)
    grain = grain_direction(canvas, canvas.places)
    sheets = np.dstack([np.exp(1j * (grain + disorder * canvas.field(rng, 45))) for _ in range(3)])
    for per_mm2, length_mm, sigma, ink in _GAUGES:
        count = int(per_mm2 * area * crowding) + 1
        chances = (canvas.body_depth > 0) * np.exp(0.5 * canvas.field(rng, 14))
        place, sheet = canvas.somewhere(rng, count, chances), rng.integers(3, size=count)
        step = rng.lognormal(np.log(length_mm), 0.4, count) * canvas.mm / _KNOTS
        step = step * np.exp(0.6j * disorder * rng.standard_t(5, count))
        place -= step * _KNOTS / 2 * canvas.at(sheets, place)[np.arange(count), sheet]
        knots = []
        for turn in 0.2 * wander(rng, (count, _KNOTS), 5).T:
            along = canvas.at(sheets, place)[np.arange(count), sheet]
            place = place + step * along * np.exp(1j * turn)
            knots.append(place)
        lines = densely(np.stack(knots, 1), int(1.5 * length_mm * canvas.mm))
        if sigma > 1:  # The thicker ones fray.
            frays = wander(rng, lines.shape, 130) + 1j * wander(rng, lines.shape, 130)
            lines = np.concatenate([lines, lines + 0.7 * canvas.mm * frays])
        total += ink * blurred(canvas.drawn(lines, _ink_along(rng, lines, 16)), sigma)
    return canvas.as_contrast(total)


def streaks(rng: Generator, canvas: Canvas) -> Floats:
    """The muscle's bundles, which fan out from beyond the top of the picture."""
    width, length, _ = canvas.layout.muscle
    if width < 1:
        return np.zeros(canvas.shape, np.float32)
    origin = complex(width, 0) + rng.uniform(0.8, 2) * complex(width, -length)
    rays = (canvas.places - origin) / complex(-width, length) * np.hypot(width, length)
    across, along = np.angle(rays) * abs(origin), np.abs(rays)
    total = np.zeros(across.shape, np.float32)
    for pitch_mm, strength in ((1.4, 0.45), (4.5, 0.8)):
        tile, pitch = rng.standard_normal((64, 64), np.float32), pitch_mm * canvas.mm
        where = np.dstack([across / pitch, along / (22 * pitch)]).astype(np.float32)
        total += strength * cv2.remap(tile, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    return canvas.enlarged(total * rng.lognormal(0, 0.35) * (canvas.muscle_depth / 16).clip(0, 1))


def creases(rng: Generator, canvas: Canvas) -> Floats:
    """Wrinkles of the skin seen edge on, as long lines just under the outline."""
    outline = densely(canvas.layout.outline[None], 2400)[0]
    inward = 1j * np.exp(1j * np.angle(np.gradient(outline, axis=0)))
    count, length = int(rng.integers(4, 22)), 500
    along = rng.integers(-length // 2, len(outline) - length // 2, (count, 1)) + np.arange(length)
    fading = (np.minimum(along, len(outline) - along) / 60 - 0.1).clip(0, 1)  # at the ends
    along = along.clip(4, len(outline) - 5)
    depths = rng.lognormal(0.6, 0.7, (count, 1)) * np.exp(0.55 * wander(rng, along.shape, 260))
    lines = outline[along] + inward[along] * depths * canvas.mm
    return 3 * blurred(canvas.drawn(lines, fading * _ink_along(rng, lines, 90)), 0.9)


def thorns(rng: Generator, canvas: Canvas) -> Floats:
    """Ligaments that leave the gland on a broad foot, and curve out to the skin as they thin."""
    layout, mm = canvas.layout, canvas.mm
    outline = densely(layout.outline[None], 400)[0]
    chosen = rng.integers(30, len(outline) - 30, (rng.integers(12, 45), 1))
    tips, inward = outline[chosen], 1j * np.exp(1j * np.angle(np.gradient(outline)))[chosen]
    depths = rng.lognormal(np.log(24), 0.3, tips.shape) * mm
    depths *= np.tanh(np.abs(tips - layout.nipple) / (25 * mm) + 0.4)
    sides = np.sign(chosen - len(outline) / 2)  # of the nipple, towards which they lean
    lean = sides * rng.normal(0.5, 0.3) + rng.normal(0, 0.3, tips.shape)
    along = np.linspace(0, 1, int(60 * mm))  # from the skin
    turns = lean * (0.4 + along) + rng.normal(0, 0.7, tips.shape) * (along - 0.5)
    steps = depths * inward * np.exp(1j * turns) / len(along)
    lines = tips + inward * rng.uniform(1, 6, tips.shape) * mm + np.cumsum(steps, 1)
    # Each is a sheet seen edge on: sharp on one side, and fading on the other.
    widths = (0.15 + rng.uniform(1, 5, tips.shape) * along**2) * mm
    widths *= rng.choice([-1, 1], tips.shape)
    across = np.linspace(0, 1, 24)[:, None, None] ** 1.6
    ink = _ink_along(rng, lines, 40) * (0.3 + 2.2 * along) * (1 - across) / 6
    return blurred(canvas.drawn(lines + 1j * steps / np.abs(steps) * widths * across, ink), 0.8)


def _ink_along(rng: Generator, lines: Values, swelling: int) -> Values:
    """A few lines are bold and most are faint. Each swells and thins, and ends in nothing."""
    count, length = lines.shape
    boldness = rng.lognormal(0, 0.45, (count, 1))
    boldness = boldness * np.exp(0.35 * wander(rng, lines.shape, swelling))
    taper = np.sin(np.linspace(0, np.pi, length))
    return np.asarray(boldness * taper * np.abs(np.gradient(lines, axis=1)), np.float32)
