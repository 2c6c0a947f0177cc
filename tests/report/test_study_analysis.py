"""What is concluded from a study, by its protocol."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mammoreader import stats
from mammoreader.analysis.amounts import span
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.run import run_analysis
from mammoreader.analysis.study_data import study_data
from mammoreader.analysis.study_size import protocol_power
from mammoreader.report.content.flow import flow
from mammoreader.report.content.methods import methods
from mammoreader.report.content.outline import results_document
from mammoreader.study.protocol_file import TEMPLATES, make_protocol
from mammoreader.workflows.analysis import analyze
from tests.report.studies import answered, simulated_study, stopped_early

WORDS = ("Real", "Synthetic")
RELEASED = {"test": "obuchowski-rockette", "scale": "plain"}


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_concludes_on_its_own_endpoint(template):
    study = simulated_study(template)
    analysis = analyze(study)
    assert analysis.primary.measure == study.protocol.endpoint.measure
    if template == "double-reading":
        assert analysis.primary.verdict is None
    else:
        assert analysis.primary.verdict.hypothesis == study.protocol.endpoint.hypothesis
    assert json.loads(json.dumps(analysis.as_dict(), allow_nan=False))["conclusion"].endswith(".")
    blocks = results_document(analysis).blocks()
    assert [b.text for b in blocks if getattr(b, "role", "") == "conclusion"] == [
        analysis.conclusion
    ]


def test_counts_equal_the_answers():
    study = simulated_study("real-or-synthetic")
    result = analyze(study).per_reader[1]
    own = [read for read in study.reads if read.reader == "Boris"]
    assert result.confusion.true_positive == sum(read.decision for read in own if read.case % 2)
    assert result.accuracy.successes == sum(read.decision == read.case % 2 for read in own)
    assert result.seconds.median == pytest.approx(np.median([read.seconds for read in own]))


def test_the_main_table_says_which_intervals_are_for_these_readers():
    texts = results_document(analyze(simulated_study("real-or-synthetic"))).texts()
    assert "For accuracy and AUC, the interval holds for these readers" in " ".join(texts)


def test_no_difference_is_never_called_indistinguishable():
    conclusion = analyze(simulated_study("real-or-synthetic", skill=0)).conclusion
    assert conclusion.startswith("At 256 × 256 pixels")
    assert "not shown to differ from chance" in conclusion and "no proof" in conclusion
    assert "indistinguishable" not in conclusion


def test_readers_who_score_alike_by_luck_do_not_make_a_finding():
    # 42, 42 and 43 right of 80, on different cases: the plain test gives p = 0.02.
    study = simulated_study("real-or-synthetic", endpoint=RELEASED)
    counts = zip(study.protocol.readers, (42, 42, 43), (0, 27, 54), strict=True)
    right = {reader: np.roll(np.arange(80) < count, shift) for reader, count, shift in counts}
    study = answered(
        study,
        lambda read, truth: {"verdict": WORDS[truth == int(right[read.reader][read.case - 1])]},
    )
    analysis = analyze(study)
    assert analysis.primary.standard.p < 0.05
    assert not analysis.primary.verdict.shown
    assert analysis.primary.verdict.p > 0.05 and analysis.primary.verdict.ci_lower < 0.5
    assert analysis.conclusion.count(" CI ") == analysis.conclusion.count("p = ") == 1


def test_a_guessing_habit_does_not_beat_chance_with_unequal_arms():
    study = simulated_study("real-or-synthetic")
    cases = tuple(replace(case, truth=int(case.number <= 64)) for case in study.cases)
    rng = np.random.default_rng(1)
    study = answered(
        replace(study, cases=cases), lambda *_: {"verdict": WORDS[int(rng.random() < 0.9)]}
    )
    analysis = analyze(study)
    assert analysis.measures["accuracy"].per_modality["1"].estimate > 0.7
    assert analysis.primary.measure == "balanced_accuracy"
    assert not analysis.primary.verdict.shown
    assert min(result.accuracy.p for result in analysis.per_reader) > 0.05


def test_perfect_readers_get_an_explanation_and_no_interval():
    study = answered(
        simulated_study("real-or-synthetic", endpoint=RELEASED),
        lambda _, truth: {"verdict": WORDS[truth]},
    )
    analysis = analyze(study)
    assert "100.0%, with no interval or test" in analysis.conclusion
    assert analysis.per_reader[0].accuracy.ci_lower == pytest.approx(0.954936, abs=1e-6)


@pytest.mark.parametrize(("rule", "reads"), [("exclude", 160), ("include", 190)])
def test_unfinished_readers_follow_the_protocol(rule, reads):
    study = simulated_study("real-or-synthetic", endpoint={"unfinished": rule})
    analysis = analyze(stopped_early(study, "Chen", 30))
    assert (analysis.counts.reads, analysis.unfinished) == (reads, ["Chen"])
    assert analysis.conclusion.startswith("Interim, with 1 reader unfinished")
    assert (analysis.per_reader[2].reads, analysis.per_reader[2].finished) == (30, False)


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("done", [0, 1, 5])
@pytest.mark.parametrize("rule", ["exclude", "include"])
def test_a_study_that_has_barely_begun(template, done, rule):
    study = simulated_study(template, cases=8, endpoint={"unfinished": rule})
    for reader in study.protocol.readers:
        study = stopped_early(study, reader, done)
    analysis = analyze(study)
    json.dumps(analysis.as_dict(), allow_nan=False)
    assert ("no result yet" in analysis.conclusion) == (rule == "exclude" or not done)
    assert results_document(analysis).sections


def test_repeats_and_unassessable_reads_stay_out_of_the_result():
    study = simulated_study("real-or-synthetic")
    again = [replace(read, repeat=1) for read in study.reads[:30]]
    declined = replace(study.reads[-1], cannot_assess=True, rating=None, decision=None)
    analysis = analyze(replace(study, reads=(*study.reads[:-1], declined, *again)))
    assert analysis.counts.reads == 239
    assert [pair.same for pair in analysis.repeats[0].cohen_kappa] == [1, 1, 1]


def test_a_later_analysis_is_post_hoc_and_leaves_the_conclusion():
    study = simulated_study("ai-aided")
    planned, later = analyze(study), analyze(study, measure="specificity")
    assert planned.post_hoc is None and later.conclusion == planned.conclusion
    assert later.post_hoc.statement.startswith("Post hoc: the 3 readers’ mean specificity")
    adjusted = stats.holm([finding.verdict.p for finding in planned.secondary])
    assert [finding.p_holm for finding in planned.secondary] == adjusted


def test_the_model_and_the_changed_answers():
    study = simulated_study("ai-aided")
    analysis = analyze(study)
    model = analysis.models[0]
    scores = [case.model_scores["aided"] for case in study.cases]
    assert (
        model.model_auc.estimate == stats.auc([case.truth for case in study.cases], scores).estimate
    )
    gap = model.model_auc.estimate - analysis.measures["auc"].per_modality["unaided"].estimate
    assert model.difference.estimate == pytest.approx(gap)
    net = sum(each.better - each.worse for each in analysis.changes if each.on == "decision")
    gain = analysis.measures["accuracy"].difference("aided", "unaided").estimate
    assert net / 240 == pytest.approx(gain)


def test_each_generator_is_set_against_all_real_images():
    study = simulated_study("real-or-synthetic")
    names = {0: "real", 1: "good", 2: "real", 3: "poor"}
    cases = [
        replace(case, covariates={"generator": names[case.number % 4]}) for case in study.cases
    ]
    study = answered(
        replace(study, cases=cases), lambda read, _: {"verdict": WORDS[read.case % 4 == 3]}
    )
    analysis = analyze(study)
    found = [
        (each.level, each.positive, each.negative, each.detected.estimate)
        for each in analysis.subgroups
    ]
    assert found == [("good", 20, 40, 0), ("poor", 20, 40, 1)]
    assert {int(case.case) % 4 for case in analysis.most_misjudged} == {1}


def test_a_positive_case_with_no_located_lesion_is_left_out_of_the_marks():
    study = simulated_study("diagnostic", endpoint={"measure": "wafroc"})
    first, *others = study.cases
    analysis = analyze(replace(study, cases=(replace(first, lesions=0), *others)))
    without = replace(study, cases=others, reads=[read for read in study.reads if read.case != 1])
    assert analysis.primary.result.estimate == analyze(without).primary.result.estimate
    assert "1 positive case" in analysis.notes[0]


def test_practice_says_so():
    assert analyze(simulated_study("real-or-synthetic", practice=True)).conclusion.startswith(
        "Practice"
    )


def test_the_wizard_and_the_command_say_what_three_readers_can_show(run_cli):
    protocol = make_protocol({"template": "real-or-synthetic", "readers": ["a", "b", "c"]})
    plan = json.loads(run_cli("power", "--json")[1])
    assert protocol_power(protocol).startswith(plan["statement"])
    assert "would not show there is none" in plan["statement"]
    again = json.loads(run_cli("power", "--json", "--effect", plan["detectable_effect"])[1])
    assert again["power"] == pytest.approx(0.8)


def test_no_interval_is_written_past_what_its_measure_can_be():
    assert span("agreement", -0.87, 1.05) == "−0.87 to 1.00"
    assert span("seconds", -18.5, 24.8) == "0.0 to 24.8"
    assert span("seconds", -18.5, 24.8, difference=True) == "−18.5 to 24.8"


def test_the_flow_counts_each_read_once():
    endpoint = {"measure": "wafroc", "rating": "", "decision": ""}
    study = stopped_early(simulated_study("diagnostic", cases=10, endpoint=endpoint), "Chen", 2)
    reads = [replace(read, cannot_assess=read.case == 1) for read in study.reads]
    (table,) = flow(analyze(replace(study, reads=tuple(reads))))
    assert [row[1:] for row in table.rows[-4:]] == [
        ["Recorded", "22"],
        ["By readers left out", "2"],
        ["Could not be assessed", "2"],
        ["Analysed", "18"],
    ]


def test_the_report_tells_of_nothing_that_did_not_happen():
    study = simulated_study("diagnostic", cases=10, reading={"washout_days": 7})
    assert not any(
        "counterbalanced" in block.text for block in methods(analyze(study)).all_blocks()
    )
    data = study_data(study)
    assert not any(
        "equal numbers" in n for n in run_analysis(data, AnalysisPlan("balanced_accuracy")).notes
    )
