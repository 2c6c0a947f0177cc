"""Finding images that show the same tissue, whatever their size, side or window."""

from collections.abc import Sequence

import cv2
import numpy as np

from mammoreader.imaging.breast import Breast, Picture, distance_from, extent, shrink, to_left

SAME_TISSUE = 0.6  # different breasts stay under 0.4
_SIDE = 48


def signature(display: Picture, breast: Breast) -> Picture:
    """The pattern of the tissue as a unit vector. The outline, which breasts share, is left out."""
    mask = np.ascontiguousarray(to_left(breast.mask, breast.chest_wall))
    top, bottom, left, right = extent(mask)
    tissue = to_left(shrink(display), breast.chest_wall)[top:bottom, left:right]
    depth = distance_from(~np.pad(mask, 1))[1:-1, 1:-1][top:bottom, left:right]
    small, weight = (
        cv2.resize(np.ascontiguousarray(part), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        for part in (tissue, np.clip(depth / 10 - 1, 0, 1))
    )
    detail = cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 1.4)
    detail -= cv2.GaussianBlur(detail, (0, 0), 2)
    # Evening out the contrast stops one strong edge, such as the muscle's, from deciding.
    pattern = (weight * detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 3) + 1e-4)).ravel()
    return np.asarray(pattern / (np.linalg.norm(pattern) + 1e-9), np.float32)


def alike_pairs(signatures: Sequence[Picture], first: int = 0) -> list[tuple[int, int]]:
    """Each image from `first` on that repeats an earlier one, after the one it is most like."""
    vectors = np.stack(signatures)
    pairs = []
    for start in range(first, len(vectors), 512):
        square = vectors[start : start + 512].reshape(-1, _SIDE, _SIDE)
        earlier = vectors[: start + len(square)].T
        flips = (square, square[:, ::-1], square[:, :, ::-1])
        likeness = np.maximum.reduce([flip.reshape(len(square), -1) @ earlier for flip in flips])
        for offset, row in enumerate(np.tril(likeness, start - 1)):
            if row.max() > SAME_TISSUE:
                pairs.append((int(row.argmax()), start + offset))
    return pairs
