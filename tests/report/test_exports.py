"""What is exported gives the same results again, and avoids the other programs' traps."""

import csv
import json
from dataclasses import replace

import openpyxl
import pytest

from mammoreader.errors import UserError
from mammoreader.study.acts import LogEntry, ReaderAdded
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.export import export
from tests.report.studies import answered, simulated_study, stopped_early


def means(analysis, measure):
    return sorted(mean.estimate for mean in analysis.measures[measure].per_modality.values())


@pytest.mark.parametrize(
    ("name", "kind", "measure"),
    [
        ("out.csv", None, "accuracy"),
        ("out.xlsx", None, "auc"),
        ("out.imrmc", None, "auc"),
        ("out.imrmc", "imrmc-rjafroc", "auc"),
        ("out.xlsx", "rjafroc", "auc"),
        ("out.xlsx", "rjafroc-froc", "wafroc"),
    ],
)
def test_an_export_reads_back_to_the_same_result(tmp_path, name, kind, measure):
    study = simulated_study("ai-aided", cases=30)
    export(study, tmp_path / name, format=kind)
    assert means(analyze(tmp_path / name), measure) == pytest.approx(means(analyze(study), measure))


def test_the_csv_keeps_patients_together(tmp_path):
    study = simulated_study("diagnostic")
    export(study, tmp_path / "out.csv")
    assert analyze(tmp_path / "out.csv").primary.result == analyze(study).primary.result


def test_real_or_synthetic_rows(tmp_path):
    study = answered(
        simulated_study("real-or-synthetic", cases=4),
        lambda *_: {"verdict": "Real", "confidence": "Certain", "reason": "=ask boris"},
    )
    repeat = replace(study.reads[0], repeat=1)
    study = replace(study, reads=(*study.reads, repeat))
    done = export(study, tmp_path / "out.csv")
    with done.path.open(encoding="utf-8") as stream:
        header, first, *others = csv.reader(stream)
    assert header[:5] == ["reader", "modality", "case", "truth", "rating"]
    assert (first[:5], len(others)) == (["R1", "1", "1", "1", "1"], 11)
    assert first[header.index("reason")] == "'=ask R2"
    assert done.key["reader Boris"] == "R2"

    workbook = openpyxl.load_workbook(export(study, tmp_path / "out.xlsx").path)
    assert [row[0] for row in workbook["dictionary"].values][1:] == header
    assert workbook["other reads"].max_row == 2
    assert analyze(tmp_path / "out.xlsx").counts.reads == 12
    content = json.loads(export(study, tmp_path / "out.json", names=True).path.read_text("utf-8"))
    assert (content["reads"][0]["reader"], content["reads"][0]["reason"]) == (
        "Anna Müller",
        "=ask boris",
    )


def test_pseudonyms_reach_the_log():
    entry = LogEntry("2026-01-01T10:00", ReaderAdded("Chen", reason="CHEN joined"))
    study = replace(simulated_study("real-or-synthetic"), log=(entry,))
    log = analyze(study, pseudonyms=True).data.study.log
    assert log[0].act == ReaderAdded("R3", reason="R3 joined")


def test_imrmc_identifiers_and_truth_lines(tmp_path):
    study = simulated_study("ai-aided", cases=4)
    lines = export(study, tmp_path / "a.imrmc", names=True).path.read_text("utf-8").splitlines()
    assert lines[1:7] == ["N0:2", "N1:2", "NR:3", "NM:2", "BEGIN DATA:", "truth,2,truth,0"]
    assert lines[10].startswith("Anna_M_ller,1,unaided,")
    lines = (
        export(study, tmp_path / "b.imrmc", format="imrmc-rjafroc")
        .path.read_text("utf-8")
        .splitlines()
    )
    assert (lines[6], lines[10][:6]) == ("-1,2,truth,0", "1,1,1,")


def test_rjafroc_lists_sort_as_they_are_written(tmp_path):
    study = simulated_study("ai-aided", [f"reader {n}" for n in range(11)], cases=12)
    done = export(study, tmp_path / "out.xlsx", format="rjafroc")
    workbook = openpyxl.load_workbook(done.path)
    _, *truth = workbook["TRUTH"].values
    readers = truth[0][3].split(",")
    assert workbook.sheetnames == ["TRUTH", "FP", "TP"]
    assert readers == sorted(readers) == [f"{n:02}" for n in range(1, 12)]
    assert [row[:2] for row in truth] == sorted((row[:2] for row in truth), key=lambda r: r[::-1])
    assert [row[5] for row in truth[:3]] == ["ROC", "FCTRL", None]
    unaided = analyze(done.path).measures["auc"].per_modality[done.key["modality unaided"]]
    assert unaided.estimate == pytest.approx(
        analyze(study).measures["auc"].per_modality["unaided"].estimate
    )


def test_rjafroc_refuses_missing_reads_and_leaves_no_file(tmp_path):
    study = simulated_study("diagnostic", cases=8, endpoint={"unfinished": "include"})
    with pytest.raises(UserError, match="R3 has no rating for case 6"):
        export(stopped_early(study, "Chen", 5), tmp_path / "out.xlsx", format="rjafroc")
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_and_the_input_never(tmp_path, run_cli):
    path = export(simulated_study("diagnostic", cases=8), tmp_path / "reads.csv").path
    assert run_cli("export", path, tmp_path / "out.imrmc")[0] == 0
    assert "--force" in run_cli("export", path, tmp_path / "out.imrmc")[2]
    assert "being read" in run_cli("export", path, path, "--force")[2]
