"""One set of scores against the truth: placements, the ROC curve and the AUC."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from mammoreader.errors import UserError
from mammoreader.stats.inference import ZERO_VARIANCE, Estimate, infer, upper_tail
from mammoreader.stats.ratings import Flags, Floats, Indices

ONE_CLASS = "An AUC needs both positive and negative cases."
PERFECT_SEPARATION = (
    "The ratings separate the classes without error. That leaves no variation to make an interval "
    "from, and does not show that other cases would be separated too."
)
CONSTANT_RATING = "Every case got the same rating, so the AUC is 0.5 by definition."


def placements(scores: Floats, positive: Flags, weights: Floats | None = None) -> Floats:
    """For each case, the weight of the other class that it is correctly ranked against.

    Ties count a half. Either class's placements, weighted, add up to the AUC's numerator.
    """
    levels, ranks = np.unique(scores, return_inverse=True)
    weights = np.ones(len(scores)) if weights is None else weights
    positives = np.bincount(ranks, weights * positive, len(levels))
    negatives = np.bincount(ranks, weights * ~positive, len(levels))
    negatives_below = np.cumsum(negatives) - negatives / 2
    positives_above = positives.sum() - np.cumsum(positives) + positives / 2
    return np.where(positive, negatives_below[ranks], positives_above[ranks])


def auc(
    truth: ArrayLike, scores: ArrayLike, alpha: float = 0.05, patients: ArrayLike | None = None
) -> Estimate:
    """The empirical AUC with DeLong's interval and its test against 0.5.

    With `patients`, the variance is Obuchowski's (1997) extension to clustered cases.
    """
    positive, ratings = _checked(truth, scores)
    if positive.all() or not positive.any():
        return Estimate(None, note=ONE_CLASS)
    units = np.arange(len(ratings))
    if patients is not None:
        units = np.unique(np.asarray(patients), return_inverse=True)[1]
    area, deviations = delong_deviations(ratings, positive, units, int(units.max()) + 1)
    result = infer(area, float(deviations @ deviations), alpha=alpha, null=0.5).clipped()
    if result.variance is None or result.variance > ZERO_VARIANCE:
        return result
    if np.ptp(ratings) == 0:
        return replace(result, note=CONSTANT_RATING)
    if area not in (0, 1):
        return result
    independent = units.max() + 1 == len(ratings)
    p = rank_test(ratings[~positive], ratings[positive]).p if independent else None
    return replace(result, p=p, note=PERFECT_SEPARATION)


@dataclass(frozen=True)
class RankTest:
    """`auc` is the chance that a value of the second set exceeds one of the first.

    `p` is two-sided, and `p_higher` is for the second set being the higher.
    """

    auc: float
    p: float
    p_higher: float


def rank_test(first: ArrayLike, second: ArrayLike) -> RankTest:
    """The Mann-Whitney test, in its normal form with ties and continuity allowed for."""
    scores = np.concatenate([first, second], dtype=float)
    count, in_second = len(scores), np.arange(len(scores)) >= np.size(first)
    pairs = np.size(first) * np.size(second)
    lead = float(placements(scores, in_second)[in_second].sum()) - pairs / 2
    ties = np.unique(scores, return_counts=True)[1].astype(float)
    if len(ties) < 2 or not pairs:
        return RankTest(0.5, 1.0, 1.0)
    error = np.sqrt(pairs / 12 * (count + 1 - (ties**3 - ties).sum() / (count * (count - 1))))
    two_sided = 2 * upper_tail(max(abs(lead) - 0.5, 0) / error)
    return RankTest(0.5 + lead / pairs, two_sided, upper_tail((lead - 0.5) / error))


def delong_deviations(
    scores: Floats, positive: Flags, units: Indices, unit_count: int
) -> tuple[float, Floats]:
    """The AUC, and a vector over resampling units whose dot products are DeLong covariances."""
    pairs = positive.sum() * (~positive).sum()
    wins = placements(scores, positive)
    area = float(wins[positive].sum() / pairs)
    deviations = np.zeros(unit_count)
    for members in (positive, ~positive):
        count = np.count_nonzero(np.bincount(units[members]))
        scale = np.sqrt(count / (count - 1)) if count > 1 else np.nan
        centred = wins[members] / pairs - area / members.sum()
        deviations += scale * np.bincount(units[members], centred, unit_count)
    return area, deviations


def roc_curve(
    truth: ArrayLike, scores: ArrayLike, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """False and true positive fractions, from (0, 0) to (1, 1)."""
    positive, ratings = _checked(truth, scores)
    if positive.all() or not positive.any():
        raise UserError(ONE_CLASS)
    levels, ranks = np.unique(-ratings, return_inverse=True)
    weights = np.ones(len(ratings)) if weights is None else weights
    false, true = (
        np.cumsum(np.bincount(ranks + 1, weights * members, len(levels) + 1))
        for members in (~positive, positive)
    )
    return false / false[-1], true / true[-1]


def _checked(truth: ArrayLike, scores: ArrayLike) -> tuple[Flags, Floats]:
    labels, ratings = np.asarray(truth), np.asarray(scores, dtype=float)
    if labels.shape != ratings.shape or not np.isin(labels, (0, 1)).all():
        raise UserError("Give one truth, 1 (positive) or 0 (negative), for each score.")
    if np.isnan(ratings).any():
        raise UserError("A score is NaN. Leave out the cases that have no score.")
    return labels.astype(bool), ratings
