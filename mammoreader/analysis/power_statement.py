"""What a study of a given size can and cannot show, in plain words."""

from mammoreader.analysis.amounts import MEASURE_NAMES, amount, gap
from mammoreader.phrases import counted
from mammoreader.stats.inference import Hypothesis, quantile
from mammoreader.stats.sample_size import (
    Goal,
    Variability,
    detectable_effect,
    power,
    precision,
)


def power_statement(
    variability: Variability,
    readers: int,
    cases: int,
    measure: str,
    goal: Goal,
    against_chance: bool,
    target: float = 0.8,
) -> str:
    size = f"With {counted(readers, 'reader')} and {counted(cases, 'case')}"
    name = MEASURE_NAMES[measure]
    smallest = detectable_effect(variability, readers, cases, goal, target)
    se, df = precision(variability, readers, cases, goal)
    reach = quantile(1 - goal.alpha / 2, df) * se
    if smallest >= 0.5:
        return f"{size}, the study is too small to show any plausible difference in {name}."
    if against_chance:
        found = (
            f"that readers beat chance if their true {name} is {amount(measure, 0.5 + smallest)}"
        )
        margin = goal.margin or 0.1
    else:
        found = f"a difference in {name} if the true one is {gap(measure, smallest)}"
        margin = goal.margin or 0.05
    hypothesis: Hypothesis = (
        "non-inferiority" if goal.hypothesis == "non-inferiority" else "equivalence"
    )
    no_effect = Goal(0, hypothesis, margin, goal.alpha, goal.readers_random, goal.cases_random)
    chance = power(variability, readers, cases, no_effect)
    claim = "equivalence to chance" if against_chance else hypothesis
    return (
        f"{size}, the study has {target:.0%} power to show {found} or more, and will often miss a "
        f"smaller effect. Its {1 - goal.alpha:.0%} interval will reach about "
        f"{gap(measure, reach)} either side of the estimate. If there is truly no effect, its "
        f"power to show {claim} within {gap(measure, margin)} is {min(chance, 0.99):.0%}"
        + ("." if chance >= target else ", so finding no difference would not show there is none.")
    )
