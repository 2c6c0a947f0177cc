"""Tables and options that could pass for something else are read rightly, refused or remarked."""

import pytest

from mammoreader.errors import UserError
from mammoreader.stats.inference import Student
from mammoreader.tables.writing import write_workbook
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.export import export
from tests.analysis.tables import read_rows, with_model_scores, write_rows
from tests.report.studies import simulated_study

ROWS = read_rows(gain=1.0)


@pytest.fixture
def analysed(tmp_path):
    return lambda rows, **options: analyze(write_rows(tmp_path / "reads.csv", rows), **options)


def rated(change, rows=ROWS):
    return [{**row, "rating": change(row)} for row in rows]


@pytest.mark.parametrize("code", [-99, 99, 999, -9])
def test_a_code_for_no_answer_is_not_ranked(analysed, code):
    with pytest.raises(UserError, match=f"row 5: rating is {code}, far from the others"):
        analysed(rated(lambda row: code if row is ROWS[3] else row["rating"]))


def test_99_on_a_scale_to_100_and_percent_signs_are_ratings(analysed):
    percents = rated(lambda row: f"{row['rating'] * 14 + 1}%")
    assert any(row["rating"] == "99%" for row in percents)
    assert analysed(percents).primary.result == analysed(ROWS).primary.result


def test_birads_4_keeps_its_parts_in_order_and_0_is_not_ranked(analysed):
    words = dict(enumerate(("1", "2", "3", "4A", "4b", "4c", "5"), 1))
    birads = rated(lambda row: words[row["rating"]])
    assert analysed(birads).primary.result == analysed(ROWS).primary.result
    rows = [{**row, "BI-RADS": row["rating"] % 3} for row in ROWS]
    with pytest.raises(UserError, match="BI-RADS 0 asks for more imaging"):
        analysed(rows, columns={"rating": "BI-RADS"})


def test_times_in_minutes_and_seconds(analysed):
    rows = [{**row, "seconds": "1:05" if row["modality"] == "A" else "0:02:10"} for row in ROWS]
    assert "65.0 s against 130.0 s" in analysed(rows, measure="reading_time").conclusion


def test_a_column_for_each_modality(analysed):
    second = {(row["reader"], row["case"]): row["rating"] for row in ROWS if row["modality"] == "B"}
    rows = [
        {key: row[key] for key in ("reader", "case", "truth")}
        | {"A": row["rating"], "B": second[row["reader"], row["case"]]}
        for row in ROWS
        if row["modality"] == "A"
    ]
    with pytest.raises(UserError, match="--modality-columns"):
        analysed(rows)
    assert analysed(rows, modality_columns=["a", "b"]).conclusion == analysed(ROWS).conclusion


def test_a_models_column_beside_the_readers_columns(analysed):
    long = with_model_scores(read_rows(modalities=1))
    wide = {}
    for row in long:
        shared = {"case": row["case"], "truth": row["truth"], "AI": row["model_score"]}
        wide.setdefault(row["case"], shared)[row["reader"]] = row["rating"]
    assert "Columns not used: AI." in analysed([*wide.values()]).notes
    found = analysed([*wide.values()], model="ai", compare="model, readers")
    assert found.primary.result == analysed(long, compare=("model", "A")).primary.result


def test_rows_of_marks_are_not_taken_for_reads(analysed):
    marks = [{**row, "lesion": int(row["truth"] and row["rating"] > 4)} for row in ROWS]
    marks = [row for row in marks if row["rating"] > 2]
    with pytest.raises(UserError, match="a row for each mark"):
        analysed(marks)
    assert analysed(marks, columns={"lesion": ""}).primary


def test_an_export_says_that_it_is_not_the_study(tmp_path):
    export(simulated_study("ai-aided", cases=12), tmp_path / "reads.csv")
    assert any("sharing bundle" in note for note in analyze(tmp_path / "reads.csv").notes)


