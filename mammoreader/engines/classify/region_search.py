"""The cheat-sheet paper's region of interest, and the genetic search that sets how it is cut.

The paper names three genes and leaves their use to an earlier one. Here a window of H x R by
W x R slides over the breast, R being the longer side of the box around it, and stops where it
holds the most brightness above CutVal. No truth file is consulted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from mammoreader.engines.breast_view import BreastView, fitted, resized
from mammoreader.imaging.breast import Picture, extent
from mammoreader.progress import Progress, silent, tracked
from mammoreader.stats import auc

_SEARCH_SIZE = 80
_BIOPSY_PIXELS = 100
_BIOPSY_DRAWS = np.random.default_rng(0).random(_BIOPSY_PIXELS)
_LOWEST, _HIGHEST = np.array([0.08, 0.08, 0.5]), np.array([0.5, 0.5, 0.99])
_POPULATION, _GENERATIONS, _ELITE = 10, 6, 2


class Genes(NamedTuple):
    """Height and width as shares of R; CutVal as a quantile of the breast's own grey levels."""

    height: float
    width: float
    cut_value: float


@dataclass(frozen=True)
class Region:
    """`biopsy` is a grey level; `radius` is that of the pixels above CutVal, in R / 1000."""

    box: tuple[slice, slice]
    biopsy: float
    radius: float


class _InitialRegion:
    """The box around the breast once labels and muscle are gone, small enough to search fast."""

    def __init__(self, view: BreastView) -> None:
        tissue = view.tissue
        self.top, bottom, self.left, right = extent(tissue)
        box = (slice(self.top, bottom), slice(self.left, right))
        self.pixels = view.pixels[box] * tissue[box]
        shape = fitted(self.pixels.shape, (_SEARCH_SIZE, _SEARCH_SIZE))
        self.small = resized(self.pixels, shape)
        self.quantiles = np.percentile(view.pixels[tissue], np.arange(101))


_initial_regions: WeakKeyDictionary[BreastView, _InitialRegion] = WeakKeyDictionary()


def cut_region(view: BreastView, genes: Genes) -> Region:
    if view not in _initial_regions:
        _initial_regions[view] = _InitialRegion(view)
    initial = _initial_regions[view]
    cut = float(initial.quantiles[round(genes.cut_value * 100)])
    height = min(max(2, round(genes.height * _SEARCH_SIZE)), initial.small.shape[0])
    width = min(max(2, round(genes.width * _SEARCH_SIZE)), initial.small.shape[1])
    table = cv2.integral(cv2.subtract(initial.small, cut))  # type: ignore[call-overload]
    band = table[height:] - table[:-height]
    top, left = cv2.minMaxLoc(band[:, width:] - band[:, :-width])[3][::-1]

    longer_side = max(initial.pixels.shape)
    scale = longer_side / _SEARCH_SIZE
    top, left = int(top * scale), int(left * scale)
    window = initial.pixels[
        top : top + int(height * scale) + 1, left : left + int(width * scale) + 1
    ]
    rows, columns = window.shape
    top, left = top + initial.top, left + initial.left
    return Region(
        (slice(top, top + rows), slice(left, left + columns)),
        biopsy=float(window.flat[(_BIOPSY_DRAWS * window.size).astype(int)].mean()),
        radius=float(1000 * np.sqrt(np.count_nonzero(window > cut) / np.pi) / longer_side),
    )


def fitness(views: Sequence[BreastView], truth: Picture, genes: Genes) -> float:
    """The AUC of the best linear mix of biopsy and radius."""
    regions = [cut_region(view, genes) for view in views]
    measures = np.array([(region.biopsy, region.radius) for region in regions])
    measures -= measures.mean(axis=0)
    direction = np.linalg.lstsq(measures, truth.astype(float))[0]
    return auc(truth, measures @ direction).estimate or 0.5


def search_genes(
    views: Sequence[BreastView], truth: Picture, seed: int, progress: Progress = silent
) -> Genes:
    """Tournament selection, uniform crossover, Gaussian mutation, and the best two kept."""
    rng = np.random.default_rng(seed)

    def rated(values: Picture) -> tuple[float, Genes]:
        genes = Genes(*np.clip(values, _LOWEST, _HIGHEST).round(3).tolist())
        return fitness(views, truth, genes), genes

    def parent() -> Genes:
        rivals = rng.choice(_POPULATION, 3, replace=False)
        return max(population[int(index)] for index in rivals)[1]

    population: list[tuple[float, Genes]] = [
        rated(rng.uniform(_LOWEST, _HIGHEST)) for _ in range(_POPULATION)
    ]
    for _ in tracked(range(_GENERATIONS), "Searching for the region", progress):
        children = [
            np.where(rng.random(3) < 0.5, parent(), parent())
            + rng.normal(0, 0.12, 3) * (_HIGHEST - _LOWEST)
            for _ in range(_POPULATION - _ELITE)
        ]
        population = sorted(population)[-_ELITE:] + [rated(child) for child in children]
    return max(population)[1]
