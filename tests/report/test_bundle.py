"""The data-sharing bundle gives the study's numbers, and nothing that should stay on site."""

import csv
import io
import re
import zipfile
from dataclasses import replace

import pytest

from mammoreader import UserError, analyze, describe_study, share_data, withdraw_case
from mammoreader.report.content.outline import results_document
from mammoreader.study.protocol_file import TEMPLATES
from tests.report.studies import answered, eventful_study, read_study_file, simulated_study


def numbers(source):
    return analyze(source, pseudonyms=True).as_dict()


def contents(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name).decode() for name in bundle.namelist()}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_gives_the_same_numbers(template, tmp_path):
    study = simulated_study(template, cases=16)
    expected = numbers(study)
    assert expected["primary"]["result"]["estimate"] is not None
    assert numbers(share_data(study, tmp_path / "data.zip")) == expected


def test_so_do_repeats_skips_rounds_and_a_corrected_truth(tmp_path):
    study = eventful_study(cases=24)
    expected = numbers(study)
    assert all(expected[name] for name in ("repeats", "missing", "rounds", "before_correction"))
    bundle = share_data(study, tmp_path / "data.zip")
    assert numbers(bundle) == expected
    zipfile.ZipFile(bundle).extractall(tmp_path / "unpacked")
    assert numbers(tmp_path / "unpacked") == expected

    files = contents(bundle)
    explained = {(row["file"], row["column"]) for row in rows(files.pop("dictionary.csv"))}
    tables = {name: text for name, text in files.items() if name.endswith(".csv")}
    assert explained == {(name, column) for name in tables for column in rows(tables[name])[0]}


def test_the_reads_alone_are_a_table_that_gives_the_primary_result(tmp_path):
    study = simulated_study("crossover", cases=20)
    reads = contents(share_data(study, tmp_path / "data.zip"))["reads.csv"]
    (tmp_path / "reads.csv").write_text(reads, encoding="utf-8")
    plain = analyze(tmp_path / "reads.csv", compare=("aided", "unaided"))
    expected = vars(analyze(study).primary.result)
    assert vars(plain.primary.result) == pytest.approx(expected)


def test_a_study_file_shares_no_name_reason_or_seed(tmp_path, run_cli):
    path = read_study_file(tmp_path, unfinished="Chen")
    withdraw_case(path, 3, "shows the name LEE")
    describe_study(path, readers="Boris was the most senior.")
    assert "--unblind" in run_cli("share", path, tmp_path / "data.zip")[2]
    assert run_cli("share", path, tmp_path / "data.zip", "--unblind")[0] == 0
    everything = "".join(contents(tmp_path / "data.zip").values())
    assert "R2 was the most senior" in everything
    assert not re.search(r"Anna|Müller|Boris|Chen|LEE|secret|seed|T\d\d:", everything)
    shared = analyze(tmp_path / "data.zip")
    assert shared.conclusion == analyze(path, unblind=True).conclusion
    assert run_cli("report", tmp_path / "data.zip", tmp_path / "again.html")[0] == 0


def test_text_stays_text_and_comments_stay_home(tmp_path):
    study = answered(simulated_study("panel-review", cases=4), lambda *_: {"comment": "Mrs LEE"})
    cases = [replace(case, covariates={"class": f"={case.number % 2}+1"}) for case in study.cases]
    study = replace(study, cases=tuple(cases))
    files = contents(share_data(study, tmp_path / "data.zip"))
    assert "LEE" not in "".join(files.values())
    assert rows(files["cases.csv"])[0]["case_class"] == "'=1+1"
    assert numbers(tmp_path / "data.zip") == numbers(study)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("cases.csv", None, "cases.csv"),
        ("reads.csv", lambda text: text + text.splitlines()[1], "given twice"),
        ("reads.csv", lambda text: text.replace("R2,", "R9,"), "unknown reader 'R9'"),
        ("reads.csv", lambda text: text.replace(",", ";"), "another header or separator"),
        ("cases.csv", lambda text: text.replace("\n1,1,", "\n1,0,"), "truth of case 1"),
        ("study.json", lambda text: text.replace('"format": 1', '"format": 9'), "newer release"),
    ],
)
def test_a_changed_bundle_names_its_fault(tmp_path, name, change, cause):
    files = contents(share_data(simulated_study("diagnostic", cases=6), tmp_path / "data.zip"))
    with zipfile.ZipFile(tmp_path / "changed.zip", "w") as changed:
        for each, text in files.items():
            if each != name or change:
                changed.writestr(each, change(text) if each == name else text)
    with pytest.raises(UserError, match=cause):
        analyze(tmp_path / "changed.zip")


def test_so_do_ratings_of_each_breast(tmp_path):
    question = {"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}
    study = simulated_study("diagnostic", cases=12, questions=[question], endpoint={"decision": ""})
    cases = [replace(case, breasts={"R": case.truth, "L": 0}) for case in study.cases]
    study = answered(replace(study, cases=tuple(cases)), lambda read, _: {"suspicion_left": 40})
    assert numbers(study)["counts"]["cases"] == 24
    assert numbers(share_data(study, tmp_path / "data.zip")) == numbers(study)
    assert "3 readers, 24 breasts" in results_document(analyze(study)).subtitle
