"""Simulated arteries: patchy calcium on a thin cylindrical shell around a faint lumen."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.bac.contrast import INPUT_MM, Floats, blur
from mammoreader.engines.bac.tubes import (
    STEP_MM,
    Course,
    Values,
    log_uniform,
    project,
    random_field,
    solid_tube,
    wander,
    winding_course,
)

_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_SHORT_GAP = np.ones((17, 17), np.uint8)


@dataclass(frozen=True)
class Artery:
    """`attenuation` is in units of the tissue's own variation; `calcified` is the truth.

    `doubtful` adds the stretches of vessel that are barely calcified, or lie in a short gap.
    """

    attenuation: Floats
    calcified: NDArray[np.bool_]
    doubtful: NDArray[np.bool_]


def calcified_artery(rng: Generator, size: int) -> Artery:
    """An artery across a square patch, perhaps with a branch and a companion vein."""
    side = size * INPUT_MM
    centre = complex(*rng.uniform(0.2 * side, 0.8 * side, 2))
    course = winding_course(rng, centre, 1.6 * side, log_uniform(rng, 0.1, 0.9))
    radius = float(np.clip(rng.lognormal(np.log(0.48), 0.33), 0.2, 1.3))
    contrast = log_uniform(rng, 2.2, 12)
    artery = _vessel(rng, course, radius, contrast, size)
    if rng.random() < 0.2:
        narrower = max(radius * rng.uniform(0.5, 0.9), 0.17)
        branch = _vessel(rng, _branch(rng, course), narrower, contrast, size)
        artery = Artery(
            np.maximum(artery.attenuation, branch.attenuation),
            artery.calcified | branch.calcified,
            artery.doubtful | branch.doubtful,
        )
    if rng.random() < 0.25:
        gap = rng.choice([-1, 1]) * rng.uniform(0.8, 3) + 0.6 * wander(rng, len(course), 8)
        widths = np.full(len(course), radius * rng.uniform(0.8, 2))
        vein = solid_tube(course.shifted(gap), widths, rng.uniform(0.5, 3), size)
        artery = replace(artery, attenuation=artery.attenuation + vein)
    return artery


def _branch(rng: Generator, parent: Course) -> Course:
    fork = int(len(parent) * rng.uniform(0.35, 0.65))
    heading = np.angle(parent.normals[fork] / 1j) + rng.choice([-1, 1]) * rng.uniform(0.4, 1.3)
    whole = winding_course(rng, parent.points[fork], rng.uniform(12, 36), 0.4, heading)
    return Course(whole.points[len(whole) // 2 :], whole.normals[len(whole) // 2 :])


def _vessel(
    rng: Generator, course: Course, mean_radius: float, contrast: float, size: int
) -> Artery:
    count = len(course)
    radius = mean_radius * np.exp(
        0.1 * wander(rng, count, 6) + rng.uniform(0, 0.09) * wander(rng, count, 1.0)
    )
    around = np.linspace(0, 2 * np.pi, max(int(2 * np.pi * mean_radius / STEP_MM), 20), False)
    runs = _runs(rng, count)
    density = _plaques(rng, count, around) * runs[:, None]
    # Plaques lie at varying depth in the wall, which roughens the outline and widens the rails.
    depth = rng.uniform(0.02, 0.08) * random_field(rng, density.shape, (0.4, 0.25))
    calcium = project(course, (radius[:, None] + depth) * np.sin(around), density, size)
    calcium = blur(calcium, rng.uniform(0.45, 1.0))
    tube = solid_tube(course, radius, 1.0, size)
    lumen = blur(tube, rng.uniform(0.6, 1.6)) * min(rng.uniform(0.3, 3.5) * mean_radius * 2, 3.5)
    if not (calcium > 0).any():
        return Artery(lumen, calcium > 0, calcium > 0)
    smooth = blur(calcium, 1.2)
    level = np.percentile(smooth[smooth > 0.15 * smooth.max()], 80)
    # Real centres are 60-95% as bright as the walls, more than a bare shell gives.
    filling = solid_tube(course, radius, density.mean(axis=1), size)
    filling *= rng.uniform(0, 0.35) / max(float(filling.max()), 1e-6)
    visible = (smooth > level * max(0.25, 0.9 / contrast)).astype(np.uint8)
    calcified = cv2.morphologyEx(visible, cv2.MORPH_CLOSE, _BRIDGE) > 0
    shadow = (calcium / level + filling) / (1 + filling.max())
    near = cv2.dilate((smooth > 0.1 * level).astype(np.uint8), _SHORT_GAP) > 0
    return Artery((contrast * shadow + lumen).astype(np.float32), calcified, near & (tube > 0.7))


def _runs(rng: Generator, count: int) -> Values:
    """How heavily each point is calcified: runs of 2-60 mm that end abruptly, with gaps."""
    weight = np.zeros(count, np.float32)
    longest = rng.choice([6, 22, 60], p=[0.1, 0.4, 0.5])
    start = -int(rng.uniform(0, 5) / STEP_MM)
    while start < count:
        end = start + int(rng.uniform(max(2, longest / 6), longest) / STEP_MM)
        weight[max(start, 0) : max(end, 0)] = rng.uniform(0.6, 1)
        start = end + int(log_uniform(rng, 0.7, 8) / STEP_MM)
    softened = blur(weight[:, None], log_uniform(rng, 0.1, 0.8) / STEP_MM)[:, 0]
    swell = np.exp(rng.uniform(0.05, 0.35) * wander(rng, count, rng.uniform(2, 6)))
    return np.asarray(softened * swell)


def _plaques(rng: Generator, count: int, around: Values) -> Values:
    """Calcium on the unrolled wall: from scattered beads, through rings, to a mottled sheet."""
    shape = (count, len(around))
    grain = log_uniform(rng, 0.15, 0.6)
    stretch = log_uniform(rng, 0.4, 3)
    field = 0.8 * random_field(rng, shape, (grain * stretch**0.5, grain / stretch))
    field += 0.5 * random_field(rng, shape, (rng.uniform(0.8, 2.5), 0.8))
    field += rng.uniform(0, 0.6) * wander(rng, count, rng.uniform(0.6, 4))[:, None]
    one_sided = rng.random() < 0.25
    facing = rng.choice([-1, 1]) * np.pi / 2 + rng.uniform(0.1, 0.9) * wander(rng, count, 8)
    favour = rng.uniform(1, 2) if one_sided else rng.uniform(0, 0.6)
    field += favour * (np.cos(around - facing[:, None]) - 0.6)
    threshold = rng.uniform(-0.6, 0.6) if one_sided else rng.uniform(-1.6, 0.8)
    cover = np.clip((field - threshold) / rng.uniform(0.3, 1.8), 0, 1)
    mottle = np.exp(rng.uniform(0.1, 0.5) * random_field(rng, shape, (0.35, 0.35)))
    return np.asarray(cover * mottle)
