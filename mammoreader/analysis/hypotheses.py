"""The primary test, and the secondary tests corrected for their number."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from mammoreader.analysis.measures import CHANCE
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats.inference import Estimate, Verdict, holm, judge
from mammoreader.stats.orh import Mrmc, Omnibus

NOTABLY_WIDER = 1.1


@dataclass(frozen=True)
class HypothesisTest:
    """A modality against a null value, two modalities (first minus second), or all of them.

    `verdict` is None where there is no value to test against. `case_floor` is the same test with
    readers fixed, where that is notably stricter; `overruled` says that it alone failed.
    """

    measure: str
    modalities: tuple[str, ...]
    result: Estimate
    verdict: Verdict | None
    omnibus: Omnibus | None = None
    p_holm: float | None = None
    case_floor: Verdict | None = None
    overruled: bool = False


def planned_test(plan: AnalysisPlan, result: Mrmc) -> HypothesisTest:
    names = plan.compare or tuple(result.per_modality)
    null = 0.0 if len(names) > 1 else null_value(plan)
    if len(names) > 2:
        own = _all_equal(result, plan.alpha)
        finding = HypothesisTest(plan.measure, names, Estimate(None), own, result.test)
        fixed = result.fixed_readers and _all_equal(result.fixed_readers, plan.alpha)
        return _held_to(finding, fixed if fixed and own.shown and not fixed.shown else None)
    if null is None:
        return HypothesisTest(plan.measure, names, result.of(names), None)

    def verdict(estimate: Estimate) -> Verdict:
        return judge(estimate, plan.hypothesis, null, plan.margin, plan.alpha)

    finding = HypothesisTest(plan.measure, names, result.of(names), verdict(result.of(names)))
    floor = result.case_floor(names)
    held = _held_to(finding, verdict(floor) if floor else None)
    return held if held.overruled or result.case_floor(names, NOTABLY_WIDER) else finding


def _all_equal(result: Mrmc, alpha: float) -> Verdict:
    adjusted = holm([pair.result.p for pair in result.differences])
    p = result.test.p if result.test else min((p for p in adjusted if p is not None), default=None)
    return Verdict("difference", 0.0, None, p is not None and p < alpha, p)


def _held_to(finding: HypothesisTest, floor: Verdict | None) -> HypothesisTest:
    """What is not shown even for these readers is not claimed for readers in general."""
    if floor is None or finding.verdict is None:
        return finding
    verdict = replace(finding.verdict, shown=finding.verdict.shown and floor.shown)
    overruled = verdict != finding.verdict
    return replace(finding, verdict=verdict, case_floor=floor, overruled=overruled)


def null_value(plan: AnalysisPlan) -> float | None:
    return CHANCE.get(plan.measure) if plan.null is None else plan.null


def secondary_tests(
    plan: AnalysisPlan, measures: Mapping[str, Mrmc], against_chance: tuple[str, ...]
) -> list[HypothesisTest]:
    """Every other comparison, two-sided, with Holm's correction over all of them."""
    findings = []
    for measure, result in measures.items():
        if measure in ("positive_rate", "afroc") and measure != plan.measure:
            continue
        names = tuple(result.per_modality)
        if len(names) == 1 and measure in against_chance and measure != plan.measure:
            mean = result.per_modality[names[0]]
            verdict = judge(mean, "difference", CHANCE[measure], alpha=plan.alpha)
            findings.append(HypothesisTest(measure, names, mean, verdict))
        for pair in result.differences:
            order = (pair.first, pair.second)
            if plan.compare and set(order) == set(plan.compare):
                if measure == plan.measure:
                    continue
                order = plan.compare
            difference = result.difference(*order)
            verdict = judge(difference, "difference", alpha=plan.alpha)
            findings.append(HypothesisTest(measure, order, difference, verdict))
    adjusted = holm([finding.verdict.p if finding.verdict else None for finding in findings])
    return [_corrected(*pair, plan.alpha) for pair in zip(findings, adjusted, strict=True)]


def _corrected(finding: HypothesisTest, p: float | None, alpha: float) -> HypothesisTest:
    verdict = finding.verdict and replace(finding.verdict, shown=p is not None and p < alpha)
    return replace(finding, verdict=verdict, p_holm=p)
