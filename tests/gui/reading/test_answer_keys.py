"""No key changes an answer out of sight."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from mammoreader.gui.reading.answer_sheet import AnswerSheet
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.questions import is_given
from tests.study.building import tiny_study

KEYS = [*"0123456789ABCDNYRS.-", "Tab", "Shift+Tab", "Backspace", "Esc"]


def sheet_of(template):
    return AnswerSheet(make_protocol({"template": template}).questions)


def after(keys, template="diagnostic"):
    sheet = sheet_of(template)
    for key in keys.split():
        sheet.press(key)
    return [sheet.value(entry) for entry in sheet.entries()]


@pytest.mark.parametrize(
    "keys",
    [
        "4 2 5 Y",
        "4 Tab 2 5 Y",
        "0 4 2 5 Y",
        "4 Tab 2 5 Tab Y",
        "4 Tab Tab 2 5 Y",
        "Y 4 2 5",
        "Y Tab 4 Tab 2 5",
        "Tab 2 5 Y 4",
        "4 2 5 Y 3",
        "4 2 6 Backspace 5 N Y",
        "3 Shift+Tab 4 2 5 Y",
    ],
)
def test_every_way_of_typing_a_diagnosis_gives_the_same_answers(keys):
    assert after(keys) == ["Suspicious", 25, "Yes"]


def test_tabs_between_questions_that_share_the_digits_skip_none():
    plain = after("4 C 2 1", "panel-review")
    assert plain[:4] == ["Realistic", "Heterogeneous", "Looks benign", "None"]
    assert after("4 Tab C Tab 2 Tab 1", "panel-review") == plain


@pytest.mark.parametrize("template", ["diagnostic", "panel-review"])
@given(keys=st.lists(st.sampled_from(KEYS), min_size=8, max_size=30))
def test_a_key_changes_a_given_answer_only_where_it_is_active_or_alone_has_the_key(template, keys):
    sheet = sheet_of(template)
    for key in keys:
        active, before = sheet.active, {each: sheet.value(each) for each in sheet.entries()}
        sheet.press(key)
        changed = [each for each, value in before.items() if sheet.value(each) != value]
        assert len(changed) <= 1
        for entry in changed:
            assert entry == active or key.isalpha() or not is_given(before[entry])


def test_the_keys_of_the_view_reach_it_from_every_question(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s", side=256, template="diagnostic")
    reader = open_reader(study.path, "ana").start()
    view = reader.page.workstation.views[0]
    reader.press("++++")
    for answer in ("", "4", "25", "y"):
        reader.press(answer)
        for key, held in (
            (Qt.Key.Key_Down, Qt.KeyboardModifier.NoModifier),
            (Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier),
        ):
            before = view.pane.camera, view.pane.adjustment
            QTest.keyClick(reader.window.focusWidget(), key, held)
            assert (view.pane.camera, view.pane.adjustment) != before
    assert list(reader.page.sheet.response().answers.values()) == ["Suspicious", 25, "Yes", []]


def test_keys_go_the_same_way_in_a_window_that_qt_takes_for_inactive(open_reader, qtbot, tmp_path):
    reader = open_reader(tiny_study(tmp_path / "s", template="diagnostic").path, "ana").start()
    other = QWidget()
    qtbot.addWidget(other)
    with qtbot.waitActive(other):
        other.show()
    for key in (Qt.Key.Key_4, Qt.Key.Key_2, Qt.Key.Key_Tab, Qt.Key.Key_5, Qt.Key.Key_Y):
        QTest.keyClick(reader.window.windowHandle(), key)
    assert list(reader.page.sheet.response().answers.values()) == ["Suspicious", 2, "Yes", []]


def test_cannot_assess_pressed_again_brings_the_answers_back(open_reader, tmp_path):
    study = tiny_study(tmp_path / "s", template="diagnostic")
    reader = open_reader(study.path, "ana").start()
    reader.press("425y")
    before = reader.page.sheet.response()
    reader.press("x")
    assert reader.page.panel.cannot_assess.isChecked()
    reader.press("x")
    assert reader.page.sheet.response() == before
