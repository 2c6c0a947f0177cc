import numpy as np
import pytest
from pydicom import uid
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest

from mammoreader.gui.viewer.patient_rows import Cell
from mammoreader.gui.viewer.step_editor import StepEditor
from mammoreader.imaging.shapes import Shape
from tests.gui.viewer.screen import colours, text
from tests.gui.viewer.test_window import press
from tests.imaging.dicom_samples import breast, write_dicom, write_exam
from tests.imaging.test_stacks import write_segmentation


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path / "user"))


@pytest.fixture
def day(tmp_path):
    ann = {"PatientName": "Müller^Ann", "PatientBirthDate": "19610304"}
    for date in ("20220601", "20260914", "20240611"):
        write_exam(
            tmp_path / "day/a" / date, "71", StudyDate=date, AccessionNumber=f"A{date}", **ann
        )
    write_exam(tmp_path / "day/b", "72", StudyDate="20260915", PatientName="Abara^Eve")
    return tmp_path / "day"


def banner(window):
    banner = window.flow.banner
    details = QTextDocumentFragment.fromHtml(banner.details.text()).toPlainText()
    return " ".join([details, banner.exams.currentText(), banner.news.text()])


def steps(window):
    return [step.name for step in window.stage.lightbox.steps]


def test_a_patient_is_one_row_and_opens_on_her_latest_exam_with_every_prior(opened, settle, day):
    window = opened(day)
    assert [row.title for row in window.exams.listed] == ["Müller Ann", "Abara Eve"]
    assert all(fact in banner(window) for fact in ("Müller Ann", "71", "1961-03-04", "2026-09-14"))
    assert steps(window)[3:7] == ["CC + prior 1", "MLO + prior 1", "CC + prior 2", "MLO + prior 2"]
    for _ in range(5):
        press(window, "Right")
    settle(window)
    views = sorted((each.view for each in window.stage.shown), key=lambda view: view.x())
    assert [view.captions().top[0] for view in views] == [
        "Prior R CC",
        "R CC",
        "L CC",
        "Prior L CC",
    ]
    assert "4 years 3 months earlier" in text(views[0])
    assert {each.source.date for each in window.shown} == {"2026-09-14"}, "panels get no prior"
    window.flow.banner.exams.activated.emit(1)
    settle(window)
    assert window.shown[0].source.date == "2024-06-11" and "Another exam" in banner(window)
    assert {"CC + prior", "CC + later exam"} <= set(steps(window))


def test_a_work_up_follows_the_screen_under_its_own_name(opened, settle, tmp_path):
    write_exam(tmp_path / "a", "71", StudyDate="20260901")
    facts = {"PatientID": "71", "StudyDate": "20260912", "StudyInstanceUID": uid.generate_uid()}
    write_dicom(tmp_path / "L_CC_spot.dcm", breast(), **facts)
    window = opened(tmp_path)
    assert len(window.shown) == 4 and steps(window)[3] == "Spot, work-up"
    window.stage.lightbox.go_to(window.stage.lightbox.steps[3])
    settle(window)
    assert window.stage.active.captions().top[:3] == ("Work-up L CC", "11 days later", "Spot")


@pytest.mark.parametrize("words", ["eve", "ABARA, Eve", "eve abara", "72"])
def test_a_patient_is_found_and_opened_by_the_keyboard(opened, settle, day, words):
    window = opened(day)
    press(window, "Ctrl+F")
    QTest.keyClicks(window.focusWidget(), words)
    assert window.exam.patient_key == "71", "typing alone changes no patient"
    QTest.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    assert window.exam.patient_key == "72" and window.stage.hasFocus()
    for other in ("muller", "a20220601"):
        window.exams.search.setText(other)
        assert [row.identifier for row in window.exams.listed] == ["71"]


def test_one_key_hides_every_detail_of_the_patient(opened, day, monkeypatch):
    window, written = opened(day), []
    monkeypatch.setattr(
        "mammoreader.gui.viewer.row_painter._write", lambda *given, **_: written.append(given[2])
    )

    def on_screen():
        written.clear()
        window.exams.rows.grab()
        aside = window.stage.steps.guidance.text()
        return " ".join([banner(window), window.windowTitle(), aside, *written])

    details = ("Müller", "71", "1961", "2026", "Abara", ".dcm")
    assert all(detail in on_screen() for detail in details)
    for key in ("W", "PgDown"):
        press(window, key)
        assert not any(detail in on_screen() for detail in details)
    press(window, "W")
    press(window, "F11")
    assert "Abara" in banner(window) and window.flow.banner.isVisible()


