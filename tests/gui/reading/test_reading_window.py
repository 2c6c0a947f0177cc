import json
import threading
import time
from types import SimpleNamespace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from mammoreader.gui.reading import runner
from mammoreader.outputs import move
from mammoreader.study import clock as case_clock
from mammoreader.study.notes import Experience
from mammoreader.study.scoring import collect_results
from mammoreader.study.status import reader_statuses
from mammoreader.workflows.study.management import merge_answers, write_packet
from tests.study.building import tiny_study, verdict


def ratings(study):
    return [read.rating for read in collect_results(study).reads]


def fake_clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    for module in (runner, case_clock):
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_a_held_or_doubled_key_answers_no_case_unseen(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s", reading={"blank_ms": 30})
    reader = open_reader(study.path, "ana").start()
    reader.press("s5\n\nr1\n")
    reader.settle()
    reader.press("\n")
    assert "Still to answer" in reader.page.panel.alert.text()
    for key in (Qt.Key.Key_R, Qt.Key.Key_2, Qt.Key.Key_Return):
        held = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, "", True)
        QApplication.sendEvent(reader.window.focusWidget(), held)
    assert reader.current.position == 1 and not any(reader.page.sheet.response().answers.values())
    assert ratings(study) == [10]


def test_backspace_mends_a_slip_and_keeps_the_answer_in_hand(open_reader, tmp_path, monkeypatch):
    clock = fake_clock(monkeypatch)
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    reader.answer("r5")
    reader.press("s\b")
    reader.settle()
    reader.press("\n")
    assert reader.current.position == 0, "a doubled Enter must not pass a filled form"
    clock.now += 1
    reader.answer("s")
    reader.press("\b")
    reader.settle()
    reader.press("r\x1b")
    reader.settle()
    reader.answer("1")
    assert ratings(study) == [10, 6]
    assert [read.versions for read in collect_results(study).reads] == [2, 1]


