"""Each reader's figure of merit in each modality, with their covariance over cases.

Leaving a case out changes a sum by that case's placement, so the jackknife never refits.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.ratings import Flags, Floats, Indices, Ratings
from mammoreader.stats.roc import delong_deviations, placements
from mammoreader.stats.success_sums import success_sums, unbiased_covariance

Metric = Literal["auc", "sensitivity", "specificity", "accuracy", "positive_rate", "mean"]
Covariance = Literal["jackknife", "delong", "unbiased"]


@dataclass(frozen=True, eq=False)
class Performance:
    """`estimates[modality, reader]` and `covariance[modality, reader, modality, reader]`.

    An estimate is NaN where the reader has no reads to make it from.
    """

    estimates: Floats
    covariance: Floats


def performance(ratings: Ratings, metric: Metric, covariance: Covariance) -> Performance:
    if metric not in get_args(Metric):
        raise UserError(f"The metric {metric!r} is not one of {', '.join(get_args(Metric))}.")
    if covariance not in get_args(Covariance):
        raise UserError(f"{covariance!r} is not one of {', '.join(get_args(Covariance))}.")
    if covariance == "unbiased" and (ratings.clustered or ratings.weights is not None):
        raise UserError(
            "The unbiased covariance needs independent cases, but some of these share a patient. "
            "Use the jackknife."
        )
    if covariance == "delong" and ratings.weights is not None:
        raise UserError("DeLong's covariance does not apply to marks. Use the jackknife.")

    if metric == "auc" and covariance == "unbiased":
        estimates, matrix = unbiased_covariance(*success_sums(ratings))
    else:
        if metric == "auc":
            estimates, deviations = _auc_deviations(ratings, covariance)
        else:
            estimates, deviations = _mean_deviations(outcomes(ratings, metric))
        matrix = deviations @ deviations.T
    shape = ratings.values.shape[:2]
    return Performance(estimates.reshape(shape), matrix.reshape(shape + shape))


def outcomes(ratings: Ratings, metric: Metric) -> Ratings:
    """The per-read values whose mean is the metric, on the cases that count towards it."""
    if metric == "mean":
        return ratings
    if not np.isin(ratings.values[ratings.read], (0, 1)).all():
        raise UserError(
            f"The {metric} needs decisions (0 or 1). Give the threshold from which a rating "
            "counts as positive."
        )
    if metric == "positive_rate":
        return ratings
    correct = ratings.with_values(np.where(ratings.truth, ratings.values, 1 - ratings.values))
    if metric == "accuracy":
        return correct
    return correct.of_cases(ratings.truth == (metric == "sensitivity"))


def _mean_deviations(ratings: Ratings) -> tuple[Floats, Floats]:
    units = ratings.units
    unit_count = int(units.max(initial=0)) + 1
    rows = ratings.values.reshape(len(ratings.modalities) * len(ratings.readers), -1)
    estimates, deviations = np.full(len(rows), np.nan), np.zeros((len(rows), unit_count))
    for cell, row in enumerate(rows):
        read = ~np.isnan(row)
        if read.any():
            sums = np.bincount(units[read], row[read], unit_count)
            counts = np.bincount(units[read], minlength=unit_count)
            estimates[cell] = sums.sum() / counts.sum()
            deviations[cell] = _jackknife(sums.sum() - sums, counts.sum() - counts)
    return estimates, deviations


def _auc_deviations(ratings: Ratings, covariance: Covariance) -> tuple[Floats, Floats]:
    units = ratings.units
    unit_count = int(units.max(initial=0)) + 1
    weights = np.ones(len(units)) if ratings.weights is None else ratings.weights
    rows = ratings.values.reshape(len(ratings.modalities) * len(ratings.readers), -1)
    estimates, deviations = np.full(len(rows), np.nan), np.zeros((len(rows), unit_count))
    for cell, row in enumerate(rows):
        read = ~np.isnan(row)
        positive = ratings.truth[read]
        if positive.all() or not positive.any():
            continue
        if covariance == "delong":
            found = delong_deviations(row[read], positive, units[read], unit_count)
        else:
            found = _auc_jackknife(row[read], positive, weights[read], units[read], unit_count)
        estimates[cell], deviations[cell] = found
    return estimates, deviations


def _auc_jackknife(
    scores: Floats, positive: Flags, weights: Floats, units: Indices, unit_count: int
) -> tuple[float, Floats]:
    wins = placements(scores, positive, weights) * weights
    total = wins[positive].sum()
    positives = np.bincount(units, weights * positive, unit_count)
    negatives = np.bincount(units, weights * ~positive, unit_count)
    remaining = total - np.bincount(units, wins, unit_count)
    if (positives * negatives).any():
        # A pair within one patient was taken away twice. Ranking by patient, then score, gives
        # a positive case its own patient's negatives on top of all earlier patients'.
        ranks = np.unique(scores, return_inverse=True)[1]
        nested = placements((units * len(scores) + ranks).astype(float), positive, weights)
        within = nested - (np.cumsum(negatives) - negatives)[units]
        remaining += np.bincount(units, within * weights * positive, unit_count)
    pairs = (positives.sum() - positives) * (negatives.sum() - negatives)
    return total / (positives.sum() * negatives.sum()), _jackknife(remaining, pairs)


def _jackknife(numerators: Floats, denominators: Floats | Indices) -> Floats:
    """Leave-one-out values, centred and scaled so that their dot products are covariances."""
    if (denominators <= 0).any():
        return np.full(len(numerators), np.nan)
    left_out = numerators / denominators
    return np.asarray((left_out - left_out.mean()) * np.sqrt(1 - 1 / len(left_out)))
