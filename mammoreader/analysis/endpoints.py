"""The primary, co-primary and ordered endpoints, each with its test and what may be claimed."""

from dataclasses import dataclass, replace
from typing import Literal

from mammoreader.analysis.amounts import MEASURE_NAMES
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import Headlines, MeasuredPlan, measured
from mammoreader.analysis.hypotheses import HypothesisTest, planned_test
from mammoreader.analysis.measures import chance_accuracy, measure_name
from mammoreader.analysis.missing import counted_wrong
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.statements import Wording
from mammoreader.errors import UserError
from mammoreader.stats.orh import Mrmc
from mammoreader.study.measures import OF_DECISIONS, OF_MARKS, WITHOUT_TRUTH

Role = Literal["primary", "co-primary", "ordered"]


@dataclass(frozen=True)
class IntentionToDiagnose:
    """The same test with the `reads` that gave no result counted as wrong."""

    reads: int
    finding: HypothesisTest
    headlines: Headlines
    overturns: bool
    statement: str


@dataclass(frozen=True)
class EndpointResult:
    """An ordered endpoint is `reached` if every one before it is `claimed`. A claim needs the
    endpoint to be reached, its test to pass, and the intention-to-diagnose analysis to agree.

    `name` is the measure's, in full. `statement` is a sentence that starts in lower case.
    """

    role: Role
    plan: AnalysisPlan
    name: str
    finding: HypothesisTest
    measure: Mrmc
    headlines: Headlines
    statement: str
    reached: bool
    claimed: bool
    intention_to_diagnose: IntentionToDiagnose | None = None


def endpoint_results(data: ReaderData, plan: AnalysisPlan) -> list[EndpointResult]:
    """No test needs a correction: co-primary endpoints must all pass, and ordered ones in turn."""
    found = [_endpoint("primary", data, plan)]
    plan = replace(plan, compare=found[0].plan.compare)
    found += [_endpoint("co-primary", data, plan.further(each)) for each in plan.also]
    for each in plan.then:
        reached = all(earlier.claimed for earlier in found)
        found.append(_endpoint("ordered", data, plan.further(each), reached))
    return found


def people_of(data: ReaderData, plan: AnalysisPlan) -> ReaderData:
    """The readers' reads, in the plan's unit. Marks, times and a model's scores are a case's."""
    of_cases = plan.measure in (*OF_MARKS, "reading_time") or {*(plan.compare or ())} & {
        *data.models
    }
    of_decisions = plan.measure in OF_DECISIONS and not plan.on_curve and plan.threshold is None
    if data.breasts and of_decisions and data.breasts.decisions is None:
        of_cases = True  # One decision was given for both breasts.
    if data.breasts and plan.unit == "breast" and not of_cases:
        data = replace(data.breasts, study=data.study)
    return data.decided_at(plan.threshold)


def prepared(data: ReaderData, plan: AnalysisPlan) -> tuple[ReaderData, AnalysisPlan]:
    """Everyone's reads as the endpoint needs them, and its plan checked against them."""
    data = people_of(data, plan)
    modalities = data.ratings.modalities
    models = [name for name in data.models if name not in modalities]
    plan = plan.resolved(modalities, models)
    if plan.hypothesis != "difference" and not plan.compare and plan.null_value is None:
        raise UserError(f"A test of {plan.hypothesis} needs a value to test against: give --null.")
    if compared := [name for name in plan.compare or () if name in models]:
        if len(compared) > 1:
            raise UserError("Compare one model with the readers.")
        if plan.measure in (*OF_MARKS, *WITHOUT_TRUTH):
            raise UserError(
                f"A model’s score gives no {MEASURE_NAMES[plan.measure]} to compare with the "
                "readers’. Choose a measure of accuracy, such as the AUC."
            )
        if plan.method == "u-statistic":
            raise UserError(
                "The U-statistic needs several readers on each side, and a model is one."
            )
        if plan.measure in OF_DECISIONS and not plan.on_curve and plan.model_threshold is None:
            raise UserError(
                f"The model’s {plan.measure.replace('_', ' ')} needs --model-threshold, its lowest "
                "score that counts as positive."
            )
        data = data.with_model(compared[0], plan.model_threshold)
    return data, _against_chance(data.analysed(), plan)


def _against_chance(data: ReaderData, plan: AnalysisPlan) -> AnalysisPlan:
    tested = plan.null is None or (plan.test == "permutation" and plan.permutable)
    if plan.measure == "accuracy" and tested and len(data.ratings.modalities) == 1:
        return replace(plan, measure=chance_accuracy(data, plan))
    return plan


def _endpoint(
    role: Role, data: ReaderData, plan: AnalysisPlan, reached: bool = True
) -> EndpointResult:
    data, plan = prepared(data, plan)
    data = data.analysed()
    found = measured(data, plan, plan.null_value)
    finding = planned_test(found)
    wording = Wording(data, found, finding)
    strict = _intention_to_diagnose(data, found, finding)
    statement = wording.statement()
    if not reached:
        statement = wording.untested("an earlier endpoint was not met")
    elif strict and strict.overturns:
        statement = wording.overturned(strict.statement)
    claimed = reached and finding.shown and not (strict and strict.overturns)
    if finding.verdict and not claimed:
        finding = replace(finding, verdict=replace(finding.verdict, shown=False))
    name, shown = measure_name(data, plan), found.headlines()
    return EndpointResult(
        role, plan, name, finding, found.result, shown, statement, reached, claimed, strict
    )


def _intention_to_diagnose(
    data: ReaderData, found: MeasuredPlan, finding: HypothesisTest
) -> IntentionToDiagnose | None:
    worst, reads = counted_wrong(data, found.plan)
    if not reads:
        return None
    again = measured(worst, found.plan, found.plan.null_value)
    strict = planned_test(again)
    turned = found.plan.hypothesis == "difference" and _order(again, strict) != _order(
        found, finding
    )
    overturns = finding.shown and (turned or not strict.shown)
    statement = Wording(worst, again, strict).with_wrong(reads)
    return IntentionToDiagnose(reads, strict, again.headlines(), overturns, statement)


def _order(found: MeasuredPlan, finding: HypothesisTest) -> object:
    """What a two-sided claim says: which side of the null, or which modality is the best."""
    if len(finding.modalities) > 2:
        return max(finding.modalities, key=lambda name: found.result.of([name]).estimate or 0)
    return finding.verdict and (finding.result.estimate or 0) > finding.verdict.null
