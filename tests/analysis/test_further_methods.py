"""Endpoints together, and the analyses beside them, against plain calculations."""

from dataclasses import replace
from itertools import permutations

import msgspec
import numpy as np
import pytest
from scipy import stats as scipy_stats

from mammoreader.analysis.study_size import size_study
from mammoreader.errors import UserError
from mammoreader.report.content.flow import flow_steps
from mammoreader.study.notes import Experience
from mammoreader.study.protocol import Protocol
from mammoreader.study.protocol_file import make_protocol, protocol_settings
from mammoreader.study.results import Round
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.export import export
from mammoreader.workflows.power import plan_size
from tests.analysis.tables import read_rows, with_model_scores, write_rows
from tests.report.studies import answered, simulated_study

WORDS = ("Real", "Synthetic")


def turing_study(right, **endpoint):
    """Each of three readers gets so many of 80 right."""
    study = simulated_study("real-or-synthetic", endpoint=endpoint)
    rng = np.random.default_rng(3)
    own = {
        name: rng.permutation(80) < count
        for name, count in zip(study.protocol.readers, right, strict=True)
    }
    return answered(
        study, lambda read, truth: {"verdict": WORDS[truth == int(own[read.reader][read.case - 1])]}
    )


def test_150_of_240_beats_chance_for_these_readers():
    analysis = analyze(turing_study((44, 50, 56)))
    assert analysis.primary.permutation and analysis.primary.verdict.p < 0.001
    assert "these 3 readers’ mean accuracy" in analysis.conclusion
    assert "above chance. For readers in general, the 95% CI is" in analysis.conclusion
    assert analysis.primary.result.p > 0.05


def test_a_frozen_protocol_keeps_its_test():
    study = turing_study((44, 50, 56))
    stored = protocol_settings(study.protocol)
    assert (stored["endpoint"].pop("test"), stored["endpoint"].pop("scale")) == (
        "permutation",
        "logit",
    )
    analysis = analyze(replace(study, protocol=msgspec.convert(stored, Protocol)))
    assert analysis.primary.verdict.p == pytest.approx(analysis.primary.result.p)
    assert "not shown to differ from chance" in analysis.conclusion
    assert make_protocol(stored).endpoint.test == "permutation"


def test_the_permutation_p_is_that_of_shuffling_the_truth():
    analysis = analyze(turing_study((44, 46, 45)))
    votes, truth = analysis.data.decisions.values[0].sum(axis=0), analysis.data.ratings.truth
    shuffled = scipy_stats.permutation_test(
        (votes[truth], votes[~truth]), lambda a, b, axis: a.sum(axis), n_resamples=20_000, rng=1
    )
    assert 0.01 < analysis.primary.verdict.p == pytest.approx(shuffled.pvalue, abs=0.008)


def test_perfect_readers_have_an_interval_and_guessers_can_be_equivalent():
    perfect = analyze(turing_study((80, 80, 80))).primary.verdict
    assert perfect.shown and perfect.ci_lower == pytest.approx(0.954936, abs=1e-6)
    alike = analyze(
        turing_study((40, 41, 39), hypothesis="equivalence", margin=0.1)
    ).primary.verdict
    assert alike.shown and alike.level == 0.9 and 0.4 < alike.ci_lower < alike.ci_upper < 0.6


def test_power_follows_the_test(tmp_path):
    shuffled, general = size_study(), size_study(test="obuchowski-rockette")
    assert (shuffled.power, general.power) == pytest.approx((0.67, 0.37), abs=0.04)
    assert shuffled.sentence.startswith("3 readers and 80 cases give 66% power")
    pilot = write_rows(tmp_path / "pilot.csv", read_rows())
    rare = plan_size(pilot, prevalence=0.1, cases=200, plot=tmp_path / "power.svg")
    assert rare.power < plan_size(pilot, cases=200).power
    assert "<svg" in (tmp_path / "power.svg").read_text("utf-8")


@pytest.mark.parametrize(("margin", "met"), [(0.3, True), (0.001, False)])
def test_co_primary_and_ordered_endpoints(tmp_path, run_cli, margin, met):
    rows = read_rows(6, 120, gain=1.5)
    status, out, _ = run_cli(
        *("analyze", write_rows(tmp_path / "reads.csv", rows), "--compare", "B,A"),
        *("--threshold", 5, "--measure", "sensitivity", "--hypothesis", "superiority"),
        *("--also", f"specificity,non-inferiority,margin={margin}", "--then", "auc,superiority"),
    )
    assert status == 0 and ("Both co-primary endpoints were met" in out) == met
    assert ("so it is not tested" in out) != met


