"""A method that needs masks: find places that may be masses, and judge the breast by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np

from mammoreader.engines.breast_view import BreastView, resized
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.method import Candidate, Explanation, FitOptions, MethodSettings
from mammoreader.engines.classify.region_canvas import (
    CANVAS,
    CELL,
    CROP,
    DETAIL,
    canvas_of,
    shape_on_canvas,
)
from mammoreader.engines.runtime import Floats
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from torch import nn

    from mammoreader.engines.classify.region_network import RegionNetwork

_PRETRAINED = (
    "timm/resnet18.a1_in1k (Apache-2.0), fine-tuned; the first six blocks of "
    "facebook/dinov2-small (Apache-2.0), made grey, rounded to 8 bits and adapted"
)
_LEAST_RADIUS = 1 / 14  # of the judges' square
_MARGIN = 1 / 30  # An outline runs outside its lesion, whose edge is what a reader looks at.


@dataclass(frozen=True)
class LesionRegions:
    title: str = "Lesion regions"
    target: str = "malignant"
    detail: int = DETAIL

    def fit(
        self,
        training: Sequence[Case],
        validation: Sequence[Case],
        options: FitOptions,
        progress: Progress,
    ) -> tuple[MethodSettings, "nn.Module"]:
        from mammoreader.engines.classify.region_training import fit_region_network

        return MethodSettings(_PRETRAINED), fit_region_network(training, options, progress)

    def build(self, settings: MethodSettings) -> "nn.Module":
        from mammoreader.engines.classify.region_network import RegionNetwork

        return RegionNetwork()

    def quickened(self, network: "nn.Module") -> "nn.Module":
        return cast("RegionNetwork", network).in_eight_bits()

    def inputs(self, view: BreastView, settings: MethodSettings) -> Floats:
        return canvas_of(view)

    def steps(
        self, view: BreastView, settings: MethodSettings, outputs: Sequence[Floats]
    ) -> Explanation:
        """The heat map is the finder's own probability, so a clear breast stays dark."""
        rows, columns = shape_on_canvas(view)
        log_odds = resized(resized(outputs[1], CANVAS)[:rows, :columns], view.pixels.shape)
        heat = (view.inside * (1 + np.tanh(log_odds / 2)) / 2).astype(np.float32)
        best = self.candidates(view, outputs)[0]
        return Explanation([view.heat_map(heat, "heat map")], peak=best.peak)

    def candidates(self, view: BreastView, outputs: Sequence[Floats]) -> list[Candidate]:
        """The likeliest lesion first. A lesser peak within a greater one's extent is dropped."""
        scale = np.divide(view.pixels.shape, shape_on_canvas(view))
        found: list[Candidate] = []
        _, _, cells, odds, extents = outputs
        for index in np.argsort(-odds[:, 0], kind="stable"):
            centre = (np.rint(cells[index]) * CELL + CELL // 2) * scale
            row, column = np.minimum(centre, np.subtract(view.pixels.shape, 1)).astype(int).tolist()
            if not any(each.extent[row, column] for each in found):
                extent = _extent(view, extents[index], (row, column), CROP * scale.mean())
                found.append(Candidate((row, column), extent, *odds[index].tolist()))
        return found


def _extent(view: BreastView, log_odds: Floats, peak: tuple[int, int], side: float) -> BooleanImage:
    """The judges' map of a square around the peak, as one piece on the view."""
    zoom, (row, column) = side / len(log_odds), peak
    corner = zoom / 2 - side / 2
    placing = np.array([[zoom, 0, column + corner], [0, zoom, row + corner]])
    size = view.pixels.shape[::-1]
    smooth = cv2.GaussianBlur(log_odds, (0, 0), 0.7)
    inside = (cv2.warpAffine(smooth, placing, size, borderValue=(-9,)) > 0).astype(np.uint8)
    cv2.circle(inside, (column, row), max(round(_LEAST_RADIUS * side), 1), (1,), cv2.FILLED)
    cv2.floodFill(inside, None, (column, row), (2,))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_MARGIN * side) + 1,) * 2)
    return np.asarray(cv2.dilate((inside == 2).view(np.uint8), disc) > 0)
