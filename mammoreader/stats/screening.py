"""From a study's decisions to a screening programme's figures."""

from collections.abc import Callable

import numpy as np

from mammoreader.stats.performance import Performance, mean_deviations, ratio
from mammoreader.stats.ratings import Floats, Ratings

Rule = Callable[[Floats, Floats], Floats]
"""From the positive votes on each case and the readers who voted, the chance of some outcome."""


def screening_figures(decisions: Ratings, prevalence: float) -> dict[str, Performance]:
    """Predictive values, and the rates of recall and of detection.

    Each follows from the readers' mean sensitivity and specificity. A reader's own figure is its
    linear approximation there (the delta method), which stays finite if she recalled no negative.
    """
    shape = decisions.values.shape[:2]
    (true, true_errors), (false, false_errors) = (
        mean_deviations(decisions.with_values(np.where(members, decisions.values, np.nan)))
        for members in (decisions.truth, ~decisions.truth)
    )
    shares = np.array([prevalence, 1 - prevalence])
    recalls = (shares[:, None] * [true, false]).reshape(2, *shape)
    errors = (shares[:, None, None] * [true_errors, false_errors]).reshape(2, *shape, -1)
    present = ~np.isnan(recalls).any(axis=0)
    found, alarms = ratio(np.where(present, recalls, 0).sum(axis=2), present.sum(axis=1))
    recalled, cleared, ones = found + alarms, shares[1] - alarms, np.ones(len(found))
    values_and_slopes = {
        "ppv": (ratio(found, recalled), ratio(np.array([alarms, -found]), recalled**2)),
        "npv": (
            ratio(cleared, 1 - recalled),
            ratio(np.array([cleared, found - prevalence]), (1 - recalled) ** 2),
        ),
        "recall_rate": (recalled, np.array([ones, ones])),
        "detection_rate": (found, np.array([ones, 0 * ones])),
    }
    offsets = recalls - np.array([found, alarms])[:, :, None]
    figures = {}
    for name, (value, slopes) in values_and_slopes.items():
        estimates = value[:, None] + np.einsum("cm,cmr->mr", slopes, offsets)
        deviations = np.einsum("cm,cmru->mru", slopes, errors).reshape(estimates.size, -1)
        figures[name] = Performance.of(decisions, estimates, deviations @ deviations.T, False)
    return figures


def drawn(votes: Floats, readers: Floats, count: int) -> Floats:
    """The chance that `count` different readers, drawn at random, are all among these votes."""
    chances = [ratio(votes - taken, readers - taken) for taken in range(count)]
    return np.asarray(np.prod(chances, axis=0))


def over_teams(rule: Rule, decisions: Floats) -> Floats:
    """A rule's outcome over every team of readers, as one value for each reader and case.

    These are the jackknife's pseudo-values over readers. Their mean is the outcome, and their
    spread is how much it depends on who reads. Where a case has no reader to spare, it has none.
    """
    read = ~np.isnan(decisions)
    votes, readers = np.nansum(decisions, axis=0), read.sum(axis=0).astype(float)
    whole, without = rule(votes, readers), rule(votes - decisions, readers - read)
    spread = np.nan_to_num((readers - 1) * (whole - without))
    return np.where(read, whole + spread, np.nan)
