"""Simulated things that are bright and thin but are not arterial calcification.

Each gives a square patch in units of the tissue's own variation.
"""

import cv2
import numpy as np
from numpy.random import Generator

from mammoreader.engines.bac.contrast import INPUT_MM, Floats, blur
from mammoreader.engines.bac.ducts import casting, pleomorphic, segmental
from mammoreader.engines.bac.tubes import (
    STEP_MM,
    Course,
    log_uniform,
    project,
    solid_tube,
    somewhere,
    wander,
    winding_course,
)
from mammoreader.engines.bac.vessels import artery


def look_alike(rng: Generator, size: int) -> Floats:
    shares = np.array(list(_SHARES.values()))
    draw = list(_SHARES)[rng.choice(len(shares), p=shares / shares.sum())]
    return draw(rng, size)


def _blank(size: int) -> Floats:
    return np.zeros((size, size), np.float32)


def uncalcified_artery(rng: Generator, size: int) -> Floats:
    """Drawn exactly as a calcified one is, so that nothing but calcium tells them apart."""
    return artery(rng, size).soft_tissue


def vein(rng: Generator, size: int) -> Floats:
    winding = log_uniform(rng, 0.1, 0.9)
    course = winding_course(rng, somewhere(rng, size), 44, winding, diving=winding)
    width = log_uniform(rng, 0.25, 1.6)
    radius = width * np.exp(0.1 * wander(rng, len(course), 6))
    strength = rng.uniform(1, 6) * width**0.5 * np.exp(0.2 * wander(rng, len(course), 7))
    return blur(solid_tube(course, radius, strength, size), rng.uniform(0.6, 1.6))


def end_on_vessel(rng: Generator, size: int) -> Floats:
    """A vein that turns to run along the beam, and so ends in a bright disc."""
    whole = winding_course(rng, somewhere(rng, size), 50, log_uniform(rng, 0.1, 0.7))
    turn = len(whole) // 2
    bend = np.clip((np.arange(len(whole)) - turn) * STEP_MM / rng.uniform(0.8, 3), 0, 1)
    elevation = bend * rng.uniform(1.3, np.pi / 2)
    points = np.cumsum(whole.normals / 1j * np.cos(elevation)) * STEP_MM
    course = Course(points - points[turn] + whole.points[turn], whole.normals, np.sin(elevation))
    width = log_uniform(rng, 0.25, 1.1)
    present = np.arange(len(whole)) < turn + rng.uniform(3, 7) / STEP_MM
    shadow = solid_tube(course, np.full(len(course), width), present * 1.0, size)
    shadow = blur(shadow, rng.uniform(0.7, 1.4))
    return np.asarray(np.tanh(shadow / 4) * log_uniform(rng, 6, 20), np.float32)


def ligaments(rng: Generator, size: int) -> Floats:
    """Curved sheets seen edge on: sharp on one side, tapering, often nearly parallel."""
    total = _blank(size)
    through, heading = somewhere(rng, size), rng.uniform(0, 2 * np.pi)
    for _ in range(rng.integers(1, 5)):
        place = through + complex(*rng.normal(0, 1.8, 2))
        turn = heading + rng.normal(0, 0.35)
        course = winding_course(rng, place, rng.uniform(8, 40), log_uniform(rng, 0.04, 0.35), turn)
        taper = np.abs(np.sin(np.linspace(0, np.pi, len(course))))
        strength = taper * np.exp(0.3 * wander(rng, len(course), rng.uniform(2, 7)))
        across = np.linspace(0, 1, 24)
        spread = log_uniform(rng, 0.2, 1.8) * np.exp(0.35 * wander(rng, len(course), 5))
        fading = np.exp(-across * rng.uniform(1.5, 5)) + rng.choice([0, 0.4]) * (1 - across**2)
        sheet = project(course, spread[:, None] * across, strength[:, None] * fading, size)
        if rng.random() < 0.3:  # A second fibre alongside, which mimics a tram track.
            twin = course.shifted(-rng.uniform(0.4, 1.4) + 0.25 * wander(rng, len(course), 7))
            weight = rng.uniform(0.4, 1) * strength[:, None] * fading
            sheet += project(twin, -spread[:, None] * across, weight, size)
        sheet = blur(sheet, rng.uniform(0.6, 1.3))
        total += sheet * (log_uniform(rng, 2, 10) / max(float(sheet.max()), 1e-6))
    return total


def rods(rng: Generator, size: int) -> Floats:
    """Secretory calcifications: smooth, dense, straight, and pointing much the same way."""
    total = _blank(size)
    heading, strength = rng.uniform(0, 2 * np.pi), log_uniform(rng, 5, 35)
    place = somewhere(rng, size)
    for _ in range(rng.integers(1, 7)):
        length = log_uniform(rng, 1.2, 10)
        course = winding_course(rng, place, length, 0.08, heading + rng.normal(0, 0.25))
        cigar = np.abs(np.sin(np.linspace(0.1, np.pi - 0.1, len(course)))) ** 0.4
        radius = log_uniform(rng, 0.12, 0.5) * cigar * np.exp(0.1 * wander(rng, len(course), 1.2))
        total += solid_tube(course, radius, strength * cigar * rng.uniform(0.5, 1), size)
        in_same_duct = place + (length + rng.uniform(1, 5)) * np.exp(1j * heading)
        place = in_same_duct if rng.random() < 0.3 else somewhere(rng, size)
    return blur(total, 0.6)


