"""The primary test, and the secondary tests corrected for their number."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from mammoreader.report.analysis.measures import CHANCE
from mammoreader.report.analysis.plan import Plan
from mammoreader.stats.inference import Estimate, Verdict, holm, judge
from mammoreader.stats.orh import Mrmc, Omnibus


@dataclass(frozen=True)
class Finding:
    """A modality against a null value, two modalities (first minus second), or all of them.

    `verdict` is None where there is no value to test against.
    """

    measure: str
    modalities: tuple[str, ...]
    result: Estimate
    verdict: Verdict | None
    omnibus: Omnibus | None = None
    p_holm: float | None = None


def planned_finding(plan: Plan, result: Mrmc) -> Finding:
    names = tuple(result.per_modality)
    if plan.compare:
        difference = result.difference(*plan.compare)
        verdict = judge(difference, plan.hypothesis, 0.0, plan.margin, plan.alpha)
        return Finding(plan.measure, plan.compare, difference, verdict)
    if len(names) > 2:
        if result.test:
            p = result.test.p
        else:
            adjusted = holm([pair.result.p for pair in result.differences])
            p = min((value for value in adjusted if value is not None), default=None)
        verdict = Verdict("difference", 0.0, None, p is not None and p < plan.alpha, p)
        return Finding(plan.measure, names, Estimate(None), verdict, result.test)
    mean = result.per_modality[names[0]]
    null = null_value(plan)
    if null is None:
        return Finding(plan.measure, names, mean, None)
    return Finding(
        plan.measure, names, mean, judge(mean, plan.hypothesis, null, plan.margin, plan.alpha)
    )


def null_value(plan: Plan) -> float | None:
    return CHANCE.get(plan.measure) if plan.null is None else plan.null


def secondary_findings(
    plan: Plan, measures: Mapping[str, Mrmc], against_chance: tuple[str, ...]
) -> list[Finding]:
    """Every other comparison, two-sided, with Holm's correction over all of them."""
    findings = []
    for measure, result in measures.items():
        if measure in ("positive_rate", "afroc") and measure != plan.measure:
            continue
        names = tuple(result.per_modality)
        if len(names) == 1 and measure in against_chance and measure != plan.measure:
            mean = result.per_modality[names[0]]
            verdict = judge(mean, "difference", CHANCE[measure], alpha=plan.alpha)
            findings.append(Finding(measure, names, mean, verdict))
        for pair in result.differences:
            order = (pair.first, pair.second)
            if plan.compare and set(order) == set(plan.compare):
                if measure == plan.measure:
                    continue
                order = plan.compare
            difference = result.difference(*order)
            verdict = judge(difference, "difference", alpha=plan.alpha)
            findings.append(Finding(measure, order, difference, verdict))
    adjusted = holm([finding.verdict.p if finding.verdict else None for finding in findings])
    return [_corrected(*pair, plan.alpha) for pair in zip(findings, adjusted, strict=True)]


def _corrected(finding: Finding, p: float | None, alpha: float) -> Finding:
    verdict = finding.verdict and replace(finding.verdict, shown=p is not None and p < alpha)
    return replace(finding, verdict=verdict, p_holm=p)
