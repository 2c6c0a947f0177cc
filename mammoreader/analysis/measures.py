"""Each measure of reader performance, estimated as the plan says."""

from itertools import combinations
from typing import cast

import numpy as np

from mammoreader.analysis.amounts import MEASURE_NAMES, level
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.stats.agreement import fleiss_difference, fleiss_kappa
from mammoreader.stats.curve_index import CurveIndex, Fit
from mammoreader.stats.marks import lroc
from mammoreader.stats.orh import Difference, Mrmc, over_readers, reader_figures
from mammoreader.stats.performance import Covariance, Metric, Performance
from mammoreader.stats.ratings import Flags, Ratings
from mammoreader.stats.ustatistic import u_statistic
from mammoreader.study.measures import OF_DECISIONS, OF_MARKS, OF_PLACES

_FIT_NAMES = {"binormal": "binormal ", "proproc": "proper binormal "}
# Further from even than this, a habit of giving one answer moves accuracy away from 0.5.
_EVEN_WITHIN = 0.02


def uneven(truth: Flags, within: float = _EVEN_WITHIN) -> bool:
    return bool(len(truth) and abs(truth.mean() - 0.5) > within)


def chance_accuracy(data: ReaderData, plan: AnalysisPlan) -> str:
    """The form of accuracy whose chance level is 0.5, whatever a reader's guessing habit."""
    decisions = data.with_truth().decisions
    if decisions is None:
        return "accuracy"
    cells = ~np.isnan(decisions.cells)
    within = 0 if plan.test == "permutation" else _EVEN_WITHIN
    lopsided = any(uneven(decisions.truth[read], within) for read in cells)
    return "balanced_accuracy" if lopsided else "accuracy"


def available_measures(data: ReaderData, plan: AnalysisPlan) -> list[str]:
    """The measures worth reporting for these reads."""
    truth = data.ratings.truth[data.truth_known]
    both_classes = truth.any() and not truth.all()
    if not data.design.hides_truth or not len(truth):
        return ["mean"]
    if data.design.is_paired:
        return [*dict.fromkeys(("accuracy", chance_accuracy(data, plan), "positive_rate"))]
    measures = []
    if data.marks and both_classes:
        measures += ["wafroc", "afroc", "lesion_sensitivity", "false_marks"]
    measures += ["lroc"] if data.localised and both_classes else []
    measures += ["auc"] if both_classes else []
    if data.decisions is not None:
        measures.append("accuracy")
        if both_classes and len(data.ratings.modalities) == 1:
            measures.append(chance_accuracy(data, plan))
        measures += ["sensitivity"] if truth.any() else []
        measures += [] if truth.all() else ["specificity"]
        measures.append("positive_rate")
    return [*dict.fromkeys(measures)]


def measure_name(data: ReaderData | None, plan: AnalysisPlan) -> str:
    """The plan's measure in full, such as "binormal sensitivity at 90% specificity"."""
    name = _FIT_NAMES.get(plan.fit, "") + MEASURE_NAMES[plan.measure]
    if place := plan.specificity or plan.sensitivity:
        axis = "specificity" if plan.specificity else "sensitivity"
        if plan.measure in ("partial_auc", "lroc"):
            return f"{name} for {axis} from {level(place)} to 100%"
        return f"{name} at {level(place)} {axis}"
    if plan.measure == "sensitivity" and data and data.rated_by_marks:
        return "sensitivity by case (a mark counts wherever it lies)"
    return f"{name} (geometric mean)" if plan.measure == "reading_time" else name


def estimate_measure(data: ReaderData, plan: AnalysisPlan, null: float | None = None) -> Mrmc:
    if plan.measure == "agreement":
        return _agreement(data.ratings.finite(), plan.alpha)
    if plan.measure == "auc" and plan.method == "u-statistic":
        return u_statistic(measure_values(data, plan)[0], alpha=plan.alpha, null=null)
    return averaged(measure_figures(data, plan), plan.measure, plan, null)


def averaged(
    figures: Performance, measure: str, plan: AnalysisPlan, null: float | None = None
) -> Mrmc:
    random = plan.fixed != "readers", plan.fixed != "cases"
    return over_readers(figures, measure, *random, plan.alpha, null)


def measure_figures(data: ReaderData, plan: AnalysisPlan) -> Performance:
    own = plan.measure == "auc" and plan.method != "u-statistic"
    covariance = cast(Covariance, plan.method if own else "jackknife")
    return reader_figures(*measure_values(data, plan), covariance)


def measure_values(data: ReaderData, plan: AnalysisPlan) -> tuple[Ratings, Metric | CurveIndex]:
    """The values and the metric that give the plan's measure."""
    measure = plan.measure
    if measure == "mean":
        return data.ratings.finite(), "mean"
    if measure in ("seconds", "reading_time"):
        if data.seconds is None:
            raise UserError(
                "The reading time needs a column of seconds: give --column seconds=HEADER."
            )
        seconds = data.seconds.values
        logs = np.log(np.where(seconds > 0, seconds, np.nan))
        return data.seconds.with_values(seconds if measure == "seconds" else logs), "mean"
    if not data.design.hides_truth:
        raise UserError(f"The {MEASURE_NAMES[measure]} needs a truth that readers do not know.")
    data = data.with_truth()
    if measure in OF_MARKS:
        return _of_marks(data, plan)
    if plan.on_curve:
        return data.ratings, curve_index(plan)
    if measure not in OF_DECISIONS:
        return data.ratings, "auc"
    if data.decisions is None:
        raise UserError(
            f"The {MEASURE_NAMES[measure]} needs yes-or-no decisions. Give --threshold, the lowest "
            "rating that counts as positive, or add an answer column of 0 and 1."
        )
    # The AUC of a yes-or-no decision is the mean of its sensitivity and specificity.
    return data.decisions, "auc" if measure == "balanced_accuracy" else cast(Metric, measure)


def curve_index(plan: AnalysisPlan) -> CurveIndex:
    fit = cast(Fit, "linear" if plan.measure in OF_PLACES else plan.fit)
    is_area = plan.measure in ("auc", "partial_auc", "lroc")
    return CurveIndex("area" if is_area else "height", plan.specificity, plan.sensitivity, fit)


def _of_marks(data: ReaderData, plan: AnalysisPlan) -> tuple[Ratings, Metric | CurveIndex]:
    measure, marks = plan.measure, data.marks
    if measure in OF_PLACES and data.localised:
        return lroc(data.ratings, data.localised), curve_index(plan)
    if marks is None:
        column = ", or a column named localised" if measure in OF_PLACES else ""
        raise UserError(
            f"The {MEASURE_NAMES[measure]} needs readers’ rated marks and the lesions’ "
            f"places{column}."
        )
    if measure in OF_PLACES:
        return lroc(marks.highest_ratings(), marks.localised()), curve_index(plan)
    if measure == "lesion_sensitivity":
        return marks.lesions_found(plan.threshold), "mean"
    if measure == "false_marks":
        return marks.false_mark_counts(plan.threshold), "mean"
    return getattr(marks, measure)(), "auc"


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
