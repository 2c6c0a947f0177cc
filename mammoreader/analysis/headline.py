"""The one interval that is shown for a result, and that every test of it agrees with.

A few readers can score alike by luck. The random-reader interval then shrinks below what the
sampling of cases alone allows, although more uncertainty cannot mean less. So the interval spans
both, and near a bound it is taken on the logit scale.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.amounts import BOUNDED
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import curve_index, estimate_measure, measure_values
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats.binomial import ExactShare
from mammoreader.stats.inference import Estimate, Evidence, Student, Widest, weigh
from mammoreader.stats.orh import Mrmc
from mammoreader.stats.permutation import can_shuffle, shuffled
from mammoreader.study.measures import LOWER_IS_BETTER

# Nearer the middle of the range than this, the logit scale gains nothing.
_LOGIT_BEYOND = 0.2
_NOTABLY_WIDER = 1.1


@dataclass(frozen=True)
class Headlines:
    """A measure in each modality, and the planned difference, with the intervals to show."""

    per_modality: Mapping[str, Estimate]
    difference: Estimate | None = None


@dataclass(frozen=True)
class MeasuredPlan:
    """The plan's measure. `shuffles` is set where the permutation test speaks for it."""

    plan: AnalysisPlan
    result: Mrmc
    shuffles: Evidence | None = None

    def evidence(self, modalities: Sequence[str]) -> Evidence | None:
        return self.shuffles or _spread(self.result, modalities, self.plan)

    def headline(self, modalities: Sequence[str]) -> Estimate:
        """Its p-value is the two-sided one, against no difference or the plan's null value."""
        own, evidence = self.result.of(modalities), self.evidence(modalities)
        if evidence is None:
            return Estimate(own.estimate, note=own.note)
        null = 0.0 if modalities[1:] else self.plan.null_value
        found = weigh(evidence, "difference", null or 0.0, alpha=self.plan.alpha)
        tested = null is not None and (modalities[1:] or len(self.result.per_modality) == 1)
        p = found.p if tested else None
        return Estimate(own.estimate, ci_lower=found.ci_lower, ci_upper=found.ci_upper, p=p)

    def headlines(self) -> Headlines:
        names, compare = self.result.per_modality, self.plan.compare
        difference = self.headline(compare) if compare and set(compare) <= set(names) else None
        return Headlines({name: self.headline([name]) for name in names}, difference)


def headline(result: Mrmc, modalities: Sequence[str], plan: AnalysisPlan) -> Estimate:
    """The interval to show for one modality's mean, or for the difference between two."""
    return MeasuredPlan(plan, result).headline(modalities)


def measured(data: ReaderData, plan: AnalysisPlan, null: float | None = None) -> MeasuredPlan:
    result = estimate_measure(data, plan, null)
    if not permutes(data, plan):
        return MeasuredPlan(plan, result)
    ratings = measure_values(data, plan)[0]
    shuffles, estimate = shuffled(ratings), result.of(ratings.modalities).estimate
    if shuffles is None or estimate is None:
        return MeasuredPlan(plan, result)
    # The shuffles' interval is symmetric, and has no width if every answer is right.
    if estimate in (0, 1):
        count = ratings.of_cases(np.asarray(ratings.read.any(axis=(0, 1)))).unit_count
        shuffles = Widest([shuffles, ExactShare(round(estimate) * count, count)])
    elif abs(estimate - 0.5) > _LOGIT_BEYOND:
        skewed = _spread(result.fixed_readers or result, ratings.modalities, plan)
        shuffles = Widest([shuffles, skewed]) if skewed else shuffles
    return MeasuredPlan(plan, result, shuffles)


def permutes(data: ReaderData, plan: AnalysisPlan) -> bool:
    if plan.test != "permutation" or not plan.permutable or len(data.ratings.modalities) > 1:
        return False
    return can_shuffle(data.with_truth().ratings)


def _spread(result: Mrmc, modalities: Sequence[str], plan: AnalysisPlan) -> Evidence | None:
    parts = [
        Student(each.estimate, each.se, each.df)
        for each in (model.of(modalities) for model in (result, result.fixed_readers) if model)
        if each.estimate is not None and each.se is not None
    ]
    if not parts:
        return None
    if plan.scale == "logit" and len(modalities) == 1:
        return Widest([_for_small_samples(part, result, plan) for part in parts])
    null = 0.0 if modalities[1:] else plan.null_value
    return Widest(parts) if _matters(parts[0], Widest(parts), null, plan) else parts[0]


def _for_small_samples(part: Student, result: Mrmc, plan: AnalysisPlan) -> Student:
    """Hillis's degrees of freedom take the error from cases as known. Here it is estimated."""
    if result.case_df:
        part = replace(part, df=1 / (1 / (part.df or math.inf) + 1 / result.case_df))
    top = curve_index(plan).reach if result.metric in ("partial_auc", "lroc") else 1.0
    skewed = result.metric in BOUNDED and _LOGIT_BEYOND < abs(part.estimate / top - 0.5) < 0.5
    return replace(part, top=top) if skewed else part


def _matters(plain: Evidence, widest: Evidence, null: float | None, plan: AnalysisPlan) -> bool:
    """Whether to leave the interval that reviewers can check with the R tools."""
    (low, high), (lowest, highest) = (each.interval(1 - plan.alpha) for each in (plain, widest))
    if highest - lowest > _NOTABLY_WIDER * (high - low):
        return True
    asked = plan.margin_value, plan.alpha, plan.measure in LOWER_IS_BETTER
    return null is not None and any(
        weigh(plain, hypothesis, null, *asked).shown
        != weigh(widest, hypothesis, null, *asked).shown
        for hypothesis in ("difference", plan.hypothesis)
    )
