"""Tables of reads as people keep them give the result of the plain long table."""

import json

import numpy as np
import pytest

from mammoreader.errors import UserError
from mammoreader.workflows.analysis import analyze
from tests.analysis.tables import read_rows, write_rows

ROWS = read_rows(readers=3, cases=20)
CLASSES = ("real", "synthetic")


@pytest.fixture
def plain(tmp_path):
    return analyze(write_rows(tmp_path / "plain.csv", ROWS)).primary.result


def test_any_headers_are_mapped(tmp_path, plain, run_cli):
    headers = ("Who", "Arm", "Study, no.", "Biopsy", "LOS")
    rows = [{**dict(zip(headers, row.values(), strict=True)), "rating": 1} for row in ROWS]
    path = write_rows(tmp_path / "own.csv", rows)
    status, _, error = run_cli("analyze", path)
    assert status == 1 and "--column case=HEADER" in error and "Biopsy" in error
    mapping = "reader=who,modality=Arm,case=Study, no.,truth=Biopsy"
    out = run_cli("analyze", path, "--column", mapping, "--column", "rating=LOS", "--json")[1]
    assert json.loads(out)["primary"]["result"]["p"] == plain.p
    with pytest.raises(UserError, match="no column named Nothing"):
        analyze(path, columns={"case": "Nothing"})


@pytest.mark.parametrize(
    ("header", "options"),
    [("observer.{n}", {}), ("Dr {n}", {"reader_columns": "dr *"}), ("R{n} ({m})", {})],
)
def test_a_column_for_each_reader(tmp_path, plain, header, options):
    wide = {}
    for row in ROWS:
        keys = {
            name: row[name] for name in ("case", "truth", "modality")[: 2 if "{m}" in header else 3]
        }
        name = header.format(n=row["reader"][1:], m=row["modality"])
        wide.setdefault(tuple(keys.values()), keys)[name] = row["rating"]
    assert (
        analyze(write_rows(tmp_path / "wide.csv", [*wide.values()]), **options).primary.result
        == plain
    )


def test_a_misspelt_modality_is_named_in_a_table_with_a_column_for_each_reader(tmp_path):
    rows = [
        {"case": case, "truth": case % 2, "modality": name, "reader 1": 1, "reader 2": case}
        for name in ("aided", "unaided")
        for case in range(8)
    ]
    rows[2]["modality"] = "aidde"
    with pytest.raises(UserError, match="row 4: no other row has the modality 'aidde'"):
        analyze(write_rows(tmp_path / "wide.csv", rows))


def turing_rows(**headers):
    rng = np.random.default_rng(0)
    rows = [
        {
            "rater_id": reader,
            "image_filename": f"{case}.png",
            "true_class": CLASSES[case % 2],
            "decision": CLASSES[(case + (case * 3 + reader < 17)) % 2].title(),
            "confidence": rng.integers(1, 6),
            "response_time_ms": 4000,
        }
        for reader in range(3)
        for case in range(40)
    ]
    return [{headers.get(name, name): cell for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize("confidence", ["confidence", "rating"])
def test_decisions_in_words_with_a_confidence(tmp_path, confidence):
    rows = turing_rows(confidence=confidence)
    path = write_rows(tmp_path / "answers.csv", rows)
    analysis = analyze(path)
    assert analysis.primary.result.estimate == pytest.approx(103 / 120)
    assert analysis.primary.permutation and analysis.per_reader[0].seconds.median == 4
    assert analysis.measures["auc"].per_modality["1"].estimate > 0.8
    assert ("confidence=rating" in " ".join(analysis.notes)) == (confidence == "rating")
    named = analyze(path, columns={"confidence": confidence}).data.ratings.values[0, 0, 0]
    assert named == 5 + rows[0][confidence]


def test_an_answer_of_unknown_meaning_is_named(tmp_path):
    rows = turing_rows()
    rows[4]["decision"] = "yes"
    with pytest.raises(UserError, match="row 6: answer is 'yes'"):
        analyze(write_rows(tmp_path / "answers.csv", rows))


def test_truth_words_can_be_named_negative(tmp_path, plain):
    rows = [{**row, "truth": ("cyst", "IDC")[row["truth"]]} for row in ROWS]
    path = write_rows(tmp_path / "words.csv", rows)
    with pytest.raises(UserError, match="--negative"):
        analyze(path, positive="IDC")
    assert analyze(path, positive="IDC", negative="cyst").primary.result == plain


def test_an_lrc_file(tmp_path, plain):
    rating = {(row["reader"], row["modality"], int(row["case"])): row["rating"] for row in ROWS}
    lines = ["A title"]
    for reader in ("r1", "r2", "r3"):
        lines += [reader, *(['"A" "B"', " L  S"] if reader == "r1" else [])]
        for case in range(1, 21):
            lines.append(f" {rating[reader, 'A', case]} {-rating[reader, 'B', case]}  case {case}")
            lines += ["*"] * (case % 10 == 0)
    path = tmp_path / "study.lrc"
    path.write_text("\r\n".join([*lines, "#"]), newline="")
    assert analyze(path).primary.result == plain
    path.write_text("\n".join([*lines[:-3], *lines[-2:], "#"]))
    with pytest.raises(UserError, match="r3 has 9 positive cases"):
        analyze(path)


def test_public_tables(shared_data):
    path = shared_data.parent / "faults" / "reader-columns" / "dfClassify_two_modalities.csv"
    if not path.is_file():
        pytest.skip("the table is not beside this checkout")
    analysis = analyze(path, columns={"case": "targetID", "patient": "wsiName"}, method="delong")
    means = [each.estimate for each in analysis.measures["auc"].per_modality.values()]
    assert means == pytest.approx([0.798332, 0.700968], abs=1e-6)
    assert analysis.primary.verdict.p == pytest.approx(0.0041375, abs=1e-7)
