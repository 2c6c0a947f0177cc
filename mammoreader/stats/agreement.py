"""Agreement between readers, or between a reader's two readings. NaN marks a missing rating."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mammoreader.stats.inference import ZERO_VARIANCE, Estimate, infer, upper_tail
from mammoreader.stats.ratings import Floats, Indices

Weights = Literal["none", "linear", "quadratic"]

MAX_LEVELS = 1_000
_ONE_ANSWER = "Only one answer was ever given, so agreement beyond chance is undefined."
_CONTINUOUS = "The ratings are continuous, so the intraclass correlation applies, not kappa."
_TOO_FEW = "Fewer than two cases were rated more than once."


def cohen_kappa(
    first: ArrayLike,
    second: ArrayLike,
    weights: Weights = "none",
    alpha: float = 0.05,
    patients: Indices | None = None,
) -> Estimate:
    """Cohen's kappa, with the variances of Fleiss, Cohen and Everitt (1969).

    Weights follow the distance between the values, so a level nobody used still counts as a step.
    """
    pair = np.array([first, second], dtype=float)
    both = ~np.isnan(pair).any(axis=0)
    pair, count = pair[:, both], int(both.sum())
    if count < 2:
        return Estimate(None, note=_TOO_FEW)
    levels, codes = np.unique(pair, return_inverse=True)
    if not 1 < len(levels) <= MAX_LEVELS:
        return Estimate(None, note=_ONE_ANSWER if len(levels) == 1 else _CONTINUOUS)
    rows, columns = codes.reshape(pair.shape)
    credit = _credit(levels, weights)
    row_shares = np.bincount(rows, minlength=len(levels)) / count
    column_shares = np.bincount(columns, minlength=len(levels)) / count
    chance = float(row_shares @ credit @ column_shares)
    kappa = (credit[rows, columns].mean() - chance) / (1 - chance)

    margins = (credit @ column_shares)[:, None] + row_shares @ credit
    influence = (credit - margins * (1 - kappa))[rows, columns] / (1 - chance)
    units = np.arange(count) if patients is None else patients[both]
    variance = (np.bincount(units, influence - influence.mean()) ** 2).sum() / count**2
    null_spread = float(row_shares @ (credit - margins) ** 2 @ column_shares) - chance**2
    if null_spread <= 1e-12:
        return Estimate(0.0, note="One reader always gave the same answer, so kappa is 0.")
    result = infer(kappa, variance, alpha=alpha, null=0.0).clipped(-1, 1)
    if patients is not None:
        return result
    return _with_null_test(result, kappa, null_spread / (count * (1 - chance) ** 2))


def fleiss_kappa(
    ratings: ArrayLike,
    weights: Weights = "none",
    alpha: float = 0.05,
    patients: Indices | None = None,
) -> Estimate:
    """Fleiss' kappa of `ratings[reader, case]`, with Gwet's (2008) variance over cases."""
    values = np.asarray(ratings, dtype=float)
    fit = _fleiss(values, weights, patients)
    if isinstance(fit, Estimate):
        return fit
    kappa, deviations, shares = fit
    result = infer(kappa, float(deviations @ deviations), alpha=alpha, null=0.0).clipped(-1, 1)
    raters = (~np.isnan(values)).sum(axis=0)
    raters = raters[raters > 1]
    if np.ptp(raters) or patients is not None or weights != "none":
        return result
    # Fleiss, Nee and Landis (1979), for the same number of readers on every case.
    spread = shares * (1 - shares)
    scale = 2 / (len(raters) * raters[0] * (raters[0] - 1))
    null_variance = scale * (1 - (spread * (1 - 2 * shares)).sum() / spread.sum() ** 2)
    return _with_null_test(result, kappa, null_variance)


def fleiss_difference(
    first: Floats,
    second: Floats,
    weights: Weights = "none",
    alpha: float = 0.05,
    patients: Indices | None = None,
) -> Estimate:
    """The first Fleiss' kappa minus the second, where both have the same columns of cases."""
    one, other = _fleiss(first, weights, patients), _fleiss(second, weights, patients)
    if isinstance(one, Estimate):
        return one
    if isinstance(other, Estimate):
        return other
    deviations = one[1] - other[1]
    return infer(one[0] - other[0], float(deviations @ deviations), alpha=alpha, null=0.0)


