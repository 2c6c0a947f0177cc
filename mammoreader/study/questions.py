"""What a reader is asked, and what counts as a complete answer."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from mammoreader.imaging.shapes import Shape
from mammoreader.study.marks import marks_of

Identifier = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
Answers = Mapping[str, Any]
"""By question id: an option's label, a list of labels, a number, a text or a list of marks.

Marks are held in their plain form, which `marks_of` reads.
"""

MarkShape = Literal["point", "circle", "box", "outline", "length"]

MAX_TEXT = 10_000
BREASTS = {"R": "right", "L": "left"}


class ProtocolPart(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of every part of a protocol: frozen, and a misspelt key is an error."""


class Option(ProtocolPart, frozen=True, kw_only=True):
    label: Annotated[str, Meta(min_length=1)]
    key: Annotated[str, Meta(pattern=r"^[A-Za-z0-9]?$")] = ""
    score: float | None = None
    definition: Annotated[str, Meta(max_length=500)] = ""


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
    ranks_suspicion: bool = False
    """Answers to such questions are queried if they point opposite ways."""
    breast: Literal["", "each", "R", "L"] = ""
    """A protocol holds no "each": see `for_each_breast`."""
    shapes: tuple[MarkShape, ...] = ()
    """What a marks question lets the reader draw; in a mark's own question, which it is about."""
    rated: bool = True
    questions: Annotated[tuple["Question", ...], Meta(max_length=20)] = ()

    @property
    def stem(self) -> str:
        """The id that the questions about the two breasts have in common."""
        return self.id.removesuffix(f"_{BREASTS.get(self.breast)}")

    @property
    def stem_text(self) -> str:
        """Their text in common."""
        return (
            self.text.removeprefix(_heading(self.breast)) if self.breast in BREASTS else self.text
        )

    @property
    def drawn_as(self) -> tuple[Literal["point", "circle", "box", "outline", "line"], ...]:
        """The kinds of `Shape` that a mark can have."""
        return tuple("line" if each == "length" else each for each in self.shapes or ("point",))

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
        rating = Question(id="rating", kind="number", text="Rating", minimum=least, maximum=most)
        return (rating,) * (self.kind == "marks" and self.rated) + self.questions

    def about(self, shape: Shape) -> list["Question"]:
        """What is asked about a mark of this shape."""
        return [own for own in self.mark_questions if not own.shapes or shape.kind in own.drawn_as]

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
                return isinstance(value, list) and not self.fault_in_marks(value)

    def fault_in_marks(self, value: list[Any]) -> str:
        """Why these marks are no answer; nothing if they are."""
        try:
            marks = marks_of(value)
        except ValueError as error:
            return f"{error}."
        for mark in marks:
            if mark.shape.kind not in self.drawn_as:
                return f"It takes no {mark.shape.kind}, only: {', '.join(self.drawn_as)}."
            if unsettled := first_unsettled(self.about(mark.shape), mark.values):
                return f"A mark has none for {unsettled.text!r}."
        return ""


def for_each_breast(questions: Sequence[Question]) -> tuple[Question, ...]:
    """Ask each run of questions about "each" breast for the right one, and then for the left."""
    paired = {question.id for question in questions if question.breast == "each"}

    def about(question: Question, side: str) -> Question:
        word, condition = BREASTS[side], question.only_if
        if condition and condition.question in paired:
            condition = structs.replace(condition, question=f"{condition.question}_{word}")
        named = {"id": f"{question.id}_{word}", "text": _heading(side) + question.text}
        return structs.replace(question, breast=side, only_if=condition, **named)

    spelt_out: list[Question] = []
    for is_paired, members in groupby(questions, lambda question: question.id in paired):
        run = list(members)
        spelt_out += [about(each, side) for side in BREASTS for each in run] if is_paired else run
    return tuple(spelt_out)


def as_written(questions: Sequence[Question]) -> tuple[Question, ...]:
    """Undoes `for_each_breast`, unless the two breasts' questions differ."""
    stems = {question.id: question.stem for question in questions}

    def about_each(question: Question) -> Question:
        condition, text = question.only_if, question.stem_text
        if condition:
            condition = structs.replace(condition, question=stems.get(condition.question, ""))
        return structs.replace(
            question, breast="each", id=question.stem, text=text, only_if=condition
        )

    written = [about_each(it) if it.breast else it for it in questions if it.breast != "L"]
    return tuple(written if for_each_breast(written) == tuple(questions) else questions)


def for_breasts(questions: Sequence[Question], shown: Collection[str | None]) -> list[Question]:
    """Leaves out the questions about a breast that the case is known not to show."""
    absent = set(BREASTS) - set(shown) if shown and set(shown) <= set(BREASTS) else set()
    return [question for question in questions if question.breast not in absent]


def with_mark_questions(questions: Sequence[Question]) -> list[Question]:
    return [*questions, *(own for question in questions for own in question.mark_questions)]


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


def _heading(side: str) -> str:
    return f"{BREASTS[side].title()} breast: "
