"""What a reader who was mailed a packet may run into."""

import os

import pytest
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from mammoreader.gui.reading import read_only_page
from mammoreader.outputs import move
from mammoreader.study.scoring import collect_results
from mammoreader.workflows.study.management import merge_answers, write_packet
from tests.study.building import tiny_study

pytestmark = pytest.mark.usefixtures("no_guard")


def ratings(study):
    return [read.rating for read in collect_results(study).reads]


def alert(reader):
    return (reader.window.text_page or reader.page.panel).alert.text()


class CloseByUser(QCloseEvent):
    def spontaneous(self):
        return True


def is_closed_by_its_button(reader):
    reader.window.closeEvent(event := CloseByUser())
    QApplication.processEvents()
    return event.isAccepted()


def test_a_pause_while_the_file_is_gone_keeps_the_answer_in_hand(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    move(study.path, tmp_path / "unplugged")
    reader.press("s3p")
    assert reader.title == "Paused"
    (tmp_path / "unplugged").rename(study.path)
    reader.answer("")
    reader.answer("")
    assert ratings(study) == [8]


def test_closing_stops_once_at_an_answer_that_is_not_recorded(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s")
    reader = open_reader(study.path, "ana").start()
    reader.press("s3")
    assert not is_closed_by_its_button(reader)
    assert "case 1 is not recorded" in alert(reader)
    assert "are saved" not in reader.window.text_page.text.text()
    assert is_closed_by_its_button(reader)
    reader = open_reader(study.path, "ana").start()
    reader.answer("s3")
    reader.press("\b")
    reader.settle()
    assert is_closed_by_its_button(reader), "a reopened case that is unchanged loses nothing"


def test_a_read_only_packet_is_read_in_a_copy(open_reader, tmp_path, monkeypatch):
    study = tiny_study(tmp_path / "s")
    (packet,) = write_packet(study.path, tmp_path / "p.mrpacket", "ben")
    packet.chmod(0o444)
    # The superuser may write anywhere.
    monkeypatch.setattr(os, "access", lambda path, *_, **__: path.stat().st_mode & 0o200)
    monkeypatch.setattr(read_only_page, "documents_folder", lambda: tmp_path / "Documents")
    reader = open_reader(packet)
    assert reader.title == "This packet is read-only"
    reader.start().answer("s3")
    merge_answers(study.path, tmp_path / "Documents/p.mrpacket")
    assert ratings(study) == [8]


def test_a_correction_after_saving_asks_for_the_file_again(open_reader, tmp_path, monkeypatch):
    study = tiny_study(tmp_path / "s", cases=1)
    (packet,) = write_packet(study.path, tmp_path / "p.mrpacket", "ben")
    typed = str(tmp_path / "mine")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (typed, given[3]))
    reader = open_reader(packet).start()
    for keys in ("r1", ""):
        reader.answer(keys)
    assert (tmp_path / "mine.mranswers").exists()
    reader.press("\b")
    reader.settle()
    reader.answer("s")
    assert "Save it again" in alert(reader)


def test_typing_goes_on_after_a_pause_from_where_it_was(open_reader, tmp_path):
    reader = open_reader(tiny_study(tmp_path / "s", template="diagnostic").path, "ana").start()
    reader.press("0")
    assert alert(reader) == "BI-RADS has no answer 0."
    reader.answer("4p")
    reader.press("25y")
    answers = reader.page.response().answers
    assert (answers["birads"], answers["suspicion"]) == ("Suspicious", 25)


def test_a_recall_without_a_mark_is_asked_about_once(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s", template="diagnostic")
    reader = open_reader(study.path, "ana").start()
    reader.answer("11n")
    reader.answer("32y")
    assert "Recall: Yes, but no lesion is marked." in alert(reader) and ratings(study) == [1]
    reader.answer("")
    assert ratings(study) == [1, 2]
