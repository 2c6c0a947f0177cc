"""Exact intervals and tests for a proportion."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from mammoreader.stats.inference import Estimate, quantile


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


def clopper_pearson(successes: float, trials: float, alpha: float = 0.05) -> tuple[float, float]:
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, alpha / 2) if successes > 0 else 0
    high = special.betaincinv(successes + 1, failures, 1 - alpha / 2) if failures > 0 else 1
    return float(low), float(high)


def wilson(successes: int, trials: int, alpha: float = 0.05) -> tuple[float, float]:
    z = quantile(1 - alpha / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    reach = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def binomial_test(successes: int, trials: int, null: float = 0.5) -> float:
    """The chance of an outcome no likelier than the one seen."""
    counts = np.arange(trials + 1)
    log_chances = (
        special.xlogy(counts, null)
        + special.xlog1py(trials - counts, -null)
        - special.betaln(counts + 1, trials - counts + 1)
        - math.log(trials + 1)
    )
    as_unlikely = log_chances <= log_chances[successes] + 1e-7
    return 1.0 if as_unlikely.all() else min(float(np.exp(log_chances[as_unlikely]).sum()), 1.0)