def test_a_protocol_names_further_endpoints():
    also = [{"measure": "specificity", "hypothesis": "non-inferiority", "margin": 0.2}]
    then = [{"measure": "sensitivity", "specificity": 0.9, "compare": ["model", "unaided"]}]
    study = simulated_study(
        "ai-aided", endpoint={"measure": "sensitivity", "also": also, "then": then}
    )
    analysis = analyze(study)
    assert [(each.role, each.name, each.finding.modalities[0]) for each in analysis.endpoints] == [
        ("primary", "sensitivity", "aided"),
        ("co-primary", "specificity", "aided"),
        ("ordered", "sensitivity at 90% specificity", "model"),
    ]
    assert not {"sensitivity", "specificity"} & {each.measure for each in analysis.secondary}
    with pytest.raises(UserError, match=r"endpoint\.also #1\.specificity: is needed"):
        make_protocol({"template": "ai-aided", "endpoint": {"also": [{"measure": "partial_auc"}]}})


def test_reading_time_is_a_ratio_of_geometric_means(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        {**row, "seconds": rng.lognormal(3 - 0.3 * (row["modality"] == "B"), 0.3)}
        for row in read_rows()
    ]
    path = write_rows(tmp_path / "reads.csv", rows)
    asked = {"measure": "reading_time", "hypothesis": "superiority"}
    analysis = analyze(path, compare=("B", "A"), **asked)
    slow, fast = (
        scipy_stats.gmean([row["seconds"] for row in rows if row["modality"] == m]) for m in "AB"
    )
    assert (
        f"was shorter than with “A”: {fast:.1f} s against {slow:.1f} s (ratio {fast / slow:.2f};"
        in analysis.conclusion
    )
    assert not analyze(path, compare=("A", "B"), **asked).primary.shown
    for margin, shown in ((0.1, False), (0.7, True)):
        asked |= {"hypothesis": "non-inferiority", "margin": margin}
        assert analyze(path, compare=("A", "B"), **asked).primary.shown == shown


def test_readers_by_experience_and_their_interaction(tmp_path):
    rows = [{**row, "years": 3 * int(row["reader"][1:])} for row in read_rows(readers=7)]
    analysis = analyze(
        write_rows(tmp_path / "r.csv", rows), by="years", fixed="cases", experience_years=10
    )
    (found,) = analysis.reader_groups
    own = [each.estimate for each in analysis.measures["auc"].differences[0].per_reader.values()]
    assert [group.level for group in found.groups] == ["under 10", "10 and over"]
    assert found.groups[0].result.estimate == pytest.approx(np.mean(own[:3]))
    assert found.p == pytest.approx(scipy_stats.ttest_ind(own[:3], own[3:]).pvalue)

    study = simulated_study("ai-aided", readers=("a", "b", "c", "d"), cases=20)
    readers = [
        replace(each, experience=Experience(years=4 * n)) for n, each in enumerate(study.readers)
    ]
    (found,) = analyze(replace(study, readers=tuple(readers)), pseudonyms=True).reader_groups
    assert [group.readers for group in found.groups] == [["R1", "R2"], ["R3", "R4"]]


def test_predictive_values_at_a_prevalence(tmp_path):
    analysis = analyze(
        write_rows(tmp_path / "r.csv", read_rows(5, 200)), threshold=4, prevalence=0.006
    )
    found, cleared = (
        analysis.headlines[name].per_modality["A"] for name in ("sensitivity", "specificity")
    )
    hits, alarms = 0.006 * found.estimate, 0.994 * (1 - cleared.estimate)
    figures = {
        name: each.per_modality["A"] for name, each in analysis.at_prevalence.measures.items()
    }
    assert {name: each.estimate for name, each in figures.items()} == pytest.approx(
        {
            "ppv": hits / (hits + alarms),
            "npv": (0.994 - alarms) / (1 - hits - alarms),
            "recall_rate": hits + alarms,
            "detection_rate": hits,
        }
    )
    assert all(0 < each.ci_lower < each.estimate < each.ci_upper < 1 for each in figures.values())
    assert figures["recall_rate"].ci_upper == pytest.approx(1 - cleared.ci_lower, abs=0.015)


def test_double_reading_is_the_mean_over_every_team(tmp_path):
    rows = with_model_scores(read_rows(5, modalities=1))
    analysis = analyze(
        write_rows(tmp_path / "r.csv", rows), threshold=4, double_reading=True, model_threshold=1
    )
    calls, truth = analysis.data.decisions.values[0] == 1, analysis.data.ratings.truth
    scores, floor = analysis.data.model_scores["model"], analysis.double_reading[-1].model_threshold
    assert (scores[~truth] < floor).mean() == 0.5
    rules = [
        lambda a, b, c: (a, 1 + 0 * a),
        lambda a, b, c: (a | b, 2 + 0 * a),
        lambda a, b, c: (np.where(a == b, a, c), 2 + (a != b)),
        lambda a, b, c: (a | (scores >= 1), 1 + 0 * a),
        lambda a, b, c: (np.where(a == (scores >= 1), a, b), 1 + (a != (scores >= 1))),
        lambda a, b, c: (scores >= floor) * np.array([np.where(a == b, a, c), 2 + (a != b)]),
    ]
    for strategy, rule in zip(analysis.double_reading, rules, strict=True):
        recalls, reads = np.mean([rule(*team) for team in permutations(calls, 3)], axis=0)
        assert strategy.sensitivity.estimate == pytest.approx(recalls[truth].mean())
        assert strategy.specificity.estimate == pytest.approx(1 - recalls[~truth].mean())
        assert strategy.reads_a_case == pytest.approx(reads.mean())
    alone = analysis.headlines["sensitivity"].per_modality["A"]
    assert analysis.double_reading[0].sensitivity.ci_lower == pytest.approx(alone.ci_lower)


