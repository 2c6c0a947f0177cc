"""The long, thin things in a breast, which a generator of local texture cannot learn to draw."""

import cmath
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import Canvas, blurred, pooled
from mammoreader.engines.synthesis.anatomy.layout import Places, densely

Values = npt.NDArray[Any]

_VESSEL_STEP_MM = 1.0
_THINNEST_VESSEL_MM = 0.5
_FIBRE_KNOTS = 14
_FIBRES = ((0.028, 20, 0.65, 1.0), (0.012, 28, 1.6, 2.6), (0.003, 38, 3.6, 6.0))
"""For each gauge: bundles in a square millimetre, their length in mm, their blur and their ink."""
_LOBULE_SIZES_MM = (4.5, 7, 10, 15)


def wander(rng: Generator, shape: tuple[int, int], scale: float) -> Values:
    """Rows of smooth noise of about unit variance, which changes over `scale` values."""
    return densely(rng.standard_normal((shape[0], int(shape[1] / scale) + 3)), shape[1])


def vessels(rng: Generator, canvas: Canvas) -> Floats:
    """Trees that enter from the chest wall and the armpit, and taper towards the nipple."""
    layout, places, inks = canvas.layout, [], []
    winding = rng.lognormal(np.log(0.42), 0.3)
    waiting: list[tuple[complex, float, float]] = []
    for _ in range(rng.integers(3, 8)):
        from_armpit = layout.muscle.width > 1 and rng.random() < 0.35
        start = complex(-20, layout.height * rng.uniform(0.02, 0.98))
        if from_armpit:
            start = complex(rng.uniform(0.3, 1.3) * layout.muscle.width, -20)
        heading = cmath.phase(layout.nipple - start) * rng.uniform(0.3, 1) + rng.normal(0, 0.35)
        heading = rng.normal(1.45, 0.2) if from_armpit else heading
        waiting.append((start, heading, float(np.clip(rng.lognormal(0.4, 0.35), 0.7, 3))))
    while waiting:
        start, heading, diameter = waiting.pop()
        course = _vessel_course(rng, canvas, start, heading, diameter, winding)
        diameters = diameter * np.linspace(1, 0.6, len(course))
        for fork in rng.integers(4, len(course) - 2, rng.poisson(0.85 * min(diameter, 1.8))):
            if (narrower := diameters[fork] * rng.uniform(0.55, 0.85)) > _THINNEST_VESSEL_MM:
                turn = rng.choice([-1, 1]) * rng.uniform(0.4, 1.1)
                onward = np.angle(course[fork + 1] - course[fork]) + turn
                waiting.append((course[fork], onward, narrower))
        tube, ink = _tube(rng, course, diameters, canvas.mm)
        places.append(tube.ravel())
        inks.append(ink.ravel())
    return blurred(canvas.drawn(np.concatenate(places), np.concatenate(inks)), 0.7)


def _vessel_course(
    rng: Generator, canvas: Canvas, start: complex, heading: float, diameter: float, winding: float
) -> Places:
    count = int(rng.uniform(60, 130) * diameter**0.6 / _VESSEL_STEP_MM) + 8
    broad, tight = (wander(rng, (1, count), mm / _VESSEL_STEP_MM)[0] for mm in (17, 4.5))
    turns = winding * (broad + rng.uniform(0.15, 0.75) * tight)
    turns -= turns[0] * np.exp(-np.arange(count) / 8)
    course = [complex(start)]
    for turn in turns.tolist():
        pull = 0.012 * cmath.exp(1j * cmath.phase(canvas.layout.nipple - course[-1]))
        row, column = canvas.cell_of(course[-1])
        if canvas.body_depth[row, column] < 9 * canvas.mm:  # It turns to run under the skin.
            pull += 0.11 * complex(canvas.inward[row, column])
        heading = cmath.phase(cmath.exp(1j * heading) + pull)
        course.append(course[-1] + _VESSEL_STEP_MM * canvas.mm * cmath.exp(1j * (heading + turn)))
    return np.array(course)


def _tube(rng: Generator, course: Places, diameters: Values, mm: float) -> tuple[Places, Values]:
    """A cylinder's shadow. It fades as it passes through gland, which is as dense as blood."""
    count = int(len(course) * _VESSEL_STEP_MM * mm * 1.4)
    line = densely(course[None], count)[0]
    swell, fading = wander(rng, (2, count), 16 * mm)
    radii = densely(diameters[None], count)[0] * np.exp(0.07 * swell) * mm / 2
    steps = np.gradient(line)
    across = np.linspace(-1, 1, int(3 * radii.max()) + 4)[1:-1]
    strength = np.clip(0.9 + 0.2 * fading, 0.3, None) * (2 * radii / mm) ** 0.4
    strength *= np.minimum(np.linspace(4, 0, count), 1)
    ink = strength * np.abs(steps) * radii * (across[1] - across[0])
    normals = 1j * np.exp(1j * np.angle(steps)) * radii
    return line[:, None] + normals[:, None] * across, ink[:, None] * np.sqrt(1 - across**2)


