"""The tables of pooled results and their tests."""

from collections.abc import Iterable

from mammoreader.analysis.amounts import (
    NO_VALUE,
    PERCENTAGES,
    amount,
    gap,
    level,
    p_value,
    span,
    with_interval,
)
from mammoreader.analysis.endpoints import EndpointResult
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, listed
from mammoreader.report.content.labels import (
    adjusted_p,
    contrast,
    in_main_comparison,
    interval_label,
    measure_label,
    modality_columns,
    modality_heads,
)
from mammoreader.report.document import About, Block, table
from mammoreader.stats.inference import Estimate, Verdict


def shown_measures(analysis: Analysis) -> list[str]:
    """Without those that say again what another does."""
    planned = [
        each.plan.measure
        for each in analysis.endpoints
        if each.name == analysis.name_of(each.plan.measure)
    ]
    others = [name for name in analysis.measures if name not in ("afroc", "seconds")]
    return [name for name in dict.fromkeys((*planned, *others)) if name in analysis.measures]


def overall_table(analysis: Analysis) -> list[Block]:
    compare, alpha = analysis.plan.compare, analysis.plan.alpha
    tested = {each.plan.measure: each for each in reversed(in_main_comparison(analysis))}
    rows, shown = [], []
    for measure in shown_measures(analysis):
        label, found = measure_label(analysis, measure), analysis.headlines[measure]
        means = [found.per_modality.get(name) for name in analysis.data.ratings.modalities]
        p = adjusted_p(analysis, measure)
        endpoint = tested.get(measure)
        if endpoint and endpoint.name == analysis.name_of(measure):
            label += f" ({endpoint.role})"
            p = (
                endpoint.finding.verdict.p
                if endpoint.finding.verdict and endpoint.reached
                else None
            )
        difference = with_interval(measure, found.difference, True) if found.difference else ""
        ratio = "ratio " * (measure == "reading_time" and difference not in ("", NO_VALUE))
        cells = [with_interval(measure, mean) for mean in means]
        rows.append([label, *cells, ratio + difference, "" if p is None else p_value(p, alpha)])
        shown += [(label, each) for each in (*means, found.difference) if each]
    points = compare and any(measure in PERCENTAGES for measure in analysis.measures)
    note = ["Differences between percentages are in points."] if points else []
    if any(row[-1] for row in rows) and not compare and analysis.counts.modalities == 1:
        planned = "An endpoint is tested against its planned value, and the rest against chance."
        note.append(
            planned
            if analysis.primary and analysis.primary.verdict
            else "Tests are against chance."
        )
    if any(each.plan.hypothesis == "equivalence" for each in tested.values()):
        note.append("The p of a test of equivalence is that of two one-sided tests of the margin.")
    if any(each.plan.hypothesis == "non-inferiority" for each in tested.values()):
        note.append("The p of a test of non-inferiority is one-sided, against the margin.")
    if any(adjusted_p(analysis, measure) is not None for measure in analysis.measures):
        note.append("Secondary p-values have Holm’s correction; their intervals have none.")
    note += _whose_intervals(analysis)
    header = ["Measure", *modality_heads(analysis, "Estimate"), contrast(analysis, compare), "p"]
    caption = f"Mean over readers, with {interval_label(analysis)}"
    about, told = (
        list(map(About, shown_measures(analysis))),
        " ".join([*note, *explanations(shown)]),
    )
    return table(caption, header, rows, told, "overall", about, modality_columns(analysis, 1))


def _whose_intervals(analysis: Analysis) -> list[str]:
    """Or a narrow interval for accuracy beside wide ones for its two halves looks a mistake."""
    tests = [*(each.finding for each in analysis.endpoints), *analysis.secondary]
    permuted = {each.measure for each in tests if each.permutation}
    names = [analysis.name_of(each) for each in shown_measures(analysis) if each in permuted]
    if not names or analysis.counts.readers < 2:
        return []
    return [
        f"For {listed(names)}, the interval holds for these readers alone. The others allow for "
        "other readers too, and so can be much wider."
    ]


def endpoints_table(analysis: Analysis) -> list[Block]:
    """Where there is more than one."""
    rows = [
        [
            capital(each.role),
            capital(each.name),
            _hypothesis(analysis, each.finding),
            _estimate(each.finding, each.finding.verdict, analysis.plan.alpha),
            p_value(each.finding.verdict.p, analysis.plan.alpha)
            if each.reached and each.finding.verdict
            else "",
            outcome(each),
        ]
        for each in analysis.endpoints
    ]
    header = ["Role", "Measure", "Test", "Estimate (CI)", "p", "Outcome"]
    return table("The endpoints, in their order", header, rows[1:] and rows, name="endpoints")


def outcome(endpoint: EndpointResult) -> str:
    return "Not tested" if not endpoint.reached else "Met" if endpoint.claimed else "Not met"