def test_going_on_to_another_patient_is_never_silent(opened, settle, day):
    window = opened(day)
    window.flow.banner.announce()  # A slow listing may have found her latest exam late.
    window.stage.lightbox.go_to(window.stage.lightbox.steps[-1])
    settle(window)
    while "Press again" not in banner(window):
        press(window, "Right")
        assert window.exam.patient_key == "71"
    press(window, "Right")
    assert window.exam.patient_key == "72" and "Another patient" in banner(window)
    red, _, blue = colours(window.flow.banner)[2, 2].astype(int)
    assert red > blue + 50
    press(window, "PgDown")
    assert "no next patient" in window.stage.steps.guidance.text()


def test_the_banner_shows_all_of_a_long_name_as_text_and_no_saved_view_has_it(opened, qtbot, day):
    name = "<i>Wolfeschlegelsteinhausen-Bergerdorff</i>^Annabel Maria"
    write_exam(day / "c", "73", PatientName=name, PatientBirthDate="19610304", AccessionNumber="A1")
    window = opened(day)
    window.resize(800, 600)
    window.exams.choose(window.exams.listed[-1])
    details = window.flow.banner.details
    qtbot.waitUntil(lambda: details.height() >= details.heightForWidth(details.width()))
    assert details.isVisible() and window.width() == 800
    assert name.replace("^", " ") in banner(window)
    assert window.flow.banner.news.isVisible()
    window.save_view(day / "view.png")
    assert not window.flow.banner.news.isVisible()


def test_two_names_under_one_id_are_pointed_out(opened, day):
    assert "differ" not in banner(opened(day))
    write_exam(day / "c", "71", StudyDate="20200101", PatientName="Lee^Ida")
    assert "different names" in banner(opened(day))


def test_a_panel_s_cells_sort_the_list_only_when_asked(opened, day):
    patients, grades = opened(day).exams, {"71": 2, "72": 1}
    patients.add_columns(["Grade"], lambda exam: [Cell("grade", grades[exam.patient_key])])
    patients.order.setCurrentText("By grade")
    patients.order.textActivated.emit("By grade")
    grades["71"] = 0
    patients.refresh_cells()
    assert [exam.patient_key for exam in patients.in_order()] == ["72", "71", "71", "71"]
    patients.select(oldest := patients.in_order()[-1])
    assert patients.exam is oldest and patients.rows.currentRow() == 1


def test_a_clinician_s_own_steps_last_and_hide_no_image(opened, settle, day):
    window = opened(day)
    press(window, "Ctrl+E")
    editor = window.findChild(StepEditor)
    for row in (0, 3, 5):
        editor.list.item(row).setCheckState(Qt.CheckState.Unchecked)
    editor.list.setCurrentRow(2)
    editor.move_step(-1)
    editor.accept()
    settle(window)
    assert [each.source.view_label for each in window.shown] == ["R MLO", "L MLO"]
    assert steps(opened(day))[:3] == ["MLO", "CC", "CC + prior 1"]


def test_a_segmentation_in_the_folder_is_an_overlay_on_its_own_image(opened, qtbot, tmp_path):
    paths = write_exam(tmp_path)
    mask = np.zeros((1, 400, 300), np.uint8)
    mask[0, 180:230, 40:90] = 1
    write_segmentation(tmp_path / "seg.dcm", [paths[2]], mask)
    window = opened(tmp_path)
    views = {each.source.view_label: each.view for each in window.shown}
    qtbot.waitUntil(lambda: "DICOM Segmentation" in text(views["L CC"]))
    assert len(window.stage.lightbox.pictures) == 4 and len(window.exams.listed) == 1
    tinted = {name for name, view in views.items() if np.ptp(colours(view)[:-2], axis=2).max() > 80}
    assert tinted == {"L CC"}


def test_the_ruler_takes_the_spacing_that_a_table_gives(opened, tmp_path):
    write_dicom(tmp_path / "one/film.dcm", breast(), ImagerPixelSpacing=[0.1, 0.1])
    (tmp_path / "one/labels.csv").write_text("file,spacing\nfilm.dcm,0.25\n")
    window = opened(tmp_path / "one")
    window.stage.drawing.rulers.put(Shape.line([(10, 20), (50, 20)]))
    (ruler,) = window.stage.lightbox.active.findings("ruler")
    assert ruler.label == "10.0 mm"
