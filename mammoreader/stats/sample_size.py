"""Power and sample size for multi-reader studies (Hillis, Obuchowski and Berbaum, 2011)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from mammoreader.errors import UserError
from mammoreader.stats.curve_index import CurveIndex
from mammoreader.stats.inference import Hypothesis, check_alpha, quantile
from mammoreader.stats.orh import mrmc, reader_figures
from mammoreader.stats.performance import Metric
from mammoreader.stats.ratings import Ratings

MAX_CASES = 20_000


@dataclass(frozen=True)
class Variability:
    """Variances of one reader's result (or difference between two modalities) on `cases` cases.

    `readers` does not shrink with more cases, and `shared` does not shrink with more readers.
    `own` is the rest of the case error.
    """

    readers: float
    shared: float
    own: float
    cases: int

    @classmethod
    def from_pilot(
        cls, ratings: Ratings, metric: Metric | CurveIndex = "auc", cases: int | None = None
    ) -> Self:
        """From a pilot's jackknife components; negative estimates count as 0.

        Give `cases` where the ratings' columns are lesions, not cases.
        """
        count = cases or len(ratings.cases)
        if len(ratings.modalities) > 1:
            parts = mrmc(ratings, metric).components
            if parts is not None:
                parts = parts.floored(len(ratings.modalities))
                shared = max(parts.cov2 - parts.cov3, 0)
                own = parts.var_error - parts.cov1 - shared
                return cls(2 * max(parts.var_tr, 0), 2 * shared, 2 * max(own, 0), count)._checked()
        elif len(ratings.readers) > 1:
            figures = reader_figures(ratings, metric)
            block = figures.covariance[0, :, 0]
            if np.isfinite(block).all() and np.isfinite(figures.estimates).all():
                shared = max(float(block[~np.eye(len(block), dtype=bool)].mean()), 0)
                own = max(float(np.diag(block).mean()) - shared, 0)
                readers = max(float(figures.estimates.var(ddof=1)) - own, 0)
                return cls(readers, shared, own, count)._checked()
        raise UserError(
            "A pilot needs two or more readers, each with two or more cases of both classes in "
            "every modality."
        )

    @classmethod
    def against_chance(
        cls, metric: Metric, reader_sd: float, correlation: float, prevalence: float = 0.5
    ) -> Self:
        """For accuracy or AUC near 0.5, where their variance is largest.

        `correlation` is between two readers' errors on the same cases.
        """
        _check_assumptions(reader_sd, correlation)
        if not 0 < prevalence < 1:
            raise UserError("The prevalence must lie between 0 and 1.")
        # The Mann-Whitney statistic's variance under the null, times the number of cases.
        error = 1 / (12 * prevalence * (1 - prevalence)) if metric == "auc" else 1 / 4
        return cls(reader_sd**2, correlation * error, (1 - correlation) * error, 1)

    @classmethod
    def between_modalities(
        cls,
        metric: Metric,
        level: float,
        prevalence: float,
        reader_sd: float,
        correlation: float,
        pairing: float,
    ) -> Self:
        """For a difference between two modalities whose metric is near `level`.

        `reader_sd` is the spread of readers' true differences, `correlation` is between two
        readers' errors in that difference, and `pairing` between one reader's two modalities.
        """
        _check_assumptions(reader_sd, correlation, pairing)
        if not (0 < level < 1 and 0 < prevalence < 1):
            raise UserError("The expected level and the prevalence must lie between 0 and 1.")
        error = case_error(metric, level, prevalence) * 2 * (1 - pairing)
        return cls(reader_sd**2, correlation * error, (1 - correlation) * error, 1)

    def scaled(self, factor: float) -> Self:
        """With the error that comes from the cases multiplied."""
        return replace(self, shared=self.shared * factor, own=self.own * factor)

    def _checked(self) -> Self:
        if self.shared + self.own <= 0:
            raise UserError(
                "The pilot's results do not vary over cases, so it cannot size a study."
            )
        return self


def case_error(metric: str, level: float, prevalence: float) -> float:
    """The variance of one reader's result, times the number of cases."""
    if metric == "auc":
        # Obuchowski's (1994) variance for rating data.
        a_squared = 2 * quantile(level) ** 2
        by_class = (5 * a_squared + 8) / prevalence + (a_squared + 8) / (1 - prevalence)
        return 0.0099 * math.exp(-a_squared / 2) * by_class
    share = {"sensitivity": prevalence, "specificity": 1 - prevalence}.get(metric, 1)
    return level * (1 - level) / share


@dataclass(frozen=True)
class Goal:
    """What a study should show, if the true difference from the null is `effect`.

    With `permutation`, the test is of the readers who take part, who are still a chance draw.
    """

    effect: float
    hypothesis: Hypothesis = "difference"
    margin: float = 0.0
    alpha: float = 0.05
    readers_random: bool = True
    cases_random: bool = True
    permutation: bool = False


