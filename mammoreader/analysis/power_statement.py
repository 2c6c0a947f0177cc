"""What a study of a given size can and cannot show, in plain words."""

from dataclasses import replace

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
        who = "these readers" if goal.permutation else "readers"
        found = f"that {who} beat chance if their true {name} is {amount(measure, 0.5 + smallest)}"
        margin = goal.margin or 0.1
    else:
        found = f"a difference in {name} if the true one is {gap(measure, smallest)}"
        margin = goal.margin or 0.05
    hypothesis: Hypothesis = (
        "non-inferiority" if goal.hypothesis == "non-inferiority" else "equivalence"
    )
    no_effect = replace(goal, effect=0, hypothesis=hypothesis, margin=margin)
    chance = power(variability, readers, cases, no_effect)
    claim = "equivalence to chance" if against_chance else hypothesis
    return (
        f"{size}, the study has {target:.0%} power to show {found} or more, and will often miss a "
        f"smaller effect. Its {1 - goal.alpha:.0%} interval will reach about "
        f"{gap(measure, reach)} either side of the estimate. If there is truly no effect, its "
        f"power to show {claim} within {gap(measure, margin)} is {min(chance, 0.99):.0%}"
        + ("." if chance >= target else ", so finding no difference would not show there is none.")
    )


def power_sentence(
    readers: int, cases: int, measure: str, goal: Goal, chance: float, against_chance: bool
) -> str:
    """The sentence for a protocol or a paper."""
    name, margin = MEASURE_NAMES[measure], gap(measure, goal.margin)
    if against_chance:
        truth = f"the true {name} is {amount(measure, 0.5 + goal.effect)}"
        beats = f"that {'these ' * goal.permutation}readers beat chance"
        aims = {"difference": beats, "superiority": beats}
    else:
        truth = f"the true difference in {name} is {gap(measure, goal.effect)}"
        aims = {"difference": "a difference", "superiority": "superiority"}
    aim = aims.get(goal.hypothesis, f"{goal.hypothesis} at a margin of {margin}")
    share = "over 99%" if chance > 0.99 else f"{chance:.0%}"
    return (
        f"{counted(readers, 'reader')} and {counted(cases, 'case')} give {share} power to show "
        f"{aim}, at an alpha of {goal.alpha:g}, if {truth}."
    )
