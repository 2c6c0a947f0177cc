"""The result of a test in one plain sentence, which claims no more than the test shows."""

from mammoreader.analysis.amounts import (
    MEASURE_NAMES,
    PERCENTAGES,
    amount,
    gap,
    level,
    p_clause,
    span,
)
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.measures import CHANCE
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, counted, listed
from mammoreader.stats.inference import Verdict
from mammoreader.stats.orh import Mrmc


def conclusion(analysis: Analysis) -> str:
    if analysis.primary is None:
        waiting = analysis.unfinished and analysis.data.left_out
        cause = "no reader has finished" if waiting else "no case has been rated"
        sentence = f"there is no result yet, because {cause}."
    else:
        result = analysis.measures[analysis.plan.measure]
        sentence = statement(analysis.primary, analysis.plan, analysis.data.analysed(), result)
        if analysis.unfinished:
            waiting_for = counted(len(analysis.unfinished), "reader")
            sentence = f"interim, with {waiting_for} unfinished: {sentence}"
    if analysis.practice:
        sentence = f"practice only, with phantoms in place of real mammograms: {sentence}"
    return capital(sentence)


def statement(finding: HypothesisTest, plan: AnalysisPlan, data: ReaderData, result: Mrmc) -> str:
    """A sentence that starts in lower case."""
    subject = _subject(finding, data, result)
    verdict = finding.verdict
    if len(finding.modalities) > 2:
        if verdict is None or verdict.p is None:
            return f"{subject} could not be compared between the modalities."
        claim = "differed" if verdict.shown else "was not shown to differ"
        among = listed(finding.modalities)
        evidence = p_clause(verdict.p, plan.alpha) + _floor(finding, plan)
        return f"{subject} {claim} among modalities {among} ({evidence})."
    estimate = finding.result
    reason = (estimate.note or "").removesuffix(".")
    reason = reason[:1].lower() + reason[1:]
    if estimate.estimate is None:
        return f"{subject} cannot be estimated: {reason}."
    if len(finding.modalities) == 2:
        return _comparison(subject, finding, plan, result, reason)
    value = amount(finding.measure, estimate.estimate)
    if estimate.se is None:
        return f"{subject} was {value}, with no interval or test: {reason}{_floor(finding, plan)}."
    if verdict is None:
        ends = span(finding.measure, estimate.ci_lower, estimate.ci_upper)
        return f"{subject} was {value} ({level(1 - plan.alpha)} CI {ends})."
    evidence = _evidence(finding, verdict, plan)
    return f"{subject} was {value} ({evidence}), {_against_null(finding, verdict, data)}."


def resolution(data: ReaderData) -> str:
    size = data.study.build.get("image_size") if data.study else None
    return f"{size} × {size} pixels" if size else ""


def _subject(finding: HypothesisTest, data: ReaderData, result: Mrmc) -> str:
    name = MEASURE_NAMES[finding.measure]
    if finding.measure == "mean" and data.study and data.study.protocol.endpoint.rating:
        protocol = data.study.protocol
        name = f"rating for “{protocol.question(protocol.endpoint.rating).text}”"
    count = int(data.ratings.read.any(axis=(0, 2)).sum())
    if finding.measure == "agreement":
        subject = f"agreement between the {counted(count, 'reader')} (weighted kappa)"
    elif count == 1:
        subject = f"the one reader’s {'mean ' if finding.measure == 'mean' else ''}{name}"
    else:
        subject = f"{'the' if result.readers_random else 'these'} {count} readers’ mean {name}"
    if data.design.task and finding.measure not in ("agreement", "mean"):
        subject += f" in {data.design.task}"
    shown_at = resolution(data)
    return f"at {shown_at}, {subject}" if shown_at else subject


def _against_null(finding: HypothesisTest, verdict: Verdict, data: ReaderData) -> str:
    measure = finding.measure
    chance = verdict.null == CHANCE.get(measure)
    null = "chance" if chance else amount(measure, verdict.null)
    margin = gap(measure, verdict.margin or 0)
    if verdict.hypothesis == "equivalence":
        return f"which {'is' if verdict.shown else 'was not shown to be'} within {margin} of {null}"
    if verdict.hypothesis == "non-inferiority":
        claim = "is" if verdict.shown else "was not shown to be"
        return f"which {claim} no more than {margin} below {null}"
    above = (finding.result.estimate or 0) > verdict.null
    if verdict.shown:
        return f"which is {'above' if above else 'below'} {null}"
    claim = "be above" if verdict.hypothesis == "superiority" else "differ from"
    text = f"which was not shown to {claim} {null}"
    if chance and data.design.hides_arms:
        highest = amount(measure, (finding.case_floor or verdict).ci_upper)
        text += (
            f"; that is no proof that the images look alike, as up to {highest} remains possible"
        )
    return text


def _comparison(
    subject: str, finding: HypothesisTest, plan: AnalysisPlan, result: Mrmc, reason: str
) -> str:
    measure, verdict = finding.measure, finding.verdict
    new, reference = (
        f"modality {name}" if name.isdigit() else f"“{name}”" for name in finding.modalities
    )
    values = " against ".join(
        amount(measure, result.per_modality[name].estimate) for name in finding.modalities
    )
    if verdict is None or verdict.p is None:
        reason += _floor(finding, plan)
        return f"{subject} with {new} and {reference} was {values}, with no test: {reason}."
    margin = gap(measure, verdict.margin or 0)
    direction = "higher" if (finding.result.estimate or 0) > 0 else "lower"
    shown, not_shown = {
        "difference": (f"was {direction} than", "was not shown to differ from that"),
        "superiority": ("was higher than", "was not shown to be higher than"),
        "non-inferiority": ("was non-inferior to that", "was not shown to be non-inferior to that"),
        "equivalence": ("was equivalent to that", "was not shown to be equivalent to that"),
    }[verdict.hypothesis]
    uses_margin = verdict.hypothesis in ("non-inferiority", "equivalence")
    within = f", at a margin of {margin}" if uses_margin else ""
    difference = amount(measure, finding.result.estimate, True)
    difference += " points" if measure in PERCENTAGES else ""
    return (
        f"{subject} with {new} {shown if verdict.shown else not_shown} with {reference}{within}: "
        f"{values} (difference {difference}; {_evidence(finding, verdict, plan)})."
    )


def _evidence(finding: HypothesisTest, verdict: Verdict, plan: AnalysisPlan) -> str:
    if verdict.hypothesis == "non-inferiority":
        test = f"one-sided {p_clause(verdict.p, plan.alpha / 2)}"
    else:
        test = p_clause(verdict.p, plan.alpha)
    interval = f"{level(verdict.level or 1 - plan.alpha)} CI {_ends(finding, verdict)}"
    return f"{interval}; {test}{_floor(finding, plan)}"


def _floor(finding: HypothesisTest, plan: AnalysisPlan) -> str:
    floor = finding.case_floor
    if floor is None:
        return ""
    if floor.ci_lower is None:
        return f"; but {p_clause(floor.p, plan.alpha)} from the sampling of cases alone"
    but = "but " if finding.overruled else ""
    return f"; {but}the sampling of cases alone allows {_ends(finding, floor)}"


def _ends(finding: HypothesisTest, verdict: Verdict) -> str:
    return span(finding.measure, verdict.ci_lower, verdict.ci_upper, len(finding.modalities) == 2)