def _fleiss(
    values: Floats, weights: Weights, patients: Indices | None
) -> tuple[float, Floats, Floats] | Estimate:
    """Kappa, each patient's scaled influence on it, and the share of each level; or why not."""
    units = np.arange(values.shape[1]) if patients is None else patients
    shared = (~np.isnan(values)).sum(axis=0) > 1
    values, count = values[:, shared], int(shared.sum())
    if count < 2:
        return Estimate(None, note=_TOO_FEW)
    rated = ~np.isnan(values)
    levels, codes = np.unique(values[rated], return_inverse=True)
    if not 1 < len(levels) <= MAX_LEVELS:
        return Estimate(None, note=_ONE_ANSWER if len(levels) == 1 else _CONTINUOUS)
    credit = _credit(levels, weights)
    votes = np.zeros((count, len(levels)))
    np.add.at(votes, (np.nonzero(rated)[1], codes), 1)
    raters = votes.sum(axis=1)
    agreement = (votes * (votes @ credit - 1)).sum(axis=1) / (raters * (raters - 1))
    case_shares = votes / raters[:, None]
    shares = case_shares.mean(axis=0)
    chance = shares @ credit @ shares
    kappa = (agreement.mean() - chance) / (1 - chance)
    influence = (agreement - 2 * (1 - kappa) * case_shares @ (credit @ shares)) / (1 - chance)
    deviations = np.bincount(units[shared], influence - influence.mean(), units.max() + 1)
    return float(kappa), deviations / math.sqrt(count * (count - 1)), shares


def _credit(levels: Floats, weights: Weights) -> Floats:
    distance = np.abs(levels[:, None] - levels) / np.ptp(levels)
    losses = {"none": np.sign(distance), "linear": distance, "quadratic": distance**2}
    return np.asarray(1 - losses[weights])


def icc(ratings: ArrayLike, alpha: float = 0.05) -> Estimate:
    """ICC(2,1) of Shrout and Fleiss (1979): absolute agreement of single, random readers.

    `ratings[reader, case]`; it uses the cases that every reader rated.
    """
    values: Floats = np.asarray(ratings, dtype=float)
    values = values[~np.isnan(values).all(axis=1)]
    values = values[:, np.isfinite(values).all(axis=0)]
    k, n = values.shape
    if k < 2 or n < 2:
        return Estimate(None, note="Fewer than two cases were rated by every reader.")
    if np.ptp(values) == 0:
        return Estimate(None, note=_ONE_ANSWER)
    values = (values - values.mean()) / values.std()
    by_case, by_reader = values.mean(axis=0), values.mean(axis=1, keepdims=True)
    cases, readers = k * by_case.var(ddof=1), n * by_reader.var(ddof=1)
    error = ((values - by_case - by_reader) ** 2).sum() / ((n - 1) * (k - 1))
    total = cases + (k - 1) * error + k * (readers - error) / n
    if total <= ZERO_VARIANCE:
        return Estimate(None, note="Neither cases nor readers differ on average.")
    rho = float((cases - error) / total)
    if error <= ZERO_VARIANCE or cases <= ZERO_VARIANCE:
        return Estimate(rho, note="The ratings vary too little to give an interval.")
    a, b = k * rho * readers, (n * (1 + (k - 1) * rho) - k * rho) * error
    df = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))
    upper_f, lower_f = (special.fdtri(n - 1, df, tail) for tail in (1 - alpha / 2, alpha / 2))
    if not 0 < lower_f < upper_f < math.inf:
        return Estimate(rho, note="The ratings vary too little to give an interval.")
    rest = k * readers + (k * n - k - n) * error
    low, high = (n * (cases / f - error) / (rest + n * cases / f) for f in (upper_f, lower_f))
    p = special.fdtrc(n - 1, (n - 1) * (k - 1), cases / error)
    return Estimate(rho, ci_lower=float(low), ci_upper=float(high), p=float(p))


def _with_null_test(result: Estimate, kappa: float, null_variance: float) -> Estimate:
    z = float(kappa / math.sqrt(null_variance))
    return replace(result, statistic=z, p=2 * upper_tail(abs(z)))
