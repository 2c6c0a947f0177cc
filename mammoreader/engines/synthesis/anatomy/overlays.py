"""What may lie over a breast: muscle, folds of skin, and a film's blemishes."""

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas
from mammoreader.engines.synthesis.anatomy.layout import wander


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
    if oblique and rng.random() < 0.3:
        total += contrast * _armpit_folds(rng, canvas)
    return total


def _armpit_folds(rng: Generator, canvas: Canvas) -> Floats:
    """The raised arm creases the skin over the muscle: bright arcs, each with a dark edge."""
    muscle, mm = canvas.layout.muscle, canvas.mm
    middle = complex(muscle.width * rng.uniform(0.15, 1), muscle.length * rng.uniform(0.03, 0.3))
    offsets = (canvas.places - middle) * np.exp(1j * rng.uniform(0, 1.5))
    across = offsets.imag + offsets.real**2 / (rng.uniform(60, 300) * mm) * rng.choice([-1, 1])
    total = np.zeros(across.shape, np.float32)
    for _ in range(rng.integers(1, 4)):
        within = across + mm * (rng.normal(0, 4) + 0.5 * canvas.field(rng, 20))
        along = offsets.real / mm + rng.normal(0, 6)
        fold = _edge(within, rng.uniform(2, 5)) * np.exp(-within.clip(0) / (rng.uniform(1, 5) * mm))
        fold -= rng.uniform(0, 0.4) * np.exp(-(((within + 6) / 5) ** 2))
        total += rng.lognormal(-0.1, 0.4) * fold * np.exp(-((along / rng.uniform(14, 40)) ** 2))
    return total


def blemishes(rng: Generator, canvas: Canvas) -> Floats:
    """A film's specks, most of them white, and its lint and scratches, in logits."""
    count = rng.poisson(rng.exponential(6))
    specks = canvas.somewhere(rng, count, canvas.body_depth > 0)
    inks = rng.lognormal(0, 0.5, count) * rng.choice([1.1, 1.1, 1.1, -0.8], count)
    count, points = rng.poisson(0.9), 48
    scratch = rng.random((count, 1)) < 0.4
    turns = rng.uniform(0, 2 * np.pi, (count, 1))
    turns = turns + np.where(scratch, 0.08, 0.8) * wander(rng, (count + 1, points), 20)[1:]
    steps = rng.lognormal(np.where(scratch, -0.4, -1.7), 0.4)
    lines = canvas.somewhere(rng, count, canvas.body_depth > 0)[:, None]
    lines = lines + np.cumsum(steps * np.exp(1j * turns), 1)
    strengths = np.where(scratch, -0.16, 0.4) * steps * rng.lognormal(0, 0.5, lines.shape)
    return canvas.drawn(np.append(specks, lines), np.append(inks, strengths))


def _edge(within: Floats, softness: float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(within / softness))
