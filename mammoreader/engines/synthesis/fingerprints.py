"""Telling whether two harmonised images show the same tissue.

A fingerprint is the sign of the tissue's local contrast on a grid laid over the breast. It ignores
size, framing, grey levels, blur and the outline, which unrelated breasts often share.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import numpy.typing as npt

Image = npt.NDArray[np.uint8]
Fingerprints = npt.NDArray[np.uint8]

GRID = 32
NEAR_COPY = 0.4
"""Likeness from which two images count as one. docs/synthesis.md says how it was set."""

_WORKING_SIZE = 2 * GRID
_LEAST_CELLS = 400  # fewer cells than this could agree by chance
_AIR = 0.04  # of the brightest pixel
_SHIFTS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))  # in cells, for a trimmed edge
_ROWS_AT_ONCE = 128


def fingerprint(images: Sequence[Image] | Image) -> Fingerprints:
    """For each image two packed bit planes: brighter than its surroundings, and darker."""
    planes = np.array([_contrast_signs(image) for image in images], bool)
    return np.packbits(planes.reshape(-1, 2, GRID, GRID), axis=-1)


def _contrast_signs(image: Image) -> npt.NDArray[np.bool_]:
    lit = (image > _AIR * image.max()).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(lit)
    if not width:
        return np.zeros((2, GRID, GRID), bool)
    box = np.s_[top : top + height, left : left + width]
    tissue, share = (_reduced(plane[box], _WORKING_SIZE) for plane in (image, lit))
    contrast = cv2.GaussianBlur(tissue, (0, 0), 1.0) - cv2.GaussianBlur(tissue, (0, 0), 1.6)
    # A second pass removes the slow curvature of the breast itself.
    contrast = _reduced(contrast - cv2.GaussianBlur(contrast, (0, 0), 2.0), GRID)
    inside = _reduced(cv2.GaussianBlur(share, (0, 0), 2.0), GRID) > 0.97
    return np.stack([inside & (contrast > 1e-3), inside & (contrast < -1e-3)])


def _reduced(plane: npt.NDArray[np.generic], size: int) -> npt.NDArray[np.float32]:
    small = cv2.resize(plane.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32)


def closest(
    queries: Fingerprints, known: Fingerprints
) -> tuple[npt.NDArray[np.intp], npt.NDArray[np.float32]]:
    """For each query, the index of the most alike known image, either way up, and the likeness."""
    references = _unit_grids(known).reshape(len(known), -1).T
    indices = np.empty(len(queries), np.intp)
    likeness = np.empty(len(queries), np.float32)
    for start in range(0, len(queries), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        grids = _unit_grids(queries[rows])
        poses = [
            np.roll(way, shift, (1, 2)) for way in (grids, grids[:, ::-1]) for shift in _SHIFTS
        ]
        scores = np.reshape(poses, (-1, GRID * GRID)) @ references
        scores = scores.reshape(len(poses), len(grids), -1).max(0)
        indices[rows], likeness[rows] = scores.argmax(1), scores.max(1)
    return indices, likeness


def near_copies(queries: Fingerprints, known: Fingerprints) -> npt.NDArray[np.bool_]:
    return closest(queries, known)[1] >= NEAR_COPY


def _unit_grids(prints: Fingerprints) -> npt.NDArray[np.float32]:
    planes = np.unpackbits(prints, axis=-1).astype(np.float32)
    signs = planes[:, 0] - planes[:, 1]
    cells = np.maximum(np.abs(signs).sum((1, 2), keepdims=True), _LEAST_CELLS)
    return np.asarray(signs / np.sqrt(cells), np.float32)
