"""Intervals and tests from an estimate and its variance, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from scipy import special

from mammoreader.errors import UserError

Hypothesis = Literal["difference", "superiority", "non-inferiority", "equivalence"]

# Rounding leaves about 1e-17 of a variance that is exactly zero.
ZERO_VARIANCE = 1e-15
NO_VARIATION = "The results do not vary enough for their uncertainty to be estimated."
NEGATIVE_VARIANCE = (
    "The variance estimate is negative, as an unbiased estimate can be in a small study, so it "
    "gives no interval or test."
)
TOO_FEW_CASES = "There are too few cases of a class to estimate the uncertainty."


@dataclass(frozen=True)
class Estimate:
    """An estimate with its interval and, where a null value applies, its two-sided test.

    What the data cannot give is None, and `note` says why. `df` is None for a normal interval.
    """

    estimate: float | None
    variance: float | None = None
    se: float | None = None
    df: float | None = None
    ci_lower: float | None = None
    ci_upper: float | None = None
    statistic: float | None = None
    p: float | None = None
    note: str | None = None

    def clipped(self, low: float = 0.0, high: float = 1.0) -> Self:
        if self.ci_lower is None or self.ci_upper is None:
            return self
        return replace(self, ci_lower=max(self.ci_lower, low), ci_upper=min(self.ci_upper, high))

    def reversed(self) -> Self:
        """The same difference, taken the other way round."""
        return replace(
            self,
            estimate=_negated(self.estimate),
            statistic=_negated(self.statistic),
            ci_lower=_negated(self.ci_upper),
            ci_upper=_negated(self.ci_lower),
        )


@dataclass(frozen=True)
class Verdict:
    """A hypothesis test, with the interval whose ends decide it."""

    hypothesis: Hypothesis
    null: float
    margin: float | None
    shown: bool
    p: float | None = None
    level: float | None = None
    ci_lower: float | None = None
    ci_upper: float | None = None
    statistic: float | None = None


def infer(
    estimate: float,
    variance: float,
    df: float | None = None,
    alpha: float = 0.05,
    null: float | None = None,
) -> Estimate:
    """The t interval and test, or the normal ones if `df` is None or infinite."""
    estimate, variance = float(estimate), float(variance)
    if math.isnan(estimate):
        return Estimate(None, note="There are no reads to estimate this from.")
    if not math.isfinite(variance):
        return Estimate(estimate, note=TOO_FEW_CASES)
    if variance < -ZERO_VARIANCE:
        return Estimate(estimate, variance, note=NEGATIVE_VARIANCE)
    if variance <= ZERO_VARIANCE:
        return Estimate(estimate, 0.0, note=NO_VARIATION)
    df = float(df) if df is not None and math.isfinite(df) else None
    se = math.sqrt(variance)
    reach = quantile(1 - alpha / 2, df) * se
    result = Estimate(estimate, variance, se, df, estimate - reach, estimate + reach)
    if null is None:
        return result
    statistic = (estimate - null) / se
    return replace(result, statistic=statistic, p=2 * upper_tail(abs(statistic), df))


def judge(
    result: Estimate,
    hypothesis: Hypothesis,
    null: float = 0.0,
    margin: float | None = None,
    alpha: float = 0.05,
) -> Verdict:
    """Test a hypothesis about `result`, where higher is better.

    Alpha is two-sided, so superiority and non-inferiority rest on the lower end of the 1 - alpha
    interval. Equivalence is two one-sided tests at alpha, which is the 1 - 2 alpha interval.
    """
    if hypothesis in ("non-inferiority", "equivalence") and not (margin and 0 < margin < math.inf):
        raise UserError(f"A test of {hypothesis} needs a positive margin, such as 0.05.")
    if result.estimate is None or result.se is None:
        return Verdict(hypothesis, null, margin, shown=False)
    offset, se, df = result.estimate - null, result.se, result.df
    level = 1 - alpha
    if hypothesis == "equivalence":
        statistic = ((margin or 0) - abs(offset)) / se
        p = upper_tail(statistic, df)
        shown, level = p < alpha, 1 - 2 * alpha
    elif hypothesis == "non-inferiority":
        statistic = (offset + (margin or 0)) / se
        p = upper_tail(statistic, df)
        shown = p < alpha / 2
    else:
        statistic = offset / se
        p = 2 * upper_tail(abs(statistic), df)
        shown = p < alpha and (hypothesis == "difference" or offset > 0)
    reach = quantile((1 + level) / 2, df) * se
    low, high = result.estimate - reach, result.estimate + reach
    return Verdict(hypothesis, null, margin, shown, p, level, low, high, statistic)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down adjustment. A test that could not be made still counts in the family."""
    adjusted: list[float | None] = [None] * len(p_values)
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(p_values) - rank)))
        adjusted[index] = highest
    return adjusted


def quantile(probability: float, df: float | None = None) -> float:
    return float(special.ndtri(probability) if df is None else special.stdtrit(df, probability))


def upper_tail(statistic: float, df: float | None = None) -> float:
    return float(special.ndtr(-statistic) if df is None else special.stdtr(df, -statistic))


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 0.5:
        raise UserError(f"Alpha is {alpha:g}. It must lie between 0 and 0.5, such as 0.05.")


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value
