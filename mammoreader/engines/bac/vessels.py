"""The soft tissue of a simulated artery: its lumen, branches, sheath and companion veins."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mammoreader.engines.bac.contrast import INPUT_MM, Floats, blur
from mammoreader.engines.bac.tubes import (
    Course,
    Values,
    log_uniform,
    project,
    random_field,
    solid_tube,
    wander,
    winding_course,
)


@dataclass(frozen=True)
class Vessel:
    course: Course
    radius: Values


@dataclass(frozen=True)
class Artery:
    """`soft_tissue` is its shadow, in units of the tissue's own variation."""

    vessels: list[Vessel]
    """The trunk, then any branch."""
    soft_tissue: Floats


def artery(rng: Generator, size: int) -> Artery:
    """An artery that crosses a square patch."""
    side = size * INPUT_MM
    centre = complex(*rng.uniform(0.2 * side, 0.8 * side, 2))
    radius = float(np.clip(rng.lognormal(np.log(0.48), 0.3), 0.2, 1.4))
    winding = log_uniform(rng, 0.16, 0.95) * min(0.55 / radius, 1)  # Wide vessels are stiffer.
    course = winding_course(
        rng, centre, 2.2 * side, winding, diving=winding * rng.uniform(0.3, 1.2)
    )
    vessels = [_vessel(rng, course, radius)]
    if rng.random() < 0.25:
        vessels.append(
            _vessel(rng, _branch(rng, course), max(radius * rng.uniform(0.5, 0.9), 0.17))
        )
    per_mm = log_uniform(rng, 0.8, 4.8) / max(2 * radius, 1) ** 0.5
    neighbours = [_vein(rng, course, radius) for _ in range(rng.choice(3, p=[0.5, 0.35, 0.15]))]
    neighbours += [
        _vessel(rng, _branch(rng, course), rng.uniform(0.1, 0.25)) for _ in range(rng.poisson(0.8))
    ]
    shadow = blur(_filled(rng, vessels, size), rng.uniform(0.6, 1.4))
    shadow += blur(_filled(rng, neighbours, size), rng.uniform(1, 2)) * rng.uniform(0.3, 0.9)
    shadow += _sheath(rng, course, radius, size) * rng.uniform(0.1, 0.7)
    return Artery(vessels, shadow * per_mm)


def _vessel(rng: Generator, course: Course, mean_radius: float) -> Vessel:
    count = len(course)
    swell = 0.14 * wander(rng, count, 5) + rng.uniform(0.02, 0.09) * wander(rng, count, 1.2)
    return Vessel(course, mean_radius * np.exp(swell))


def _branch(rng: Generator, parent: Course) -> Course:
    fork = int(len(parent) * rng.uniform(0.35, 0.65))
    heading = np.angle(parent.normals[fork] / 1j) + rng.choice([-1, 1]) * rng.uniform(0.4, 1.3)
    whole = winding_course(rng, parent.points[fork], 50, 0.4, heading, diving=0.3)
    return whole.onwards(len(whole) // 2)


def _vein(rng: Generator, course: Course, radius: float) -> Vessel:
    """It keeps the artery company, and now and then passes behind it."""
    side = rng.choice([-1, 1]) * course.normals.mean() * radius * rng.uniform(1.5, 3.5)
    drift = wander(rng, len(course), 8) + 1j * wander(rng, len(course), 8)
    points = course.points + side + rng.uniform(0.3, 0.9) * drift
    beside = Course(points, 1j * np.exp(1j * np.angle(np.gradient(points))), course.dive)
    return _vessel(rng, beside, radius * log_uniform(rng, 0.4, 1.5))


def _filled(rng: Generator, vessels: list[Vessel], size: int) -> Floats:
    """Blood shows only where it displaces fat, so a vessel fades as it passes through gland."""
    total = np.zeros((size, size), np.float32)
    for vessel in vessels:
        in_fat = np.clip(0.85 + 0.3 * wander(rng, len(vessel.course), 4), 0.15, 1.1)
        total += solid_tube(vessel.course, vessel.radius, 2 * vessel.radius * in_fat, size)
    return total


def _sheath(rng: Generator, course: Course, radius: float, size: int) -> Floats:
    """Strands of connective tissue along the vessel, which tie it into its surroundings."""
    across = np.linspace(-1, 1, 40)
    strands = np.maximum(random_field(rng, (len(course), len(across)), (3.5, 0.3)), 0)
    offsets = (radius + rng.uniform(0.5, 1.5)) * across + 0.3 * wander(rng, len(course), 4)[:, None]
    return blur(project(course, offsets, strands * (1 - across**2) * 0.5, size), 1.0)
