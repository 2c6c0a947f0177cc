"""How many readers and cases a study needs, from a pilot or from assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from mammoreader.analysis.amounts import MEASURE_NAMES, amount
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import measure_values
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.power_statement import power_statement
from mammoreader.errors import UserError
from mammoreader.phrases import counted
from mammoreader.stats.inference import Hypothesis
from mammoreader.stats.performance import Metric
from mammoreader.stats.sample_size import Goal, Variability, cases_needed, detectable_effect, power

if TYPE_CHECKING:
    from mammoreader.study.protocol import Protocol

_READER_COUNTS = (3, 4, 5, 6, 8, 10, 12, 15, 20)
_MEASURES = ("auc", "accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class Size:
    """`cases` is None where no number of cases is enough for these readers."""

    readers: int
    cases: int | None
    power: float | None


@dataclass(frozen=True)
class SizePlan:
    """`power` is that of `readers` and `cases` for `goal.effect`; `needed` reaches `target`."""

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
    threshold: float | None = None,
    **assumptions: float,
) -> SizePlan:
    """Size a study of one modality against chance, or of two against each other.

    `assumptions` are those of `Variability.against_chance` or `Variability.between_modalities`.
    """
    if not 0 < target < 1:
        raise UserError("The power to reach must lie between 0 and 1, such as 0.8.")
    if effect is not None and not -1 < effect < 1:
        raise UserError("The effect must be a fraction: five points is 0.05.")
    if measure is not None and measure not in (*_MEASURES, "wafroc"):
        raise UserError(f"Power can be found for {', '.join(_MEASURES)} or, from a pilot, wafroc.")
    if pilot is None:
        measure = measure or ("accuracy" if modalities == 1 else "auc")
        variability, basis = _assumed(measure, modalities, assumptions)
        usual = (3, 80)
    else:
        if assumptions:
            raise UserError(
                f"A pilot replaces the assumptions; leave out {', '.join(assumptions)}."
            )
        data = pilot.analysed().decided_at(threshold)
        arms = data.design.hides_arms
        measure = measure or (
            "accuracy" if arms else "wafroc" if data.marks and not data.study else "auc"
        )
        usual = (len(data.ratings.readers), len(data.ratings.cases))
        modalities = len(data.ratings.modalities)
        variability = Variability.from_pilot(
            *measure_values(data, AnalysisPlan(measure)), cases=usual[1]
        )
        basis = (
            f"From a pilot of {counted(usual[0], 'reader')} and {counted(usual[1], 'case')}, with "
            "the same mix of cases. A small pilot's variances are themselves uncertain."
        )
    readers = usual[0] if readers is None else readers
    cases = usual[1] if cases is None else cases
    if effect is None:
        no_effect = hypothesis in ("non-inferiority", "equivalence")
        effect = 0.0 if no_effect else 0.1 if modalities == 1 else 0.05
    goal = Goal(effect, hypothesis, margin, alpha, fixed != "readers", fixed != "cases")
    achieved = power(variability, readers, cases, goal)
    needed = []
    for count in sorted({*_READER_COUNTS, readers}):
        enough = cases_needed(variability, count, goal, target)
        needed.append(
            Size(count, enough, power(variability, count, enough, goal) if enough else None)
        )
    return SizePlan(
        power_statement(variability, readers, cases, measure, goal, modalities == 1, target),
        basis,
        measure,
        readers,
        cases,
        goal,
        achieved,
        detectable_effect(variability, readers, cases, goal, target),
        target,
        needed,
        variability,
    )


def protocol_power(protocol: "Protocol", cases: int | None = None, positives: int = 0) -> str:
    """What the protocol's readers can and cannot show, for the wizard. Empty if unknown."""
    endpoint, readers, modalities = (
        protocol.endpoint,
        len(protocol.readers),
        len(protocol.modalities),
    )
    design, real, synthetic = (
        protocol.study_design,
        protocol.cases.real_count,
        protocol.cases.synthetic_count,
    )
    if cases is None and design.hides_arms:
        cases, positives = design.arm_cases(real, synthetic), synthetic
    against_chance = endpoint.measure in ("auc", "accuracy") and endpoint.null == 0.5
    if endpoint.measure not in _MEASURES or (modalities == 1 and not against_chance):
        return ""
    if not cases or cases < 2 or not readers:
        return ""
    own = {"prevalence": positives / cases} if 0 < positives < cases else {}
    variability, basis = _assumed(endpoint.measure, modalities, own)
    groups = protocol.reading.groups
    # In a split-plot design a reader reads a share of the cases, with a share of the readers.
    variability = Variability(variability.readers, variability.shared, variability.own * groups, 1)
    margin = endpoint.margin if endpoint.margin < 1 else 0
    goal = Goal(0, endpoint.hypothesis, margin, endpoint.alpha, readers_random=readers > 1)
    text = power_statement(variability, readers, cases, endpoint.measure, goal, modalities == 1)
    alone = " One reader's result says nothing of other readers." if readers == 1 else ""
    return f"{text}{alone} {basis}"


def _assumed(measure: str, modalities: int, given: dict[str, float]) -> tuple[Variability, str]:
    name, metric = MEASURE_NAMES[measure], cast(Metric, measure)
    if measure == "wafroc" or (modalities == 1 and measure not in ("auc", "accuracy")):
        raise UserError(f"Power for this {name} needs a pilot: give its study or table.")
    if modalities == 1:
        if unused := given.keys() - {"reader_sd", "correlation", "prevalence"}:
            raise UserError(f"{', '.join(unused)} applies to two modalities: add --modalities 2.")
        values = {"reader_sd": 0.05, "correlation": 0.2, "prevalence": 0.5} | given
        share = values["prevalence"]
        classes = "equal classes" if share == 0.5 else f"{share:.0%} positive cases"
        return Variability.against_chance(metric, **values), (
            f"This assumes {classes}, a standard deviation of {values['reader_sd']:g} between "
            f"readers’ true {name}, and a correlation of {values['correlation']:g} between two "
            "readers’ errors."
        )
    values = {
        "level": 0.85,
        "prevalence": 0.5,
        "reader_sd": 0.02,
        "correlation": 0.2,
        "pairing": 0.45,
    } | given
    return Variability.between_modalities(metric, **values), (
        f"This assumes {name} near {amount(measure, values['level'])}, {values['prevalence']:.0%} "
        f"positive cases, a standard deviation of {values['reader_sd']:g} between readers’ true "
        f"differences, and correlations of {values['pairing']:g} between a reader’s two modalities "
        f"and {values['correlation']:g} between two readers’ errors."
    )
