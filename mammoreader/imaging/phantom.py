"""Procedural breast phantoms: pictures that look like mammograms and belong to no patient.

A phantom is a thickness map filled with fat, glandular tissue drawn out towards the nipple,
ligaments, vessels and, in an oblique view, the pectoral muscle. It is for practice and tests.
"""

import cv2
import numpy as np
from numpy.random import Generator

from mammoreader.imaging.breast import Picture, distance_from

_GRID = 384  # smooth fields are made at this size and enlarged; only the grain is full size


def phantom(rng: Generator, size: int, view: str | None = None) -> Picture:
    """Square display values in 0..1, chest wall at the left. `view` is "CC", "MLO" or either."""
    oblique = rng.random() < 0.6 if view is None else view == "MLO"
    y, x = np.mgrid[:_GRID, :_GRID].astype(np.float32) / _GRID
    reach, nipple_y = _outline(rng, y[:, 0], oblique)
    nipple_x = float(reach[int(nipple_y * _GRID)])

    depth = _depth_below_skin(x < reach[:, None])
    thickness = np.sqrt(1 - (1 - np.minimum(depth / rng.uniform(0.07, 0.12), 1)) ** 2)
    thickness *= 1 - np.exp(-depth / 0.022)

    # Ducts and ligaments converge on the nipple, so texture is laid out in angle and distance.
    towards = nipple_x + 0.06 - x
    angle = np.arctan2(y - nipple_y, towards) / np.pi + 0.5 + 0.016 * _noise(rng, 9)
    distance = np.hypot(y - nipple_y, towards) + 0.02 * _noise(rng, 12)
    strands = _along(_noise(rng, 60, 16) + 0.6 * _noise(rng, 130, 36), angle, distance)
    clouds = sum(weight * _noise(rng, cells) for cells, weight in ((8, 1), (20, 0.7), (48, 0.45)))

    spread = rng.uniform(0.42, 0.7) * nipple_x
    centre = np.hypot((x - 0.58 * nipple_x) / spread, (y - nipple_y + 0.06) / (0.1 + 0.6 * spread))
    density = rng.uniform(0.0, 2.4) - 2.2 * centre**2 + 0.6 * clouds + 0.45 * strands
    gland = np.minimum(depth / 0.06, 1) * (0.5 + 0.5 * np.tanh(0.6 * density))
    ligaments = np.exp(-((_along(_noise(rng, 26, 14), angle, distance) / 0.16) ** 2))
    ligaments *= np.clip(0.5 + 0.5 * _noise(rng, 14), 0, 1)
    detail = 0.016 * strands + 0.045 * ligaments + 0.012 * _noise(rng, 110) * (1 + gland)
    tissue = rng.uniform(0.42, 0.52) + 0.36 * gland + detail + 0.09 * (nipple_x - x)
    tissue += 0.05 * _vessels(rng, nipple_x, nipple_y)
    if oblique:
        tissue += (0.88 - tissue) * _pectoral(rng, x, y, float(reach[0]))

    nipple = np.exp(-((((x - nipple_x) / 0.013) ** 2 + ((y - nipple_y) / 0.024) ** 2) ** 1.5))
    skin = 0.07 * np.exp(-(((depth - 0.005) / 0.004) ** 2)) * (depth > 0)
    image = np.maximum(thickness * tissue + skin, 0.2 * nipple).astype(np.float32)
    method = cv2.INTER_AREA if size < _GRID else cv2.INTER_CUBIC
    image = cv2.resize(image, (size, size), interpolation=method)
    grain = cv2.GaussianBlur(rng.standard_normal((size, size), np.float32), (0, 0), 0.7)
    return np.asarray(np.clip(image * (1 + 0.03 * grain), 0, 1), np.float32)


def _outline(rng: Generator, y: Picture, oblique: bool) -> tuple[Picture, float]:
    """How far the breast reaches from the chest wall in each row, and the nipple's row."""
    length = rng.uniform(0.38, 0.62)
    if oblique:
        nipple = rng.uniform(0.6, 0.7)
        axilla = length * rng.uniform(0.52, 0.68)
        above = axilla + (length - axilla) * np.exp(
            -(((y - nipple) / rng.uniform(0.26, 0.36)) ** 2)
        )
        drop = np.clip((y - nipple) / (rng.uniform(0.93, 0.98) - nipple), 0, 1)
        reach = np.where(y < nipple, above, length * np.sqrt(1 - drop ** rng.uniform(2.0, 2.5)))
        fold = 0.07 * np.clip((1.08 - y) / 0.15, 0, 1)
    else:
        nipple = rng.uniform(0.47, 0.54)
        away = np.abs(y - nipple) / np.where(y < nipple, nipple - 0.03, 0.97 - nipple)
        reach = length * (1 - np.minimum(away, 1) ** rng.uniform(1.8, 2.4)) ** rng.uniform(0.6, 0.8)
        fold = np.full_like(y, 0.015)
    joined = np.logaddexp(reach * 60, fold * 60) / 60
    return joined + 0.003 * _noise(rng, 6)[:, 0], nipple


def _depth_below_skin(inside: Picture) -> Picture:
    depth = cv2.GaussianBlur(distance_from(~inside), (0, 0), 1.5) / _GRID
    return np.asarray(np.where(depth > 0.0005, depth, 0))


def _noise(rng: Generator, columns: int, rows: int | None = None) -> Picture:
    """Smooth noise of about unit spread, with this many cells across."""
    cells = rng.standard_normal((rows or columns, columns), np.float32)
    return cv2.resize(cells, (_GRID, _GRID), interpolation=cv2.INTER_CUBIC)


def _along(texture: Picture, angle: Picture, distance: Picture) -> Picture:
    across, along = ((values * _GRID).astype(np.float32) for values in (angle, distance))
    return cv2.remap(texture, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _vessels(rng: Generator, nipple_x: float, nipple_y: float) -> Picture:
    canvas = np.zeros((_GRID, _GRID), np.uint8)
    share = np.linspace(0, 1, 60)
    for _ in range(rng.integers(2, 5)):
        start, end = rng.uniform(0.1, 0.9), nipple_y + rng.uniform(-0.12, 0.12)
        wander = 0.012 * np.sin(share * rng.uniform(8, 22) + rng.uniform(0, 6))
        wander += 0.04 * np.sin(share * rng.uniform(3, 7) + rng.uniform(0, 6))
        path = np.stack([share * nipple_x, start + (end - start) * share**1.7 + wander], axis=1)
        points = (path * _GRID * 16).astype(np.int32)
        cv2.polylines(canvas, [points], False, int(rng.uniform(150, 255)), 2, cv2.LINE_AA, shift=4)
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), 0.9) / np.float32(255))


def _pectoral(rng: Generator, x: Picture, y: Picture, top_reach: float) -> Picture:
    """How much of each pixel is muscle: a bright wedge with fibres along its edge."""
    width, length = top_reach * rng.uniform(0.6, 0.8), rng.uniform(0.4, 0.62)
    inside = width * (1 - (y / length) ** rng.uniform(1.0, 1.5)) - x
    fibres = _along(_noise(rng, 110, 5), inside + 0.5, y)
    body = 0.55 + 0.4 * np.clip(inside / width, 0, 1) + 0.025 * fibres
    return np.asarray(body * (0.5 + 0.5 * np.tanh(inside / 0.008)))
