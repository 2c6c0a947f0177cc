"""The one interval that is shown for a result, and that every test of it agrees with.

A few readers can score alike by luck. The random-reader interval then shrinks below what the
sampling of cases alone allows, although more uncertainty cannot mean less. So the interval spans
both, and near a bound it is taken on the logit scale.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mammoreader.analysis.amounts import BOUNDED
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import curve_index, estimate_measure, measure_values
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats.binomial import ExactShare
from mammoreader.stats.inference import Estimate, Evidence, Student, Widest, weigh
from mammoreader.stats.orh import Mrmc
from mammoreader.stats.permutation import can_shuffle, shuffled

# Nearer the middle of the range than this, the logit scale gains nothing.
_LOGIT_BEYOND = 0.2


@dataclass(frozen=True)
class Headlines:
    """A measure in each modality, and the planned difference, with the intervals to show."""

    per_modality: Mapping[str, Estimate]
    difference: Estimate | None = None


@dataclass(frozen=True)
class Measured:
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
    return Measured(plan, result).headline(modalities)


def measured(data: ReaderData, plan: AnalysisPlan, null: float | None = None) -> Measured:
    result = estimate_measure(data, plan, null)
    if not permutes(data, plan):
        return Measured(plan, result)
    ratings = measure_values(data, plan)[0]
    shuffles, estimate = shuffled(ratings), result.of(ratings.modalities).estimate
    if shuffles is None or estimate is None:
        return Measured(plan, result)
    # The shuffles' interval is symmetric, and has no width if every answer is right.
    if estimate in (0, 1):
        count = ratings.of_cases(np.asarray(ratings.read.any(axis=(0, 1)))).unit_count
        shuffles = Widest([shuffles, ExactShare(round(estimate) * count, count)])
    elif abs(estimate - 0.5) > _LOGIT_BEYOND:
        skewed = _spread(result.fixed_readers or result, ratings.modalities, plan)
        shuffles = Widest([shuffles, skewed]) if skewed else shuffles
    return Measured(plan, result, shuffles)


def permutes(data: ReaderData, plan: AnalysisPlan) -> bool:
    if plan.test != "permutation" or not plan.permutable or len(data.ratings.modalities) > 1:
        return False
    return can_shuffle(data.with_truth().ratings)


def _spread(result: Mrmc, modalities: Sequence[str], plan: AnalysisPlan) -> Evidence | None:
    top = None
    if result.metric in BOUNDED and plan.scale == "logit" and len(modalities) == 1:
        top = curve_index(plan).reach if result.metric in ("partial_auc", "lroc") else 1.0
    parts = []
    for each in (model.of(modalities) for model in (result, result.fixed_readers) if model):
        if each.estimate is not None and each.se is not None:
            skewed = top and _LOGIT_BEYOND < abs(each.estimate / top - 0.5) < 0.5
            parts.append(Student(each.estimate, each.se, each.df, top if skewed else None))
    return Widest(parts) if parts else None
