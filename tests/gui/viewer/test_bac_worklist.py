"""A day's exams by keyboard, with a stand-in for the model."""

from types import SimpleNamespace

import pydicom
import pypdf
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDockWidget, QFileDialog, QLabel

import mammoreader
from mammoreader.gui.pacs.send_dialog import SendDialog
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.worklist import store
from tests.collection.servers import orthanc
from tests.engines.bac.clinic import reviewed, use_own_folder, use_painted_model, write_exam

PAIR = ("RCC", "LCC")


class Day:
    def __init__(self, qtbot, folder):
        self.qtbot, self.window = qtbot, ViewerWindow([folder])
        qtbot.addWidget(self.window)
        self.window.resize(1400, 800)
        with qtbot.waitActive(self.window):
            self.window.show()
        self.press("B")
        self.panel = self.window.panels["Calcification"]
        worklist = self.panel.queue.worklist
        qtbot.waitUntil(lambda: not any(map(worklist.waiting, worklist.exams)), timeout=20_000)
        qtbot.waitUntil(lambda: not self.panel.result.waiting)

    def press(self, *keys):
        for key in keys:
            self.rest()
            QTest.keySequence(self.window.focusWidget(), QKeySequence(key))
        self.rest()

    def rest(self):
        window = self.window
        self.qtbot.waitUntil(
            lambda: bool(window.shown) and not (window.exams.scanning or window.stage.loading)
        )

    @property
    def patient(self):
        return self.window.exam.patient_key

    def rows(self):
        exams = self.window.exams
        return [
            (row.identifier, *(cell.text for cell in exams.painter.cells(row.patient.current)))
            for row in exams.listed
            if row.patient
        ]


@pytest.fixture
def calls(tmp_path, monkeypatch):
    use_own_folder(monkeypatch, tmp_path / "user")
    store.remember_clinician("Dr Ash")
    return use_painted_model(monkeypatch)


def test_a_day_is_measured_once_confirmed_by_one_key_each_and_sorted(qtbot, tmp_path, calls):
    write_exam(tmp_path / "day/1", "P1", views=PAIR)
    write_exam(tmp_path / "day/2", "P2", views=PAIR, RCC=[32])
    write_exam(tmp_path / "day/2 old", "P2", "20240105", views=PAIR, RCC=[20])
    write_exam(tmp_path / "day/3", "P3", views=PAIR, LCC=[20, 20, 20])
    day = Day(qtbot, tmp_path / "day")
    day.press("Return")
    assert day.patient == "P2"
    assert "20.0 → 32.0 mm² (+12.0)" in day.panel.change.text()
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier(0), "", True)
    QApplication.sendEvent(day.window.stage, held)
    assert day.rows() == [
        ("P1", "Arterial grade 0", "confirmed"),
        ("P2", "Arterial grade 2", "unconfirmed"),
        ("P3", "Arterial grade 3", "unconfirmed"),
    ]
    day.press("Ctrl+1", "Ctrl+C", "Return")
    assert "in the right breast: grade 1" in QGuiApplication.clipboard().text()
    assert day.patient == "P3"
    day.press("Ctrl+C")
    assert not QGuiApplication.clipboard().text()
    day.window.close()
    day = Day(qtbot, tmp_path / "day")
    assert len(calls) == 8
    for order, patients in (("arterial grade", "321"), ("confirmation", "312")):
        day.window.exams.order.setCurrentText(f"By {order}")
        day.window.exams.order.textActivated.emit("")
        assert "".join(row[0][1] for row in day.rows()) == patients


def test_enter_stops_at_a_doubt_that_could_raise_the_grade(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR, doubts={"RCC": [20], "LCC": [12]}))
    notes = [shown.view.pane.notes["bac"] for shown in day.window.shown]
    assert notes == ["Arterial calcification: 0.0 mm², 1 doubtful"] * 2
    day.press("Return")
    assert day.rows() == [("P1", "Arterial grade 0?", "unconfirmed")]
    day.press("Backspace", "Y", "Return")
    assert "is present in the left breast: grade 2" in day.panel.grade.sentence.text()


def test_an_exam_whose_only_calcified_view_is_cut_short_cannot_be_cleared(qtbot, tmp_path, calls):
    cut = write_exam(tmp_path / "a", RCC=[40]) / "RCC.dcm"
    cut.write_bytes(cut.read_bytes()[:5000])
    day = Day(qtbot, tmp_path / "a")
    day.press("Return", "Ctrl+0")
    assert "RCC.dcm cannot be read" in day.panel.notice.text()
    assert not day.panel.grade.isVisible()
    assert "Patient" not in [row[0] for row in day.panel.table.rows]
    assert mammoreader.write_bac_table(tmp_path / "t.csv") == []


