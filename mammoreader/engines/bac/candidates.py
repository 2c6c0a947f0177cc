"""The segments that a probability map proposes, and the rule that keeps or rejects each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.bac.contrast import OUTPUT_MM
from mammoreader.engines.bac.cosine_kernel import Matrix, cosine_kernel, directions
from mammoreader.engines.bac.probability import Maps
from mammoreader.engines.bac.segments import Segment, find_segments, link_vessels

OUTLINE = 0.5
"""The probability at a segment's edge."""

FEATURES = (
    "vessel evidence",
    "evidence",
    "area",
    "length",
    "width",
    "mean probability",
    "peak probability",
    "mean contrast",
    "peak contrast",
    "mottle",
    "mottle around",
    "straightness",
    "alignment with the detector",
)
_SMALLEST_MM2 = 0.4
_CERTAINTY_POWER = 8


@dataclass(frozen=True)
class Candidates:
    """A vessel's `evidence` is the area, in mm², of which the network is nearly certain.

    Each segment carries its whole vessel's, so a faint piece stands or falls with its neighbours.
    """

    maps: Maps
    segments: list[Segment]
    own_evidence: NDArray[np.float64]
    evidence: NDArray[np.float64]

    def features(self) -> Matrix:
        """One row a segment, in the order of `FEATURES`."""
        rows = [
            [np.log(whole), np.log(own), *_describe(segment, self.maps)]
            for segment, own, whole in zip(
                self.segments, self.own_evidence, self.evidence, strict=True
            )
        ]
        return np.reshape(rows, (-1, len(FEATURES)))


def find_candidates(maps: Maps) -> Candidates:
    found = find_segments(maps.probability > OUTLINE, (OUTPUT_MM, OUTPUT_MM), _SMALLEST_MM2)
    certain = [maps.probability[each.box][each.pixels] ** _CERTAINTY_POWER for each in found]
    own = np.array([values.sum() * OUTPUT_MM**2 for values in certain], float)
    vessels = np.array(link_vessels(found), np.intp)
    return Candidates(maps, found, own, np.bincount(vessels, own).astype(float)[vessels])


def machine_scores(machine: Mapping[str, NDArray[Any]], features: Matrix) -> Matrix:
    """The decision values of a stored MSVM on the features that EWPA chose for it."""
    points = directions(features[:, machine["chosen"]], machine["mean"], machine["scale"])
    kernel = cosine_kernel(points, machine["vectors"])
    return np.asarray(kernel @ machine["weights"] + machine["intercept"])


def _describe(segment: Segment, maps: Maps) -> list[float]:
    probability = maps.probability[segment.box][segment.pixels]
    rows, columns = segment.box
    contrast = maps.contrast[2 * rows.start : 2 * rows.stop, 2 * columns.start : 2 * columns.stop]
    inside = segment.pixels.repeat(2, axis=0).repeat(2, axis=1)
    mottle = np.abs(contrast - cv2.blur(contrast, (5, 5)))
    _, sides, angle = cv2.minAreaRect(segment.outline.astype(np.float32))
    return [
        np.log(segment.area_mm2),
        np.log(segment.length_mm),
        segment.area_mm2 / segment.length_mm,
        probability.mean(),
        probability.max(),
        contrast[inside].mean(),
        contrast[inside].max(),
        mottle[inside].mean(),
        mottle[~inside].mean() if not inside.all() else 0.0,
        max(sides) / segment.length_mm,
        np.cos(np.radians(4 * angle)),
    ]
