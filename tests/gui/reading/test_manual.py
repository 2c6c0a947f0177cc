"""The manual names the keys of the tables of commands: all of them, and no others."""

import re
from pathlib import Path

from mammoreader.gui.reading.commands import READER_COMMANDS
from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.study.protocol_checks import RESERVED_KEYS
from mammoreader.study.protocol_file import make_protocol, protocol_settings
from mammoreader.workstation.keys import DRAFT_COMMANDS, commands_for
from tests.study.building import tiny_study

DOCS = Path(__file__).parents[3] / "docs"
PRINTED = {"Enter": "Return", "Page Down": "PgDown", "Page Up": "PgUp"}
PRINTED |= {"Insert": "Ins", "Delete": "Del"}
KEY = r"((Ctrl|Shift)\+)*([A-Z0-9+=?-]|F\d+|[A-Z][a-z]+( ?[A-Z][a-z]+)?)"


def keys_in_tables(page):
    rows = re.findall(r"^\|.*", (DOCS / page).read_text(encoding="utf-8"), re.M)
    quoted = re.findall(r"`([^`]+)`", "\n".join(rows))
    return {PRINTED.get(each, each) for each in quoted if re.fullmatch(KEY, each)} - {
        "Shift",
        "Ctrl",
    }


def keys_of(commands):
    return {key for command in commands for key in command.keys}


def test_the_readers_manual_names_every_key():
    assert keys_in_tables("readers.md") == keys_of([*commands_for("reader"), *READER_COMMANDS])


def test_the_viewers_manual_names_no_key_that_does_nothing(qtbot):
    window = ViewerWindow()
    qtbot.addWidget(window)
    keys = keys_of(window.stage.commands)
    assert set() < keys_in_tables("viewer.md") <= keys | keys_of(DRAFT_COMMANDS)


def test_no_answer_key_can_take_a_commands_only_key():
    for command in (*commands_for("reader"), *READER_COMMANDS):
        free = [key for key in command.keys if re.fullmatch(r"(Shift\+)?[A-Z0-9]", key)]
        assert set(command.keys) - (set(free) - set(RESERVED_KEYS)), command.name


def test_every_command_of_the_reading_window_has_a_button(qtbot, tmp_path):
    note = {"id": "note", "kind": "text", "text": "Note"}
    questions = [*protocol_settings(make_protocol({"template": "diagnostic"}))["questions"], note]
    rules = {"ask_recognised": True}
    study = tiny_study(tmp_path / "s", 1, template="diagnostic", questions=questions, reading=rules)
    window = ReadingWindow(study.path, "ana")
    qtbot.addWidget(window)
    toolbar = window.case_page.workstation.toolbar
    listed = {action.iconText() for menu in toolbar.menus.values() for action in menu.actions()}
    assert listed == {command.name for command in (*commands_for("reader"), *READER_COMMANDS)}
