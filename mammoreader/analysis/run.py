"""Running a whole analysis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mammoreader.analysis.answers import most_misjudged, tallies
from mammoreader.analysis.assistance import changes, model_comparisons
from mammoreader.analysis.cautions import idle_options, reversed_scales
from mammoreader.analysis.conclusion import conclusion, joint_statement
from mammoreader.analysis.consistency import agreements, repeatability
from mammoreader.analysis.curves import curves
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.double_reading import double_reading
from mammoreader.analysis.endpoints import EndpointResult, endpoint_results, people_of, prepared
from mammoreader.analysis.headline import MeasuredPlan, measured
from mammoreader.analysis.hypotheses import secondary_tests
from mammoreader.analysis.measures import available_measures, chance_accuracy, measure_name
from mammoreader.analysis.missing import missing_note, missing_reads, used_reads
from mammoreader.analysis.plan import EXPLORATORY, AnalysisPlan
from mammoreader.analysis.prevalence import at_prevalence
from mammoreader.analysis.reader_groups import reader_groups
from mammoreader.analysis.readers import Confusion, confusion, reader_results
from mammoreader.analysis.results import Analysis, BeforeCorrection, Counts, PostHoc
from mammoreader.analysis.rounds import round_results
from mammoreader.analysis.subgroups import subgroups
from mammoreader.phrases import counted, listed
from mammoreader.study.measures import CHANCE, OF_DECISIONS

# What a plain measure is called where the primary one, read off a curve, has its name.
_DISPLACED = {
    "auc": "empirical_auc",
    "sensitivity": "decided_sensitivity",
    "specificity": "decided_specificity",
}


def run_analysis(
    data: ReaderData, plan: AnalysisPlan, post_hoc: AnalysisPlan | None = None
) -> Analysis:
    """Analyse as planned. A `post_hoc` plan is reported beside the conclusion, never in it."""
    everyone, settled = prepared(data, plan)
    people = people_of(data, plan).analysed()
    study = data.study
    statuses = study.readers if study else ()
    unfinished = [
        status.name for status in statuses if not status.finished and not status.withdrawn
    ]
    missing = missing_reads(everyone.analysed(), settled)
    analysis = Analysis(
        "",
        data.design.name,
        bool(study and study.protocol.practice),
        unfinished,
        settled,
        _counts(people, settled),
        reader_results(everyone, plan.alpha),
        everyone,
        [
            *everyone.notes,
            *_unfinished_note(unfinished, bool(data.left_out)),
            *missing_note(everyone, missing),
        ],
        missing=missing,
    )
    if analysis.counts.reads:
        analysis = _with_tests(analysis, endpoint_results(data, plan), data.analysed())
        analysis = _with_details(analysis, people, data.analysed())
        if study:
            analysis = _with_history(analysis, data, plan)
        else:
            cautions = *idle_options(everyone, settled), *reversed_scales(analysis.per_reader)
            analysis = replace(analysis, notes=[*analysis.notes, *cautions])
        if post_hoc is not None:
            analysis = _with_post_hoc(analysis, data, post_hoc)
    return replace(analysis, conclusion=conclusion(analysis))


def _with_tests(
    analysis: Analysis, endpoints: Sequence[EndpointResult], cases: ReaderData
) -> Analysis:
    """`cases` give the measures of a decision that was not asked of each breast."""
    data, plan, primary = analysis.data.analysed(), analysis.plan, endpoints[0]
    names = available_measures(data, plan)
    by_case = []
    if data.unit == "breast" and data.decisions is None:
        by_case = [name for name in available_measures(cases, plan) if name in OF_DECISIONS]
    tested = ("auc", chance_accuracy(cases if by_case else data, plan))
    names += by_case
    names += ["seconds", "reading_time"] if data.seconds is not None else []
    measures = {plan.measure: MeasuredPlan(plan, primary.measure)}
    for name in names:
        key = _DISPLACED.get(name, name) if name == plan.measure and plan.on_curve else name
        if key not in measures:
            own = plan.of_measure(name)
            if name not in tested:
                own = replace(own, test=AnalysisPlan.test)
            reads = cases if name in by_case else data
            measures[key] = measured(reads, own, CHANCE[name] if name in tested else None)
    planned = {
        (each.plan.measure, frozenset(each.finding.modalities))
        for each in endpoints
        if each is primary or not each.plan.on_curve
    }
    headlines = {name: found.headlines() for name, found in measures.items()}
    return replace(
        analysis,
        notes=[*analysis.notes, *_endpoint_notes(endpoints, tested)],
        primary=primary.finding,
        endpoints=endpoints,
        secondary=secondary_tests(measures, tested, planned, plan.alpha),
        measures={name: found.result for name, found in measures.items()},
        headlines=headlines | {plan.measure: primary.headlines},
        names={
            name: measure_name(data, found.plan) + " by case" * (name in by_case)
            for name, found in measures.items()
            if name not in _DISPLACED.values()
        },
    )


def _with_details(analysis: Analysis, people: ReaderData, cases: ReaderData) -> Analysis:
    data, plan, study = analysis.data.analysed(), analysis.plan, people.study
    by_case = data.unit == "breast" and data.decisions is None
    return replace(
        analysis,
        confusion=_pooled_confusion(data),
        agreement=agreements(people, plan.alpha),
        repeats=repeatability(study, plan.alpha) if study else (),
        subgroups=subgroups(data, plan),
        reader_groups=reader_groups(data, plan),
        models=model_comparisons(people, plan),
        changes=changes(data, plan.compare) if plan.compare and study else (),
        most_misjudged=most_misjudged(people),
        tallies=tallies(study, people.ratings.readers) if study else (),
        curves=curves(data, [each.plan for each in analysis.endpoints]),
        at_prevalence=at_prevalence(cases if by_case else data, plan),
        double_reading=double_reading(cases if by_case else people, plan),
    )


def _with_history(analysis: Analysis, data: ReaderData, plan: AnalysisPlan) -> Analysis:
    """With what came after the reading: later rounds, and corrections of the truth."""
    from mammoreader.analysis.study_data import study_data

    assert data.study
    analysis = replace(analysis, rounds=round_results(data.study, plan.alpha))
    if data.breasts:
        analysis = replace(analysis, models=model_comparisons(data.analysed(), plan))
    if data.study.before_correction is None:
        return analysis
    cases = [str(number) for number in data.study.corrected_cases]
    first = endpoint_results(study_data(data.study.before_correction), plan)
    same = [each.claimed for each in first] == [each.claimed for each in analysis.endpoints]
    statement = (
        f"The truth of {counted(len(cases), 'case')} was corrected after the study opened"
        f"{'' if same else ', which changes the conclusion'}. With the truth as it was, "
        f"{joint_statement(first)}"
    )
    before = BeforeCorrection(cases, first, same, statement)
    return replace(analysis, before_correction=before, notes=[*analysis.notes, statement])


def _with_post_hoc(analysis: Analysis, data: ReaderData, plan: AnalysisPlan) -> Analysis:
    """Its exploratory tables and its curves take their places beside the planned ones."""
    own, settled = prepared(data, plan)
    own, planned = own.analysed(), analysis.plan
    extras = {name: getattr(planned, name) for name in EXPLORATORY}
    later = curves(own, [settled, *map(settled.further, (*plan.also, *plan.then))])
    known = idle_options(analysis.data, planned)
    analysis = replace(
        analysis,
        notes=[
            *analysis.notes,
            *(each for each in idle_options(own, settled) if each not in known),
        ],
        curves={**later, **analysis.curves},
        at_prevalence=at_prevalence(own, settled),
        double_reading=double_reading(people_of(data, plan).analysed(), settled),
        reader_groups=reader_groups(
            analysis.data.analysed(), replace(planned, experience_years=plan.experience_years)
        ),
    )
    if replace(settled, **extras) == replace(planned, also=(), then=()):
        return analysis
    first, *_ = endpoints = endpoint_results(data, plan)
    statement = f"Post hoc: {joint_statement(endpoints)}"
    return replace(
        analysis, post_hoc=PostHoc(first.plan, first.finding, first.measure, statement, endpoints)
    )


def _endpoint_notes(endpoints: Sequence[EndpointResult], tested: Sequence[str]) -> list[str]:
    plan, finding = endpoints[0].plan, endpoints[0].finding
    notes = [*dict.fromkeys(note for each in endpoints for note in each.measure.notes)]
    for each in endpoints:
        if (strict := each.intention_to_diagnose) and not strict.overturns:
            notes.append(f"Intention to diagnose, for the {each.name}: {strict.statement}.")
    if plan.measure == "balanced_accuracy" and plan.measure in tested:
        notes.append(
            "The two classes were not read in equal numbers, so the test is of balanced accuracy "
            "(the mean of sensitivity and specificity), which a guessing habit cannot raise."
        )
    shuffles = plan.test == "permutation" and plan.permutable
    if shuffles and not finding.permutation and finding.result.estimate is not None:
        notes.append(
            "A patient has cases of both classes, so the truth cannot be shuffled. The test is "
            "Obuchowski and Rockette’s."
        )
    return notes


def _counts(data: ReaderData, plan: AnalysisPlan) -> Counts:
    ratings, read = data.ratings, used_reads(data, plan)
    cases = read.any(axis=(0, 1))
    truth = ratings.truth[cases & data.truth_known]
    return Counts(
        readers=int(read.any(axis=(0, 2)).sum()),
        modalities=len(ratings.modalities),
        cases=int(cases.sum()),
        positive=int(truth.sum()),
        negative=int((~truth).sum()),
        patients=len(np.unique(ratings.units[cases])),
        reads=int(read.sum()),
    )


def _pooled_confusion(data: ReaderData) -> dict[str, Confusion]:
    decisions = data.with_truth().decisions
    if decisions is None or not decisions.read.any() or not data.design.hides_truth:
        return {}
    truth = np.broadcast_to(decisions.truth, decisions.values.shape[1:])
    return {
        name: confusion(truth[read], values[read] == 1)
        for name, values, read in zip(
            decisions.modalities, decisions.values, decisions.read, strict=True
        )
        if read.any()
    }


def _unfinished_note(names: Sequence[str], left_out: bool) -> list[str]:
    if not names:
        return []
    rule = "leaves unfinished readers out of" if left_out else "keeps their reads so far in"
    return [f"Unfinished: {listed(names)}. The protocol {rule} the pooled results."]
