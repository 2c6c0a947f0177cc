"""Notes on what a user may not have meant: options that change nothing, and reversed ratings."""

from collections.abc import Sequence

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.readers import ReaderResult
from mammoreader.phrases import listed

_BY_LUCK = 0.001


def idle_options(data: ReaderData, plan: AnalysisPlan) -> list[str]:
    """`data` and `plan` are as `prepared` gives them."""
    margins = ("non-inferiority", "equivalence")
    several = len(data.ratings.modalities) > 1
    has_auc = any(
        each.measure == "auc" for each in (plan, *map(plan.further, plan.also + plan.then))
    )
    reasons = {
        "margin": (
            plan.margin and plan.hypothesis not in margins,
            f"it applies to {listed(margins)}",
        ),
        "null value": (plan.null is not None and several, "it applies to a single modality"),
        "permutation test": (
            plan.test == "permutation" and (several or not plan.permutable),
            "it tests one modality’s accuracy or empirical AUC against chance",
        ),
        f"{plan.method} method": (
            plan.method != "jackknife" and not has_auc,
            "it applies to the AUC, and the endpoint has the jackknife",
        ),
        "share for triage": (
            plan.triage != AnalysisPlan.triage and not plan.double_reading,
            "it applies to simulated double reading",
        ),
        "split by years of experience": (
            plan.experience_years and not data.traits,
            "nothing describes the readers",
        ),
    }
    notes = [f"The {name} was not used: {why}." for name, (idle, why) in reasons.items() if idle]
    if plan.threshold is not None and data.decisions is not None:
        calls = np.unique(data.decisions.values[data.decisions.read])
        if len(calls) == 1:
            notes.append(
                f"At a threshold of {plan.threshold:g}, every read is "
                f"{'positive' if calls[0] else 'negative'}."
            )
    return notes


def reversed_scales(results: Sequence[ReaderResult]) -> list[str]:
    """For a table, whose ratings can have been typed with the scale the other way round."""
    worse = [each.reader for each in results if _below_chance(each)]
    if not worse:
        return []
    return [
        f"The ratings of {listed([*dict.fromkeys(worse)])} were clearly worse than chance. Check "
        "that their scale is not reversed: higher must mean more positive."
    ]


def _below_chance(result: ReaderResult) -> bool:
    """Beyond what one of many guessing readers would show by luck."""
    auc = result.auc
    if auc is None or auc.estimate is None:
        return False
    return auc.estimate < 0.5 and (auc.estimate == 0 if auc.p is None else auc.p < _BY_LUCK)
