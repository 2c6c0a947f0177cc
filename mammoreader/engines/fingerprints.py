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
_Bits = npt.NDArray[np.uint64]

GRID = 32
NEAR_COPY = 0.4
"""Likeness from which two images count as one. docs/synthesis.md says how it was set."""

_WORKING_SIZE = 2 * GRID
_LEAST_CELLS = 400  # fewer cells than this could agree by chance
_AIR = 0.04  # of the brightest pixel
_SHIFTS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))  # in cells, for a trimmed edge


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
    known_signs, known_cells = _words(known)
    known_norms = _norms(known_cells)
    indices = np.empty(len(queries), np.intp)
    likeness = np.empty(len(queries), np.float32)
    for number, query in enumerate(queries):
        grid = np.unpackbits(query, axis=-1)
        poses = [np.roll(way, shift, (1, 2)) for way in (grid, grid[:, ::-1]) for shift in _SHIFTS]
        signs, cells = _words(np.packbits(poses, axis=-1))
        agreement = np.zeros(len(known), np.int16)
        for pose in range(len(poses)):
            shared = known_cells & cells[:, pose, None]
            opposed = shared & (known_signs ^ signs[:, pose, None])
            np.maximum(agreement, _count(shared) - 2 * _count(opposed), out=agreement)
        scores = agreement / (known_norms * _norms(cells)[0])
        indices[number], likeness[number] = scores.argmax(), scores.max()
    return indices, likeness


def near_copies(queries: Fingerprints, known: Fingerprints) -> npt.NDArray[np.bool_]:
    return closest(queries, known)[1] >= NEAR_COPY


def _words(prints: Fingerprints) -> tuple[_Bits, _Bits]:
    """Which cells are brighter and which have a sign at all, with one column for each image."""
    planes = np.ascontiguousarray(prints).reshape(len(prints), 2, -1).view(np.uint64)
    brighter, darker = np.ascontiguousarray(planes.transpose(1, 2, 0))
    return brighter, brighter | darker


def _count(bits: _Bits) -> npt.NDArray[np.int16]:
    return np.asarray(np.bitwise_count(bits).sum(0, dtype=np.int16))


def _norms(cells: _Bits) -> npt.NDArray[np.float32]:
    return np.asarray(np.sqrt(np.maximum(_count(cells), _LEAST_CELLS), dtype=np.float32))
