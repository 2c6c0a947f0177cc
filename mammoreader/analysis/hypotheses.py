"""An endpoint's test, and the secondary tests corrected for their number."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from mammoreader.analysis.headline import MeasuredPlan
from mammoreader.stats.inference import Estimate, Verdict, holm, judge, weigh
from mammoreader.stats.orh import Mrmc, Omnibus
from mammoreader.study.measures import LOWER_IS_BETTER

_DESCRIBED_ONLY = ("positive_rate", "afroc", "seconds", "empirical_auc")


@dataclass(frozen=True)
class HypothesisTest:
    """A modality against a null value, two modalities (first minus second), or all of them.

    `headline` and `verdict` are what is shown, and agree with each other. `result`, `standard` and
    `omnibus` are the plain Obuchowski-Rockette analysis, as the R tools give it. `verdict` is None
    where there is no value to test against.
    """

    measure: str
    modalities: tuple[str, ...]
    result: Estimate
    verdict: Verdict | None
    omnibus: Omnibus | None = None
    p_holm: float | None = None
    headline: Estimate = Estimate(None)  # noqa: RUF009  (frozen)
    standard: Verdict | None = None
    permutation: bool = False

    @property
    def shown(self) -> bool:
        return bool(self.verdict and self.verdict.shown)


def planned_test(found: MeasuredPlan, modalities: tuple[str, ...] = ()) -> HypothesisTest:
    plan, result = found.plan, found.result
    names = modalities or plan.compare or tuple(result.per_modality)
    if len(names) > 2:
        own = _all_equal(result, plan.alpha)
        fixed = _all_equal(result.fixed_readers or result, plan.alpha)
        stricter = max(own, fixed, key=lambda verdict: verdict.p or 0)
        return HypothesisTest(
            plan.measure, names, Estimate(None), stricter, result.test, standard=own
        )
    finding = HypothesisTest(
        plan.measure,
        names,
        result.of(names),
        None,
        headline=found.headline(names),
        permutation=found.shuffles is not None,
    )
    null = 0.0 if len(names) > 1 else plan.null_value
    if null is None:
        return finding
    asked = plan.hypothesis, null, plan.margin_value, plan.alpha, plan.measure in LOWER_IS_BETTER
    standard = judge(finding.result, *asked)
    verdict = replace(weigh(found.evidence(names), *asked), statistic=standard.statistic)
    return replace(finding, verdict=verdict, standard=standard)


def _all_equal(result: Mrmc, alpha: float) -> Verdict:
    p = result.test.p if result.test else least_p([pair.result.p for pair in result.differences])
    return Verdict("difference", 0.0, None, p is not None and p < alpha, p)


def least_p(p_values: list[float | None]) -> float | None:
    """The p-value for any of these differences being real."""
    return min((p for p in holm(p_values) if p is not None), default=None)


def secondary_tests(
    measures: Mapping[str, MeasuredPlan],
    against_chance: Collection[str],
    planned: Collection[tuple[str, frozenset[str]]],
    alpha: float,
) -> list[HypothesisTest]:
    """Every comparison that is not `planned`, two-sided, with Holm's correction over them all."""
    findings = []
    for measure, found in measures.items():
        compare, names = found.plan.compare, tuple(found.result.per_modality)
        two_sided = replace(found, plan=replace(found.plan, hypothesis="difference", margin=None))
        tests: list[tuple[str, ...]] = [
            compare if compare == (pair.second, pair.first) else (pair.first, pair.second)
            for pair in found.result.differences
            if pair.result.estimate is not None
        ]
        tests += [names] if len(names) == 1 and measure in against_chance else []
        findings += [
            replace(planned_test(two_sided, test), measure=measure)
            for test in tests
            if (measure, frozenset(test)) not in planned and measure not in _DESCRIBED_ONLY
        ]
    adjusted = holm([finding.verdict.p if finding.verdict else None for finding in findings])
    return [_corrected(*pair, alpha) for pair in zip(findings, adjusted, strict=True)]


def _corrected(finding: HypothesisTest, p: float | None, alpha: float) -> HypothesisTest:
    verdict = finding.verdict and replace(finding.verdict, shown=p is not None and p < alpha)
    return replace(finding, verdict=verdict, p_holm=p)
