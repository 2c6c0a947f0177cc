"""The reader's own commands, which join the workstation's in one table of keys."""

from collections.abc import Collection, Sequence
from typing import get_args

from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.questions import with_mark_questions
from mammoreader.workstation.keys import Command
from mammoreader.workstation.lightbox import Lightbox
from mammoreader.workstation.reshaping import Tool

_SECTION = "Reading"
READER_COMMANDS = (
    Command("record", "Record and go on", _SECTION, ("Return",)),
    Command("next_question", "Next question", _SECTION, ("Tab",)),
    Command("previous_question", "Previous question", _SECTION, ("Shift+Tab",)),
    Command("type", "Type a reason or comment", _SECTION, ("T",)),
    Command("link_marks", "Same lesion as another mark", _SECTION, ("F7",)),
    Command("cannot_assess", "Cannot assess", _SECTION, ("X",)),
    Command("recognised", "I recognise this image", _SECTION, ("K",)),
    Command("back", "Reopen the last case", _SECTION, ("Backspace",)),
    Command("escape", "Leave a box, tool or correction", _SECTION, ("Esc",)),
    Command("pause", "Pause", _SECTION, ("P",)),
    Command("full_screen", "Full screen", _SECTION, ("F11",)),
    Command("shortcuts", "All keys", _SECTION, ("?",)),
    Command("help", "Help", _SECTION, ("F1",)),
)


def reader_commands(script: ReaderProtocol) -> list[Command]:
    """Those that this study has a use for."""
    questions = with_mark_questions(script.questions)
    unused = {
        "type": all(question.kind != "text" for question in questions),
        "link_marks": all(question.kind != "marks" for question in questions),
        "recognised": not script.reading.ask_recognised,
        "back": script.reading.go_back == "no",
    }
    return [command for command in READER_COMMANDS if not unused.get(command.id)]


def of_use(
    commands: Sequence[Command], lightbox: Lightbox, tools: Collection[str]
) -> list[Command]:
    """Less those for stacks, further views and steps, or kinds of mark that this case lacks.

    `Control.applies` cannot tell: it speaks of this moment, not of a later step or question.
    """
    idle_sections = {
        "Tomosynthesis": all(picture.frames == 1 for picture in lightbox.pictures),
        "Hanging": len(lightbox.pictures) == len(lightbox.steps) == 1,
    }
    idle_tools = set(get_args(Tool)).difference(tools)
    return [
        command
        for command in commands
        if not (idle_sections.get(command.section) or command.id in idle_tools)
    ]


def answer_keys(script: ReaderProtocol) -> set[str]:
    return {
        key for question in with_mark_questions(script.questions) for key in question.keys if key
    }
