"""Telling whether an image holds a part of another's tissue, moved, mirrored or a little rescaled.

A part print is the sign of the tissue's local contrast on a grid over the whole frame. Each small
window of it is a key. Keys that a query shares with a known image vote for a shift between the
two, and the shifts with the most votes are then checked cell by cell.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Image

PartPrints = npt.NDArray[np.uint8]
_Plane = npt.NDArray[Any]

GRID = 96
FRAME = 2 * GRID
"""The pixels a side that a print is made from. A query is tried at every half cell."""
PART_COPY = 0.4
"""Likeness from which a part counts as copied. docs/fairness.md says how it was set."""

_SCALES = (0.9, 0.95, 1.0, 1.053, 1.11)
_WINDOW = 24  # cells a side that must agree: about a sixth of a usual breast
_KEY_STRIDE = 2
_KEY_SIDE = 5
_KEYS_A_SIDE = len(range(0, GRID - _KEY_SIDE + 1, _KEY_STRIDE))
_CHECKED = 64
_SHIFTS = 4 * FRAME  # more than the shifts that one axis allows


class PartMatch(NamedTuple):
    """The known image with the most alike part, and the agreement there: 0 by chance, at most 1."""

    known: int
    likeness: float


def part_prints(images: Sequence[Image] | Image) -> PartPrints:
    """One packed bit plane for each harmonised image."""
    planes = [_signs(_frame(image, FRAME))[::2, ::2] > 0 for image in images]
    return np.packbits(np.array(planes, bool).reshape(-1, GRID, GRID), axis=-1)


class PartIndex:
    """The keys of known images, sorted. Safe to search from several threads."""

    def __init__(self, prints: PartPrints) -> None:
        self._prints = prints
        planes = (_keys(np.unpackbits(each, axis=-1), step=1) for each in prints)
        keys = np.array([each[::_KEY_STRIDE, ::_KEY_STRIDE].ravel() for each in planes]).ravel()
        places = np.flatnonzero(keys).astype(np.int32)
        self._places = places[np.argsort(keys[places])]
        self._keys, self._starts, self._counts = np.unique(
            keys[self._places], return_index=True, return_counts=True
        )
        # Edges and stripes are in every breast, and say nothing of which one it is.
        self._is_telling = np.zeros(2 ** (_KEY_SIDE**2), bool)
        self._is_telling[self._keys[self._counts <= 8 + len(prints) // 200]] = True

    def closest(self, image: Image) -> PartMatch:
        frame = _frame(image, 2 * FRAME) if len(image) > 2 * FRAME else image
        upright = [_signs(_frame(frame, round(FRAME * scale))) for scale in _SCALES]
        poses = [np.ascontiguousarray(way) for each in upright for way in (each, each[:, ::-1])]
        poses += [np.ascontiguousarray(each[::-1]) for each in upright]
        ballots = [self._ballots(signs) * len(poses) + pose for pose, signs in enumerate(poses)]
        choices, votes = np.unique(np.concatenate(ballots), return_counts=True)
        best = PartMatch(0, 0.0)
        for choice in choices[np.argsort(-votes, kind="stable")[:_CHECKED]].tolist():
            shape = (len(self._prints), _SHIFTS, _SHIFTS, len(poses))
            known, down, across, pose = map(int, np.unravel_index(choice, shape))
            likeness = self._agreement(known, poses[pose], down - FRAME, across - FRAME)
            best = max(best, PartMatch(known, likeness), key=lambda match: match.likeness)
        return best

    def _ballots(self, signs: _Plane) -> npt.NDArray[np.int64]:
        """One number for each shared key, which names the known image and the shift to it."""
        keys = _keys(signs > 0, step=2)
        in_tissue = signs[4:-4, 4:-4] != 0
        rows, columns = np.nonzero(self._is_telling[keys] & in_tissue)
        found = np.searchsorted(self._keys, keys[rows, columns])
        counts = self._counts[found]
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        places = self._places[np.repeat(self._starts[found], counts) + within]
        shape = len(self._prints), _KEYS_A_SIDE, _KEYS_A_SIDE
        known, row, column = np.unravel_index(places, shape)
        down = np.repeat(rows, counts) - 2 * _KEY_STRIDE * row + FRAME
        across = np.repeat(columns, counts) - 2 * _KEY_STRIDE * column + FRAME
        return np.asarray((known * _SHIFTS + down) * _SHIFTS + across, np.int64)

    def _agreement(self, known: int, signs: _Plane, down: int, across: int) -> float:
        """The greatest in any window, with the known first cell at this place in `signs`."""
        shift = np.array([[2, 0, across], [0, 2, down]], np.float32)
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        ours = cv2.warpAffine(signs, shift, (GRID, GRID), flags=flags)
        theirs = np.unpackbits(self._prints[known], axis=-1) * np.float32(2) - 1
        window = (_WINDOW, _WINDOW)
        return float(cv2.blur(ours * theirs, window, borderType=cv2.BORDER_CONSTANT).max())


def _keys(bits: _Plane, step: int) -> _Plane:
    """The bits of each window as one number, at the window's first cell."""
    keys, reach = bits.astype(np.int32), step * (_KEY_SIDE - 1)
    for width in (1, _KEY_SIDE):
        shifted = (keys[step * n : len(keys) - reach + step * n] for n in range(_KEY_SIDE))
        keys = np.transpose(sum(each << width * n for n, each in enumerate(shifted)))
    return keys


def _frame(image: _Plane, side: int) -> _Plane:
    method = cv2.INTER_AREA if len(image) >= side else cv2.INTER_CUBIC
    return cv2.resize(image.astype(np.float32), (side, side), interpolation=method)


def _signs(frame: _Plane) -> _Plane:
    """1 where the tissue is brighter than its surroundings and -1 where darker; 0 by the air."""
    contrast = cv2.GaussianBlur(frame, (0, 0), 1.0) - cv2.GaussianBlur(frame, (0, 0), 1.6)
    # A second pass removes the slow curvature of the breast itself.
    contrast -= cv2.GaussianBlur(contrast, (0, 0), 2.0)
    inside = cv2.blur((frame > 0.04 * frame.max()).astype(np.float32), (7, 7)) > 0.9
    return np.asarray(np.sign(contrast) * inside, np.float32)