def tests_table(analysis: Analysis) -> list[Block]:
    alpha = analysis.plan.alpha
    rows = [
        [
            role,
            label,
            _hypothesis(analysis, finding),
            _estimate(finding, finding.verdict, alpha),
            p_value(finding.verdict.p, alpha),
            p_value(finding.p_holm, alpha) if role == "Secondary" else "",
        ]
        for role, label, finding in _tests(analysis)
        if finding.verdict
    ]
    header = ["Role", "Measure", "Test", "Estimate (CI)", "p", "p (Holm)"]
    note = "Holm’s correction covers all the secondary tests. " if analysis.secondary else ""
    note += "The conclusion rests on the planned endpoints alone."
    return table("All tests", header, rows, note, "tests")


def standard_table(analysis: Analysis) -> list[Block]:
    """The same tests as MRMCaov, RJafroc or iMRMC would give them."""
    alpha = analysis.plan.alpha
    rows = [
        [
            label,
            _hypothesis(analysis, finding),
            _estimate(finding, finding.standard, alpha),
            _statistic(finding, finding.standard),
            p_value(finding.standard.p, alpha),
        ]
        for _, label, finding in _tests(analysis)
        if finding.standard
    ]
    modalities = analysis.data.ratings.modalities
    if analysis.primary and (modalities[1:] or not analysis.primary.standard):
        measure = analysis.plan.measure
        rows[:0] = [
            [
                measure_label(analysis, measure),
                name * bool(modalities[1:]),
                with_interval(measure, mean),
                "",
                "",
            ]
            for name, mean in analysis.measures[measure].per_modality.items()
        ]
    note = "For checking against other programs: nothing is widened, transformed or corrected."
    header = ["Measure", "Of", "Estimate (CI)", "Statistic", "p"]
    return table("The plain intervals and tests", header, rows, note, "standard")


def components_table(analysis: Analysis) -> list[Block]:
    rows = [
        [
            measure_label(analysis, measure),
            *(
                f"{round(value, 14):z.3g}".replace("-", "−")
                for value in (
                    parts.var_r,
                    parts.var_tr,
                    parts.var_error,
                    parts.cov1,
                    parts.cov2,
                    parts.cov3,
                )
            ),
        ]
        for measure, result in analysis.measures.items()
        if (parts := result.components)
        and measure not in ("seconds", "reading_time", "positive_rate", "afroc")
    ]
    header = ["Measure", "Reader", "Modality × reader", "Error", "Cov1", "Cov2", "Cov3"]
    note = "As estimated. A negative estimate stands for a component near 0."
    return table("Obuchowski-Rockette variance components", header, rows, note, "components")


def explanations(results: Iterable[tuple[str, Estimate]]) -> list[str]:
    """Each distinct note once, after the names it applies to."""
    names: dict[str, dict[str, None]] = {}
    for name, result in results:
        if result.note:
            names.setdefault(result.note, {})[name] = None
    return [f"{'; '.join(found)}: {note}" for note, found in names.items()]


def _tests(analysis: Analysis) -> list[tuple[str, str, HypothesisTest]]:
    later = analysis.post_hoc.endpoints if analysis.post_hoc else ()
    return [
        *(
            (capital(each.role), capital(each.name), each.finding)
            for each in analysis.endpoints
            if each.reached
        ),
        *(
            ("Secondary", measure_label(analysis, each.measure), each)
            for each in analysis.secondary
        ),
        *(("Post hoc", capital(each.name), each.finding) for each in later if each.reached),
    ]


def _hypothesis(analysis: Analysis, finding: HypothesisTest) -> str:
    verdict, measure = finding.verdict, finding.measure
    if len(finding.modalities) > 2:
        return "All modalities equal"
    if verdict is None:
        return ""
    test = f"Against {amount(measure, verdict.null)}"
    if finding.modalities[1:]:
        test = contrast(analysis, finding.modalities, measure)
    if verdict.hypothesis in ("non-inferiority", "equivalence"):
        margin = gap(measure, verdict.margin or 0).replace("percentage ", "")
        return f"{test}, {verdict.hypothesis} by {margin}"
    return test + ", superiority" * (verdict.hypothesis == "superiority")


def _estimate(finding: HypothesisTest, verdict: Verdict | None, alpha: float) -> str:
    """With the interval that decides the test, which for equivalence has a level of its own."""
    measure, difference = finding.measure, len(finding.modalities) == 2
    if len(finding.modalities) > 2:
        return ""
    if verdict is None or verdict.ci_lower is None or not verdict.level:
        return with_interval(measure, finding.headline, difference)
    ends = span(measure, verdict.ci_lower, verdict.ci_upper, difference).replace("%", "")
    own_level = "" if verdict.level == 1 - alpha else f"{level(verdict.level)}: "
    return f"{amount(measure, finding.result.estimate, difference)} ({own_level}{ends})"


def _statistic(finding: HypothesisTest, verdict: Verdict) -> str:
    if omnibus := finding.omnibus:
        name = "χ²" if omnibus.ddf is None else "F"
        ddf = "" if omnibus.ddf is None else f", {omnibus.ddf:.1f}"
        return f"{name}({omnibus.ndf}{ddf}) = {omnibus.statistic:.2f}"
    if verdict.statistic is None:
        return NO_VALUE
    df = finding.result.df
    name = "z" if df is None or df > 9999 else f"t({df:.1f})"
    return f"{name} = {verdict.statistic:z.2f}".replace("-", "−")