def grain_direction(canvas: Canvas, places: Places) -> Values:
    """Ducts leave the chest wall square to it, and bend to meet behind the nipple.

    Near the skin everything is seen edge on, and runs along it.
    """
    layout = canvas.layout
    towards = (layout.nipple - places) / layout.outward
    bend = 1 - 0.45 * np.tanh(np.abs(towards.real) / (0.8 * layout.width))
    ducts = layout.outward * np.exp(1j * bend * np.angle(towards))
    inward = canvas.at(canvas.inward, places)
    share = 0.9 * np.exp(-canvas.at(canvas.body_depth, places).clip(0) / (16 * canvas.mm))
    return np.asarray(np.angle(ducts - share * inward * (ducts * inward.conj()).real))


def fibres(rng: Generator, canvas: Canvas) -> Floats:
    """Ducts and strands of stroma, in bundles that fray."""
    total = np.zeros(canvas.shape, np.float32)
    area = (canvas.body_depth > 0).mean() * total.size / canvas.mm**2
    disorder, crowding = rng.uniform(0.15, 0.42), rng.lognormal(0, 0.3)
    for per_mm2, length_mm, sigma, ink in _FIBRES:
        count = int(per_mm2 * area * crowding) + 1
        place = canvas.somewhere(rng, count, canvas.body_depth > 0)
        step = rng.lognormal(np.log(length_mm), 0.4, count) * canvas.mm / _FIBRE_KNOTS
        stray = disorder * rng.standard_t(4, (count, 1))
        turns = stray + 0.45 * disorder * wander(rng, (count, _FIBRE_KNOTS), 5)
        place -= step * _FIBRE_KNOTS / 2 * np.exp(1j * grain_direction(canvas, place))
        knots = []
        for turn in turns.T:
            place = place + step * np.exp(1j * (grain_direction(canvas, place) + turn))
            knots.append(place)
        bundles = np.repeat(np.stack(knots, 1), 2, axis=0)
        frays = wander(rng, bundles.shape, 9) + 1j * wander(rng, bundles.shape, 9)
        frays += rng.normal(0, 0.12, (*bundles.shape, 2)) @ [1, 1j]
        lines = densely(bundles + 0.7 * canvas.mm * frays, int(1.6 * length_mm * canvas.mm))
        total += ink * blurred(canvas.drawn(lines, _ink_along(rng, lines)), sigma)
    if canvas.layout.muscle.width < 1:
        return _as_contrast(canvas, total)
    within = canvas.enlarged(0.5 + 0.5 * np.tanh(canvas.muscle_depth / 10))
    return _as_contrast(canvas, total) * (1 - 0.55 * within) + within * _streaks(rng, canvas)


