"""Every template, from files to the analysis, through the real window."""

import csv
from datetime import timedelta

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mammoreader.study import events
from mammoreader.study.audit_record import noted_images
from mammoreader.study.results import ScoredMark
from mammoreader.study.scoring import collect_results
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.study.creation import create_study
from mammoreader.workflows.study.results import study_results
from tests.workflows.study_inputs import case_table, folder_of, picture, save

READERS = ["ana", "ben"]


@pytest.fixture
def build(tmp_path):
    def make(template, cases, **settings):
        reading = {"blank_ms": 0, **settings.pop("reading", {})}
        protocol = {"template": template, "cases": cases, "reading": reading, **settings}
        return create_study(tmp_path / "study.mrstudy", protocol, readers=READERS, seed=3)

    return make


@pytest.fixture
def arms(tmp_path):
    real, synthetic = folder_of(tmp_path / "r", range(6)), folder_of(tmp_path / "s", range(6, 12))
    return {"real": real, "synthetic": synthetic, "real_count": 6, "synthetic_count": 6}


@pytest.fixture
def exams(tmp_path):
    return {"source": case_table(tmp_path), "positive": "malignant"}


def case_number(reader):
    query = "SELECT number FROM truth WHERE case_id = ?"
    return reader.window.runner.sitting.study.rows(query, reader.current.case_id)[0][0]


def links(created):
    with created.linkage.open(encoding="utf-8") as stream:
        return {(int(row["case"]), int(row["slot"])): row for row in csv.DictReader(stream)}


def is_ill(reader, created):
    return int(links(created)[case_number(reader), 0]["source_patient"][-1]) % 2


def read_all(open_reader, created, answer):
    for name in READERS:
        reader = open_reader(created.path, name).start()
        while not reader.title:
            reader.answer(answer(reader))
        reader.window.close()
    return reader


def test_several_generators_with_the_mix_disclosed(build, arms, open_reader, tmp_path):
    generators = {"first": arms["synthetic"], "second": folder_of(tmp_path / "t", range(12, 15))}
    cases = {**arms, "synthetic": generators, "real_count": 4, "disclose_mix": True}
    created = build("real-or-synthetic", cases, reading={"repeats": 2})
    welcome = open_reader(created.path).window.text_page.text.text()
    assert "4 of the images are real and 6 are synthetic" in welcome
    read_all(open_reader, created, lambda reader: "s2")
    results = study_results(created.path)
    made_by = sorted(case.covariates["generator"] for case in results.cases)
    assert made_by == ["first"] * 3 + ["real"] * 4 + ["second"] * 3
    assert [read.repeat for read in results.reads].count(1) == 4
    assert analyze(created.path).per_reader[0].reads == 10


def test_forced_choice(build, arms, open_reader):
    created = build("forced-choice", arms)
    noted = noted_images(open_study_file(created.path))
    arm_at = {(image.case, image.slot): image.facts.arm for image in noted}

    def pick_the_synthetic(reader):
        left, right = reader.page.workstation.views
        assert left.x() < right.x()
        assert [left.captions().top, right.captions().top] == [("A",), ("B",)]
        on_left = arm_at[case_number(reader), 0] != "real"
        return "a4" if on_left else "b4"

    read_all(open_reader, created, pick_the_synthetic)
    assert sorted(case.truth for case in study_results(created.path).cases) == [0, 0, 0, 1, 1, 1]
    assert [each.accuracy.estimate for each in analyze(created.path).per_reader] == [1, 1]


def test_panel_review(build, arms, open_reader):
    created = build("panel-review", {**arms, "references": 2})

    def review(reader):
        captions = [view.captions().top for view in reader.page.workstation.views]
        assert captions == [("Synthetic",), ("Real reference",), ("Real reference",)]
        return "4c21tsoft"

    read_all(open_reader, created, review)
    assert study_results(created.path).reads[0].answers == {
        "realism": "Realistic",
        "density": "Heterogeneous",
        "lesion": "Looks benign",
        "calcification": "None",
        "comment": "soft",
    }
    assert analyze(created.path).per_reader[0].mean_rating == 4


def test_diagnostic_accuracy_with_marks(build, exams, open_reader):
    created = build("diagnostic", exams, endpoint={"measure": "wafroc"})

    def mark(reader, x, y, rating):
        left = next(
            view
            for view in reader.page.workstation.views
            if view.pane.prepared.mammogram.laterality == "L"
        )
        reader.click(left, left.to_widget(x, y).toPoint())
        reader.press("\n")
        assert "each mark needs" in reader.page.panel.alert.text()
        reader.press(rating)

    def diagnose(reader):
        ill = is_ill(reader, created)
        reader.press("490y" if ill else "115n")
        mark(reader, 40, 120, "20")
        if ill:
            mark(reader, 45, 100, "85")
        return ""

    read_all(open_reader, created, diagnose)
    results = study_results(created.path)
    truth = {case.number: case.truth for case in results.cases}
    for read in results.reads:
        hit = (ScoredMark(1, 85),) if truth[read.case] else ()
        assert read.marks == (ScoredMark(0, 20), *hit)
        assert (read.rating, read.decision) == ((90, 1) if hit else (15, 0))
    assert analyze(created.path).measures["wafroc"].per_modality["1"].estimate == 1