def test_enter_in_a_text_box_confirms_nothing_and_the_name_is_recorded(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR))
    day.panel.grade.name.setFocus()
    day.panel.grade.name.selectAll()
    QTest.keyClicks(day.panel.grade.name, "Dr Dey")
    day.press("Return")
    assert not day.panel.result.confirmation
    day.press("Return", "Ctrl+P")
    day.window.findChild(QFileDialog).fileSelected.emit(str(tmp_path / "a.pdf"))
    qtbot.waitUntil((tmp_path / "a.pdf").exists, timeout=20_000)
    assert "Confirmed by Dr Dey" in pypdf.PdfReader(tmp_path / "a.pdf").pages[0].extract_text()


def test_enter_confirms_nothing_while_the_panel_or_its_outlines_are_out_of_sight(
    qtbot, tmp_path, calls
):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR, RCC=[20]))
    day.press("G")
    qtbot.wait(20)
    day.press("Return", "B")
    qtbot.wait(20)
    day.press("Return")
    assert (day.panel.outlines.on, day.panel.result.status) == (True, "unconfirmed")


def test_only_confirmed_results_reach_the_pacs_and_only_at_its_button(qtbot, tmp_path, calls):
    write_exam(tmp_path / "day/1", "P1", views=PAIR, RCC=[20])
    write_exam(tmp_path / "day/2", "P2", views=PAIR, RCC=[20])
    (tmp_path / "pacs").mkdir()
    with orthanc(tmp_path / "pacs") as (server, _):
        day = Day(qtbot, tmp_path / "day")
        day.press("Return")
        assert not day.panel.filing.send.isEnabled()
        day.panel.filing.send_all.trigger()
        qtbot.waitUntil(lambda: bool(day.window.findChild(SendDialog)), timeout=20_000)
        dialog = day.window.findChild(SendDialog)
        dialog.server_form.address.setText(server.address)
        assert not list(tmp_path.glob("pacs/storage/*/*/*"))
        with qtbot.waitSignal(dialog.sent, timeout=20_000) as sending:
            dialog.send_button.click()
        stored = sending.args[0].stored
        assert [pydicom.dcmread(path).PatientID for path in stored] == ["P1"] * 3
        assert len(list(tmp_path.glob("pacs/storage/*/*/*"))) == 3
    dialog.close()
    qtbot.waitUntil(lambda: not stored[0].exists())


def test_every_label_says_arterial(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR))
    day.press("Return")
    window = day.window
    words = [
        each.text() for kind in (QLabel, QAbstractButton) for each in window.findChildren(kind)
    ]
    words += [dock.windowTitle() for dock in window.findChildren(QDockWidget)]
    words += [shown.view.pane.notes["bac"] for shown in window.shown]
    day.panel.grade.grades.button(0).click()
    words.append(day.panel.grade.suggestion.text())
    said = [text.lower() for text in words if "calcif" in text.lower()]
    assert len(said) >= 5
    assert [text for text in said if "arter" not in text] == []


def test_a_double_tap_never_confirms_the_next_woman(qtbot, tmp_path, calls, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr("mammoreader.gui.viewer.bac_panel.time", clock)
    for patient in ("P1", "P2"):
        write_exam(tmp_path / "day" / patient, patient, views=PAIR)
    day = Day(qtbot, tmp_path / "day")
    day.press("Return", "Return")
    assert [row[2] for row in day.rows()] == ["confirmed", "unconfirmed"]
    clock.monotonic = lambda: 101
    day.press("Return")
    assert [row[2] for row in day.rows()] == ["confirmed", "confirmed"]


def test_enter_confirms_no_outlines_that_the_overlay_key_hides(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR, RCC=[20]))
    assert day.panel.absent.text() == "Not in this exam: L MLO and R MLO."
    day.press("O", "Return")
    assert day.panel.result.status == "unconfirmed"
    assert all(shown.view.shows_findings for shown in day.window.shown)
    day.press("Return")
    assert day.panel.result.status == "confirmed"


def test_the_window_files_and_shows_the_record_as_it_now_stands(qtbot, tmp_path, calls):
    exam = write_exam(tmp_path / "a", views=PAIR, RCC=[20])
    day = Day(qtbot, exam)
    day.press("Return")
    mammoreader.confirm_bac(exam, 3, "Bea")
    day.press("Ctrl+C")
    assert "grade 3" in QGuiApplication.clipboard().text()
    mammoreader.confirm_bac(exam, 1, "Cy")
    day.press("Ctrl+2")
    assert day.panel.grade.suggestion.text().startswith("Confirmed by Cy")
    mammoreader.confirm_bac(exam, 2, "Di")
    QApplication.sendEvent(day.window, QEvent(QEvent.Type.WindowActivate))
    assert day.panel.grade.suggestion.text().startswith("Confirmed by Di")


def test_tab_gives_a_vessel_all_the_room_and_then_gives_it_back(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR, RCC=[20], LCC=[20]))
    for sides in (["R"], ["L"], ["R", "L"]):
        day.press("Tab")
        assert [it.picture.laterality for it in day.window.stage.lightbox.cells] == sides


