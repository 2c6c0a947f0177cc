"""The cheat-sheet paper's tests between two sets of runs (its Tables 6 and 7)."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats


class OneSided(NamedTuple):
    """An estimate, its 95% lower bound and p. All None if the runs do not vary."""

    estimate: float | None = None
    lower_bound: float | None = None
    p: float | None = None


def varies_more(first: Sequence[float], second: Sequence[float]) -> OneSided:
    """The F test that the first set's variance is the greater, as a ratio of variances."""
    if np.ptp(second) == 0:
        return OneSided()
    ratio = float(np.var(first, ddof=1) / np.var(second, ddof=1))
    df = (len(first) - 1, len(second) - 1)
    return OneSided(
        ratio, ratio / float(special.fdtri(*df, 0.95)), float(special.fdtrc(*df, ratio))
    )


def is_higher(first: Sequence[float], second: Sequence[float]) -> OneSided:
    """Welch's test that the first set's mean is the greater, as a difference of means."""
    if np.ptp(first) == np.ptp(second) == 0:
        return OneSided()
    with warnings.catch_warnings(action="ignore"):  # SciPy warns if one set does not vary.
        test = stats.ttest_ind(first, second, equal_var=False, alternative="greater")
    difference = float(np.mean(first) - np.mean(second))
    return OneSided(difference, float(test.confidence_interval().low), float(test.pvalue))


def normality_p(runs: Sequence[float]) -> float | None:
    """Shapiro and Wilk's p. The F test means little where this is small."""
    return float(stats.shapiro(runs).pvalue) if len(runs) > 2 and np.ptp(runs) else None