def test_an_lroc_workbook_gives_the_long_tables_result(tmp_path, analysed):
    rows = [{**row, "localised": int(row["truth"] and at % 3 > 0)} for at, row in enumerate(ROWS)]
    truths = {row["case"]: row["truth"] for row in rows}
    truth = [[case, lesion, lesion, "r1,r2,r3,r4", "A,B", ""] for case, lesion in truths.items()]
    truth[0][-1], truth[1][-1] = "LROC", "FCTRL"
    keys = ["ReaderID", "ModalityID", "CaseID"]

    def sheet(hit):
        own = (row for row in rows if row["localised"] == hit)
        return [[r["reader"], r["modality"], r["case"], *[1] * hit, r["rating"]] for r in own]

    sheets = {
        "TRUTH": (["CaseID", "LesionID", "Weight", *keys[:2], "Paradigm"], truth),
        "FP": ([*keys, "FP_Rating"], sheet(0)),
        "TP": ([*keys, "LesionID", "TP_Rating"], sheet(1)),
    }
    write_workbook(tmp_path / "lroc.xlsx", sheets)
    assert analyze(tmp_path / "lroc.xlsx").conclusion == analysed(rows, measure="lroc").conclusion


def test_a_reversed_scale_is_remarked(analysed):
    rows = rated(lambda row: 8 - row["rating"] if row["reader"] == "r2" else row["rating"])
    assert any("of r2 were clearly worse than chance" in note for note in analysed(rows).notes)
    assert not analysed(ROWS).notes


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"margin": 0.05}, "margin was not used"),
        ({"null": 0.7}, "null value was not used"),
        ({"test": "permutation"}, "permutation test was not used"),
        ({"measure": "accuracy", "threshold": 4, "method": "delong"}, "delong method was not"),
        ({"triage": 0.3}, "triage was not used"),
        ({"experience_years": 10}, "experience was not used"),
        ({"threshold": 9}, "every read is negative"),
    ],
)
def test_an_option_that_changes_nothing_is_remarked(analysed, options, words):
    assert any(words in note for note in analysed(ROWS, **options).notes)


def test_so_is_one_for_a_study():
    study = simulated_study("ai-aided", cases=12)
    assert any("margin was not used" in note for note in analyze(study, margin=0.05).notes)


def test_the_two_means_are_of_the_readers_that_the_difference_is_of(analysed):
    three = [row for row in ROWS if row["reader"] != "r4"]
    fourth = [row for row in ROWS if (row["reader"], row["modality"]) == ("r4", "A")]
    assert analysed(three + fourth).conclusion == analysed(three).conclusion
    one_class = [row for row in ROWS if row["reader"] == "r4" and row["truth"]]
    assert analysed(three + one_class).conclusion.startswith("The 3 readers’")


def test_an_interval_beyond_the_margin_is_said_to_be(analysed):
    rows, asked = read_rows(8, 200, gain=1.5), {"hypothesis": "non-inferiority", "compare": "A,B"}
    assert analysed(rows, margin=0.01, **asked).conclusion.endswith("lies beyond the margin.")
    gap = -analysed(rows).primary.result.estimate
    assert "beyond" not in analysed(rows, margin=gap, **asked).conclusion


@pytest.mark.parametrize("options", [{"measure": "mean"}, {"method": "u-statistic"}])
def test_what_a_model_cannot_be_compared_on_is_refused(analysed, options):
    with pytest.raises(UserError, match="model"):
        analysed(with_model_scores(ROWS), compare="model,A", **options)


def test_groups_of_readers_stand_beside_a_model(analysed):
    rows = [{**row, "years": 4 * int(row["reader"][1])} for row in with_model_scores(ROWS)]
    found = analysed(rows, compare="model,A", by="years")
    alone = analysed([row for row in rows if row["modality"] == "A"], by="years")
    assert found.reader_groups[0].p == pytest.approx(alone.reader_groups[0].p)
    assert found.models[0].model_headline == found.headlines["auc"].per_modality["model"]


def test_a_logit_interval_does_not_run_off_to_the_far_bound():
    """Three readers who found 35 of 36 lesions between them."""
    evidence = Student(35 / 36, 1 / 36, df=2, top=1)
    low, high = evidence.interval(0.95)
    assert 0.6 < low < Student(35 / 36, 1 / 36, df=2).interval(0.95)[0] and high < 1
    assert (evidence.tails(low)[0], evidence.tails(high)[1]) == pytest.approx((0.025, 0.025))
