"""X-ray projections of winding tubes, drawn on the network's input grid. Lengths are in mm."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.bac.contrast import INPUT_MM, Floats
from mammoreader.engines.splatting import splat

STEP_MM = 0.06
"""The distance between samples along and around a tube."""

_STEEPEST = 1.15  # Radians.

Values = NDArray[np.floating]


@dataclass(frozen=True)
class Course:
    """A centre line as complex numbers x + iy, with the unit normal at each point.

    Points are evenly spaced in three dimensions, so they crowd where the line dives along the beam.
    `dive` is the sine of its angle to the detector.
    """

    points: NDArray[np.complexfloating]
    normals: NDArray[np.complexfloating]
    dive: Values

    def __len__(self) -> int:
        return len(self.points)

    def shifted(self, distance: Values | float) -> "Course":
        return Course(self.points + distance * self.normals, self.normals, self.dive)

    def onwards(self, start: int) -> "Course":
        return Course(self.points[start:], self.normals[start:], self.dive[start:])


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def somewhere(rng: Generator, size: int) -> complex:
    """A place in a square patch, clear of its edges."""
    return complex(*rng.uniform(0.1, 0.9, 2)) * size * INPUT_MM


def wander(rng: Generator, count: int, scale_mm: float) -> Values:
    """A smooth random signal of unit variance along a tube."""
    return random_field(rng, (count, 1), (scale_mm, STEP_MM))[:, 0]


def random_field(rng: Generator, shape: tuple[int, int], scale_mm: tuple[float, float]) -> Values:
    """Smooth noise of about unit variance, with features of the given size on each axis."""
    knots = [int(size * STEP_MM / mm) + 2 for size, mm in zip(shape, scale_mm, strict=True)]
    noise = rng.standard_normal(knots, dtype=np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)) * 1.1


def rough_field(rng: Generator, shape: tuple[int, int], scale_mm: tuple[float, float]) -> Values:
    """Like `random_field`, with finer detail on each feature, so that none is round."""
    along, around = scale_mm
    finer = random_field(rng, shape, (max(along / 2.5, 0.1), max(around / 2.5, 0.1)))
    return 0.87 * random_field(rng, shape, scale_mm) + 0.5 * finer


def winding_course(
    rng: Generator,
    through: complex,
    length: float,
    winding: float,
    heading: float | None = None,
    diving: float = 0,
) -> Course:
    """A line whose middle is at `through`.

    Its direction strays by about `winding` radians in the picture, and by `diving` out of it.
    """
    count = max(int(length / STEP_MM), 4)
    turns = winding * (wander(rng, count, rng.uniform(4, 12)) + 0.35 * wander(rng, count, 2.5))
    if diving:  # Only vessels dive, and only they kink.
        turns += rng.uniform(0.03, 0.16) * wander(rng, count, 1.1)
    elevation = _STEEPEST * np.tanh(diving * wander(rng, count, rng.uniform(2.5, 7)))
    # A bend seen end on looks sharper than it is.
    angle = np.cumsum(np.gradient(turns) / np.cos(elevation))
    angle = angle - angle[count // 2] + (rng.uniform(0, 2 * np.pi) if heading is None else heading)
    direction = np.exp(1j * angle)
    points = np.cumsum(direction * np.cos(elevation)) * STEP_MM
    return Course(points - points[count // 2] + through, 1j * direction, np.sin(elevation))


def project(
    course: Course, offsets: Values, density: Values, size: int, depths: Values | float = 0
) -> Floats:
    """Sum matter lying at `offsets` across the course and `depths` beneath it.

    The arrays are (along, samples).
    """
    across = (course.normals / INPUT_MM).astype(np.complex64)[:, None]
    along = (course.dive[:, None] * depths).astype(np.float32)
    offsets, centres = offsets.astype(np.float32), course.points.astype(np.complex64) / INPUT_MM
    x = centres.real[:, None] + across.real * offsets - across.imag * along
    y = centres.imag[:, None] + across.imag * offsets + across.real * along
    return splat(x, y, density.clip(0), (size, size))


def solid_tube(course: Course, radius: Values, strength: Values | float, size: int) -> Floats:
    """A filled cylinder, whose axis projects to `strength`."""
    # Two samples to a pixel across the tube, or the grid would draw stripes along it.
    across = np.linspace(-1, 1, max(round(4 * radius.max() / INPUT_MM) + 1, 5))
    cell = STEP_MM * radius * (across[1] - across[0]) / INPUT_MM**2
    chord = np.sqrt(1 - across**2)
    layers = np.linspace(-0.75, 0.75, 4) if course.dive.any() else np.zeros(1)
    offsets = radius[:, None] * np.tile(across, len(layers))
    depths = radius[:, None] * np.outer(layers, chord).ravel()
    density = (cell * strength)[:, None] * np.tile(chord, len(layers)) / len(layers)
    return project(course, offsets, density, size, depths)
