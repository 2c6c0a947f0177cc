"""How many readers and cases a study needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.power_statement import power_sentence, power_statement
from mammoreader.analysis.size_basis import PILOT_MEASURES, SizeBasis, assumed, from_pilot
from mammoreader.errors import UserError
from mammoreader.stats.inference import Hypothesis
from mammoreader.stats.sample_size import Goal, Variability, cases_needed, detectable_effect, power
from mammoreader.study.measures import can_permute

if TYPE_CHECKING:
    from mammoreader.study.protocol import Protocol

_READER_COUNTS = (3, 4, 5, 6, 8, 10, 12, 15, 20)
_OF_A_PILOT = ("threshold", "specificity", "sensitivity", "fit", "compare")


@dataclass(frozen=True)
class Size:
    """`cases` is None where no number of cases is enough for these readers."""

    readers: int
    cases: int | None
    power: float | None


@dataclass(frozen=True)
class SizePlan:
    """`power` is that of `readers` and `cases` for `goal.effect`; `needed` reaches `target`.

    `sentence` says so in brief, and `statement` says what else the study can and cannot show.
    """

    statement: str
    basis: str
    measure: str
    readers: int
    cases: int
    goal: Goal
    power: float
    detectable_effect: float
    target: float
    needed: Sequence[Size]
    variability: Variability
    sentence: str

    def curves(self) -> dict[int, tuple[list[int], list[float]]]:
        """For this number of readers and a few more, numbers of cases and the power of each."""
        enough = next(size.cases for size in self.needed if size.readers == self.readers)
        most = max(2 * self.cases, min(round(1.25 * (enough or 0)), 5 * self.cases))
        cases = np.unique(np.linspace(max(most / 25, 4), max(most, 8), 40).astype(int)).tolist()
        return {
            readers: (cases, [power(self.variability, readers, each, self.goal) for each in cases])
            for readers in (self.readers, self.readers + 2, 2 * self.readers + 4)
        }


def size_study(
    pilot: ReaderData | None = None,
    *,
    readers: int | None = None,
    cases: int | None = None,
    effect: float | None = None,
    measure: str | None = None,
    modalities: int = 1,
    hypothesis: Hypothesis = "difference",
    margin: float = 0.0,
    alpha: float = 0.05,
    target: float = 0.8,
    fixed: str | None = None,
    test: str | None = None,
    groups: int = 1,
    **given: Any,
) -> SizePlan:
    """Size a study of one modality against chance, or of two against each other.

    `given` are the assumptions or, with a pilot, how its measure is found. In a split-plot design
    each of the `groups` of readers has its own share of the cases.
    """
    if not 0 < target < 1:
        raise UserError("The power to reach must lie between 0 and 1, such as 0.8.")
    if effect is not None and not -1 < effect < 1:
        raise UserError("The effect must be a fraction: five points is 0.05.")
    if measure is not None and measure not in PILOT_MEASURES:
        raise UserError(f"Power can be found for {', '.join(PILOT_MEASURES)}.")
    if pilot is None:
        if unused := given.keys() & _OF_A_PILOT:
            raise UserError(f"The {min(unused)} applies to a pilot: give its study or table.")
        basis = assumed(measure or ("accuracy" if modalities == 1 else "auc"), modalities, given)
        usual, turing = (3, 80), basis.measure == "accuracy"
    else:
        pilot = pilot.analysed()
        basis, turing = _of_pilot(pilot, measure, given), pilot.design.hides_arms
        usual = (len(pilot.ratings.readers), len(pilot.ratings.cases))
    can = basis.modalities == 1 and can_permute(basis.measure, 0.5) and not fixed
    if test == "permutation" and not can:
        raise UserError("The permutation test is of one modality’s accuracy or AUC against chance.")
    if effect is None:
        no_effect = hypothesis in ("non-inferiority", "equivalence")
        effect = 0.0 if no_effect else 0.1 if basis.modalities == 1 else 0.05
    shuffles = test == "permutation" if test else can and turing
    goal = Goal(effect, hypothesis, margin, alpha, fixed != "readers", fixed != "cases", shuffles)
    split = replace(basis.variability, own=basis.variability.own * groups)
    size = (usual[0] if readers is None else readers, usual[1] if cases is None else cases)
    return _sized(replace(basis, variability=split), *size, goal, target)


def _of_pilot(pilot: ReaderData, measure: str | None, given: Mapping[str, Any]) -> SizeBasis:
    if unused := given.keys() - {*_OF_A_PILOT, "prevalence"}:
        raise UserError(f"A pilot replaces the assumptions; leave out {', '.join(unused)}.")
    own: dict[str, Any] = {"measure": measure or pilot.usual.get("measure", "auc")}
    if pilot.study and not measure and pilot.study.protocol.endpoint.measure in PILOT_MEASURES:
        keys = ("measure", "specificity", "sensitivity", "fit")
        own = {key: getattr(pilot.study.protocol.endpoint, key) for key in keys}
    plan = AnalysisPlan(**own | {key: given[key] for key in given.keys() & _OF_A_PILOT})
    plan = plan.resolved(pilot.ratings.modalities)
    return from_pilot(pilot.decided_at(plan.threshold), plan, given.get("prevalence"))


def _sized(basis: SizeBasis, readers: int, cases: int, goal: Goal, target: float) -> SizePlan:
    variability, measure, alone = basis.variability, basis.measure, basis.modalities == 1
    achieved, needed = power(variability, readers, cases, goal), []
    for count in sorted({*_READER_COUNTS, readers}):
        enough = cases_needed(variability, count, goal, target)
        reached = power(variability, count, enough, goal) if enough else None
        needed.append(Size(count, enough, reached))
    return SizePlan(
        power_statement(variability, readers, cases, measure, goal, alone, target),
        basis.words,
        measure,
        readers,
        cases,
        goal,
        achieved,
        detectable_effect(variability, readers, cases, goal, target),
        target,
        needed,
        variability,
        power_sentence(readers, cases, measure, goal, achieved, alone),
    )


def size_protocol(
    protocol: "Protocol",
    count: int | None = None,
    positives: int = 0,
    pilot: ReaderData | None = None,
    **changes: Any,
) -> SizePlan:
    """The power of a protocol's own endpoint, with its readers and its `count` of cases."""
    endpoint, design, arms = protocol.endpoint, protocol.study_design, protocol.cases
    if count is None and design.hides_arms:
        count = design.arm_cases(arms.real_count, arms.synthetic_count)
        positives = arms.synthetic_count if design.mixes_arms else 0
    if not (count and (protocol.readers or "readers" in changes)):
        raise UserError("Choose the images and name the readers to see what the study could show.")
    modalities = min(len(protocol.modalities), 2) if not endpoint.compare else 2
    if modalities == 1 and not can_permute(endpoint.measure, endpoint.null):
        raise UserError("There is no power calculation for this endpoint.")
    if pilot and min(len(pilot.ratings.modalities), 2) != modalities:
        raise UserError("The pilot must compare modalities if the study does, and not otherwise.")
    options: dict[str, Any] = {
        name: getattr(endpoint, name) for name in ("measure", "hypothesis", "margin", "alpha")
    }
    options |= {"readers": len(protocol.readers), "cases": count, "modalities": modalities}
    options |= {"groups": protocol.reading.groups}
    if modalities == 1 and "fixed" not in changes:
        options["test"] = endpoint.test
    if len(protocol.readers) == 1 and options.get("test") != "permutation":
        options["fixed"] = "readers"
    if 0 < positives < count:
        options["prevalence"] = positives / count
    if pilot or endpoint.specificity or endpoint.sensitivity:
        options |= {name: getattr(endpoint, name) for name in ("specificity", "sensitivity", "fit")}
    return size_study(pilot, **options | changes)


def protocol_power(protocol: "Protocol", cases: int | None = None, positives: int = 0) -> str:
    """What the protocol's readers can and cannot show. Empty if unknown."""
    try:
        plan = size_protocol(protocol, cases, positives)
    except UserError:
        return ""
    alone = " One reader's result says nothing of other readers." if plan.readers == 1 else ""
    return f"{plan.statement}{alone} {plan.basis}"
