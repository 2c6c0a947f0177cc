"""Measuring a classifier on cases it has not learnt from, and calibrating its score."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mammoreader import stats
from mammoreader.engines.classify.breasts import breast_score
from mammoreader.engines.classify.cases import Case, truth_of
from mammoreader.engines.classify.region_results import RegionResult

Numbers = NDArray[Any]
_LEAST_PATIENTS = 5  # of each class: 5 ranked above 5 by luck is a 1 in 252 chance
_BINS = 5


class HeatMapHits(msgspec.Struct, frozen=True):
    """How often the peak lay in a lesion's mask, and how often a random point would."""

    masks: int
    hit_rate: float
    interval: tuple[float, float]
    chance: float


class BreastResult(msgspec.Struct, frozen=True):
    breasts: int
    auc: float
    auc_interval: tuple[float, float] | None


class SourceResult(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A classifier's figures on one source. None where a class, or a call of one, is lacking."""

    source: str
    images: int
    positive_images: int
    patients: int
    patients_in_rarer_class: int
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    precision: float | None
    auc: float | None
    majority: float | None
    auc_interval: tuple[float, float] | None
    brier: float
    calibration_error: float
    heat_map: HeatMapHits | None
    unfamiliar_images: int
    by_breast: BreastResult | None = None
    regions: RegionResult | None = None


def rates(truth: Numbers, scores: Numbers, threshold: float = 0.0) -> dict[str, float]:
    """Accuracy, sensitivity, specificity, precision, AUC and the majority's share; NaN if none."""
    called = scores > threshold

    def share(hits: Numbers) -> float:
        return float(hits.mean()) if hits.size else float("nan")

    area = stats.auc(truth, scores).estimate
    return {
        "accuracy": share(called == truth),
        "sensitivity": share(called[truth]),
        "specificity": share(~called[~truth]),
        "precision": share(truth[called]),
        "auc": float("nan") if area is None else area,
        "majority": max(share(truth), share(~truth)),
    }


def measure_source(
    cases: Sequence[Case],
    scores: Numbers,
    hits: Sequence[bool | None],
    unfamiliar: int = 0,
    regions: RegionResult | None = None,
) -> SourceResult:
    """`scores` are in 0..1. A hit is None where there is no heat map or no mask."""
    truth = truth_of(cases)
    patients = np.array([case.patient for case in cases])
    area = stats.auc(truth, scores, patients=patients)
    judged = [hit for hit in hits if hit is not None]
    shares = [
        float((case.lesion > 127)[case.view.inside].mean())
        for case, hit in zip(cases, hits, strict=True)
        if hit is not None and case.lesion is not None
    ]
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    heat_map = None
    if judged:
        interval = stats.wilson(sum(judged), len(judged))
        heat_map = HeatMapHits(len(judged), fmean(judged), interval, fmean(shares))
    return SourceResult(
        source=cases[0].source,
        images=len(cases),
        positive_images=int(truth.sum()),
        patients=len(set(patients)),
        patients_in_rarer_class=min(len(set(patients[truth])), len(set(patients[~truth]))),
        **{name: None if np.isnan(x) else x for name, x in rates(truth, scores, 0.5).items()},
        auc_interval=_interval(area.ci_lower, area.ci_upper),
        brier=float(((scores - truth) ** 2).mean()),
        calibration_error=float(np.abs(np.bincount(bins, scores - truth)).sum() / len(cases)),
        heat_map=heat_map,
        unfamiliar_images=unfamiliar,
        by_breast=_by_breast(cases, scores),
        regions=regions,
    )


def _by_breast(cases: Sequence[Case], scores: Numbers) -> BreastResult | None:
    """None unless some breast has several views. A view of unknown side stands alone."""
    breasts: dict[tuple[str, object], list[int]] = {}
    for index, case in enumerate(cases):
        breasts.setdefault((case.patient, case.side or index), []).append(index)
    truth, views = truth_of(cases), list(breasts.values())
    area = stats.auc(
        np.array([truth[own].any() for own in views]),
        np.array([breast_score(scores[own].tolist()) for own in views]),
        patients=np.array([patient for patient, _ in breasts]),
    )
    if len(views) == len(cases) or area.estimate is None:
        return None
    return BreastResult(len(views), area.estimate, _interval(area.ci_lower, area.ci_upper))


def _interval(low: float | None, high: float | None) -> tuple[float, float] | None:
    return None if low is None or high is None else (low, high)


def main_result(results: Sequence[SourceResult]) -> SourceResult | None:
    """The largest source with both classes. Pooling sources would reward telling them apart."""
    with_auc = [result for result in results if result.auc is not None]
    return max(with_auc, key=lambda result: result.patients, default=None)


def why_unproven(results: Sequence[SourceResult]) -> str | None:
    """Why these test results do not show that a model beats chance, if they do not."""
    result = main_result(results)
    if result is None:
        return "the model has not been measured on test patients of both classes"
    if result.patients_in_rarer_class < _LEAST_PATIENTS:
        return "the model was measured on too few patients to tell it from chance"
    if (result.auc_interval or [result.auc or 0])[0] <= 0.5:
        return f"the model has not been shown to beat chance: {auc_text(result)}"
    return None


def auc_text(result: SourceResult) -> str:
    if result.auc is None:
        return "no AUC, with one class only"
    interval = result.auc_interval
    limits = f" (95% CI {interval[0]:.2f}–{interval[1]:.2f})" if interval else ""
    return f"AUC {result.auc:.2f}{limits}"


def calibrate(logits: Numbers, truth: Numbers, weights: Numbers) -> tuple[float, float]:
    """Platt's slope and intercept. The slope stays positive, so the ranking never changes."""
    from scipy.optimize import minimize

    # Platt's softened targets keep a small, cleanly separated set from giving certainty.
    half = weights.sum() / 2
    targets = np.where(truth, half + 1, 1) / (half + 2)
    centre, spread = float(logits.mean()), float(logits.std()) + 1e-6

    def loss(line: Numbers) -> float:
        fitted = line[0] * (logits.astype(float) - centre) / spread + line[1]
        return float(weights @ (np.logaddexp(0, fitted) - targets * fitted))

    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(0.05, None), (None, None)]).x
    return float(slope / spread), float(intercept - slope * centre / spread)
