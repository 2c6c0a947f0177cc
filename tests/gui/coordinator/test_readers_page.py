import shutil

from PySide6.QtWidgets import QApplication, QFileDialog

import mammoreader
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.round_dialog import RoundPrompt
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.reading.window import ReadingWindow
from tests.gui.coordinator.clicking import answer_prompt, press, wait_for
from tests.study.test_rounds import double_reading, recall


def opened(qtbot, path):
    window = CoordinatorWindow(path)
    qtbot.addWidget(window)
    window.show()
    return window


def test_trying_as_a_reader_leaves_the_study_unopened(qtbot, tmp_path):
    study = double_reading(tmp_path / "s")
    before, window = study.path.read_bytes(), opened(qtbot, study.path)
    window.readers.table.selectRow(1)
    press(qtbot, window, "Try as a reader")
    (trial,) = [
        each
        for each in QApplication.topLevelWidgets()
        if isinstance(each, ReadingWindow) and each.isVisible()
    ]
    sitting = trial.runner.sitting
    sitting.record(sitting.pending(), mammoreader.Response(cannot_assess=True))
    assert (sitting.reader, trial.windowTitle()[:5]) == ("benedikt", "Trial")
    trial.close()
    assert study.path.read_bytes() == before and not mammoreader.study_status(study.path).opened


def test_disputes_go_to_an_arbiter_by_packet(qtbot, tmp_path, monkeypatch):
    study = double_reading(tmp_path / "s.mrstudy")
    recall(study.path, "anastasia", {1, 2})
    window = opened(qtbot, study.path)
    page = window.readers
    assert not page.settle.isVisible()
    recall(study.path, "benedikt", {1})
    window.refresh()
    wait_for(qtbot, lambda: "planned arbitration" in page.note.text())
    assert "blinded" in window.state.text() and not page.verdicts.isVisible()
    press(qtbot, window, "Settle disputes")
    wait_for(qtbot, lambda: any(each.isVisible() for each in window.findChildren(RoundPrompt)))
    answer_prompt(qtbot, window, "Cy")
    wait_for(qtbot, lambda: page.table.text(2, 2) == "0 of 1")

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *given: str(tmp_path))
    press(qtbot, window, "Write packets for the 1 unfinished")
    wait_for(qtbot, lambda: page.table.text(2, 3) == "Packet out")
    (packet,) = tmp_path.glob("*.mrpacket")
    recall(packet, "Cy", {2})
    page.merge([str(packet)])
    wait_for(qtbot, page.verdicts.isVisible)
    assert "blinded" not in window.state.text()


def test_a_study_with_no_dispute_is_closed_by_a_note(qtbot, tmp_path):
    study = double_reading(tmp_path / "s")
    for reader in study.readers():
        recall(study.path, reader, {1})
    window = opened(qtbot, study.path)
    press(qtbot, window, "Settle disputes")
    wait_for(qtbot, lambda: any(each.isVisible() for each in window.findChildren(Prompt)))
    answer_prompt(qtbot, window)
    wait_for(qtbot, lambda: not window.status.still_blind)


def test_answers_from_another_copy_come_in_only_when_asked(qtbot, tmp_path):
    study = double_reading(tmp_path / "s")
    older = study.path.read_bytes()
    for name, reader in (("first", "anastasia"), ("second", "benedikt")):
        recall(shutil.copy(study.path, tmp_path / name), reader, ())
    window = opened(qtbot, study.path)
    offers = window.readers.offers
    wanted = "anastasia" in offers.words.text()
    press(qtbot, window, "Bring them in" if wanted else "They were a trial")
    wait_for(qtbot, lambda: len(window.status.offers) == 1)
    press(qtbot, window, "They were a trial" if wanted else "Bring them in")
    wait_for(qtbot, lambda: not offers.isVisible())
    assert [reader.done for reader in window.status.readers] == [6, 0]

    study.path.write_bytes(older)
    window.refresh()
    wait_for(qtbot, window.readers.restore.isVisible)
    press(qtbot, window, "Write it back")
    wait_for(qtbot, lambda: not window.readers.restore.isVisible())
    assert study.rows("SELECT count(*) FROM events WHERE kind = 'answer'") == [(6,)]
