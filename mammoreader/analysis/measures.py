"""Each measure of reader performance, estimated as the plan says."""

from dataclasses import replace
from itertools import combinations
from typing import cast

from mammoreader.analysis.amounts import MEASURE_NAMES
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.stats.agreement import fleiss_difference, fleiss_kappa
from mammoreader.stats.orh import Difference, Mrmc, mrmc
from mammoreader.stats.performance import Covariance, Metric
from mammoreader.stats.ratings import Flags, Ratings
from mammoreader.stats.ustatistic import u_statistic

CHANCE = {"auc": 0.5, "accuracy": 0.5, "balanced_accuracy": 0.5, "agreement": 0.0}
NEED_DECISIONS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "positive_rate")

# Further from even than this, a habit of giving one answer moves accuracy away from 0.5.
_EVEN_WITHIN = 0.02


def uneven(truth: Flags) -> bool:
    return bool(len(truth) and abs(truth.mean() - 0.5) > _EVEN_WITHIN)


def chance_accuracy(data: ReaderData) -> str:
    """The form of accuracy whose chance level is 0.5, whatever a reader's guessing habit."""
    decisions = data.with_truth().decisions
    if decisions is None:
        return "accuracy"
    cells = decisions.read.reshape(-1, len(decisions.cases))
    lopsided = any(uneven(decisions.truth[read]) for read in cells)
    return "balanced_accuracy" if lopsided else "accuracy"


def available_measures(data: ReaderData) -> list[str]:
    """The measures worth reporting for these reads."""
    truth = data.ratings.truth[data.truth_known]
    both_classes = truth.any() and not truth.all()
    if not data.design.hides_truth or not len(truth):
        return ["mean"]
    if data.design.is_paired:
        return [*dict.fromkeys(("accuracy", chance_accuracy(data), "positive_rate"))]
    measures = ["wafroc", "afroc"] if data.marks and both_classes else []
    measures += ["auc"] if both_classes else []
    if data.decisions is not None:
        measures.append("accuracy")
        if both_classes and len(data.ratings.modalities) == 1:
            measures.append(chance_accuracy(data))
        measures += ["sensitivity"] if truth.any() else []
        measures += [] if truth.all() else ["specificity"]
        measures.append("positive_rate")
    return [*dict.fromkeys(measures)]


def estimate_measure(
    data: ReaderData, measure: str, plan: AnalysisPlan, null: float | None = None
) -> Mrmc:
    if measure == "agreement":
        return _agreement(data.ratings.finite(), plan.alpha)
    ratings, metric = measure_values(data, measure)
    if measure == "auc" and plan.method == "u-statistic":
        return u_statistic(ratings, alpha=plan.alpha, null=null)
    result = mrmc(
        ratings,
        metric,
        covariance=cast(Covariance, plan.method) if measure == "auc" else "jackknife",
        readers_random=plan.fixed != "readers",
        cases_random=plan.fixed != "cases",
        alpha=plan.alpha,
        null=null,
    )
    return replace(result, metric=measure)


def measure_values(data: ReaderData, measure: str) -> tuple[Ratings, Metric]:
    """The values and the metric that give a measure."""
    if measure == "mean":
        return data.ratings.finite(), "mean"
    if measure == "seconds" and data.seconds is not None:
        return data.seconds, "mean"
    data = data.with_truth()
    if measure in ("wafroc", "afroc"):
        if data.marks is None:
            raise UserError(
                f"The {MEASURE_NAMES[measure]} needs rated marks and the lesions’ places."
            )
        return data.marks.wafroc() if measure == "wafroc" else data.marks.afroc(), "auc"
    if measure not in NEED_DECISIONS:
        return data.ratings, "auc"
    if data.decisions is None:
        raise UserError(
            f"The {MEASURE_NAMES[measure]} needs yes-or-no decisions. Give --threshold, the lowest "
            "rating that counts as positive, or add an answer column of 0 and 1."
        )
    # The AUC of a yes-or-no decision is the mean of its sensitivity and specificity.
    return data.decisions, "auc" if measure == "balanced_accuracy" else cast(Metric, measure)


def _agreement(ratings: Ratings, alpha: float) -> Mrmc:
    named = list(zip(ratings.modalities, ratings.values, strict=True))
    patients = ratings.units if ratings.clustered else None
    per_modality = {
        name: fleiss_kappa(values, "quadratic", alpha, patients) for name, values in named
    }
    differences = [
        Difference(first, second, fleiss_difference(one, other, "quadratic", alpha, patients))
        for (first, one), (second, other) in combinations(named, 2)
    ]
    return Mrmc("agreement", "linearised", False, True, {}, per_modality, differences)
