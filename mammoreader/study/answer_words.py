"""A reader's answers, in a line of words."""

from collections.abc import Sequence
from typing import Any

from mammoreader.study.marks import Mark, marks_of
from mammoreader.study.questions import Question, is_given
from mammoreader.study.responses import Response


def response_words(questions: Sequence[Question], response: Response) -> str:
    parts = ["Cannot assess"] if response.cannot_assess else []
    for question in questions:
        if is_given(value := response.answers.get(question.id)):
            parts.append(f"{question.text}: {_value_words(question, value)}")
    return "  ·  ".join(parts)


def mark_words(question: Question, mark: Mark) -> str:
    """The answers to the mark's own questions, such as "80, Mass"."""
    given = ((own, mark.values.get(own.id)) for own in question.about(mark.shape))
    return ", ".join(_value_words(own, value) for own, value in given if is_given(value))


def _value_words(question: Question, value: Any) -> str:
    match question.kind:
        case "marks":
            marks = marks_of(value)
            return str(len({mark.link or -place for place, mark in enumerate(marks)}))
        case "multiple":
            return " + ".join(value)
        case "number":
            return f"{value:g}"
    return str(value)
