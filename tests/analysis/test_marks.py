"""What a mark hits, and the exports that keep where it lies."""

import csv
import json
from dataclasses import replace

import msgspec
import pytest

from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Lesion
from mammoreader.study.hits import lesion_hit, scored_marks
from mammoreader.study.marks import Mark
from mammoreader.study.responses import Response
from mammoreader.study.results import ScoredMark
from mammoreader.study.sitting import Sitting
from mammoreader.study.truth import case_truths, mend_lesions
from mammoreader.tables.reading import read_sheets
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.export import export
from tests.report.studies import simulated_study
from tests.study.exams import exam_study

LESIONS = [
    Lesion(1, Shape.circle(50, 50, 10, frame=20)),
    Lesion(2, Shape.circle(50, 50, 10, frame=26)),
]


@pytest.mark.parametrize(
    ("frame", "apart_mm", "hit"),
    [(20, 1, 1), (15, 1, 1), (14, 1, 0), (10, 0.5, 1), (17, 2, 0), (24, 1, 2), (15, None, 1)],
)
def test_a_hit_has_a_tolerance_in_depth(frame, apart_mm, hit):
    depths = {(0, each): apart_mm and each * apart_mm for each in range(40)}
    assert lesion_hit(Shape.point(52, 50, frame=frame), LESIONS, depths, 5) == hit
    assert lesion_hit(Shape.point(52, 50, frame=frame, slot=1), LESIONS, depths, 5) == 0
    assert lesion_hit(Shape.point(62, 50, frame=frame), LESIONS, depths, 5) == 0


def test_linked_marks_are_one_finding():
    place = Shape.point(0, 0)
    marks = [
        Mark(place, rating, link=link)
        for rating, link in ((9, 1), (9, 1), (5, 2), (5, 2), (3, 0), (3, 0))
    ]
    found = scored_marks(marks, [1, 0, 0, 0, 0, 0])
    assert found == (ScoredMark(0, 5), ScoredMark(0, 3), ScoredMark(0, 3), ScoredMark(1, 9))


@pytest.mark.parametrize("name", ["marks.csv", "a.csv", "a.json", "a.xlsx", "a.imrmc"])
def test_every_export_keeps_each_marks_image_frame_and_geometry(tmp_path, name):
    shape = Shape.outline([(10, 20), (30, 20), (30, 61)], slot=2, frame=7)
    study = simulated_study("diagnostic", cases=6)
    first, *others = study.reads
    first = replace(first, answers={**first.answers, "marks": [Mark(shape, 80).plain()]}, hits=(1,))
    study, out = replace(study, reads=(first, *others)), tmp_path / name
    export(study, out, format="marks" if name == "marks.csv" else None)
    if name == "a.json":
        (row,) = json.loads(out.read_text("utf-8"))["marks"]
    elif name == "a.xlsx":
        row = dict(zip(*read_sheets(out)["marks"], strict=True))
        assert analyze(out).primary.result == analyze(study).primary.result
    else:
        path = tmp_path / "a.imrmc.marks.csv" if name == "a.imrmc" else out
        row = next(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    if name == "a.csv":
        assert json.loads(row["marks_geometry"]) == first.answers["marks"]
        return
    numbers = [float(row[key]) for key in ("case", "slot", "frame", "x", "y", "lesion")]
    assert (row["reader"], numbers) == ("R1", [1, 2, 7, 20, 40.5, 1])
    assert msgspec.json.decode(row["shape"], type=Shape) == shape


def test_a_study_file_scores_marks_in_depth_and_each_breast(tmp_path, run_cli):
    questions = [
        {"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"},
        {"id": "marks", "kind": "marks", "text": "Lesions", "required": False},
    ]
    settings = {
        "template": "tomosynthesis",
        "questions": questions,
        "reading": {"washout_days": 0, "require_steps": False},
    }
    path = tmp_path / "trial.mrstudy"
    study = exam_study(path, endpoint={"decision": "", "depth_tolerance_mm": 2}, **settings)
    positive = next(number for number, case in case_truths(study).items() if case.truth)
    mend_lesions(study, positive, [Lesion(1, Shape.circle(170, 96, 5, slot=4, frame=1))])
    assert "2 readers and 2 cases give" in run_cli("power", path)[1]
    for reader, frame in (("ana", 3), ("ben", 4)):
        with Sitting(study, reader) as sitting:
            while shown := sitting.pending():
                answers = {"suspicion_right": 60, "suspicion_left": 10}
                if shown.modality == study.protocol().modalities[-1].name:
                    answers["marks"] = [Mark(Shape.point(171, 96, slot=4, frame=frame), 70).plain()]
                sitting.record(shown, Response(answers=answers, seconds=3))
    assert run_cli("export", path, tmp_path / "marks.csv", "--format", "marks")[0] == 0
    rows = csv.DictReader((tmp_path / "marks.csv").read_text(encoding="utf-8-sig").splitlines())
    hits = {row["frame"]: row["lesion"] for row in rows if row["case"] == str(positive)}
    assert hits == {"3": "1", "4": "0"}
    analysis = analyze(path, measure="lesion_sensitivity")
    assert (analysis.counts.cases, analysis.counts.patients) == (4, 2)
    assert (analysis.counts.positive, analysis.counts.negative) == (1, 3)
    assert analysis.post_hoc.finding.result.estimate == 0.5
