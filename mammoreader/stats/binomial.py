"""Exact intervals and tests for a proportion."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from mammoreader.stats.inference import Estimate, quantile
from mammoreader.stats.ratings import Flags, Floats, Indices


@dataclass(frozen=True)
class Proportion(Estimate):
    """`successes` of `trials`, with the Clopper-Pearson interval."""

    successes: int = 0
    trials: int = 0


def proportion(
    successes: int,
    trials: int,
    alpha: float = 0.05,
    null: float | None = None,
    design_effect: float = 1.0,
) -> Proportion:
    """A proportion with its exact interval and, given a null value, the exact two-sided test.

    Correlated trials, such as two breasts of one patient, count as `trials / design_effect`
    independent ones (Korn and Graubard, 1998).
    """
    successes, trials = int(successes), int(trials)
    if trials == 0:
        return Proportion(None, note="There are no reads to estimate this from.")
    hits, count = successes / design_effect, trials / design_effect
    low, high = clopper_pearson(hits, count, alpha)
    return Proportion(
        successes / trials,
        ci_lower=low,
        ci_upper=high,
        p=None if null is None else binomial_test(round(hits), max(round(count), 1), null),
        successes=successes,
        trials=trials,
    )


def clustered_proportion(
    outcomes: Flags, patients: Indices | None, alpha: float = 0.05, null: float | None = None
) -> Proportion:
    """A proportion of outcomes, its interval widened as far as a patient's outcomes go together."""
    hits, count, effect = int(outcomes.sum()), len(outcomes), 1.0
    if patients is not None and count:
        sizes = np.bincount(patients)
        if 0 < hits < count:
            residuals = np.bincount(patients, outcomes - hits / count)
            effect = float(residuals @ residuals) / (hits * (1 - hits / count))
        else:
            effect = float(sizes @ sizes) / count
    return proportion(hits, count, alpha, null, max(effect, 1.0))


def clopper_pearson(successes: float, trials: float, alpha: float = 0.05) -> tuple[float, float]:
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, alpha / 2) if successes > 0 else 0
    high = special.betaincinv(successes + 1, failures, 1 - alpha / 2) if failures > 0 else 1
    return float(low), float(high)


@dataclass(frozen=True)
class ExactShare:
    """The evidence of independent trials, whose interval is Clopper and Pearson's."""

    successes: int
    trials: int

    def tails(self, value: float) -> tuple[float, float]:
        share, failures = min(max(value, 0), 1), self.trials - self.successes
        above = special.bdtr(failures, self.trials, 1 - share)
        return float(above), float(special.bdtr(self.successes, self.trials, share))

    def interval(self, level: float) -> tuple[float, float]:
        return clopper_pearson(self.successes, self.trials, 1 - level)


def wilson(successes: int, trials: int, alpha: float = 0.05) -> tuple[float, float]:
    z = quantile(1 - alpha / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    reach = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def binomial_test(successes: int, trials: int, null: float = 0.5) -> float:
    counts = np.arange(trials + 1)
    log_weights = special.xlogy(counts, null) + special.xlog1py(trials - counts, -null)
    return _two_sided(_log_choose(trials, counts) + log_weights, successes)


def fisher_test(top_left: int, top_right: int, bottom_left: int, bottom_right: int) -> float:
    """Fisher's exact test of a two-by-two table."""
    top, bottom, left = top_left + top_right, bottom_left + bottom_right, top_left + bottom_left
    counts = np.arange(max(0, left - bottom), min(top, left) + 1)
    log_weights = _log_choose(top, counts) + _log_choose(bottom, left - counts)
    return _two_sided(log_weights, top_left - int(counts[0]))


def _log_choose(total: int, counts: Indices) -> Floats:
    return np.asarray(-special.betaln(counts + 1, total - counts + 1) - math.log(total + 1))


def _two_sided(log_weights: Floats, seen: int) -> float:
    """The chance of an outcome no likelier than the one seen."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights[log_weights <= log_weights[seen] + 1e-7].sum() / weights.sum())
