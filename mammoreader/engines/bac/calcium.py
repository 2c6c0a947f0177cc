"""Simulated arterial calcification: grains, rings and plates in a thin cylindrical wall."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.bac.contrast import INPUT_MM, Floats, blur
from mammoreader.engines.bac.tubes import (
    STEP_MM,
    Values,
    log_uniform,
    project,
    random_field,
    rough_field,
    solid_tube,
    wander,
)
from mammoreader.engines.bac.vessels import Vessel, artery

_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_NEARBY = np.ones((25, 25), np.uint8)
# In units of the tissue's own variation: a trace of calcium, its edge, and enough to be sure of.
_TRACE, _VISIBLE, _PLAIN = 0.4, 1.0, 2.0


@dataclass(frozen=True)
class CalcifiedArtery:
    """`attenuation` is in units of the tissue's own variation; `calcified` is the truth.

    `doubtful` adds the stretches of vessel that are barely calcified, or lie in a short gap.
    """

    attenuation: Floats
    calcified: NDArray[np.bool_]
    doubtful: NDArray[np.bool_]


def calcified_artery(rng: Generator, size: int) -> CalcifiedArtery:
    host = artery(rng, size)
    contrast = log_uniform(rng, 1.5, 4.5) if rng.random() < 0.85 else rng.uniform(4.5, 9)
    severity = rng.uniform(-0.9, 1.3)
    calcium, inside = np.zeros((2, size, size), np.float32)
    for vessel in host.vessels:
        calcium += _wall(rng, vessel, severity, size) * contrast
        inside += solid_tube(vessel.course, vessel.radius + INPUT_MM, 1.0, size)
    calcium = blur(calcium, rng.uniform(0.5, 0.9))
    smooth = blur(calcium, 1.0)
    peak = cv2.dilate(smooth, _NEARBY)
    visible = (smooth > np.maximum(_VISIBLE, 0.22 * peak)) & (peak > _PLAIN)
    calcified = cv2.morphologyEx(visible.view(np.uint8), cv2.MORPH_CLOSE, _BRIDGE) > 0
    return CalcifiedArtery(calcium + host.soft_tissue, calcified, (peak > _TRACE) & (inside > 0.5))


def _wall(rng: Generator, vessel: Vessel, severity: float, size: int) -> Floats:
    """The wall's shadow. Where calcium lines it evenly, its centre line is about 1."""
    radius = vessel.radius[:, None]
    around = np.linspace(0, 2 * np.pi, max(int(2 * np.pi * radius.mean() / STEP_MM), 20), False)
    thickness = _deposits(rng, len(radius), around, severity)
    # Deposits lie at varying depth in the wall, which roughens the outline and widens the rails.
    depth = rng.uniform(0.03, 0.09) * rough_field(rng, thickness.shape, (0.8, 0.5))
    radius = np.maximum(radius + depth, 0.05)
    mass = thickness * radius * (around[1] * STEP_MM / INPUT_MM**2 / 2)
    return project(vessel.course, radius * np.sin(around), mass, size, radius * np.cos(around))


def _deposits(rng: Generator, count: int, around: Values, severity: float) -> Values:
    """Calcium on the unrolled wall. As severity rises, grains join into rings and then plates."""
    shape = (count, len(around))
    grain = log_uniform(rng, 0.2, 0.55)
    grains = rough_field(rng, shape, (grain, grain))
    rings = rough_field(rng, shape, (log_uniform(rng, 0.25, 0.6), rng.uniform(0.7, 1.8)))
    plates = rough_field(rng, shape, (rng.uniform(0.9, 2.8), rng.uniform(0.6, 1.3)))
    shares = np.sqrt(rng.dirichlet([1.6, 1.2, 2.2]))
    field = shares[0] * grains + shares[1] * rings + shares[2] * plates
    facing = rng.choice([-1, 1]) * np.pi / 2 + rng.uniform(0.1, 1.2) * wander(rng, count, 7)
    one_sided = rng.uniform(0.8, 1.8) if rng.random() < 0.3 else rng.uniform(0, 0.5)
    field += one_sided * (np.cos(around - facing[:, None]) - 0.5)
    # Runs end by thinning into grains: a fading shadow would leave them cut square.
    field += (severity + _burden(rng, count))[:, None]
    thickness = np.tanh(np.maximum(field, 0) / rng.uniform(0.5, 2))
    lumps = log_uniform(rng, 0.35, 1.0)
    thickness *= np.exp(rng.uniform(0.25, 0.45) * rough_field(rng, shape, (lumps, lumps)))
    # Even a confluent wall is cracked across, where the vessel bends.
    cracks = random_field(rng, shape, (0.35, 1.8)) - rng.uniform(0.5, 1.6)
    thickness *= 1 - np.clip(1.5 * cracks, 0, 0.9)
    # Scattered grains are only noticed when they are thick.
    return np.asarray(thickness * 1.5 * np.exp(-0.6 * severity + 0.5 * one_sided))


def _burden(rng: Generator, count: int) -> Values:
    """About zero in runs of 2-60 mm, and far below it in the gaps between them."""
    level = np.full(count, -rng.uniform(2.5, 5), np.float32)
    longest = rng.choice([6, 22, 60], p=[0.15, 0.55, 0.3])
    start = -int(rng.uniform(0, 5) / STEP_MM)
    while start < count:
        end = start + int(rng.uniform(max(2, longest / 6), longest) / STEP_MM)
        level[max(start, 0) : max(end, 0)] = rng.uniform(-0.4, 0.2)
        start = end + int(log_uniform(rng, 0.7, 8) / STEP_MM)
    softened = blur(level[:, None], log_uniform(rng, 0.15, 1.0) / STEP_MM)[:, 0]
    return np.asarray(softened + rng.uniform(0.25, 0.75) * wander(rng, count, rng.uniform(1, 3.5)))
