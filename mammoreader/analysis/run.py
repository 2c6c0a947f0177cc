"""Running a whole analysis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mammoreader.analysis.answers import most_misjudged, tallies
from mammoreader.analysis.assistance import changes, model_comparisons
from mammoreader.analysis.conclusion import conclusion, statement
from mammoreader.analysis.consistency import agreements, repeatability
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.hypotheses import null_value, planned_test, secondary_tests
from mammoreader.analysis.measures import (
    CHANCE,
    available_measures,
    chance_accuracy,
    estimate_measure,
)
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.readers import Confusion, confusion, reader_results
from mammoreader.analysis.results import Analysis, Counts, PostHoc
from mammoreader.analysis.subgroups import subgroups
from mammoreader.errors import UserError
from mammoreader.phrases import listed


def run_analysis(
    data: ReaderData, plan: AnalysisPlan, post_hoc: AnalysisPlan | None = None
) -> Analysis:
    """Analyse as planned. A `post_hoc` plan is reported beside the conclusion, never in it."""
    everyone = data.decided_at(plan.threshold)
    pooled = everyone.analysed()
    plan = _settled(plan, pooled)
    study = data.study
    statuses = study.readers if study else ()
    unfinished = [
        status.name for status in statuses if not status.finished and not status.withdrawn
    ]
    analysis = Analysis(
        "",
        data.design.name,
        bool(study and study.protocol.practice),
        unfinished,
        plan,
        _counts(pooled),
        reader_results(everyone, plan.alpha),
        everyone,
        [*data.notes, *_unfinished_note(unfinished, bool(data.left_out))],
    )
    if analysis.counts.reads:
        analysis = _with_tests(analysis, pooled)
        if post_hoc is not None:
            analysis = replace(analysis, post_hoc=_post_hoc(data, post_hoc))
    return replace(analysis, conclusion=conclusion(analysis))


def _with_tests(analysis: Analysis, data: ReaderData) -> Analysis:
    plan, study = analysis.plan, data.study
    tested = ("auc", chance_accuracy(data))
    names = [plan.measure, *available_measures(data)]
    names += ["seconds"] if data.seconds is not None else []
    nulls = {name: CHANCE[name] for name in tested} | {plan.measure: null_value(plan)}
    measures = {
        name: estimate_measure(data, name, plan, nulls.get(name)) for name in dict.fromkeys(names)
    }
    notes = [*analysis.notes, *measures[plan.measure].notes]
    if plan.measure == "balanced_accuracy" and plan.measure in tested:
        notes.append(
            "The two classes were not read in equal numbers, so the test is of balanced accuracy "
            "(the mean of sensitivity and specificity), which a guessing habit cannot raise."
        )
    return replace(
        analysis,
        notes=notes,
        primary=planned_test(plan, measures[plan.measure]),
        secondary=secondary_tests(plan, measures, tested),
        measures=measures,
        confusion=_pooled_confusion(data),
        agreement=agreements(data, plan.alpha),
        repeats=repeatability(study, plan.alpha) if study else (),
        subgroups=subgroups(data, plan),
        models=model_comparisons(data, plan),
        changes=changes(data, plan.compare) if plan.compare and study else (),
        most_misjudged=most_misjudged(data),
        tallies=tallies(study, data.ratings.readers) if study else (),
    )


def _post_hoc(data: ReaderData, plan: AnalysisPlan) -> PostHoc:
    data = data.decided_at(plan.threshold).analysed()
    plan = _settled(plan, data)
    result = estimate_measure(data, plan.measure, plan, null_value(plan))
    finding = planned_test(plan, result)
    return PostHoc(plan, finding, result, f"Post hoc: {statement(finding, plan, data, result)}")


def _settled(plan: AnalysisPlan, data: ReaderData) -> AnalysisPlan:
    plan = plan.resolved(data.ratings.modalities)
    if plan.hypothesis != "difference" and not plan.compare and null_value(plan) is None:
        raise UserError(f"A test of {plan.hypothesis} needs a value to test against: give --null.")
    if plan.measure == "accuracy" and plan.null is None and len(data.ratings.modalities) == 1:
        return replace(plan, measure=chance_accuracy(data))
    return plan


def _counts(data: ReaderData) -> Counts:
    ratings = data.ratings
    read = ratings.read if data.decisions is None else ratings.read | data.decisions.read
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
    }


def _unfinished_note(names: Sequence[str], left_out: bool) -> list[str]:
    if not names:
        return []
    rule = "leaves unfinished readers out of" if left_out else "keeps their reads so far in"
    return [f"Unfinished: {listed(names)}. The protocol {rule} the pooled results."]