def test_looking_closer_changes_no_answer(build, exams, open_reader):
    reader = open_reader(build("diagnostic", exams).path, "ana").start()
    form, view = reader.page.panel.form, reader.page.workstation.views[0]

    def double_click():
        reader.click(view, view.to_widget(40, 120).toPoint())
        QTest.mouseDClick(view, Qt.MouseButton.LeftButton, pos=view.to_widget(40, 120).toPoint())

    reader.press("4")
    double_click()
    reader.press("3")
    QTest.keyClick(reader.window.focusWidget(), Qt.Key.Key_Left)
    reader.press("5y")
    reader.click(view, view.to_widget(45, 100).toPoint())
    double_click()
    reader.press("20")
    slider = form.mark_fields["rating"].slider
    over_slider = slider.mapTo(reader.window, slider.rect().center())
    QTest.wheelEvent(reader.window.windowHandle(), over_slider, QPoint(0, -120))
    birads, suspicion, recall, (mark,) = reader.page.sheet.response().answers.values()
    assert (birads, suspicion, recall, mark["rating"]) == ("Suspicious", 35, "Yes", 20)


def test_a_prior_takes_no_mark(build, exams, open_reader):
    rows = [f"{k}L.png,{k},{k % 2},no\n{k}R.png,{k},NA,yes" for k in range(2)]
    exams["source"].write_text("\n".join(["file,case,truth,prior", *rows]))
    created = build("diagnostic", {"source": exams["source"]})
    reader = open_reader(created.path, "ana").start()
    for view in reader.page.workstation.views:
        reader.page.workstation.lightbox.reveal(view.pane)
        reader.click(view, view.to_widget(40, 96).toPoint())
    assert [shape.slot for shape in reader.page.sheet.shapes.values()] == [0]
    assert "not on a prior" in reader.page.panel.alert.text()
    assert (created.build["unit"], created.build["cases_with_priors"]) == ("set of images", 2)
    assert all(case.has_priors for case in collect_results(open_study_file(created.path)).cases)


def test_ai_aided_shows_the_findings_only_after_the_locked_answer(
    build, exams, open_reader, no_guard
):
    modalities = [{"name": "unaided"}, {"name": "aided", "follows": "unaided", "findings": "table"}]
    created = build("ai-aided", exams, modalities=modalities)

    def diagnose(reader):
        ill, aided = is_ill(reader, created), reader.current.stage
        assert reader.page.workstation.buttons["findings"].isVisible() == bool(aided and ill)
        assert ("Model score" in reader.page.panel.note.text()) == bool(aided)
        if not aided:
            return "350n"
        reader.press("\b")
        assert reader.current.stage, "the unaided answer is locked"
        return "\t95y" if ill else ""

    read_all(open_reader, created, diagnose)
    aucs = {each.modality: each.auc.estimate for each in analyze(created.path).per_reader}
    assert aucs == {"unaided": 0.5, "aided": 1}
    assert {case.model_scores["aided"] for case in study_results(created.path).cases} == {0.1, 0.9}


def test_crossover_waits_for_the_washout(build, exams, open_reader, monkeypatch):
    created = build(
        "crossover", exams, modalities=[{"name": "unaided"}, {"name": "aided", "findings": "table"}]
    )
    for _ in range(2):
        assert read_all(open_reader, created, lambda _: "220n").title == "This session is complete"
    assert len(study_results(created.path, unblind=True).reads) == 12
    later = events.now() + timedelta(days=29)
    monkeypatch.setattr(events, "now", lambda: later)
    assert read_all(open_reader, created, lambda _: "220n").title == "Finished"
    reads = study_results(created.path).reads
    assert len({(read.reader, read.modality, read.case) for read in reads}) == 24


@pytest.mark.parametrize("findings", ["none", "bac"])
def test_calcification_grading(findings, build, open_reader, tmp_path):
    rows = [
        f"{save(tmp_path / f'{k}.png', np.kron(picture(k), np.ones((3, 3), np.uint8))).name},0.2"
        for k in range(4)
    ]
    (tmp_path / "cases.csv").write_text("\n".join(["file,spacing", *rows]))
    created = build(
        "bac-grading", {"source": tmp_path}, modalities=[{"name": "1", "findings": findings}]
    )

    def grade(reader):
        assert ("model" in reader.page.panel.note.text()) == (findings == "bac")
        return str(case_number(reader) - 1)

    read_all(open_reader, created, grade)
    assert sorted(read.rating for read in study_results(created.path).reads) == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
    ]
    assert analyze(created.path).agreement[0].cohen_kappa[0].kappa.estimate == 1


def test_a_dependent_multiple_choice_question(build, exams, open_reader):
    questions = [
        {"id": "seen", "kind": "scale", "text": "Finding", "options": ["No", "Yes"]},
        {
            "id": "kinds",
            "kind": "multiple",
            "text": "Kinds",
            "options": ["Mass", "Specks", "Distortion"],
            "only_if": {"question": "seen", "answers": ["Yes"]},
        },
    ]
    created = build(
        "diagnostic", exams, questions=questions, endpoint={"rating": "seen", "decision": ""}
    )
    reader = open_reader(created.path, "ana").start()
    assert not reader.page.panel.form.fields["kinds"].isVisible()
    for keys in ("213", "21\t1"):
        reader.answer(keys)
    answers = [read.answers for read in study_results(created.path, unblind=True).reads]
    assert answers == [{"seen": "Yes", "kinds": ["Mass", "Distortion"]}, {"seen": "No"}]
