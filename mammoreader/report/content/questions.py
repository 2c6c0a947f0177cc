"""What each endpoint asks and how it is tested, in words for the report and the plan alike."""

from collections.abc import Sequence
from typing import NamedTuple

from mammoreader.analysis.amounts import amount, gap, level
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.phrases import called
from mammoreader.report.numbering import cite
from mammoreader.study.measures import CHANCE, LOWER_IS_BETTER, MODEL

_FITS = {"binormal": ("Binormal curves", "dorfman"), "proproc": ("Proper binormal curves", "metz")}


class Tense(NamedTuple):
    was: str
    were: str


PAST, FUTURE = Tense("was", "were"), Tense("will be", "will be")


class ReportedEndpoint(NamedTuple):
    """An endpoint. `name` is its measure's, in full."""

    role: str
    plan: AnalysisPlan
    name: str
    modalities: int


def hypothesis(question: ReportedEndpoint, found_higher: bool | None = None) -> str:
    """A clause to follow "that"; empty if nothing is tested. Two-sided ones take a direction."""
    plan, subject = question.plan, _subject(question)
    margin = gap(plan.measure, plan.margin_value or 0)
    higher = plan.measure not in LOWER_IS_BETTER
    if plan.hypothesis == "difference" and found_higher is not None:
        higher = found_higher
    directed = plan.hypothesis == "superiority" or found_higher is not None
    if plan.compare:
        new, reference = _sides(question)
        if plan.hypothesis in ("non-inferiority", "equivalence"):
            kind = {"non-inferiority": "non-inferior"}.get(plan.hypothesis, "equivalent")
            return f"{subject} {new} is {kind} to that {reference}, at a margin of {margin}"
        ways = ("shorter", "longer") if plan.measure == "reading_time" else ("lower", "higher")
        relation = f"is {ways[higher]} than" if directed else "differs from"
        return f"{subject} {new} {relation} that {reference}"
    if question.modalities > 1:
        return f"{subject} differs among the modalities"
    if plan.null_value is None:
        return ""
    chance = plan.null_value == CHANCE.get(plan.measure)
    null = "chance" if chance else amount(plan.measure, plan.null_value)
    if plan.hypothesis == "equivalence":
        return f"{subject} is within {margin} of {null}"
    if plan.hypothesis == "non-inferiority":
        return f"{subject} is no more than {margin} {'below' if higher else 'above'} {null}"
    relation = f"is {'above' if higher else 'below'}" if directed else "differs from"
    return f"{subject} {relation} {null}"


def endpoint_sentences(questions: Sequence[ReportedEndpoint], tense: Tense) -> list[str]:
    sentences, ordered = [], 0
    for question in questions:
        ordered += question.role == "ordered"
        opening = {
            "primary": "The primary endpoint",
            "co-primary": "A co-primary endpoint",
            "ordered": f"Ordered endpoint {ordered}",
        }[question.role]
        test = _test(question)
        sentences.append(f"{opening} {tense.was} {_subject(question)}{test}.")
    if any(question.role == "co-primary" for question in questions):
        sentences.append(
            f"Success {tense.was} claimed only with all co-primary endpoints passed, so α "
            f"{tense.was} not divided{cite('berger')}."
        )
    if ordered:
        sentences.append(
            f"Each ordered endpoint {tense.was} tested only with all before it "
            f"passed{cite('westfall')}."
        )
    return sentences


