import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from mammoreader.collection.reading import browse_collection
from mammoreader.engines.bac.corrections import corrections_folder, picture_path
from mammoreader.engines.bac.examples import masked_examples
from mammoreader.engines.bac.finding import measure_bac
from mammoreader.engines.bac.simulator import CALCIFIED
from mammoreader.gui.viewer.patient_rows import rows_of
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.imaging.annotations import (
    HeatMap,
)
from mammoreader.progress import silent
from mammoreader.worklist import measuring, store
from tests.engines.bac.clinic import use_own_folder
from tests.engines.bac.scenes import calcified_breast, clear_breast, dice, write_view
from tests.gui.viewer.screen import drag


@pytest.fixture(autouse=True)
def own_corrections(tmp_path, monkeypatch):
    use_own_folder(monkeypatch, tmp_path / "user")
    store.remember_clinician("Dr Ash")


@pytest.fixture
def exam(tmp_path):
    write_view(tmp_path / "exam/r.dcm", calcified_breast()[0], "R")
    write_view(tmp_path / "exam/l.dcm", clear_breast(), "L")
    return tmp_path / "exam"


@pytest.fixture
def opened(qtbot):
    def open_panel(path, wait=True):
        window = ViewerWindow([path])
        qtbot.addWidget(window)
        window.resize(1400, 800)
        with qtbot.waitActive(window):
            window.show()
        qtbot.waitUntil(lambda: bool(window.shown) and not busy(window), timeout=20_000)
        press(window, "B")
        panel = window.panels["Calcification"]
        if wait:
            qtbot.waitUntil(lambda: finished(panel), timeout=60_000)
        return window, panel

    return open_panel


def busy(window):
    return window.exams.scanning or window.stage.loading


def finished(panel):
    return bool(panel.result) and not panel.result.waiting


def press(window, keys):
    QTest.keySequence(window.stage, QKeySequence(keys))


def side(window, laterality):
    return next(shown for shown in window.shown if shown.source.laterality == laterality)


def area(panel, name):
    cell = next(row[1] for row in panel.table.rows if row[0].startswith(name))
    return 0 if cell == "none" else float(cell)


def overlay(shown):
    return shown.view.pane.findings("bac")


def test_one_key_marks_the_right_image_and_toggles(opened, exam):
    window, panel = opened(exam)
    right, left = side(window, "R"), side(window, "L")
    assert (
        dice(overlay(right)[0].shape.pixels(right.mammogram.shape), calcified_breast()[1][:, ::-1])
        > 0.7
    )
    assert overlay(left)[0].shape.is_empty
    assert area(panel, "R CC") == area(panel, "Right breast") == area(panel, "Patient") > 0
    assert area(panel, "Left breast") == 0
    panel.outlines.look.setCurrentText("Probability")
    assert isinstance(overlay(right)[0], HeatMap)
    press(window, "B")
    assert not overlay(right)
    press(window, "B")
    assert overlay(right)


