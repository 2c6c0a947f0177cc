import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.creation import create_study
from mammoreader.workflows.study.management import images_of_case, write_answers
from tests.gui.coordinator.clicking import answer_prompt, press, wait_for, write_images
from tests.imaging.planting import phantoms, with_text
from tests.study.building import read

LEFT = Qt.MouseButton.LeftButton


def open_coordinator(qtbot, folder, labelled=False, passphrase="sesame"):
    real = phantoms(4)
    real[0] = with_text(real[0], 0.72, 0.1) if labelled else real[0]
    study = create_study(
        folder / "trial.mrstudy",
        {"template": "real-or-synthetic", "harmonise": {"remove_labels": False, "frame": False}},
        real=write_images(folder / "real", real),
        synthetic=write_images(folder / "samples", phantoms(4, first_seed=10)),
        readers="Ana,Ben",
        count=4,
        passphrase=passphrase,
    )
    window = CoordinatorWindow(study.path)
    qtbot.addWidget(window)
    window.show()
    return window


@pytest.fixture
def window(qtbot, tmp_path):
    return open_coordinator(qtbot, tmp_path)


def column(table, index):
    return [table.text(row, index) for row in range(table.rowCount())]


def logged(window, kind):
    return [entry.detail for entry in window.status.log if entry.kind == kind]


def unblind(qtbot, gate, passphrase):
    qtbot.keyClicks(gate.passphrase, passphrase)
    qtbot.keyClick(gate.passphrase, Qt.Key.Key_Return)


def test_packets_go_out_answers_come_back_and_results_follow(qtbot, window, tmp_path, monkeypatch):
    out = tmp_path / "out"
    out.mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *given: str(out))
    press(qtbot, window, "Write packets for all")
    wait_for(qtbot, lambda: column(window.readers.table, 3) == ["Packet out"] * 2)

    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("MAMMOREADER_DATA", str(tmp_path / "another machine"))
        for name, count in (("Ana", None), ("Ben", 3)):
            read(open_study_file(out / f"trial - {name}.mrpacket"), name, count)
        write_answers(out / "trial - Ana.mrpacket", out / "ana.mranswers")
    (out / "junk.mranswers").write_text("junk")
    files = [
        str(out / name) for name in ("ana.mranswers", "trial - Ben.mrpacket", "junk.mranswers")
    ]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *given: (files, ""))
    press(qtbot, window, "Merge answers")
    wait_for(qtbot, lambda: column(window.readers.table, 2) == ["8 of 8", "3 of 8"])
    refusal, first, _ = window.readers.outcome.toPlainText().splitlines()
    assert refusal.startswith("NOT MERGED") and "junk.mranswers" in refusal
    assert "8 new answers" in first

    window.readers.table.selectRow(1)
    press(qtbot, window, "Withdraw reader")
    answer_prompt(qtbot, window, "left the project")
    wait_for(qtbot, lambda: column(window.readers.table, 3) == ["Finished", "Withdrawn"])
    window.show_results()
    wait_for(qtbot, lambda: window.results.page and window.results.page.analysis)
    assert not logged(window, "unblinded")

    window.tabs.setCurrentWidget(window.readers)
    press(qtbot, window, "Add reader")
    answer_prompt(qtbot, window, "Cy", "a new site")
    wait_for(qtbot, lambda: len(window.status.readers) == 3)
    window.show_results()
    assert window.results.page is None and window.results.gate.passphrase.isVisible()
    window.tabs.setCurrentWidget(window.record)
    assert "a new site" in window.record.table.text(0, 2)


def test_results_need_the_passphrase_and_are_put_away_when_a_reader_sits_down(qtbot, window):
    read(open_study_file(window.path), "Ana")
    window.refresh()
    wait_for(qtbot, lambda: window.status.opened)
    window.show_results()
    unblind(qtbot, window.results.gate, "guess")
    wait_for(qtbot, lambda: "not the coordinator's passphrase" in window.results.gate.alert.text())
    assert window.results.page is None
    unblind(qtbot, window.results.gate, "sesame")
    wait_for(qtbot, lambda: logged(window, "unblinded") and window.results.page.analysis)

    window.tabs.setCurrentWidget(window.readers)
    press(qtbot, window.readers.table.cellWidget(1, 8), "Read here")
    (reading,) = [
        each
        for each in QApplication.topLevelWidgets()
        if isinstance(each, ReadingWindow) and each.isVisible()
    ]
    reading.close()
    window.show_results()
    assert window.results.page is None and window.results.gate.isVisible()


