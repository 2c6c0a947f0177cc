"""Every key of the reading window, in every template and on every layout."""

import pytest
from PySide6.QtWidgets import QLineEdit

from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.study.protocol_file import TEMPLATES
from mammoreader.study.scoring import collect_results
from mammoreader.study.status import reader_statuses
from tests.gui.real_screen.keyboard import TYPED_BY_KEYS_24_AND_29, bring_up, wait_until
from tests.gui.real_screen.table import require_every_key_to_reach_its_command
from tests.study.building import tiny_study


@pytest.fixture
def start(keyboard, qtbot):
    def open_first_case(study):
        window = ReadingWindow(study.path, "ana")
        qtbot.addWidget(window)
        bring_up(window)
        keyboard.press("Return")
        wait_until(lambda: window.runner.current, "the first case")
        return window

    return open_first_case


def test_the_layout_is_in_force(keyboard, qtbot):
    box = QLineEdit()
    qtbot.addWidget(box)
    bring_up(box)
    keyboard.send("24", "29")
    assert box.text() == TYPED_BY_KEYS_24_AND_29[keyboard.layout]


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_key_in_every_template(template, keyboard, start, tmp_path):
    rules = {"ask_recognised": True, "query_contradictions": False}
    study = tiny_study(tmp_path / "s", 2, template=template, reading=rules)
    window = start(study)
    sheet, first, given = window.case_page.sheet, window.runner.current, {}
    for entry in sheet.entries():
        question = entry.question
        for key, label in zip(question.keys, question.labels, strict=True):
            while sheet.active != entry:
                keyboard.press("Shift+Tab")
            keyboard.press(key)
            assert sheet.value(entry) == label
            given[question.id] = label
        if question.kind == "number":
            keyboard.press(*"1234", *["Backspace"] * 4, *"98.7650")
            given[question.id] = 98.765
        if question.kind == "text":
            keyboard.press("T")
            keyboard.send("24", "29")
            keyboard.press("Esc")
            given[question.id] = TYPED_BY_KEYS_24_AND_29[keyboard.layout]
        if keyboard.layout == "us" or entry == sheet.entries()[-1]:
            controls = window.case_page.workstation.controls
            # After a number, Backspace rubs out a digit.
            rubs_out = {"Backspace"} if sheet.active.question.kind == "number" else ()
            require_every_key_to_reach_its_command(keyboard, controls, but=rubs_out)
    keyboard.press("X", "X", "K", "Return")
    wait_until(lambda: window.runner.sitting.final_answer(first), "the answer")
    (read,) = collect_results(study).reads
    assert (read.answers, read.recognised, read.cannot_assess) == (given, True, False)


def test_a_tab_after_the_form_has_moved_on_changes_nothing(keyboard, start, tmp_path):
    rules = {"query_contradictions": False}
    study = tiny_study(tmp_path / "s", template="diagnostic", reading=rules)
    window = start(study)
    keyboard.press("4", "Tab", "2", "5", "Y", "Return")
    wait_until(lambda: window.runner.sitting.progress()[0], "the answer")
    (read,) = collect_results(study).reads
    assert read.answers == {"birads": "Suspicious", "suspicion": 25, "recall": "Yes"}


def test_the_pages_between_cases(keyboard, qtbot, tmp_path):
    rules = {"ask_experience": True, "display_check": "required"}
    study = tiny_study(tmp_path / "s", 1, reading=rules)
    window = ReadingWindow(study.path, "ana")
    qtbot.addWidget(window)
    bring_up(window)

    def shows(title):
        wait_until(lambda: window.text_page and window.text_page.title.text() == title, title)

    keyboard.press("Return", "Tab", "1", "2", "Return")
    keyboard.press(*window.text_page.digits, "Return")
    wait_until(lambda: window.runner.current, "the case")
    keyboard.press("P")
    shows("Paused")
    for full in (True, False):
        keyboard.press("F11")
        wait_until(lambda: window.isFullScreen() == full, "full screen")  # noqa: B023
    keyboard.press("P")
    wait_until(lambda: window.runner.current, "the case")
    keyboard.press("R", "3", "Return")
    shows("Finished")
    keyboard.press("Backspace")
    wait_until(lambda: window.runner.current, "the reopened case")
    keyboard.press("S", "Esc")
    shows("Finished")
    assert [read.rating for read in collect_results(study).reads] == [3]
    ana = reader_statuses(study)[0]
    assert (ana.experience.years, ana.display_check) == (12, "passed")
