"""Which of a generator's training sets and views a real image looks most like.

Files seldom say whether they are film or digital, and many do not name their view. A linear
discriminant on outline, grey levels and texture says both, without loading a network.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.conditions import SampleCondition

_SIZE = 128
_SHRINKAGE = 0.1


def describe(images: Sequence[Image] | Image) -> npt.NDArray[np.float32]:
    return np.array([_describe(image) for image in images], np.float32)


def _describe(image: Image) -> npt.NDArray[Any]:
    grey = cv2.resize(image, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    lit = (grey > 0.01).astype(np.uint8)
    depth = cv2.distanceTransform(lit, cv2.DIST_L2, 3)
    blurred = [grey, *(cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 4))]
    planes = [grey, *np.sqrt(np.abs(np.diff(blurred, axis=0)))]
    rings = [(depth > near) & (depth <= far) for near, far in ((0, 2), (2, 5), (5, 10), (10, 1e30))]
    texture = [plane[ring].sum() / max(ring.sum(), 1) for plane in planes for ring in rings]
    width = max(int(lit.any(0).sum()), 8)
    layouts = [
        cv2.resize(plane[:, :width], (6, 8), interpolation=cv2.INTER_AREA).ravel()
        for plane in (grey, lit.astype(np.float32))
    ]
    return np.concatenate([texture, *layouts])


def looks_of(conditions: Sequence[SampleCondition]) -> list[tuple[str, str]]:
    """The (source, view) pairs on offer, in the order of the discriminant's rows."""
    return sorted({(condition.source, condition.view) for condition in conditions})


def fit_discriminant(
    images: Sequence[Image], conditions: Sequence[SampleCondition]
) -> npt.NDArray[np.float32]:
    """One row of weights for each look, with the intercept last. All looks are equally likely."""
    looks = looks_of(conditions)
    members = np.array([looks.index((c.source, c.view)) for c in conditions])
    measures = describe(images).astype(np.float64)
    centres = np.array([measures[members == index].mean(0) for index in range(len(looks))])
    scatter = np.cov((measures - centres[members]).T)
    scatter += np.diag(_SHRINKAGE * np.diag(scatter) + 1e-6)
    weights = np.linalg.solve(scatter, centres.T).T
    return np.column_stack([weights, -(weights * centres).sum(1) / 2]).astype(np.float32)


def infer_looks(
    images: Sequence[Image],
    views: Sequence[str | None],
    discriminant: npt.NDArray[np.float32],
    looks: Sequence[tuple[str, str]],
    allowed: Sequence[tuple[str, str]],
) -> list[tuple[str, str]]:
    """The best allowed look for each image. A known view is kept where the generator has it."""
    scores = describe(images) @ discriminant[:, :-1].T + discriminant[:, -1]
    inferred = []
    for row, view in zip(scores, views, strict=True):
        offered = [look for look in allowed if look[1] == view] or allowed
        inferred.append(offered[int(np.argmax([row[looks.index(look)] for look in offered]))])
    return inferred