def precision(
    variability: Variability, readers: int, cases: int, goal: Goal
) -> tuple[float, float | None]:
    """The expected standard error and degrees of freedom."""
    random = goal.readers_random and not goal.permutation
    if readers < (2 if random else 1) or cases < 2:
        raise UserError("A study needs at least 2 cases, and 2 readers to speak for other readers.")
    scale = variability.cases / cases
    between = (variability.readers * random + scale * variability.own) / readers
    variance = between + scale * variability.shared * goal.cases_random
    if goal.permutation:
        return math.sqrt(variance), max(cases - 2, 1)
    if not random or between == 0:
        return math.sqrt(variance), None
    return math.sqrt(variance), (readers - 1) * (variance / between) ** 2


def power(variability: Variability, readers: int, cases: int, goal: Goal) -> float:
    """The chance that the study shows what the goal asks."""
    check_alpha(goal.alpha)
    if goal.hypothesis in ("non-inferiority", "equivalence") and not 0 < goal.margin < 1:
        raise UserError(f"Power for {goal.hypothesis} needs a margin between 0 and 1.")
    se, df = precision(variability, readers, cases, goal)
    if goal.permutation:
        # The count of right answers moves in steps, which costs the test half a step.
        spread = math.sqrt(se**2 + variability.readers / readers)
        return _permutation_power(se, df, spread, 1 / (readers * cases), goal)
    if goal.hypothesis == "equivalence":
        return _equivalence_power(se, df, goal)
    critical = quantile(1 - goal.alpha / 2, df)
    if goal.hypothesis == "difference":
        return sum(_exceeds(critical, side * goal.effect / se, df) for side in (1, -1))
    margin = goal.margin if goal.hypothesis == "non-inferiority" else 0
    return _exceeds(critical, (goal.effect + margin) / se, df)


def cases_needed(
    variability: Variability, readers: int, goal: Goal, target: float = 0.8
) -> int | None:
    """The fewest cases that give the target power; None if `MAX_CASES` do not."""
    # Power can fall again as cases grow, because the degrees of freedom shrink: step, then bisect.
    low, high = 1, 2
    while power(variability, readers, high, goal) <= target:
        if high == MAX_CASES:
            return None
        low, high = high, min(math.ceil(high * 1.1), MAX_CASES)
    while high - low > 1:
        middle = (low + high) // 2
        if power(variability, readers, middle, goal) > target:
            high = middle
        else:
            low = middle
    return high


def detectable_effect(
    variability: Variability, readers: int, cases: int, goal: Goal, target: float = 0.8
) -> float:
    """The smallest true difference that a two-sided test finds with the target power."""
    se, df = precision(variability, readers, cases, goal)
    spread = se + math.sqrt(variability.readers) + 1 / cases
    low, high = 0.0, (2 * quantile(1 - goal.alpha / 2, df) + 10) * spread
    for _ in range(45):
        middle = (low + high) / 2
        tried = replace(goal, effect=middle, hypothesis="difference")
        enough = power(variability, readers, cases, tried) > target
        low, high = (low, middle) if enough else (middle, high)
    return high


def _permutation_power(
    se: float, df: float | None, spread: float, loss: float, goal: Goal
) -> float:
    def above(value: float) -> float:
        return float(special.ndtr((goal.effect - value) / spread))

    if goal.hypothesis == "equivalence":
        room = max(goal.margin - quantile(1 - goal.alpha, df) * se, 0)
        return above(-room) - above(room)
    critical = quantile(1 - goal.alpha / 2, df) * se + loss
    if goal.hypothesis == "difference":
        return above(critical) + 1 - above(-critical)
    return above(critical - goal.margin * (goal.hypothesis == "non-inferiority"))


def _equivalence_power(se: float, df: float | None, goal: Goal) -> float:
    """Both one-sided tests pass, averaged over the ratio of the estimated to the true error."""
    ratios = 1.0 if df is None else np.sqrt(special.chdtri(df, (np.arange(200) + 0.5) / 200) / df)
    room = np.maximum(goal.margin / se - quantile(1 - goal.alpha, df) * ratios, 0)
    centre = goal.effect / se
    return float(np.mean(special.ndtr(room - centre) - special.ndtr(-room - centre)))


def _exceeds(critical: float, centre: float, df: float | None) -> float:
    """The chance that a t statistic with this non-centrality passes the critical value."""
    if df is None:
        return float(special.ndtr(centre - critical))
    chance = float(special.nctdtr(df, -centre, -critical))
    # Far in the tails the series does not converge, and the answer is 0 or 1.
    return float(centre > critical) if math.isnan(chance) else chance


def _check_assumptions(reader_sd: float, *correlations: float) -> None:
    if not 0 <= reader_sd < 1 or not all(0 <= value < 1 for value in correlations):
        raise UserError("The readers' spread and each correlation must be from 0 to below 1.")
