"""The layout of a real, harmonised image."""

from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from scipy.ndimage import gaussian_filter1d

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import COARSE, blurred, pooled, signed_depth
from mammoreader.engines.synthesis.anatomy.layout import (
    BANDS,
    FRAME,
    HALF_OUTLINE,
    SHADING_GRID,
    SKIN_DEPTHS,
    Layout,
    Places,
    to_logits,
)
from mammoreader.imaging.breast import filled, largest_part, opened
from mammoreader.imaging.pectoral import MuscleEdge, muscle_edge
from mammoreader.imaging.shapes import BooleanImage

_FAINTEST_SKIN = 3.5  # of 255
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
    if height < FRAME // 8:
        return None
    depth = signed_depth(np.ascontiguousarray(inside[:height]).view(np.uint8))
    coarse_depth = pooled(depth)
    skin = _skin_line(coarse_depth)
    if skin is None:
        return None

    logits = to_logits(image[:height].astype(np.float32) / 255)
    coarse, small = pooled(logits), pooled(image[:height]) / 255
    edge = muscle_edge(small, coarse_depth > 0) if oblique else None
    muscle, step, within = _NO_MUSCLE, 0.0, np.zeros_like(coarse)
    if edge:
        muscle = MuscleEdge(COARSE * edge.width, COARSE * edge.length, edge.bow)
        step, within = _muscle_step(edge, coarse, coarse_depth)
    nipple, length = _nipple(skin, depth, muscle)
    before = np.linspace(0, nipple, HALF_OUTLINE + 1)
    after = np.linspace(nipple, len(skin) - 1, HALF_OUTLINE + 1)[1:]
    outline = skin[np.rint(np.concatenate([before, after])).astype(int)]

    shading, profile = _shading(coarse - step * within, coarse_depth, logits, depth)
    is_cut = skin[-1].imag > height - 3 * COARSE
    bottom = height if is_cut else min(height + 40, FRAME)
    box = shading[:, : max(int(outline.real.max()) // COARSE, 1)]
    box = np.pad(box, ((0, (bottom - height) // COARSE), (0, 0)), "edge")
    grid = np.asarray(cv2.resize(box, SHADING_GRID[::-1], interpolation=cv2.INTER_AREA), np.float32)
    texture = _texture(logits, depth)
    return Layout(outline, bottom, length, muscle, step, spacing_mm, grid, profile, texture)


def _skin_line(depth: Floats) -> Places | None:
    """The outline of the breast's body, a point a pixel, without the detector's edges."""
    pad = 3 * _ROUNDEST_BODY
    body = opened(np.pad(depth > 0, pad, "edge"), _ROUNDEST_BODY)[pad:-pad, pad:-pad]
    if not body.any():
        return None
    body = largest_part(body)
    contours, _ = cv2.findContours(body.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    x, y = contours[0][::-1, 0].T
    cut = (x == 0) | ((y == 0) & body[0, 2]) | ((y == len(body) - 1) & body[-1, 2])
    tip = int(np.argmax(np.where(cut, -1, x)))
    ring, cut = (np.roll(values, -tip) for values in (x + 1j * y, cut))
    ends = np.flatnonzero(cut)
    if len(ends) < 2 or len(ring) - ends[-1] + ends[0] < 2 * HALF_OUTLINE:
        return None
    line = (np.concatenate([ring[ends[-1] :], ring[: ends[0] + 1]]) + 0.5 + 0.5j) * COARSE
    line = _smoothed(line, 3)
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
    line = np.interp(np.arange(lengths[-1]), lengths, line)
    # The coarse pixels leave it a little off the skin, by the depth that is found under it.
    rows, columns = (np.clip(v // COARSE, 0, n - 1).astype(int) for v, n in _axes(line, depth))
    offsets = gaussian_filter1d(depth[rows, columns].clip(-6, 6), 30)
    return _smoothed(line + offsets * _normals(line), 8)


def _axes(line: Places, plane: npt.NDArray[Any]) -> list[tuple[npt.NDArray[Any], int]]:
    return [(line.imag, plane.shape[0]), (line.real, plane.shape[1])]


def _smoothed(line: Places, sigma: int) -> Places:
    padded = np.pad(line, 4 * sigma, "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, sigma)[4 * sigma : -4 * sigma])


def _normals(line: Places) -> Places:
    return np.asarray(-1j * np.exp(1j * np.angle(np.gradient(line))))


def _nipple(skin: Places, depth: Floats, muscle: MuscleEdge) -> tuple[int, float]:
    """The bump nearest the breast's tip, or the tip itself: its place in `skin`, and its length."""
    slant = min(np.arctan2(muscle.width, muscle.length), 0.45)
    forward = (skin * np.exp(-1j * slant)).real
    tip = np.average(np.arange(len(skin)), weights=np.exp((forward - forward.max()) / 6))
    rays = skin[:, None] + _normals(skin)[:, None] * np.arange(_LONGEST_NIPPLE)
    rows, columns = (np.clip(v, 0, n - 1).astype(int) for v, n in _axes(rays, depth))
    lengths = gaussian_filter1d((depth[rows, columns] > 0).sum(1).astype(float), 4)
    near = np.exp(-(((np.arange(len(skin)) - tip) / _NIPPLE_REACH) ** 2) / 2)
    best = int(np.argmax((lengths + 4) * near))
    return int(np.clip(best, HALF_OUTLINE, len(skin) - 1 - HALF_OUTLINE)), float(lengths[best])


def _muscle_step(edge: MuscleEdge, logits: Floats, depth: Floats) -> tuple[float, Floats]:
    """How much brighter the muscle is than the tissue beside it, and where it is."""
    row, column = np.mgrid[: logits.shape[0], : logits.shape[1]]
    within = edge.width * (1 - (row / edge.length) ** edge.bow) - column
    inner, outer = ((abs(within - middle) < 3) & (depth > 20) for middle in (4, -4))
    step = _mean(logits, inner) - _mean(logits, outer) if inner.any() and outer.any() else 0.0
    return max(step, 0.0), (within > 0).astype(np.float32)


def _shading(
    coarse: Floats, coarse_depth: Floats, logits: Floats, depth: Floats
) -> tuple[Floats, Floats]:
    """Split the picture into a smooth map and a profile by depth, each fitted in turn."""
    trusted = np.clip(coarse_depth / 30, 0, 1) ** 2 + np.float32(1e-6)
    profile = np.zeros(len(SKIN_DEPTHS), np.float32)
    for sigma in (30, 5):
        flat = coarse - np.interp(coarse_depth, SKIN_DEPTHS, profile).astype(np.float32)
        parts = [pooled(plane, 2) for plane in (flat * trusted, trusted)]
        near, far = ([blurred(part, reach) for part in parts] for reach in (sigma / 2, 12))
        shading = (near[0] + 0.02 * far[0]) / (near[1] + 0.02 * far[1])
        left = logits - cv2.resize(shading, logits.shape[::-1])
        profile = _by_depth(left[::2], depth[::2])
    return np.asarray(cv2.resize(shading, coarse.shape[::-1]), np.float32), profile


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
