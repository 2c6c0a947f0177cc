"""Blood vessels: long, branching, and now and then calcified."""

import cmath

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred
from mammoreader.engines.synthesis.anatomy.layout import Places, Values, densely, smoothed, wander

_THINNEST_MM = 0.55
_CALCIFIED_SHARE = 0.1
_STRIDE = 4  # millimetres between looks at where a vessel has got to


def vessels(rng: Generator, canvas: Canvas) -> Floats:
    """Trees that enter from the chest wall and the armpit, and taper towards the nipple."""
    places, inks = [], []
    winding, calcified = rng.lognormal(np.log(0.33), 0.3), rng.random() < _CALCIFIED_SHARE
    waiting = _trunks(rng, canvas)
    while waiting:
        start, heading, diameter = waiting.pop()
        course = _course(rng, canvas, start, heading, diameter, winding)
        diameters = diameter * np.linspace(1, 0.5, len(course))
        for fork in rng.integers(4, len(course) - 2, rng.poisson(0.9 * min(diameter, 1.8))):
            if (narrower := diameters[fork] * rng.uniform(0.55, 0.85)) > _THINNEST_MM:
                turn = rng.choice([-1, 1]) * rng.uniform(0.35, 1.2)
                onward = cmath.phase(course[fork + 1] - course[fork]) + turn
                waiting.append((course[fork], onward, narrower))
        tubes = [_tube(rng, course, diameters, canvas.mm, calcified and 0.9 < diameter < 2)]
        if 1.2 < diameter < 2 and rng.random() < 0.15:  # A vein keeps an artery company.
            apart = (1 + 1.3 * wander(rng, (1, len(course)), 22)[0]) * diameters * canvas.mm
            gap = 1j * apart * np.exp(1j * np.angle(np.gradient(smoothed(course, 4))))
            tubes.append(_tube(rng, course + gap, 0.7 * diameters, canvas.mm, False))
        if diameter > 1:
            tubes.append(_twigs(rng, course, canvas.mm))
        places += [tube.ravel() for tube, _ in tubes]
        inks += [ink.ravel() for _, ink in tubes]
    return blurred(canvas.drawn(np.concatenate(places), np.concatenate(inks)), 0.95)


def _trunks(rng: Generator, canvas: Canvas) -> list[tuple[complex, float, float]]:
    """Each one's start, heading and diameter in mm. They keep apart."""
    layout, count = canvas.layout, int(rng.integers(2, 6))
    usual = rng.normal(0.52, 0.25)  # Some breasts have wide veins, and some none.
    rows = layout.height * (np.arange(count) + rng.random(count)) / count
    starts = [complex(-20, row) for row in rows]
    headings = [cmath.phase(layout.nipple - at) * rng.uniform(0.2, 1) for at in starts]
    if layout.muscle.width >= 1:
        for _ in range(rng.choice(3, p=[0.4, 0.55, 0.05])):
            starts.append(complex(rng.uniform(0.5, 1.3) * layout.muscle.width, -20))
            headings.append(1.45)
    return [
        (start, heading + rng.normal(0, 0.25), float(np.clip(rng.lognormal(usual, 0.33), 0.9, 4)))
        for start, heading in zip(starts, headings, strict=True)
    ]


def _course(
    rng: Generator, canvas: Canvas, start: complex, heading: float, diameter: float, winding: float
) -> Places:
    """A point a millimetre."""
    count = int(rng.uniform(80, 150) * diameter**0.6) + 8
    broad, tight, restless = (wander(rng, (1, count), mm)[0] for mm in (19, 4.5, 25))
    tight *= rng.uniform(0.35, 1.1) * np.exp(0.5 * restless) / max(diameter - 0.5, 1)
    turns = winding * (broad + tight)
    turns -= turns[0] * np.exp(-np.arange(count) / 8)
    course, nipple = [complex(start)], canvas.layout.nipple
    for first in range(0, count, _STRIDE):
        pull = 0.012 * cmath.exp(1j * cmath.phase(nipple - course[-1]))
        cell = canvas.cell_of(course[-1])
        shallow = 1 - float(canvas.body_depth[cell]) / (16 * canvas.mm)
        if shallow > 0:  # It turns to run under the skin.
            pull += 0.08 * min(shallow, 1) * complex(canvas.inward[cell])
        for turn in turns[first : first + _STRIDE].tolist():
            heading = cmath.phase(cmath.exp(1j * heading) + pull)
            course.append(course[-1] + canvas.mm * cmath.exp(1j * (heading + turn)))
        if len(course) > 8 and abs(nipple - course[-1]) < 12 * canvas.mm:
            break
    return np.array(course)


def _twigs(rng: Generator, course: Places, mm: float) -> tuple[Places, Values]:
    """Short branches, too thin to have a width, which leave at a wide angle and fade."""
    roots = rng.integers(len(course), size=(1 + rng.poisson(len(course) / 28), 1))
    along = np.linspace(0, 1, int(40 * mm))
    headings = np.angle(np.gradient(course))[roots]
    headings = headings + rng.choice([-1, 1], roots.shape) * (1.3 - rng.random(roots.shape) * along)
    headings += 0.3 * wander(rng, headings.shape, len(along) / 5)
    steps = rng.lognormal(np.log(14), 0.5, roots.shape) * mm / len(along)
    inks = rng.lognormal(-0.9, 0.3, roots.shape) * mm * steps * (1 - along) ** 0.8
    return course[roots] + np.cumsum(steps * np.exp(1j * headings), 1), inks


def _tube(
    rng: Generator, course: Places, diameters: Values, mm: float, calcified: bool
) -> tuple[Places, Values]:
    """A cylinder's shadow. It fades as it passes through gland, which is as dense as blood."""
    count = int(len(course) * mm * 1.4)
    # A wide tube would show each small bend of its course as a bead.
    line = smoothed(densely(course[None], count)[0], int(1.5 * diameters[0] * mm) + 1)
    swell, fading, plaques = wander(rng, (3, count), 16 * mm)
    radii = densely(diameters[None], count)[0] * np.exp(0.17 * swell) * mm / 2
    steps = np.gradient(line)
    across = np.linspace(-1, 1, int(3 * radii.max()) + 4, dtype=np.float32)[1:-1]
    strength = np.clip(0.85 + 0.24 * fading, 0.3, None) * (2 * radii / mm) ** 0.4
    strength *= np.minimum(np.linspace(4, 0, count), 1)
    chord = np.sqrt(1 - across**2)
    profile = strength[:, None] * chord
    if calcified:
        grains = wander(rng, (len(across), count), 4).T + wander(rng, (1, count), 7).T
        profile += (plaques[:, None] - 0.2).clip(0, 0.7) * (grains + 0.7).clip(0) / (chord + 0.1)
    normals = 1j * np.exp(1j * np.angle(steps)) * radii
    area = np.abs(steps) * radii * (across[1] - across[0])
    return line[:, None] + normals[:, None] * across, area[:, None] * profile
