"""What a reader is asked, and what counts as a complete answer."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from mammoreader.study.marks import marks_of

Identifier = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
Answers = Mapping[str, Any]
"""By question id: an option's label, a list of labels, a number, a text or a list of marks.

Marks are held in their plain form, which `marks_of` reads.
"""

MAX_TEXT = 10_000


class ProtocolPart(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of every part of a protocol: frozen, and a misspelt key is an error."""


class Option(ProtocolPart, frozen=True, kw_only=True):
    label: Annotated[str, Meta(min_length=1)]
    key: Annotated[str, Meta(pattern=r"^[A-Za-z0-9]?$")] = ""
    score: float | None = None


class Condition(ProtocolPart, frozen=True, kw_only=True):
    question: str
    answers: tuple[str, ...]


class Question(ProtocolPart, frozen=True, kw_only=True):
    id: Identifier
    kind: Literal["choice", "multiple", "scale", "number", "text", "marks"]
    text: str
    options: tuple[Option, ...] = ()
    minimum: float = 0
    maximum: float = 100
    required: bool = True
    only_if: Condition | None = None

    @property
    def labels(self) -> list[str]:
        return [option.label for option in self.options]

    @property
    def keys(self) -> list[str]:
        """Each option's key. Where the protocol gives none at all, they count up from 1."""
        if any(option.key for option in self.options):
            return [option.key.upper() for option in self.options]
        return [str(number) if number < 10 else "" for number in range(1, len(self.options) + 1)]

    @property
    def mark_questions(self) -> tuple["Question", ...]:
        """What is asked about each mark."""
        least, most = self.minimum, self.maximum
        return (Question(id="rating", kind="number", text="Rating", minimum=least, maximum=most),)

    def score(self, value: Any) -> float | None:
        """The answer as a number. A scale with no scores counts from 1. None is never ranked."""
        if value is None or self.kind not in ("choice", "scale", "number"):
            return None
        if self.kind == "number":
            return float(value)
        index = self.labels.index(value)
        if self.kind == "scale" and all(option.score is None for option in self.options):
            return float(index + 1)
        return self.options[index].score

    def is_settled(self, value: Any) -> bool:
        return self.accepts(value) if is_given(value) else not self.required

    def accepts(self, value: Any) -> bool:
        match self.kind:
            case "choice" | "scale":
                return value in self.labels
            case "multiple":
                return isinstance(value, list) and all(label in self.labels for label in value)
            case "number":
                return _is_number(value) and self.minimum <= value <= self.maximum
            case "text":
                return isinstance(value, str) and len(value) <= MAX_TEXT
            case "marks":
                return isinstance(value, list) and self._accepts_marks(value)

    def _accepts_marks(self, value: list[Any]) -> bool:
        try:
            marks = marks_of(value)
        except ValueError:
            return False
        return not any(first_unsettled(self.mark_questions, mark.values) for mark in marks)


def asked(questions: Sequence[Question], answers: Answers) -> list[Question]:
    """The questions that apply, given the answers so far."""
    applying: dict[str, Question] = {}
    for question in questions:
        condition = question.only_if
        if condition:
            given = answers.get(condition.question) if condition.question in applying else None
            chosen = given if isinstance(given, list) else [given]
            if not any(label in condition.answers for label in chosen):
                continue
        applying[question.id] = question
    return list(applying.values())


def first_unsettled(questions: Sequence[Question], answers: Answers) -> Question | None:
    """The first question that applies and is wrongly answered, or required and not answered."""
    applying = asked(questions, answers)
    return next((each for each in applying if not each.is_settled(answers.get(each.id))), None)


def is_given(value: Any) -> bool:
    return value not in (None, "", [])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