def test_with_no_passphrase_unblinding_is_a_logged_confirmation(qtbot, tmp_path):
    window = open_coordinator(qtbot, tmp_path, passphrase=None)
    window.tabs.setCurrentWidget(window.audit)
    assert not window.audit.pictures.rows and not window.audit.gate.passphrase.isVisible()
    press(qtbot, window, "Unblind")
    wait_for(qtbot, lambda: logged(window, "unblinded") and window.audit.pictures.rows)
    assert logged(window, "unblinded")[0]["what"] == "audit pictures"
    assert window.audit.pictures.stages == ["before", "after", "remedied"]


def test_a_flagged_label_is_found_and_blacked_out(qtbot, tmp_path):
    window = open_coordinator(qtbot, tmp_path, labelled=True)
    audit, images = window.audit, window.images
    assert window.tabs.currentWidget() is audit and window.alert.isVisible()
    assert [audit.table.text(0, index) for index in (0, 2)] == ["Burned-in text", "Blocks"]
    assert audit.flagged.count() == 0
    unblind(qtbot, audit.gate, "sesame")
    wait_for(qtbot, lambda: logged(window, "unblinded") and window.audit.pictures.rows)
    place = audit.flagged.visualItemRect(audit.flagged.item(0)).center()
    qtbot.mouseClick(audit.flagged.viewport(), LEFT, pos=place)
    wait_for(qtbot, lambda: images.shown)

    number, view = images.shown, images.workstation.views[0]
    expected = view.pane.mammogram.pixels.copy()
    assert expected[5:41, 175:].max() == 255
    expected[5:41, 175:] = 0
    qtbot.mousePress(view, LEFT, pos=view.to_widget(175, 5).toPoint())
    qtbot.mouseRelease(view, LEFT, pos=view.to_widget(270, 40).toPoint())
    assert not (images.cases.isEnabled() or window.tabs.isTabEnabled(0) or window.acceptDrops())
    press(qtbot, window, "Black out")
    answer_prompt(qtbot, window)
    wait_for(qtbot, lambda: not window.status.blocked_by)
    assert np.array_equal(images_of_case(window.path, number)[0].mammogram.pixels, expected)
    assert not window.alert.isVisible()
    assert window.readers.packets.isEnabled() and window.acceptDrops()


def test_a_cue_is_accepted_only_with_a_reason(qtbot, tmp_path):
    window = open_coordinator(qtbot, tmp_path, labelled=True)
    window.tabs.setCurrentWidget(window.readers)
    assert not window.readers.packets.isEnabled()
    window.tabs.setCurrentWidget(window.audit)
    press(qtbot, window, "Accept on the record")
    answer_prompt(qtbot, window, "a pilot")
    wait_for(qtbot, lambda: not window.status.blocked_by)
    assert logged(window, "audit accepted") == [
        {"cues": ["Burned-in text"], "keys": ["text"], "reason": "a pilot"}
    ]
    assert window.audit.table.text(0, 2) == "Accepted"
    window.tabs.setCurrentWidget(window.readers)
    assert window.readers.packets.isEnabled()


def test_the_keyboard_steps_through_cases_and_one_is_withdrawn(qtbot, window):
    window.tabs.setCurrentWidget(window.images)
    wait_for(qtbot, lambda: window.images.shown == 1)
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Down)
    wait_for(qtbot, lambda: window.images.shown == 2)
    press(qtbot, window, "Withdraw case")
    answer_prompt(qtbot, window, "an implant")
    wait_for(qtbot, lambda: window.images.shown == 3)
    assert "7 cases" in window.state.text()


def test_verify_tells_a_whole_study_from_an_edited_one(qtbot, window):
    window.tabs.setCurrentWidget(window.record)
    press(qtbot, window, "Verify")
    wait_for(qtbot, lambda: "intact: images 8" in window.record.verdict.text())
    with closing(sqlite3.connect(window.path)) as connection, connection:
        connection.execute("DELETE FROM images WHERE id = (SELECT min(id) FROM images)")
    press(qtbot, window, "Verify")
    wait_for(qtbot, lambda: "damaged" in window.record.verdict.text())
    assert window.record.findings.toPlainText()


def test_a_study_that_vanishes_is_reported(qtbot, window):
    window.path.unlink()
    window.refresh()
    wait_for(qtbot, lambda: window.alert.isVisible())
    assert "trial.mrstudy" in window.alert.text()
