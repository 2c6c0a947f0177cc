"""Intervals and tests from an estimate and its variance, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self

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
# With few degrees of freedom a logit interval runs off to the far bound. An exact binomial interval
# at its most skewed, with one failure, reaches only 2.3 times as far as the symmetric one.
_MOST_SKEWED = 2.5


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


class Evidence(Protocol):
    """What the data say of each possible value. Its tests and its intervals always agree."""

    def tails(self, value: float) -> tuple[float, float]:
        """The one-sided p-values for the truth lying above this value, and below it."""

    def interval(self, level: float) -> tuple[float, float]: ...


@dataclass(frozen=True)
class Student:
    """An estimate with its standard error; given a `top`, on the logit scale from 0 to there."""

    estimate: float
    se: float
    df: float | None = None
    top: float | None = None

    def tails(self, value: float) -> tuple[float, float]:
        statistic = (self._scaled(self.estimate) - self._scaled(value)) / self._error
        if self.top is not None:
            least = abs(self.estimate - value) / (_MOST_SKEWED * self.se)
            statistic = math.copysign(max(abs(statistic), least), statistic)
        return upper_tail(statistic, self.df), upper_tail(-statistic, self.df)

    def interval(self, level: float) -> tuple[float, float]:
        centre, reach = (
            self._scaled(self.estimate),
            quantile((1 + level) / 2, self.df) * self._error,
        )
        if self.top is None:
            return centre - reach, centre + reach
        low, high = self.top * special.expit([centre - reach, centre + reach])
        furthest = _MOST_SKEWED * reach * self.se / self._error
        return max(float(low), self.estimate - furthest), min(float(high), self.estimate + furthest)

    @property
    def _error(self) -> float:
        if self.top is None:
            return self.se
        return self.se * self.top / (self.estimate * (self.top - self.estimate))

    def _scaled(self, value: float) -> float:
        if self.top is None:
            return value
        return float(special.logit(min(max(value / self.top, 0), 1)))


@dataclass(frozen=True)
class Widest:
    """Rejects only what every part rejects, so its interval spans all of theirs."""

    parts: Sequence[Evidence]

    def tails(self, value: float) -> tuple[float, float]:
        above, below = zip(*(part.tails(value) for part in self.parts), strict=True)
        return max(above), max(below)

    def interval(self, level: float) -> tuple[float, float]:
        lows, highs = zip(*(part.interval(level) for part in self.parts), strict=True)
        return min(lows), max(highs)


def judge(
    result: Estimate,
    hypothesis: Hypothesis,
    null: float = 0.0,
    margin: float | None = None,
    alpha: float = 0.05,
    lower_is_better: bool = False,
) -> Verdict:
    """Test a hypothesis about `result` with its own standard error, as `weigh` does."""
    if result.estimate is None or result.se is None:
        return weigh(None, hypothesis, null, margin)
    evidence = Student(result.estimate, result.se, result.df)
    offset = result.estimate - null
    if hypothesis == "equivalence":
        offset = (margin or 0) - abs(offset)
    elif hypothesis == "non-inferiority":
        offset = (margin or 0) + (-offset if lower_is_better else offset)
    verdict = weigh(evidence, hypothesis, null, margin, alpha, lower_is_better)
    return replace(verdict, statistic=offset / result.se)


def weigh(
    evidence: Evidence | None,
    hypothesis: Hypothesis,
    null: float = 0.0,
    margin: float | None = None,
    alpha: float = 0.05,
    lower_is_better: bool = False,
) -> Verdict:
    """Alpha is two-sided, so superiority and non-inferiority rest on one end of the 1 - alpha
    interval. Equivalence is two one-sided tests at alpha, which is the 1 - 2 alpha interval.
    """
    if hypothesis in ("non-inferiority", "equivalence") and not (margin and 0 < margin < math.inf):
        raise UserError(f"A test of {hypothesis} needs a positive margin, such as 0.05.")
    if evidence is None:
        return Verdict(hypothesis, null, margin, shown=False)
    level, room = 1 - alpha, margin or 0
    not_lower, not_higher = evidence.tails(null - room)[0], evidence.tails(null + room)[1]
    if hypothesis == "equivalence":
        p = max(not_lower, not_higher)
        shown, level = p < alpha, 1 - 2 * alpha
    elif hypothesis == "non-inferiority":
        p = not_higher if lower_is_better else not_lower
        shown = p < alpha / 2
    else:
        above, below = evidence.tails(null)
        p = min(2 * min(above, below), 1.0)
        shown = p < alpha and (hypothesis == "difference" or (below < above) == lower_is_better)
    return Verdict(hypothesis, null, margin, shown, p, level, *evidence.interval(level))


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