def test_the_result_both_ways_after_a_corrected_truth():
    opened = simulated_study("ai-aided")
    cases = (replace(opened.cases[0], truth=0, lesions=0), *opened.cases[1:])
    analysis = analyze(
        replace(opened, cases=cases, corrected_cases=(1,), before_correction=opened),
        pseudonyms=True,
    )
    before = analysis.before_correction
    assert before.endpoints[0].finding == analyze(opened).primary != analysis.primary
    assert before.statement in analysis.notes and "Boris" not in str(analysis.as_dict())


def test_an_arbiter_settles_the_disputed_cases():
    study = simulated_study("double-reading", readers=("a", "b"), cases=40)
    first, second = study.reads[::2], study.reads[1::2]
    agreed = [
        one for one, other in zip(first, second, strict=True) if one.decision == other.decision
    ]
    disputed = replace(
        study, reads=[replace(read, reader="c") for read in first if read not in agreed]
    )
    right = answered(disputed, lambda _, truth: {"recall": ("No", "Yes")[truth]}).reads
    study = replace(study, rounds=(Round(1, "arbitration", right),), round_readers=("c",))
    (result,) = analyze(study).rounds
    assert (result.cases, result.referred, result.settled) == (40, len(right), len(right))
    one, either, final = result.outcomes
    assert final.sensitivity.successes == 20 - sum(read.case % 2 > read.decision for read in agreed)
    assert final.sensitivity.estimate == either.sensitivity.estimate > one.sensitivity.estimate
    assert final.specificity.estimate > either.specificity.estimate


def test_one_decision_for_both_breasts_is_scored_by_case_and_unknown_breasts_do_not_count():
    options = [{"label": "No", "score": 0}, {"label": "Yes", "score": 1}]
    questions = [
        {"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"},
        {"id": "recall", "kind": "choice", "text": "Recall", "options": options},
    ]
    endpoint = {"also": [{"measure": "specificity", "null": 0.3}], "prevalence": 0.01}
    study = simulated_study("diagnostic", cases=30, questions=questions, endpoint=endpoint)
    cases = [replace(case, breasts={"R": case.truth, "L": 0}) for case in study.cases]
    sideless = next(case for case in cases if case.truth)
    cases[cases.index(sideless)] = replace(sideless, breasts={})
    analysis = analyze(replace(study, cases=cases))
    counts, truths = analysis.counts, {case.number: case.truth for case in cases}
    assert (counts.cases, counts.positive, counts.reads) == (58, 14, 58 * counts.readers)
    assert (
        "1 positive case with no side to the cancer"
        in flow_steps(analysis, analysis.data.study)[-2].lost
    )
    for measure, truth in (("sensitivity", 1), ("specificity", 0)):
        right = [read.decision == truth for read in study.reads if truths[read.case] == truth]
        (mean,) = analysis.measures[measure].per_modality.values()
        assert mean.estimate == pytest.approx(np.mean(right))
    assert analysis.endpoints[1].finding.result.estimate == pytest.approx(np.mean(right))
    assert analysis.at_prevalence


def test_each_breast_is_a_case_and_the_patient_its_cluster(tmp_path):
    questions = [{"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}]
    study = simulated_study("diagnostic", cases=30, questions=questions, endpoint={"decision": ""})
    cases = [
        replace(case, patient=case.number, breasts={"R": case.truth, "L": 0})
        for case in study.cases
    ]
    rng = np.random.default_rng(0)
    study = answered(
        replace(study, cases=cases), lambda *_: {"suspicion_left": int(rng.integers(70))}
    )
    rows = [
        {"reader": read.reader, "case": f"{read.case} {side}", "patient": read.case}
        | {"truth": read.case % 2 * (side == "right"), "rating": read.answers[f"suspicion_{side}"]}
        for read in study.reads
        for side in ("right", "left")
    ]
    analysis, table = analyze(study), analyze(write_rows(tmp_path / "breasts.csv", rows))
    assert (analysis.counts.cases, analysis.counts.patients, analysis.counts.positive) == (
        60,
        30,
        15,
    )
    assert analysis.primary.result.se == pytest.approx(table.primary.result.se)
    export(study, tmp_path / "out.csv", format="breasts")
    assert analyze(tmp_path / "out.csv").primary.result.se == pytest.approx(table.primary.result.se)
    assert analyze(study, unit="case").post_hoc.finding.result != analysis.primary.result