def cluster(rng: Generator, size: int) -> Floats:
    """Microcalcifications, grouped or scattered."""
    total = _blank(size)
    spread, long = log_uniform(rng, 0.8, 8), rng.uniform(1, 1.7)
    centre, tilt = somewhere(rng, size), np.exp(1j * rng.uniform(0, np.pi))
    for sigma in (0.7, 1.2, 2.0):
        count = int(log_uniform(rng, 1, 70 / sigma))
        offsets = rng.normal(0, spread, count) * long + 1j * rng.normal(0, spread, count) / long
        places = (centre + tilt * offsets) / INPUT_MM
        specks = _blank(size)
        peaks = rng.lognormal(0, 0.5, count) * 2 * np.pi * sigma**2
        specks[places.imag.astype(int) % size, places.real.astype(int) % size] = peaks
        total += blur(specks, sigma)
    return total * log_uniform(rng, 3, 12)


def dust(rng: Generator, size: int) -> Floats:
    """Lone specks, a few of which happen to lie on a ligament."""
    strands = ligaments(rng, size)
    chances = strands.ravel().astype(float) ** 2 + strands.var() + 1e-9
    places = rng.choice(size * size, rng.integers(1, 6), p=chances / chances.sum())
    specks, sigma = _blank(size), rng.uniform(0.6, 1.3)
    specks.flat[places] = rng.lognormal(np.log(7), 0.5, len(places)) * 2 * np.pi * sigma**2
    return strands + blur(specks, sigma)


def coarse(rng: Generator, size: int) -> Floats:
    """Round, rim and popcorn calcifications, and ball markers on the skin."""
    rows, columns = np.ogrid[:size, :size]
    centre, radius = somewhere(rng, size) / INPUT_MM, log_uniform(rng, 0.4, 3.5) / INPUT_MM
    lumps = blur(rng.standard_normal((size, size)), radius / 5)
    lumps /= lumps.std()
    distance = np.hypot(columns - centre.real, (rows - centre.imag) * rng.uniform(0.8, 1.3))
    distance = distance / radius + rng.uniform(0, 0.25) * lumps
    hollow = rng.choice([0, rng.uniform(0.5, 0.85)])
    ball = np.sqrt(np.maximum(1 - distance**2, 0)) - np.sqrt(np.maximum(hollow**2 - distance**2, 0))
    return blur(ball * np.exp(rng.uniform(0, 0.3) * lumps), 0.7) * log_uniform(rng, 6, 40)


def metal(rng: Generator, size: int) -> Floats:
    """Clips, localising wires and scar markers: even, and far denser than calcium."""
    total = _blank(size)
    length = rng.choice([rng.uniform(2, 8), 40])
    for _ in range(1 if length == 40 else rng.integers(1, 4)):
        course = winding_course(rng, somewhere(rng, size), length, log_uniform(rng, 0.02, 0.6))
        radius = np.full(len(course), log_uniform(rng, 0.12, 0.5))
        total += np.minimum(2 * solid_tube(course, radius, 1.0, size), 1)
    return blur(total, 0.6) * log_uniform(rng, 10, 60)


def fold(rng: Generator, size: int) -> Floats:
    """A skin fold, the skin line or the pectoral edge: a bright band beside a dark one."""
    course = winding_course(rng, somewhere(rng, size), 44, log_uniform(rng, 0.02, 0.15))
    width = log_uniform(rng, 0.2, 1.5)
    radius = width * np.exp(0.15 * wander(rng, len(course), 8))
    bright = solid_tube(course, radius, 1.0, size)
    dark = solid_tube(course.shifted(1.5 * radius), radius * rng.uniform(0.4, 1), 1.0, size)
    return blur(bright - rng.uniform(0.3, 1.2) * dark, 1.0) * log_uniform(rng, 2, 10)


def scanner_lines(rng: Generator, size: int) -> Floats:
    """Dead detector rows, roller marks and film edges: dead straight, even or broken."""
    total = _blank(size)
    row = rng.integers(size)
    for _ in range(rng.integers(1, 5)):
        flicker = 1 + rng.uniform(0, 0.7) * wander(rng, size, log_uniform(rng, 0.1, 3))
        total[row : row + rng.integers(1, 5)] += flicker * rng.choice([-1, 1, 1, 1])
        row = (row + int(log_uniform(rng, 3, 60))) % size
    angle = rng.choice([0, 90]) + rng.choice([0, rng.normal(0, 2)])
    turn = cv2.getRotationMatrix2D((size / 2, size / 2), angle, 1)
    return blur(cv2.warpAffine(total, turn, (size, size)), 0.5) * log_uniform(rng, 2, 14)


def scratch(rng: Generator, size: int) -> Floats:
    """Hair, lint or a scratch on film: sharper than anything in the breast."""
    winding = log_uniform(rng, 0.01, 1.2)
    course = winding_course(rng, somewhere(rng, size), log_uniform(rng, 2, 25), winding)
    strength = log_uniform(rng, 5, 25) * np.exp(0.2 * wander(rng, len(course), 2))
    return solid_tube(course, np.full(len(course), 0.06), strength, size)


_SHARES = {
    uncalcified_artery: 6,
    vein: 3,
    end_on_vessel: 2,
    ligaments: 5,
    rods: 3,
    cluster: 1.5,
    pleomorphic: 3,
    casting: 4,
    segmental: 3,
    dust: 2,
    coarse: 2,
    metal: 1,
    fold: 1.5,
    scanner_lines: 2,
    scratch: 0.7,
}
