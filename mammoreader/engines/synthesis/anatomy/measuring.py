"""The layout of a real, harmonised image."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from scipy.ndimage import gaussian_filter1d

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import (
    COARSE,
    Canvas,
    blurred,
    pooled,
    signed_depth,
)
from mammoreader.engines.synthesis.anatomy.layout import (
    AIR,
    BANDS,
    FRAME,
    HALF_OUTLINE,
    SHADING_GRID,
    SKIN_DEPTHS,
    Layout,
    Places,
    smoothed,
    to_logits,
)
from mammoreader.imaging.breast import filled, largest_part, opened
from mammoreader.imaging.pectoral import MuscleEdge, muscle_edge
from mammoreader.imaging.shapes import BooleanImage

_FAINTEST_SKIN = 3.5  # of 255
_FULLEST_BOX = 0.97  # A breast leaves more of its bounding box empty. A patch does not.
_ROUNDEST_BODY = 11  # coarse pixels: a tighter bend of the outline is a nipple or a fold
_NIPPLE_REACH = 110  # pixels along the outline from the breast's tip
_LONGEST_NIPPLE = 45
_NO_MUSCLE = MuscleEdge(0.0, 300.0, 1.0)


def measure_layout(image: Image, spacing_mm: float, oblique: bool) -> Layout | None:
    """None if the image shows no skin line. Its breast must begin on its first row."""
    lit = blurred(image.astype(np.float32), 1.0) > _FAINTEST_SKIN
    closed = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    closed[:, :2] = closed[:, 2:12].max(1, keepdims=True)
    inside = filled(largest_part(closed > 0))
    height = int(inside.any(1).sum())
    if height < FRAME // 8 or inside.sum() > _FULLEST_BOX * height * inside.any(0).sum():
        return None
    depth = signed_depth(np.ascontiguousarray(inside[:height]).view(np.uint8))
    coarse_depth = pooled(depth)
    skin = _skin_line(coarse_depth)
    if skin is None:
        return None

    logits = to_logits(image[:height].astype(np.float32) / 255)
    edge = muscle_edge(pooled(image[:height]) / 255, coarse_depth > 0) if oblique else None
    muscle = MuscleEdge(COARSE * edge.width, COARSE * edge.length, edge.bow) if edge else _NO_MUSCLE
    nipple, length, grey = _nipple(skin, lit[:height], logits, muscle)
    before = np.linspace(0, nipple, HALF_OUTLINE + 1)
    after = np.linspace(nipple, len(skin) - 1, HALF_OUTLINE + 1)[1:]
    outline = np.interp(np.concatenate([before, after]), np.arange(len(skin)), skin)
    is_cut = skin[-1].imag > height - 4 * COARSE
    bottom = height if is_cut else min(height + 40, FRAME)
    unknown, texture = np.zeros(0, np.float32), _texture(logits, depth)
    bare = Layout(
        outline, bottom, length, grey, muscle, unknown, spacing_mm, unknown, unknown, texture
    )
    return _shaded(bare, logits, depth)


def _skin_line(depth: Floats) -> Places | None:
    """The outline of the breast's body, a point a pixel, without the detector's edges."""
    pad = 3 * _ROUNDEST_BODY
    body = opened(np.pad(depth > 0, pad, "edge"), _ROUNDEST_BODY)[pad:-pad, pad:-pad]
    if not body.any():
        return None
    body = largest_part(body)
    contours, _ = cv2.findContours(body.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    x, y = contours[0][::-1, 0].T
    top, bottom = (body[row, : 2 * _ROUNDEST_BODY].any() for row in (0, -1))
    cut = (x == 0) | ((y == 0) & top) | ((y == len(body) - 1) & bottom)
    tip = int(np.argmax(np.where(cut, -1, x)))
    ring, cut = (np.roll(values, -tip) for values in (x + 1j * y, cut))
    ends = np.flatnonzero(cut)
    if len(ends) < 2 or len(ring) - ends[-1] + ends[0] < 2 * HALF_OUTLINE:
        return None
    line = (np.concatenate([ring[ends[-1] :], ring[: ends[0] + 1]]) + 0.5 + 0.5j) * COARSE
    line = smoothed(line, 3)
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
    line = np.interp(np.arange(lengths[-1]), lengths, line)
    # The coarse pixels leave it a little off the skin, by the depth that is found under it.
    rows, columns = (np.clip(v // COARSE, 0, n - 1).astype(int) for v, n in _axes(line, depth))
    offsets = gaussian_filter1d(depth[rows, columns].clip(-6, 6), 40)
    return smoothed(line + offsets * _normals(line), 24)


def _axes(line: Places, plane: npt.NDArray[Any]) -> list[tuple[npt.NDArray[Any], int]]:
    return [(line.imag, plane.shape[0]), (line.real, plane.shape[1])]


def _normals(line: Places) -> Places:
    return np.asarray(-1j * np.exp(1j * np.angle(np.gradient(line))))


def _nipple(
    skin: Places, lit: BooleanImage, logits: Floats, muscle: MuscleEdge
) -> tuple[int, float, float]:
    """The bump nearest the breast's tip, or the tip itself: its place in `skin`, length and grey.

    On a digital image a dark neck may part it from the breast.
    """
    slant = min(np.arctan2(muscle.width, muscle.length), 0.45)
    forward = (skin * np.exp(-1j * slant)).real
    tip = np.average(np.arange(len(skin)), weights=np.exp((forward - forward.max()) / 6))
    rays = skin[:, None] + _normals(skin)[:, None] * np.arange(_LONGEST_NIPPLE)
    rows, columns = (np.clip(v, 0, n - 1).astype(int) for v, n in _axes(rays, lit))
    lengths = gaussian_filter1d((lit[rows, columns] * np.arange(_LONGEST_NIPPLE)).max(1) * 1.0, 6)
    near = np.exp(-(((np.arange(len(skin)) - tip) / _NIPPLE_REACH) ** 2) / 2)
    best = int(np.clip(np.argmax((lengths + 6) * near), HALF_OUTLINE, len(skin) - HALF_OUTLINE))
    around = slice(best - 8, best + 8)
    grey = np.percentile(logits[rows[around, 4:], columns[around, 4:]], 92)
    return best, float(lengths[best]), float(grey)


def _shaded(bare: Layout, logits: Floats, depth: Floats) -> Layout:
    """Split the picture into a smooth map, the muscle and a profile by depth, fitted in turn."""
    canvas = Canvas(bare)
    logits, depth = canvas.holding(logits, AIR), canvas.holding(depth, -FRAME)
    coarse, coarse_depth = pooled(logits), pooled(depth)
    trusted = np.clip(coarse_depth / 30, 0, 1) ** 2
    parts = canvas.muscle_parts.reshape(len(canvas.muscle_parts), -1)
    weighed = parts * trusted.ravel()
    skin, muscle = np.zeros(len(SKIN_DEPTHS), np.float32), np.zeros(len(parts), np.float32)
    # The map is first made blunt and blind to the muscle, so that it takes neither's share.
    for blur, under_muscle in ((7.0, 0.0), (1.5, 0.03)):
        flat = coarse - np.interp(coarse_depth, SKIN_DEPTHS, skin)
        weights = trusted * np.where(canvas.muscle_depth > -8, under_muscle, 1)
        grid = _gridded(canvas, flat - (muscle @ parts).reshape(flat.shape), weights, blur)
        shading = canvas.shading_of(grid)
        # A deep part that the muscle lacks takes after the part beside it.
        steps = np.diff(np.eye(len(parts))[:-1], axis=0)
        normal = weighed @ parts.T + 10 * steps.T @ steps + np.eye(len(parts))
        muscle = np.linalg.solve(normal, weighed @ (flat - shading).ravel()).astype(np.float32)
        left = logits - canvas.enlarged(shading + (muscle @ parts).reshape(flat.shape))
        skin = _by_depth(left[::2], depth[::2])
    return replace(bare, shading=grid, skin=skin, muscle_shading=muscle)


def _gridded(
    canvas: Canvas, values: npt.NDArray[Any], weights: npt.NDArray[Any], blur: float
) -> Floats:
    """The weighted mean around each knot of the grid. A knot with nothing near looks further."""
    fine = 4
    shape = (fine * (SHADING_GRID[0] - 1) + 1, fine * (SHADING_GRID[1] - 1) + 1)
    column, row = (np.rint(fine * axis).astype(int).ravel() for axis in canvas.grid_places)
    sums = [
        np.bincount(row * shape[1] + column, part.ravel(), shape[0] * shape[1]).reshape(shape)
        for part in (values * weights, weights + 1e-9)
    ]
    total, weight = (blurred(part, blur) + 0.01 * blurred(part, 8) for part in sums)
    return np.ascontiguousarray((total / weight)[::fine, ::fine])


def _by_depth(values: Floats, depth: Floats) -> Floats:
    near = depth > SKIN_DEPTHS[0] - 2
    bins = np.digitize(depth[near], (SKIN_DEPTHS[1:] + SKIN_DEPTHS[:-1]) / 2)
    sums, counts = (np.bincount(bins, w, len(SKIN_DEPTHS)) for w in (values[near], None))
    return np.asarray(sums / counts.clip(1), np.float32)


def _texture(logits: Floats, depth: Floats) -> Floats:
    amplitudes = []
    for band in range(BANDS):
        deep = depth > min(16 + 4 * 2**band, depth.max() / 2)
        smaller, depth = pooled(logits, 2), pooled(depth, 2)
        detail = logits - cv2.resize(smaller, logits.shape[::-1])
        amplitudes.append(_mean(np.abs(detail), deep) + 1e-3)
        logits = smaller
    return np.log(np.array(amplitudes, np.float32))


def _mean(values: Floats, where: BooleanImage) -> float:
    return float(values[where].mean()) if where.any() else 0.0