def test_clicking_a_segment_zooms_and_it_can_be_deleted_and_restored(opened, qtbot, exam):
    window, panel = opened(exam)
    right, before = side(window, "R"), area(panel, "R CC")
    scale = right.view.pane.placement().scale
    rows, columns = np.nonzero(overlay(right)[0].shape.pixels(right.mammogram.shape))
    place = right.view.to_widget(columns[len(rows) // 2], rows[len(rows) // 2])
    drag(right.view, place, place)
    assert right.view.pane.placement().scale > 1.5 * scale
    press(window, "Backspace")
    assert area(panel, "R CC") < before
    press(window, "Ctrl+Z")
    assert area(panel, "R CC") == before
    qtbot.waitUntil(lambda: not list(corrections_folder().rglob("*.png")), timeout=20_000)


def test_painting_is_measured_saved_restored_and_trainable(opened, qtbot, exam):
    window, panel = opened(exam)
    view = side(window, "L").view
    press(window, "D")
    drag(view, view.to_widget(100, 500), view.to_widget(300, 500))
    assert area(panel, "L CC") == pytest.approx(21 * 1.25, rel=0.1)
    press(window, "E")
    drag(view, view.to_widget(200, 500), view.to_widget(320, 500))
    painted = area(panel, "L CC")
    assert painted == pytest.approx(10 * 1.25, rel=0.15)
    window.close()
    _, again = opened(exam)
    assert area(again, "L CC (edited)") == painted
    (mask,) = corrections_folder().glob("masks/[!.]*.png")
    # Not just any picture: an earlier test's job may still be writing one.
    qtbot.waitUntil(picture_path(mask.stem).exists, timeout=120_000)
    (tissue,) = masked_examples(corrections_folder(), None, None, silent).tissues
    assert (tissue.labels == CALCIFIED).sum() * 0.01 == pytest.approx(painted, abs=0.06)


def test_the_sentence_waits_for_confirmation_and_goes_with_a_change(opened, exam):
    window, panel = opened(exam)
    assert panel.grade.suggestion.text().startswith("Suggested grade 2: runs of")
    assert not panel.grade.sentence.text()
    panel.grade.grades.button(3).click()
    panel.grade.copy.click()
    assert "in the right breast: grade 3" in QGuiApplication.clipboard().text()
    window.close()
    window, panel = opened(exam)
    assert "grade 3" in panel.grade.sentence.text()
    panel.outlines.findings.setCurrentRow(0)
    panel.outlines.delete.click()
    assert not panel.grade.sentence.text()


def test_unknown_spacing_is_asked_for(opened, qtbot, tmp_path):
    image = write_view(tmp_path / "a.dcm", calcified_breast()[0], ImagerPixelSpacing=None)
    window, panel = opened(image)
    assert panel.table.rows[1] == ("L CC", "not measured")
    assert not panel.grade.isVisible()
    dialog = window.findChild(QInputDialog)
    dialog.setTextValue("1")
    dialog.accept()
    qtbot.waitUntil(lambda: "1 mm apart" in panel.notice.text(), timeout=60_000)
    assert panel.spacing.isVisible()
    panel.spacing.click()
    dialog = window.findChildren(QInputDialog)[-1]
    dialog.setTextValue("0.1")
    dialog.accept()
    qtbot.waitUntil(lambda: panel.settled, timeout=60_000)
    assert area(panel, "L CC") > 0


def test_an_unsuitable_image_is_declined_with_the_reason(opened, tmp_path):
    raw = write_view(tmp_path / "a.dcm", clear_breast(), PresentationIntentType="FOR PROCESSING")
    window, panel = opened(raw)
    assert "For Processing" in panel.notice.text()
    assert not overlay(window.shown[0])
    assert not panel.grade.isVisible()


def test_a_late_result_never_lands_on_the_next_patient(opened, qtbot, tmp_path, monkeypatch):
    write_view(tmp_path / "in/a.dcm", calcified_breast()[0], PatientID="A")
    write_view(tmp_path / "in/b.dcm", clear_breast(), PatientID="B")
    release, calls, find = threading.Event(), [], measuring.find_bac

    def slow_at_first(mammogram, model):
        calls.append(threading.current_thread())
        if len(calls) == 1:
            release.wait(60)
        return find(mammogram, model=model)

    monkeypatch.setattr(measuring, "find_bac", slow_at_first)
    window, panel = opened(tmp_path / "in", wait=False)
    qtbot.waitUntil(lambda: len(calls) == 1)
    press(window, "PgDown")
    for _ in range(6):  # Each asks for a run, and only the last is still wanted.
        qtbot.waitUntil(lambda: not busy(window))
        press(window, "B")
    release.set()
    qtbot.waitUntil(lambda: panel.settled, timeout=60_000)
    calls[0].join()
    assert len(calls) == 2
    qtbot.wait(30)
    assert window.shown[0].source.patient_key == "B"
    assert overlay(window.shown[0])[0].shape.is_empty
    assert area(panel, "L CC") == 0


def test_a_view_that_the_scan_finds_late_counts_towards_the_grade(opened, qtbot, tmp_path):
    window, panel = opened(write_view(tmp_path / "a.dcm", clear_breast()))
    write_view(tmp_path / "b.dcm", calcified_breast()[0], None, None)
    window.exams._take(both := browse_collection(tmp_path), rows_of(both, {}))
    qtbot.waitUntil(lambda: panel.settled, timeout=60_000)
    assert len(window.shown) == 1
    assert area(panel, "Patient") > 0


def test_another_model_does_not_reword_a_confirmed_sentence(opened, qtbot, exam, monkeypatch):
    _, panel = opened(exam)
    panel.grade.grades.button(2).click()
    monkeypatch.setattr("mammoreader.gui.viewer.bac_panel._DOUBLE_TAP_S", 0)
    everywhere = measure_bac(calcified_breast()[1], 0.1)
    monkeypatch.setattr(measuring, "find_bac", lambda mammogram, model: everywhere)
    panel.use_model(Path(__file__).parents[2] / "formats/1/models/calcification")
    qtbot.waitUntil(lambda: panel.settled, timeout=60_000)
    assert "in the right breast" in panel.grade.sentence.text()
    assert area(panel, "Left breast") == 0
    panel.grade.grades.button(2).click()
    assert area(panel, "Left breast") > 0


def test_a_grade_that_cannot_be_saved_does_not_look_confirmed(opened, qtbot, exam, tmp_path):
    _, panel = opened(exam)
    (store.results_folder() / "confirmed").write_text("a file in the folder's way")
    with qtbot.captureExceptions() as raised:
        panel.grade.grades.button(2).click()
    assert raised
    assert not panel.grade.grades.button(2).isChecked()


def test_a_raw_twin_does_not_cast_doubt_on_its_measured_view(opened, exam):
    write_view(exam / "raw.dcm", clear_breast(), "R", PresentationIntentType="FOR PROCESSING")
    _, panel = opened(exam)
    assert [row[0] for row in panel.table.rows[1:4]] == ["R CC", "L CC", "Right breast"]
    assert not panel.notice.text()


def test_the_way_to_a_spacing_missing_on_another_page_is_told(opened, exam):
    write_view(exam / "other.dcm", clear_breast(), None, None, ImagerPixelSpacing=None)
    _, panel = opened(exam)
    assert not panel.grade.isVisible()
    assert "Turn to its page" in panel.notice.text()


def test_the_tools_are_in_reach_on_a_small_screen(opened, qtbot, exam):
    window, panel = opened(exam)
    window.resize(1200, 620)
    panel.grade.grades.button(2).click()
    qtbot.wait(50)
    assert (
        panel.outlines.erase.mapTo(panel.widget(), panel.outlines.erase.rect().bottomLeft()).y()
        < panel.viewport().height()
    )


def test_closing_the_panel_puts_the_brush_down(opened, exam):
    window, panel = opened(exam)
    view = side(window, "L").view
    press(window, "D")
    panel.parentWidget().close()
    drag(view, view.to_widget(100, 500), view.to_widget(300, 500))
    assert area(panel, "L CC") == 0
