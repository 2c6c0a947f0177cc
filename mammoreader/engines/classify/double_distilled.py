"""Shaikh et al. (2023): tumour features, Ward clusters as labels, and a dense network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.breast_view import BreastView, resized
from mammoreader.engines.classify.cases import Case, balancing_weights, truth_of
from mammoreader.engines.classify.distillation import distil
from mammoreader.engines.classify.examples import Examples
from mammoreader.engines.classify.method import (
    TUMOUR,
    Explanation,
    FitOptions,
    MethodSettings,
    anatomy,
)
from mammoreader.engines.classify.tumour_features import tumour_features
from mammoreader.engines.runtime import Floats
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.progress import Progress, tracked

if TYPE_CHECKING:
    from torch import nn

FEATURE_COUNT = 12
EPOCHS = 30
_MOST_CLUSTERED = 10_000  # Ward's method needs memory for every pair
TumourFeatures = dict[str, float]


@dataclass(frozen=True)
class DoubleDistilled:
    title: str = "Double-distilled DNN"
    target: str = "malignant"

    def fit(
        self,
        training: Sequence[Case],
        validation: Sequence[Case],
        options: FitOptions,
        progress: Progress,
    ) -> tuple[MethodSettings, "nn.Module"]:
        order = np.random.default_rng(options.seed).permutation(len(training))[:_MOST_CLUSTERED]
        cases = [training[index] for index in order]
        measured = [measure(case.view)[0] for case in tracked(cases, "Measuring", progress)]
        truth, weights = truth_of(cases), balancing_weights(cases)
        settings = select_features(measured, truth, weights, FEATURE_COUNT)
        rows = np.stack([standardised(features, settings) for features in measured])
        clusters = named_by(ward_clusters(rows), truth, weights)
        return settings, fit_dense(rows, clusters, 1, options, progress)

    def build(self, settings: MethodSettings) -> "nn.Module":
        from mammoreader.engines.classify.paper_networks import dense_network

        return dense_network(len(settings.features), 1)

    def inputs(self, view: BreastView, settings: MethodSettings) -> Floats:
        return standardised(measure(view)[0], settings)

    def steps(
        self, view: BreastView, settings: MethodSettings, outputs: Sequence[Floats]
    ) -> Explanation:
        features, tumour = measure(view)
        used = {f"{name} (used)": features[name] for name in settings.features}
        rest = {name: value for name, value in features.items() if name not in settings.features}
        return Explanation([*anatomy(view), *view.outlines(tumour, "tumour", TUMOUR)], used | rest)


@lru_cache(maxsize=8)
def measure(view: BreastView) -> tuple[TumourFeatures, BooleanImage]:
    """All 50 features, and the tumour on the view's pixels."""
    equalised, tissue, tumour = distil(view)
    on_view = resized(tumour.astype(np.uint8) * 255, view.pixels.shape) > 127
    return tumour_features(equalised, tumour, tissue), on_view


def select_features(
    measured: Sequence[TumourFeatures], truth: NDArray[np.bool_], weights: Floats, count: int
) -> MethodSettings:
    """The features whose means differ most between the classes, and how to standardise them."""
    names = list(measured[0])
    table = np.array([list(features.values()) for features in measured])
    mean, deviation = table.mean(axis=0), table.std(axis=0) + 1e-9
    signed = weights * np.where(truth, 1, -1)
    best = np.argsort(-np.abs(signed @ ((table - mean) / deviation)), kind="stable")[:count]
    return MethodSettings(
        features=tuple(names[index] for index in best),
        means=tuple(mean[best].tolist()),
        deviations=tuple(deviation[best].tolist()),
    )


def standardised(features: TumourFeatures, settings: MethodSettings) -> Floats:
    values = np.array([features[name] for name in settings.features])
    # Clipping keeps one wild value from becoming a cluster of its own.
    scores = np.clip((values - settings.means) / settings.deviations, -4, 4)
    return np.asarray(scores, np.float32)


def ward_clusters(rows: Floats) -> NDArray[np.bool_]:
    """Two clusters (equations 10 and 11), in no particular order."""
    from scipy.cluster.hierarchy import fcluster, ward

    return np.asarray(fcluster(ward(rows), 2, "maxclust") == 1)


def named_by(
    clusters: NDArray[np.bool_], truth: NDArray[np.bool_], weights: Floats
) -> NDArray[np.bool_]:
    """True for the cluster richer in positive cases. `truth` may cover only the first rows."""
    signed = weights * np.where(truth, 1, -1)
    known = clusters[: len(truth)]
    return clusters if signed[known].sum() >= signed[~known].sum() else ~clusters


def fit_dense(
    rows: Floats, labels: NDArray[np.bool_], layers: int, options: FitOptions, progress: Progress
) -> "nn.Module":
    from mammoreader.engines.classify.fitting import Regimen, fit_network
    from mammoreader.engines.classify.paper_networks import dense_network

    regimen = Regimen(options.epochs or EPOCHS, rate=3e-3, rmsprop=True)
    examples = Examples(rows, labels, np.ones(len(rows), np.float32))
    return fit_network(
        lambda: dense_network(rows.shape[1], layers), examples, None, regimen, options, progress
    )
