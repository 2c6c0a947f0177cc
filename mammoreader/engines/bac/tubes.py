"""X-ray projections of winding tubes, drawn on the network's input grid. Lengths are in mm."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.bac.contrast import INPUT_MM, Floats

STEP_MM = 0.06
"""The distance between samples along and around a tube."""

Values = NDArray[np.floating]


@dataclass(frozen=True)
class Course:
    """A centre line as complex numbers x + iy, with the unit normal at each point."""

    points: NDArray[np.complexfloating]
    normals: NDArray[np.complexfloating]

    def __len__(self) -> int:
        return len(self.points)

    def shifted(self, distance: Values | float) -> "Course":
        return Course(self.points + distance * self.normals, self.normals)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Generator, count: int, scale_mm: float) -> Values:
    """A smooth random signal of unit variance along a tube."""
    return random_field(rng, (count, 1), (scale_mm, STEP_MM))[:, 0]


def random_field(rng: Generator, shape: tuple[int, int], scale_mm: tuple[float, float]) -> Values:
    """Smooth noise of about unit variance, with features of the given size on each axis."""
    knots = [int(size * STEP_MM / mm) + 2 for size, mm in zip(shape, scale_mm, strict=True)]
    noise = rng.standard_normal(knots, dtype=np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)) * 1.1


def winding_course(
    rng: Generator, through: complex, length: float, winding: float, heading: float | None = None
) -> Course:
    """A line whose middle is at `through` and whose direction strays by about `winding` radians."""
    count = max(int(length / STEP_MM), 4)
    angle = winding * (wander(rng, count, rng.uniform(4, 12)) + 0.35 * wander(rng, count, 2.5))
    angle = angle - angle[count // 2] + (rng.uniform(0, 2 * np.pi) if heading is None else heading)
    direction = np.exp(1j * angle)
    points = np.cumsum(direction) * STEP_MM
    return Course(points - points[count // 2] + through, 1j * direction)


def project(course: Course, offsets: Values, density: Values, size: int) -> Floats:
    """Sum matter lying at `offsets` across the course; both arrays are (along, samples)."""
    present = density > 0
    places = (course.points[:, None] + course.normals[:, None] * offsets)[present] / INPUT_MM
    inside = (np.minimum(places.real, places.imag) >= 0) & (
        np.maximum(places.real, places.imag) < size - 1
    )
    x, y, mass = places.real[inside], places.imag[inside], density[present][inside]
    column, row = x.astype(np.intp), y.astype(np.intp)
    right, below = x - column, y - row
    index = row * size + column
    total = np.zeros(size * size)
    for step, share in ((0, 1 - below), (size, below)):
        total += np.bincount(index + step, mass * share * (1 - right), size * size)
        total += np.bincount(index + step + 1, mass * share * right, size * size)
    return total.reshape(size, size).astype(np.float32)


def solid_tube(course: Course, radius: Values, strength: Values | float, size: int) -> Floats:
    """A filled cylinder, whose axis projects to `strength`."""
    # Two samples to a pixel across the tube, or the grid would draw stripes along it.
    across = np.linspace(-1, 1, max(round(4 * radius.max() / INPUT_MM) + 1, 5))
    cell = STEP_MM * radius * (across[1] - across[0]) / INPUT_MM**2
    density = (cell * strength)[:, None] * np.sqrt(1 - across**2)
    return project(course, radius[:, None] * across, density, size)