def test_a_prior_that_cannot_be_graded_is_named(qtbot, tmp_path, calls):
    write_exam(tmp_path / "day/new", views=PAIR)
    cut = write_exam(tmp_path / "day/old", date="20240105", views=PAIR, RCC=[20]) / "RCC.dcm"
    cut.write_bytes(cut.read_bytes()[:5000])
    day = Day(qtbot, tmp_path / "day")
    assert day.panel.change.text().startswith("Prior 2024-01-05 has no grade: RCC.dcm cannot")


def test_a_key_that_fails_acts_once_and_names_the_cause(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR))
    day.panel.grade.name.clear()
    with qtbot.captureExceptions() as caught:
        day.press("Return")
    assert [str(error)[:30] for _, error, _ in caught] == ["Give the name of the clinician"]


def test_the_first_confirmation_asks_for_a_name_and_takes_no_login(
    qtbot, tmp_path, calls, monkeypatch
):
    use_own_folder(monkeypatch, tmp_path / "new user")
    monkeypatch.setenv("LOGNAME", "reading-room")
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR))
    with qtbot.captureExceptions() as caught:
        day.press("Return")
    assert "Give the name" in str(caught[0][1]) and not day.panel.result.confirmation
    QTest.keyClicks(day.window.focusWidget(), "Dr Dey")
    day.press("Return", "Return")
    assert day.panel.result.confirmation.by == store.clinician() == "Dr Dey"


def test_filed_outlines_neither_cover_the_present_ones_nor_look_confirmed(qtbot, tmp_path, calls):
    exam = write_exam(tmp_path / "a", views=["RCC"], RCC=[20])
    mammoreader.confirm_bac(exam, 2, "Ann")
    mammoreader.write_bac_report(exam, tmp_path / "a.pdf", dicom=exam)
    day = Day(qtbot, exam)
    lightbox = day.window.stage.lightbox
    lightbox.hung()  # The Segmentation is read anew, so it arrives after the panel's outlines.
    pane = lightbox.active
    pane.layers = {"bac": pane.findings("bac")}
    qtbot.waitUntil(lambda: len(pane.layers) == 2)
    filed, present = pane.layers
    assert (pane.findings(filed)[0].caption, present) == ("Arterial, as filed", "bac")


def test_a_vessel_out_of_sight_is_shown_before_it_is_deleted(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", RCC=[20]))
    day.press("Tab", "Right", "Right")
    assert {shown.source.view for shown in day.window.shown} == {"MLO"}
    day.press("Backspace")
    assert day.panel.result.grade == 2
    day.press("Backspace")
    assert day.panel.result.grade == 0


def test_hidden_details_take_the_panels_dates_but_not_the_copied_ones(qtbot, tmp_path, calls):
    reviewed(write_exam(tmp_path / "a/old", date="20240105", views=PAIR, RCC=[12])).confirm("Ann")
    write_exam(tmp_path / "a/new", views=PAIR, RCC=[20])
    day = Day(qtbot, tmp_path / "a")
    day.press("Shift+Return", "W", "Ctrl+C")
    assert not [each for each in day.panel.findChildren(QLabel) if "2024" in each.text()]
    assert "On 2024-01-05: grade 2" in QGuiApplication.clipboard().text()
    day.press("Ctrl+P")
    saving = day.window.findChild(QFileDialog)
    assert saving.selectedFiles()[0].endswith("/BAC.pdf")
    saving.reject()
    day.window.activateWindow()
    day.press("W")
    assert "2024-01-05" in day.panel.change.text()


def test_confirming_moves_neither_the_grades_nor_the_record_out_of_reach(qtbot, tmp_path, calls):
    day = Day(qtbot, write_exam(tmp_path / "a", RCC=[20], LCC=[20], doubts={"LMLO": [12]}))
    panel = day.panel
    day.window.resize(1366, 749)
    qtbot.wait(30)
    before = panel.grade.next.mapTo(panel, panel.grade.next.rect().center())
    day.press("Ctrl+2")
    qtbot.wait(30)
    assert panel.result.confirmation
    assert panel.grade.next.mapTo(panel, panel.grade.next.rect().center()) == before
    assert panel.rect().contains(panel.file.mapTo(panel, panel.file.rect().bottomLeft()))


def test_a_damaged_file_is_told_by_its_folder(qtbot, tmp_path, calls):
    cut = write_exam(tmp_path / "PA4", views=PAIR) / "RCC.dcm"
    cut.write_bytes(cut.read_bytes()[:5000])
    window = Day(qtbot, tmp_path / "PA4").window
    window.exams.step(1)
    assert "PA4" in window.flow.banner.details.text()


def test_a_double_click_on_a_grade_leaves_it_confirmed(qtbot, tmp_path, calls, monkeypatch):
    day = Day(qtbot, write_exam(tmp_path / "a", views=PAIR, RCC=[20]))
    clock = SimpleNamespace(now=10.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("mammoreader.gui.viewer.bac_panel.time", clock)
    states = []
    for wait in (0, 0.1, 1):
        clock.now += wait
        day.panel.grade.grades.button(2).click()
        states.append(day.panel.result.status)
    assert states == ["confirmed", "confirmed", "unconfirmed"]
