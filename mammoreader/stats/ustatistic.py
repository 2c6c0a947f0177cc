"""The U-statistic analysis of the AUC (Gallas et al., 2009), with iMRMC's conventions."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.inference import Estimate, check_alpha, infer
from mammoreader.stats.orh import Difference, Mrmc, mrmc
from mammoreader.stats.ratings import Floats, Ratings
from mammoreader.stats.roc import ONE_CLASS
from mammoreader.stats.success_sums import success_sums, unbiased_covariance

_NORMAL_ABOVE_DF = 50


@dataclass(frozen=True, eq=False)
class _Moments:
    """Of two modalities. `main_effects` and `df` are for negatives, positives and readers."""

    product: float
    covariance: float
    main_effects: Floats
    df: Floats


def u_statistic(
    ratings: Ratings, *, alpha: float = 0.05, null: float | None = 0.5, likelihood: bool = False
) -> Mrmc:
    """Reader-averaged AUCs, each tested against `null`, and their differences.

    Readers are weighted by their numbers of case pairs. `likelihood` gives the biased
    maximum-likelihood variance in place of the unbiased one.
    """
    check_alpha(alpha)
    if ratings.clustered or ratings.weights is not None:
        raise UserError(
            "The U-statistic variance needs one rating a read and one case a patient. "
            "Use the jackknife."
        )
    sums, counts = success_sums(ratings)
    areas, covariance = unbiased_covariance(sums, counts)
    shape = ratings.values.shape[:2]
    if (~np.isnan(areas)).reshape(shape).sum(axis=1).max() < 2:
        return mrmc(ratings, covariance="unbiased", alpha=alpha, null=null)

    def moments(first: int, second: int) -> _Moments:
        blocks = (part.reshape(4, *shape, *shape)[:, first, :, second] for part in (sums, counts))
        with np.errstate(divide="ignore", invalid="ignore"):
            return _moments(*blocks, likelihood=likelihood)

    own = [moments(index, index) for index in range(shape[0])]
    means = [math.sqrt(part.product) for part in own]
    per_modality = {
        name: _infer(mean, part.covariance, part.main_effects, part.df, alpha, null)
        for name, mean, part in zip(ratings.modalities, means, own, strict=True)
    }
    differences = []
    for first, second in combinations(range(shape[0]), 2):
        across = moments(first, second)
        result = _infer(
            means[first] - means[second],
            own[first].covariance + own[second].covariance - 2 * across.covariance,
            own[first].main_effects + own[second].main_effects - 2 * across.main_effects,
            np.minimum(own[first].df, own[second].df),
            alpha,
            0.0,
        )
        differences.append(
            Difference(ratings.modalities[first], ratings.modalities[second], result)
        )
    cells = zip(
        ratings.modalities, areas.reshape(shape), np.diag(covariance).reshape(shape), strict=True
    )
    per_reader = {
        name: {
            reader: infer(area, variance, alpha=alpha, null=null)
            for reader, area, variance in zip(ratings.readers, row, variances, strict=True)
            if not np.isnan(area)
        }
        for name, row, variances in cells
    }
    return Mrmc("auc", "u-statistic", True, True, per_reader, per_modality, differences)


def _moments(sums: Floats, counts: Floats, *, likelihood: bool) -> _Moments:
    # Entries 0-3 are within a reader, 4-7 over any two readers.
    totals, terms = (
        np.concatenate([np.trace(part, axis1=1, axis2=2), part.sum(axis=(1, 2))])
        for part in (sums, counts)
    )
    # Inclusion-exclusion over sharing the negative case, the positive case and the reader.
    step = np.array([[1, 0], [-1, 1]])
    exact = np.kron(step, np.kron(step, step))
    biased = np.where(terms > 0, totals / terms, 0)
    shares = exact @ terms / terms[7]
    if likelihood:
        covariance = shares @ biased - biased[7]
    else:
        covariance = totals[7] / terms[7] - (exact[7] @ totals) / (exact[7] @ terms)
    sharing = [6, 5, 3]
    return _Moments(
        float(totals[7] / terms[7]),
        float(covariance),
        np.where(terms[sharing] > 0, biased[sharing] - biased[7], 0),
        np.round(terms[7] / terms[sharing] - 1),
    )


def _infer(
    estimate: float, variance: float, effects: Floats, df: Floats, alpha: float, null: float | None
) -> Estimate:
    if math.isnan(estimate):
        return Estimate(None, note=ONE_CLASS)
    if df.min() < 1:
        return Estimate(estimate, note="There are too few readers or cases for an interval.")
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = max(float(variance**2 / (effects**2 / df**3).sum()), float(df.min()))
    used = math.floor(pooled) if pooled <= _NORMAL_ABOVE_DF else None
    result = infer(estimate, variance, used, alpha, null)
    if result.se is None or not math.isfinite(pooled):
        return result
    return UStatistic(**vars(result), satterthwaite_df=pooled)


@dataclass(frozen=True)
class UStatistic(Estimate):
    """`df` is what the interval used: `satterthwaite_df` rounded down, or None above 50."""

    satterthwaite_df: float | None = None
