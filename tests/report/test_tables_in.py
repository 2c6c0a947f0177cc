"""`analyze` on tables collected elsewhere."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import METHODS, AnalysisPlan
from mammoreader.analysis.run import run_analysis
from mammoreader.errors import UserError
from mammoreader.report.content.outline import results_document
from mammoreader.stats import Ratings
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.export import export
from tests.stats.reference import close, expected

HEADER = "reader,modality,case,truth,rating\n"
ROWS = [
    (reader, "mg", case, int(case > 3), (7 * case + 5 * len(reader)) % 9 + case / 2)
    for reader in ("ann", "bo")
    for case in range(1, 8)
]
CLEAN = HEADER + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def analysed(tmp_path, text, **options):
    (tmp_path / "reads.csv").write_text(text, encoding="utf-8")
    return analyze(tmp_path / "reads.csv", **options)


@pytest.mark.parametrize(
    ("name", "measure", "means"),
    [
        ("imrmc_input.imrmc", "auc", [0.704375, 0.7585]),
        ("vandyke_with_header.imrmc", "auc", [0.897037, 0.940837]),
        ("mrmcaov_VanDyke.csv", "auc", [0.897037, 0.940837]),
        ("rjafroc_frocCr.xlsx", "wafroc", [0.697778, 0.574444]),
        ("../froc_toy_unequal_weights_marks.csv", "wafroc", [0.697778, 0.574444]),
    ],
)
def test_other_programs_files(shared_data, name, measure, means):
    analysis = analyze(shared_data / "stats" / "formats" / name)
    found = [mean.estimate for mean in analysis.measures[measure].per_modality.values()]
    assert (analysis.plan.measure, found) == (measure, pytest.approx(means, abs=1e-6))


@pytest.mark.parametrize(
    ("name", "modality", "reader", "value"),
    [("rjafroc_rocCr.xlsx", "0", "4", 0.633333), ("rjafroc_frocOldFormat.xlsx", "1", "2", 0.7)],
)
def test_rjafroc_check_values(shared_data, name, modality, reader, value):
    analysis = analyze(shared_data / "stats" / "formats" / name)
    result = analysis.measures[analysis.plan.measure].per_reader[modality][reader]
    assert result.estimate == pytest.approx(value, abs=1e-6)


def test_imrmc_data_frame(shared_data):
    counts = analyze(shared_data / "stats" / "formats" / "imrmc_dfMRMC_example.csv").counts
    assert (counts.readers, counts.positive, counts.negative, counts.reads) == (5, 40, 40, 800)


def test_the_command_gives_the_reference_results_as_json(shared_data, run_cli):
    status, out, _ = run_cli("analyze", shared_data / "stats" / "vtt_3x80.csv", "--json")
    found, reference = json.loads(out), expected(shared_data, "vtt_3x80")
    assert status == 0
    for ours, theirs in zip(found["per_reader"], reference["per_reader"], strict=True):
        assert ours["accuracy"]["p"] == close(theirs["accuracy"]["p_exact_two_sided"])
        assert ours["sensitivity"]["successes"] == theirs["sensitivity"]["x"]
        assert ours["sensitivity"]["p"] is None
        assert ours["auc"]["ci_lower"] == close(theirs["auc"]["delong_ci"][0])
    accuracy = found["measures"]["accuracy"]["per_modality"]["1"]
    assert accuracy["ci_lower"] == close(reference["mean_accuracy_or_jackknife"]["ci_lower"])
    fleiss = found["agreement"][0]["fleiss_kappa"]
    assert fleiss["estimate"] == close(reference["fleiss_kappa"]["kappa"])


def test_an_untidy_table_gives_the_same_result(tmp_path):
    untidy = CLEAN.replace(",", ";").replace(".", ",").replace("\nann;mg;2", "\n\nANN;MG;2")
    untidy = "\ufeffReader study\n" + untidy.replace("reader;", "Reader ID;") + "bo;mg;8;1;NA\n"
    clean = analysed(tmp_path, CLEAN)
    assert analysed(tmp_path, untidy).per_reader == clean.per_reader


def test_truth_in_words_is_never_guessed(tmp_path):
    rows = [(*row[:3], "Cancer" if row[3] else "normal", row[4]) for row in ROWS]
    words = HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows)
    with pytest.raises(UserError, match=r"row 2: .*--positive.*cancer, normal"):
        analysed(tmp_path, words)
    with pytest.raises(UserError, match="no truth is 'malignant'"):
        analysed(tmp_path, words, positive="malignant")
    for slip, named in (("NA", "neither positive nor negative"), ("cancre", "looks like 'cancer'")):
        with pytest.raises(UserError, match=named):
            analysed(tmp_path, words.replace("normal", slip), positive="cancer")
    assert analysed(tmp_path, words, positive="cancer").primary == analysed(tmp_path, CLEAN).primary


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ann,mg,2,0,4", "row 16: reader ann reads case 2 in modality mg a second time"),
        ("cy,mg,2,1,4", "row 16: the truth of case 2 contradicts"),
        ("ann,mgg,2,0,4", "row 16: no other row has the modality 'mgg'"),
        ("cy,mg,2,,4", "row 16: truth is empty"),
        ("cy,mg,2,0,high", "row 16: rating is 'high'"),
    ],
)
def test_faulty_rows_are_named(tmp_path, run_cli, row, cause):
    (tmp_path / "reads.csv").write_text(CLEAN + row)
    status, _, error = run_cli("analyze", tmp_path / "reads.csv")
    assert status == 1
    assert "reads.csv" in error and cause in error


def test_an_imrmc_fault_gives_the_files_own_line(tmp_path):
    path = tmp_path / "reads.imrmc"
    path.write_text("Title\nN0:1\nBEGIN DATA:\n-1,1,0,0\n\ntruth,2,truth,1\na,1,m,3\na,9,m,4\n")
    with pytest.raises(UserError, match="row 8: case 9 has no truth line"):
        analyze(path)


def test_one_sided_hypotheses_need_the_new_modality_named(shared_data):
    table = shared_data / "stats" / "vandyke.csv"
    with pytest.raises(UserError, match="--compare"):
        analyze(table, hypothesis="non-inferiority", margin=0.05)
    better, worse = (
        analyze(table, hypothesis="non-inferiority", margin=0.05, compare=pair)
        for pair in (("2", "1"), ("1", "2"))
    )
    assert "modality 2 was non-inferior" in better.conclusion
    assert "modality 1 was not shown to be non-inferior" in worse.conclusion


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(UserError, match="limit"):
        Ratings.from_columns(range(3000), [1] * 3000, range(3000), [0] * 3000, [1] * 3000)


@settings(max_examples=150)
@given(
    st.tuples(st.integers(1, 3), st.integers(1, 3), st.integers(1, 6)),
    st.integers(0, 10_000),
    st.sampled_from(["auc", "accuracy", "sensitivity", "mean", "agreement"]),
    st.sampled_from(METHODS),
)
def test_tiny_and_degenerate_tables_give_words_and_never_nan(shape, seed, measure, method):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, rng.integers(1, 4), shape).astype(float)
    values[rng.random(shape) < rng.choice([0, 0.3])] = np.nan
    names = [tuple(map(str, range(count))) for count in shape]
    patients = rng.integers(0, 3, shape[2]) if method in METHODS[:2] and seed % 2 else None
    ratings = Ratings(*names, rng.random(shape[2]) < 0.5, values, patients)
    covariates = {"site": list(rng.choice(["a", "b", ""], shape[2]))}
    data = ReaderData("t", ratings, np.ones(shape[2], bool), covariates=covariates)
    analysis = run_analysis(data, AnalysisPlan(measure, method=method, threshold=1))
    json.dumps(analysis.as_dict(), allow_nan=False)
    text = repr(
        [vars(block) for block in results_document(analysis).blocks() if not hasattr(block, "draw")]
    )
    assert "nan" not in text and "None" not in text
    for result in analysis.measures.values():
        for mean in result.per_modality.values():
            assert mean.note if mean.ci_lower is None else mean.ci_lower < mean.ci_upper


def with_column(name, cell):
    rows = (",".join(map(str, (*row, cell(row[2])))) for row in ROWS)
    return "\n".join([f"{HEADER.strip()},{name}", *rows])


def test_na_is_not_one_patient(tmp_path):
    with pytest.raises(UserError, match="row 3: patient is missing"):
        analysed(tmp_path, with_column("patient", lambda case: "NA" if case > 1 else "p"))


def test_subgroups_ignore_na_and_letter_case(tmp_path):
    text = with_column("density", lambda case: ["NA", "A", "a", "B"][case % 4])
    assert [group.level for group in analysed(tmp_path, text, by="density").subgroups] == ["A", "B"]
    text = with_column("er", lambda case: "+-"[case % 2])
    assert [group.level for group in analysed(tmp_path, text, by="er").subgroups] == ["+", "-"]


def test_answers_as_r_and_pandas_write_them(tmp_path):
    text = with_column("answer", lambda case: "NA" if case == 1 else float(case > 4))
    counts = analysed(tmp_path, text).confusion["mg"]
    assert list(vars(counts).values()) == [6, 2, 0, 4]


def test_a_missing_time_is_null_in_json(tmp_path):
    (tmp_path / "a.csv").write_text(with_column("seconds", lambda case: "" if case == 1 else 4))
    export(tmp_path / "a.csv", tmp_path / "a.json")
    reads = json.loads((tmp_path / "a.json").read_text("utf-8"))["reads"]
    assert [read["seconds"] for read in reads[:2]] == [None, 4]


@pytest.mark.parametrize(("cell", "median"), [('"{},5"', "4.5"), ("-{}", "-4")])
def test_any_numbers_are_split_at_their_median(tmp_path, cell, median):
    groups = analysed(tmp_path, with_column("size", cell.format), by="size").subgroups
    assert [group.level for group in groups] == [f"under {median}", f"{median} and over"]


def test_the_models_scores_survive_an_export(tmp_path):
    (tmp_path / "a.csv").write_text(with_column("model_score", lambda case: case / 10))
    export(tmp_path / "a.csv", tmp_path / "a.json")
    reads = json.loads((tmp_path / "a.json").read_text("utf-8"))["reads"]
    assert all(read["model_score"] == int(read["case"]) / 10 for read in reads)
