import shutil

import pytest
from PySide6.QtWidgets import QPushButton

import mammoreader
from mammoreader.study.study_file import open_study_file
from tests.study.building import read, tiny_study


@pytest.mark.parametrize(("choice", "position"), [("Bring", 2), ("Leave", 0)])
def test_a_packet_saved_again_elsewhere_asks_about_her_answers(
    choice, position, open_reader, tmp_path
):
    (first,) = mammoreader.write_packet(tiny_study(tmp_path / "s").path, tmp_path / "first", "ana")
    again = shutil.copy(first, tmp_path / "again")
    read(open_study_file(first), "ana", 2)
    reader = open_reader(again)
    page = reader.window.text_page
    assert "2 answers by ana" in page.text.text()
    reader.click(next(each for each in page.findChildren(QPushButton) if choice in each.text()))
    assert reader.start().current.position == position
    assert not mammoreader.study_status(again).offers