def measure_sentences(plans: Sequence[AnalysisPlan], tense: Tense) -> list[str]:
    """How the less usual measures are arrived at."""
    fits, measures = {plan.fit for plan in plans}, {plan.measure for plan in plans}
    sentences = [
        f"{curves}{cite(source)} {tense.were} fitted to each reader’s ratings by maximum "
        "likelihood."
        for fit, (curves, source) in _FITS.items()
        if fit in fits
    ]
    if "partial_auc" in measures:
        sentences.append(f"The partial area{cite('mcclish')} {tense.was} left raw, not rescaled.")
    if any(plan.on_curve and plan.measure in ("sensitivity", "specificity") for plan in plans):
        sentences.append(
            f"Sensitivity at a specificity, or the reverse, {tense.was} read off each reader’s "
            "curve."
        )
    if measures & {"lroc", "pcl"}:
        sentences.append(
            f"For the LROC curve{cite('swensson')}, a positive case {tense.was} credited only "
            "with its lesion pointed to."
        )
    if measures & {"wafroc1", "afroc1"}:
        sentences.append(
            f"For wAFROC1 and AFROC1, false marks {tense.were} counted on positive cases too."
        )
    if any(map(_has_model, plans)):
        sentences.append(
            f"The model {tense.was} taken as fixed, and compared with the readers on the same "
            "cases."
        )
    return sentences


def permutation_sentence(tense: Tense) -> str:
    return (
        f"Tests against chance {tense.were} permutation tests{cite('phipson')}, which shuffle the "
        "truth among the cases and keep all answers to a case together. They and their intervals "
        f"speak of these readers; an interval for readers in general {tense.was} set beside the "
        "primary result."
    )


def balance_sentence(tense: Tense) -> str:
    return (
        f"With the two classes read in unequal numbers, accuracy {tense.was} tested as balanced "
        "accuracy, the mean of sensitivity and specificity."
    )


def unassessed_sentence(tense: Tense) -> str:
    return (
        f"Reads marked “cannot assess”, or with no score, {tense.were} left out and counted. Each "
        f"endpoint {tense.was} analysed again with any such reads counted as wrong (intention to "
        f"diagnose){cite('schuetz')}, and a claim {tense.was} required to hold there too."
    )


def exploratory_sentences(
    prevalence: float | None, double_reading: bool, tense: Tense
) -> list[str]:
    sentences = []
    if prevalence:
        sentences.append(
            f"Predictive values and recall {tense.were} projected to a prevalence of "
            f"{level(prevalence)} from the mean sensitivity and specificity, with intervals by "
            "the delta method."
        )
    if double_reading:
        sentences.append(
            f"Double reading {tense.was} simulated from the single reads, over every team that "
            "the readers could form."
        )
    return sentences


def _subject(question: ReportedEndpoint) -> str:
    if _has_model(question.plan):
        return f"the {question.name}"
    if question.plan.measure == "agreement":
        return "the readers’ agreement (quadratic-weighted Fleiss’ kappa)"
    return f"the readers’ {'mean ' * (question.plan.measure != 'reading_time')}{question.name}"


def _has_model(plan: AnalysisPlan) -> bool:
    return any(map(_is_model, plan.compare or ()))


def _sides(question: ReportedEndpoint) -> list[str]:
    def side(name: str) -> str:
        if _is_model(name):
            return f"of the {name} alone"
        if not _has_model(question.plan):
            return f"with {called(name)}"
        return "of the readers" + f" with {called(name)}" * (question.modalities > 1)

    return [side(name) for name in question.plan.compare or ()]


def _is_model(name: str) -> bool:
    return name.split(" of ")[0] == MODEL


def _test(question: ReportedEndpoint) -> str:
    plan = question.plan
    if plan.compare:
        new, reference = _sides(question)
        against = f" {new} against that {reference}"
    elif question.modalities > 1:
        against = " across all modalities"
    elif plan.null_value is not None:
        against = f" against {amount(plan.measure, plan.null_value)}"
    else:
        return ""
    margin = gap(plan.measure, plan.margin_value or 0)
    tests = {
        "difference": f"two-sided at α = {plan.alpha:g}",
        "superiority": f"for superiority at two-sided α = {plan.alpha:g}",
        "non-inferiority": f"for non-inferiority with a margin of {margin} at one-sided "
        f"α = {plan.alpha / 2:g}",
        "equivalence": f"for equivalence within {margin} by two one-sided tests"
        f"{cite('schuirmann')} at α = {plan.alpha:g} (the {level(1 - 2 * plan.alpha)} interval)",
    }
    return f"{against}, tested {tests[plan.hypothesis]}"