def _streaks(rng: Generator, canvas: Canvas) -> Floats:
    """The muscle's bundles, which fan out from beyond the top of the picture."""
    width, length, _ = canvas.layout.muscle
    origin = complex(width, 0) + rng.uniform(0.8, 2) * complex(width, -length)
    rays = (canvas.places - origin) / complex(-width, length) * np.hypot(width, length)
    across, along = np.angle(rays) * abs(origin), np.abs(rays)
    total = np.zeros(across.shape, np.float32)
    for pitch_mm, strength in ((1.4, 0.45), (4.5, 0.8)):
        tile, pitch = rng.standard_normal((64, 64), np.float32), pitch_mm * canvas.mm
        where = np.dstack([across / pitch, along / (22 * pitch)]).astype(np.float32)
        total += strength * cv2.remap(tile, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    return canvas.enlarged(total * rng.lognormal(0, 0.3))


def creases(rng: Generator, canvas: Canvas) -> Floats:
    """Wrinkles of the skin seen edge on, as long lines just under the outline."""
    outline = densely(canvas.layout.outline[None], 2400)[0]
    inward = 1j * np.exp(1j * np.angle(np.gradient(outline, axis=0)))
    count, length = int(rng.integers(10, 40)), 500
    along = rng.integers(-length // 2, len(outline) - length // 2, (count, 1)) + np.arange(length)
    along = along.clip(4, len(outline) - 5)
    depths = rng.lognormal(0.6, 0.7, (count, 1)) * np.exp(0.55 * wander(rng, along.shape, 260))
    lines = outline[along] + inward[along] * depths * canvas.mm
    return 3 * blurred(canvas.drawn(lines, _ink_along(rng, lines, 90)), 0.9)


def ligaments(rng: Generator, canvas: Canvas) -> Floats:
    """The walls of fat lobules, seen edge on: arcs that are sharp outside and fade inwards."""
    depth = canvas.body_depth / canvas.mm
    area = (depth > 0).mean() * np.prod(canvas.shape) / canvas.mm**2
    size_mm = rng.uniform(8, 13)
    count, scallops = int(3.5 * area / size_mm**2) + 1, int(area**0.5 / 4) + 1
    deep = canvas.somewhere(rng, count, depth > 3)
    # Under the skin the lobules lie in a row, and their walls rise to it in crests.
    shallow = canvas.somewhere(rng, scallops, (depth > 1) & (depth < 5))
    centres = np.concatenate([deep, shallow])[:, None]
    middles = rng.uniform(0, 2 * np.pi, centres.shape)
    axes = grain_direction(canvas, centres) + rng.normal(0, 0.4, centres.shape)
    middles[count:] = np.angle(0.5j * canvas.layout.height - centres[count:]) - axes[count:]
    radii = rng.lognormal(np.log(size_mm), 0.4, centres.shape).clip(2, 22) * canvas.mm
    angles = middles + rng.uniform(0.45, 1.1, centres.shape) * np.linspace(-1, 1, 12)
    flat = rng.uniform(0.4, 0.85, centres.shape)
    spokes = (np.cos(angles) + 1j * flat * np.sin(angles)) * np.exp(1j * axes)
    spokes = densely(spokes * radii * (1 + 0.07 * wander(rng, spokes.shape, 3)), 110)
    ink, inward = _ink_along(rng, spokes), -np.exp(1j * np.angle(spokes))
    total = blurred(canvas.drawn(centres + spokes, ink), 0.65)
    total += 1.3 * blurred(canvas.drawn(centres + spokes + 2.5 * inward, ink), 1.8)
    broad = pooled(canvas.drawn((centres + spokes + 8 * inward)[:, ::2], ink[:, ::2]), 2)
    total += 4 * cv2.resize(blurred(broad, 2.5), canvas.shape[::-1])
    return _as_contrast(canvas, total)


def lobules(rng: Generator, canvas: Canvas) -> Floats:
    """Layers of foam: dark cells of fat, stretched along the grain, with cusps where they meet."""
    layout, (rows, columns) = canvas.layout, canvas.shape
    # The cells are round in coordinates that run along and across the ducts.
    focus = layout.nipple + 0.55 * layout.width * layout.outward
    seen = (focus - canvas.places) / layout.outward
    flat = np.abs(seen) / rng.uniform(1.3, 1.9) + 1j * np.angle(seen) * 0.95 * layout.width
    size, total = (columns // 2, rows // 2), np.zeros((rows // 2, columns // 2), np.float32)
    cell = 16  # pixels of the tile on which the distances are found
    for size_mm in np.multiply(_LOBULE_SIZES_MM, rng.lognormal(0, 0.2)):
        knots = [int(side / (0.9 * size_mm * canvas.mm)) + 2 for side in canvas.shape]
        bends = rng.normal(0, 0.16 * cell, (*knots, 2)).astype(np.float32)
        where = np.dstack([flat.real, flat.imag]) * (cell / (0.75 * size_mm * canvas.mm))
        where = cv2.resize(where.astype(np.float32), size)
        where += cv2.resize(bends, size, interpolation=cv2.INTER_CUBIC)
        seeds = (rng.random((20 * cell, 20 * cell)) > 1 / cell**2).astype(np.uint8)
        tile = cv2.distanceTransform(seeds, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) / cell
        walls = np.tanh(1.5 * tile**2) * np.float32(size_mm**0.5)
        total += cv2.remap(walls, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return _as_contrast(canvas, canvas.enlarged(total))


def _ink_along(rng: Generator, lines: Values, swelling: int = 14) -> Values:
    """A few lines are bold and most are faint. Each swells and thins, and ends in nothing."""
    count, length = lines.shape
    boldness = rng.lognormal(0, 0.45, (count, 1))
    boldness = boldness * np.exp(0.35 * wander(rng, lines.shape, swelling))
    taper = np.sin(np.linspace(0, np.pi, length))
    return np.asarray(boldness * taper * np.abs(np.gradient(lines, axis=1)), np.float32)


def _as_contrast(canvas: Canvas, plane: Floats) -> Floats:
    """With no mean nearby, and a deviation of one in the breast."""
    plane = plane - canvas.enlarged(blurred(pooled(plane, 16), 2.5))
    inside = plane[::4, ::4][canvas.body_depth > 0]
    return np.asarray(plane / (inside.std() + 1e-6) if inside.size else plane)