def test_a_typed_reason_does_not_press_the_answer_keys(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    reader.answer("r2tskip 5x\bs")
    reader.answer("xttoo dark")
    first, second = collect_results(study).reads
    assert (first.rating, first.answers["reason"]) == (4, "skip 5s")
    assert (second.cannot_assess, second.answers) == (True, {"reason": "too dark"})


def test_everything_can_be_done_by_mouse(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s", cases=1, reading={"ask_recognised": True})
    reader = open_reader(study.path, "ana")
    reader.click(reader.window.text_page.findChildren(QPushButton)[0])
    reader.settle()
    form = reader.page.panel.form
    toolbar = reader.page.workstation.toolbar
    for widget in (
        toolbar.widgetForAction(toolbar.buttons["zoom_in"]),
        toolbar.widgetForAction(toolbar.buttons["invert"]),
        form.fields["verdict"].buttons["Synthetic"],
        form.fields["confidence"].buttons["Unsure"],
        reader.page.panel.recognised,
        reader.page.panel.record,
    ):
        reader.click(widget)
    reader.settle()
    (read,) = collect_results(study).reads
    assert (reader.title, read.rating, read.recognised) == ("Finished", 7, True)
    ((detail,),) = study.rows("SELECT detail FROM events WHERE kind = 'answer'")
    assert json.loads(detail)["interactions"] == {"zoom": 1, "invert": 1}


def test_pausing_or_closing_hides_the_image_and_stops_the_clock(open_reader, tmp_path, monkeypatch):
    clock = fake_clock(monkeypatch)
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    clock.now += 2
    reader.press("sp")
    assert (reader.title, reader.mammograms) == ("Paused", [])
    clock.now += 100
    reader.answer("")
    clock.now += 3
    reader.answer("4")
    clock.now += 7
    reader.window.close()
    reader = open_reader(study.path, "ana").start()
    clock.now += 1
    reader.answer("r1")
    assert [(read.rating, read.seconds) for read in collect_results(study).reads] == [
        (9, 5),
        (5, 8),
    ]


def test_each_case_starts_from_the_same_view_after_the_blank(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s", side=256, reading={"blank_ms": 80})
    reader = open_reader(study.path, "ana").start()
    view = reader.page.workstation.views[0]
    start = (view.pane.camera, view.pane.adjustment)
    reader.press("++i")
    assert view.pane.camera != start[0] and view.pane.adjustment != start[1]
    before = time.perf_counter()
    reader.press("r1\n")
    assert reader.mammograms == []
    reader.settle()
    assert time.perf_counter() - before >= 0.079
    assert (view.pane.camera, view.pane.adjustment) == start


def test_an_answer_that_cannot_be_stored_keeps_the_reader_on_the_case(
    open_reader, tmp_path, no_guard
):
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    move(study.path, tmp_path / "unplugged")  # It waits while the next case is being loaded.
    reader.answer("s3")
    assert "Not saved" in reader.page.panel.alert.text()
    assert reader.current.position == 0 and reader.mammograms
    (tmp_path / "unplugged").rename(study.path)
    reader.answer("")
    assert (reader.current.position, ratings(study)) == (1, [8])


def test_closing_straight_after_enter_keeps_the_answer(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    reader.press("s3\n")
    for thread in threading.enumerate():
        if thread.name == "mammoreader job":
            thread.join()
    reader.window.close()
    QApplication.processEvents()
    assert ratings(study) == [8] and not reader.mammograms


def test_a_case_that_could_not_be_loaded_ahead_is_tried_again(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    running = reader.window.runner
    for _ in range(2):
        running.sitting.record(running.sitting.pending(), verdict())
    study.path.rename(tmp_path / "unplugged")
    later = running.sitting.schedule[3]
    assert running.load_ahead(later).exception()
    (tmp_path / "unplugged").rename(study.path)
    running.sitting.record(running.sitting.pending(), verdict())
    running.present(later)
    reader.settle()
    assert reader.current == later


def test_the_time_limit_hides_the_image_for_good_but_not_the_questions(
    open_reader, tmp_path, qtbot
):
    study = tiny_study(tmp_path / "s", reading={"time_limit_s": 0.05})
    reader = open_reader(study.path, "ana").start()
    qtbot.waitUntil(lambda: not reader.mammograms)
    reader.press("p")
    reader.answer("")
    assert not reader.mammograms
    reader.answer("r5")
    assert ratings(study) == [1]


def test_warm_up_feedback_and_breaks_come_between_cases(open_reader, tmp_path):
    rules = {"warm_up": 1, "warm_up_feedback": True, "break_every": 2}
    reader = open_reader(tiny_study(tmp_path / "s", cases=4, reading=rules).path, "ana").start()
    pages = []
    while reader.title != "Finished":
        pages.append(reader.title or reader.page.panel.heading.text())
        reader.answer("" if reader.title else "r1")
    assert pages == [
        *("Warm-up case (not analysed)", "Warm-up", "Case 1 of 4", "Case 2 of 4"),
        *("Time for a break", "Case 3 of 4", "Case 4 of 4"),
    ]


def test_the_introduction_asks_who_experience_and_the_display_check_once(open_reader, tmp_path):
    study = tiny_study(
        tmp_path / "s", reading={"ask_experience": True, "display_check": "required"}
    )
    reader = open_reader(study.path)
    reader.press("\n")
    assert "Choose your name" in reader.window.text_page.alert.text()
    reader.answer("b")
    reader.click(reader.window.text_page.years)
    reader.press("12.5")
    reader.answer("")
    for wrong in ("", "111"):
        reader.answer(wrong)
        assert reader.title == "Display check"
    reader.answer(reader.window.text_page.digits)
    assert reader.current.reader == "ben"
    reader.window.close()
    again = open_reader(study.path, "ben")
    again.answer("")
    ben = reader_statuses(study)[1]
    assert again.current and (ben.experience, ben.display_check) == (Experience(12), "passed")
    assert ben.screen.width > 0 and ben.screen.scaling == 1


def test_a_packet_reader_saves_a_file_that_merges(open_reader, tmp_path, monkeypatch):
    study = tiny_study(tmp_path / "s", cases=2)
    (packet,) = write_packet(study.path, tmp_path / "p.mrpacket", "ben")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (given[2], ""))
    reader = open_reader(packet).start()
    for keys in ("r1", "s1", ""):
        reader.answer(keys)
    merge_answers(study.path, tmp_path / "p-answers-ben.mranswers")
    assert ratings(study) == [5, 6]
