"""Simulated calcifications of cancer, which must never be taken for an artery's.

They form in the lumen of ducts and lobules, not in a wall: each piece is solid, unlike its
neighbours in size and density, and strays from the line. Each function gives a square patch in
units of the tissue's own variation.
"""

import numpy as np
from numpy.random import Generator

from mammoreader.engines.bac.contrast import INPUT_MM, Floats, blur
from mammoreader.engines.bac.tubes import (
    STEP_MM,
    Course,
    log_uniform,
    rough_field,
    solid_tube,
    somewhere,
    wander,
    winding_course,
)


def pleomorphic(rng: Generator, size: int) -> Floats:
    """Crushed-stone particles in one or more groups, which may be strung out along a line."""
    centre, heading = somewhere(rng, size), np.exp(1j * rng.uniform(0, np.pi))
    groups = []
    for _ in range(rng.integers(1, 6)):
        spread, long = log_uniform(rng, 0.4, 3), log_uniform(rng, 1, 4)
        count = int(log_uniform(rng, 4, 40) * spread**0.7) + 2
        offsets = rng.normal(0, spread * long, count) + 1j * rng.normal(0, spread, count)
        groups.append(centre + heading * (offsets + complex(rng.normal(0, 6), rng.normal(0, 2))))
    return _finished(rng, _particles(rng, np.concatenate(groups), size))


def casting(rng: Generator, size: int) -> Floats:
    """Broken casts of a few ducts that fork into Y and V shapes."""
    ducts = _tree(rng, somewhere(rng, size), rng.uniform(0, 2 * np.pi), log_uniform(rng, 7, 28))
    return _finished(rng, _filled(rng, ducts, size))


def segmental(rng: Generator, size: int) -> Floats:
    """A whole lobe: many ducts that converge on the nipple, with particles between them."""
    centre = somewhere(rng, size)
    nipple = centre + rng.uniform(20, 60) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    width, ducts = rng.uniform(2, 8), []
    for _ in range(rng.integers(3, 9)):
        place = centre + complex(*rng.normal(0, width, 2))
        heading = float(np.angle(place - nipple)) + rng.normal(0, 0.3)
        ducts += _tree(rng, place, heading, log_uniform(rng, 4, 18), forks=0.8)
    count = int(log_uniform(rng, 5, 200))
    between = centre + rng.normal(0, 1.3 * width, count) + 1j * rng.normal(0, 1.3 * width, count)
    return _finished(rng, _filled(rng, ducts, size) + _particles(rng, between, size))


def _tree(
    rng: Generator, through: complex, heading: float, length: float, forks: float = 2.5
) -> list[Course]:
    ducts = [winding_course(rng, through, length, log_uniform(rng, 0.08, 0.45), heading)]
    for _ in range(rng.poisson(forks)):
        parent = ducts[rng.integers(len(ducts))]
        fork = rng.integers(len(parent))
        turn = np.angle(parent.normals[fork] / 1j) + rng.choice([-1, 1]) * rng.uniform(0.4, 1.2)
        whole = winding_course(rng, parent.points[fork], length * rng.uniform(0.3, 1.2), 0.3, turn)
        ducts.append(whole.onwards(len(whole) // 2))
    return ducts


def _filled(rng: Generator, ducts: list[Course], size: int) -> Floats:
    """Necrosis calcifies as casts with ragged ends; debris as a trail of particles."""
    total = np.zeros((size, size), np.float32)
    calibre, cast_share = log_uniform(rng, 0.14, 0.5), rng.uniform(0.2, 1.2)
    fullness, debris = rng.uniform(-0.3, 1.1), [np.empty(0, complex)]
    for duct in ducts:
        count = len(duct)
        if rng.random() < cast_share:
            present = np.clip(2 * (wander(rng, count, log_uniform(rng, 0.6, 2.5)) + fullness), 0, 1)
            radius = calibre * np.exp(0.35 * wander(rng, count, 0.8)) * (0.4 + 0.6 * present)
            density = present * np.exp(rng.normal(0, 0.3) + 0.35 * wander(rng, count, 0.7))
            crooked = duct.shifted(rng.uniform(0.03, 0.15) * wander(rng, count, 0.6))
            total += solid_tube(crooked, radius, density, size)
        chosen = rng.integers(count, size=rng.poisson(count * STEP_MM * log_uniform(rng, 0.3, 2.5)))
        astray = rng.laplace(0, log_uniform(rng, 0.2, 0.8), len(chosen))
        debris.append(duct.points[chosen] + astray * duct.normals[chosen])
    return total + _particles(rng, np.concatenate(debris), size)


def _particles(rng: Generator, places: np.ndarray, size: int) -> Floats:
    """Angular grains, from the limit of sight to about a millimetre, with a peak near 1."""
    pixels = places / INPUT_MM
    pixels = pixels[(np.minimum(pixels.real, pixels.imag) > 0)]
    pixels = pixels[np.maximum(pixels.real, pixels.imag) < size]
    sizes = rng.choice(3, len(pixels), p=rng.dirichlet([4, 2.5, 0.7]))
    total = np.zeros((size, size), np.float32)
    for number, sigma in enumerate((0.8, 1.4, 2.4)):
        own, peaks = pixels[sizes == number], np.zeros_like(total)
        height = rng.lognormal(0.25 * number - 0.4, 0.45, len(own))
        peaks[own.imag.astype(int), own.real.astype(int)] = height * 2 * np.pi * sigma**2
        total += blur(peaks, sigma)
    ragged = total * np.exp(0.35 * rough_field(rng, (size, size), (0.2, 0.2)))
    return np.asarray(2 * np.tanh(ragged / 2), np.float32)


def _finished(rng: Generator, calcium: Floats) -> Floats:
    """The tumour and the swollen ducts around the calcium often cast a soft shadow too."""
    tumour = np.tanh(8 * blur(calcium, log_uniform(rng, 3, 12)))
    softness = rng.uniform(0, 4) * (rng.random() < 0.6)
    sharp = blur(calcium, rng.uniform(0.5, 0.9)) * log_uniform(rng, 5, 22)
    return np.asarray(sharp + softness * tumour, np.float32)
