"""Results that release 0.1.0 got wrong."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats as scipy_stats

from mammoreader.analysis.study_size import size_protocol
from mammoreader.errors import UserError
from mammoreader.report.content.outline import results_document
from mammoreader.study.protocol_file import make_protocol
from mammoreader.tables.writing import write_workbook
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.export import export
from tests.analysis.tables import read_rows, with_model_scores, write_rows
from tests.report.studies import simulated_study


def test_an_aided_reading_time_is_both_looks(tmp_path):
    study = simulated_study("ai-aided", cases=20)
    looks = {"unaided": 50.0, "aided": 8.0}
    reads = [replace(read, seconds=looks[read.modality] + read.case % 3) for read in study.reads]
    study = replace(study, reads=tuple(reads))
    export(study, tmp_path / "reads.csv")
    for analysis in (analyze(study), analyze(tmp_path / "reads.csv")):
        added = analysis.measures["seconds"].difference("aided", "unaided").estimate
        assert added == pytest.approx(9.05)
        assert analysis.measures["reading_time"].difference("aided", "unaided").estimate > 0


def test_answers_with_no_rating_are_counted_by_modality_and_truth():
    study = simulated_study("crossover", cases=40)
    reads = [
        replace(read, rating=None) if read.modality == "aided" and read.case in (1, 3, 4) else read
        for read in study.reads
    ]
    analysis = analyze(replace(study, reads=tuple(reads)))
    assert analysis.counts.reads == 240 - 9
    unscored = {(each.modality, each.truth): each.unscored for each in analysis.missing}
    assert unscored == {("unaided", 1): 0, ("unaided", 0): 0, ("aided", 1): 6, ("aided", 0): 3}
    assert "6 of 60 reads of positive cases in “aided”" in " ".join(analysis.notes)


def skipping_the_hardest(study, modality):
    """Both modalities get the same answers, but in one the worst fifth is not assessed."""
    plain = {(read.reader, read.case): read for read in study.reads if read.modality != modality}
    wrongness = {
        key: read.rating * (-1 if read.case % 2 else 1) + 100 * (read.case % 2)
        for key, read in plain.items()
    }
    cut = np.quantile(list(wrongness.values()), 0.8)
    declined = {"cannot_assess": True, "rating": None, "decision": None, "marks": ()}
    again = [
        replace(read, modality=modality, **(declined if wrongness[key] > cut else {}))
        for key, read in plain.items()
    ]
    return replace(study, reads=(*plain.values(), *again))


@pytest.mark.parametrize("measure", ["auc", "accuracy", "wafroc"])
def test_a_claim_that_rests_on_skipped_cases_is_not_made(measure):
    study = simulated_study("crossover", endpoint={"measure": measure})
    analysis = analyze(skipping_the_hardest(study, "aided"))
    (endpoint,) = analysis.endpoints
    assert endpoint.finding.result.p < 0.05 and endpoint.finding.result.estimate > 0
    strict = endpoint.intention_to_diagnose
    assert strict.overturns and strict.finding.result.estimate <= 1e-12
    assert not endpoint.claimed and not analysis.primary.verdict.shown
    assert analysis.conclusion.startswith("No claim is made")
    assert strict.reads == sum(each.not_assessed for each in analysis.missing) > 40
    assert any(note.startswith("Not assessed") for note in analysis.notes)


def test_empty_ratings_in_one_modality_of_a_table_are_skips_too(tmp_path):
    rows = [row for row in read_rows(cases=100) if row["modality"] == "A"]
    hard = {(1, 1), (1, 2), (1, 3), (0, 4), (0, 5), (0, 6), (0, 7)}
    rows += [
        {
            **row,
            "modality": "B",
            "rating": "" if (row["truth"], row["rating"]) in hard else row["rating"],
        }
        for row in rows
    ]
    analysis = analyze(write_rows(tmp_path / "reads.csv", rows))
    assert analysis.primary.result.p < 0.05 and analysis.conclusion.startswith("No claim")


def test_a_few_skips_leave_a_clear_result_standing():
    study = simulated_study("real-or-synthetic", skill=2)
    declined = replace(study.reads[0], cannot_assess=True, rating=None, decision=None)
    analysis = analyze(replace(study, reads=(declined, *study.reads[1:])))
    assert analysis.endpoints[0].claimed and "above chance" in analysis.conclusion
    assert any(note.startswith("Intention to diagnose") for note in analysis.notes)


SPLITS = {
    "own cases": lambda case: [(f"({case // 10})", "1,2")],
    "own cases, plain": lambda case: [(str(case // 10), "1,2")],
    "own modality": lambda case: [("1,2", "1"), ("3", "2")],
    "own modality, grouped": lambda case: [("(1,2),(3)", "(1),(2)")],
}


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("paradigm", ["FROC", "ROC"])
def test_a_workbook_follows_the_design_on_its_truth_sheet(tmp_path, split, paradigm):
    cases = [10 * group + number for group in (1, 2, 3) for number in (1, 2, 3, 4)]
    reads = [(case // 10, modality, case) for case in cases for modality in (1, 2)]
    if "modality" in split:
        reads = [(reader, 1 + (reader == 3), case) for case in cases for reader in (1, 2, 3)]
    truth = [
        [case, int(case % 10 > 2), 0, *lists] for case in cases for lists in SPLITS[split](case)
    ]
    truth[0].append(paradigm)
    truth[1].append("SPLIT-PLOT-A" if "modality" in split else "SPLIT-PLOT-C")
    keys = ["ReaderID", "ModalityID", "CaseID"]
    false = [[*read, 2 if read[1] == 1 else 5] for read in reads if read[2] % 10 < 3]
    sheets = {
        "TRUTH": (["CaseID", "LesionID", "Weight", *keys[:2], "Paradigm"], truth),
        "FP": ([*keys, "FP_Rating"], false),
        "TP": (
            [*keys, "LesionID", "TP_Rating"],
            [[*read, 1, 5] for read in reads if read[2] % 10 > 2],
        ),
    }
    write_workbook(tmp_path / "split.xlsx", sheets)
    analysis = analyze(tmp_path / "split.xlsx")
    assert (analysis.counts.readers, analysis.counts.reads) == (3, len(reads))
    assert [each.estimate for each in analysis.endpoints[0].measure.per_modality.values()] == [
        1,
        0.5,
    ]


def test_fixed_cases_print_as_json(tmp_path, run_cli):
    path = write_rows(tmp_path / "reads.csv", read_rows())
    status, out, _ = run_cli("analyze", path, "--fixed", "cases", "--json")
    assert status == 0 and json.loads(out)["primary"]["result"]["df"] == 3


def test_the_model_is_set_against_the_readers_however_it_is_given(tmp_path):
    rows = with_model_scores(read_rows(modalities=1))
    beside = write_rows(tmp_path / "beside.csv", rows)
    own = {row["case"]: {**row, "reader": "AI", "rating": row["model_score"]} for row in rows}
    bare = [{key: row[key] for key in list(row)[:5]} for row in (*rows, *own.values())]
    as_reader = write_rows(tmp_path / "reader.csv", bare)
    as_modality = [{**row, "modality": "AI"} if row["reader"] == "AI" else row for row in bare]
    as_modality = write_rows(tmp_path / "modality.csv", as_modality)
    asked = {"hypothesis": "non-inferiority", "margin": 0.05}
    first, *others = (
        analyze(beside, **asked),
        analyze(as_reader, model="ai", **asked),
        analyze(as_modality, compare=("AI", "A"), **asked),
    )
    assert first.primary.modalities == ("model", "A") and "the model alone" in first.conclusion
    assert [each.primary.verdict.p for each in others] == pytest.approx(
        [first.primary.verdict.p] * 2
    )

    fixed = analyze(beside, fixed="cases")
    gaps = [fixed.models[0].model_auc.estimate - each.auc.estimate for each in fixed.per_reader]
    assert fixed.models[0].difference.p == pytest.approx(scipy_stats.ttest_1samp(gaps, 0).pvalue)


def test_a_mark_in_the_wrong_place_is_no_found_lesion(tmp_path):
    lesions = [{"case": case, "lesion": int(case > 2), "weight": 0} for case in range(1, 7)]
    write_rows(tmp_path / "a_truth.csv", lesions)
    marks = [
        {"reader": reader, "case": case, "lesion": int(case != 3), "rating": 2}
        for reader in "ab"
        for case in range(3, 7)
    ]
    analysis = analyze(
        write_rows(tmp_path / "a_marks.csv", marks), measure="sensitivity", threshold=1
    )
    assert "a mark counts wherever it lies" in analysis.conclusion
    assert analysis.primary.result.estimate == 1
    assert analysis.measures["lesion_sensitivity"].per_modality["1"].estimate == 0.75


def test_exports_for_r_can_be_read_there_or_are_refused(tmp_path):
    rows = read_rows(readers=10, cases=6)
    export(write_rows(tmp_path / "all.csv", rows), tmp_path / "all.imrmc", format="imrmc-rjafroc")
    body = (tmp_path / "all.imrmc").read_text("utf-8").split("BEGIN DATA:\n")[1]
    readers = [*dict.fromkeys(row[0] for row in csv.reader(body.splitlines()))][1:]
    assert readers == sorted(readers) == [str(number) for number in sorted(map(int, readers))]
    assert len(readers) == 10
    with pytest.raises(UserError, match="every reader to rate every case"):
        export(
            write_rows(tmp_path / "some.csv", rows[1:]),
            tmp_path / "b.imrmc",
            format="imrmc-rjafroc",
        )
    paired = write_rows(
        tmp_path / "pairs.csv", [{**row, "patient": int(row["case"]) // 2} for row in rows]
    )
    assert "share a patient" in export(paired, tmp_path / "out.csv").notes[0]


@pytest.mark.parametrize("modalities", [1, 2])
def test_the_words_the_interval_and_the_p_value_agree(tmp_path, modalities):
    widened = 0
    for seed in range(30):
        rows = read_rows(3, 30, modalities, seed, gain=0.4)
        path = write_rows(tmp_path / "reads.csv", rows)
        analysis = analyze(path, null=0.75 if modalities == 1 else None)
        verdict, shown = analysis.primary.verdict, "not shown" not in analysis.conclusion
        assert (
            shown
            == (verdict.p < 0.05)
            == (not verdict.ci_lower <= verdict.null <= verdict.ci_upper)
        )
        assert analysis.conclusion.count(" CI ") == 1
        assert analysis.primary.headline.ci_lower == verdict.ci_lower
        widened += verdict.ci_lower < analysis.primary.result.ci_lower - 0.01
    assert widened


def test_power_uses_the_studys_own_share_of_positives():
    protocol = make_protocol({"template": "crossover", "readers": list("abcde")})
    own, half = size_protocol(protocol, 161, 52), size_protocol(protocol, 161, 80)
    assert "32% positive" in own.basis and own.power < half.power


def test_the_methods_and_the_table_count_hidden_repeats_alike():
    study = simulated_study("ai-aided", cases=12, reading={"repeats": 4})
    again = [replace(read, repeat=1) for read in study.reads if read.case <= 4]
    analysis = analyze(replace(study, reads=(*study.reads, *again)))
    assert [pair.cases for pair in analysis.repeats[0].cohen_kappa] == [8, 8, 8]
    assert "4 cases again, unannounced (8 reads" in str(results_document(analysis))
