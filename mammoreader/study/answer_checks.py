"""What may be recorded as an answer, and which answers deserve a second thought."""

import math
from collections.abc import Callable, Sequence
from itertools import permutations
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import structs

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.marks import Mark, marks_of
from mammoreader.study.pictures import CaseImage
from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.questions import (
    BREASTS,
    Answers,
    Question,
    asked,
    first_unsettled,
    for_breasts,
    is_given,
)
from mammoreader.study.responses import Response

# Shares of a question's range. BI-RADS 4 and 5 are high, 1 and 2 are low, and 3 is neither.
_LOW, _HIGH = 0.25, 0.75


class _Level(NamedTuple):
    question: Question
    share: float
    """How far up its range the answer lies, from 0 to 1."""
    words: str


_SHARE = attrgetter("share")


def checked(
    questions: Sequence[Question], response: Response, images: Callable[[], Sequence[CaseImage]]
) -> Response:
    """The response as it is stored, with only the answers that apply. `images` are the case's."""
    if not (math.isfinite(response.seconds) and response.seconds >= 0):
        raise UserError(f"A reading time cannot be {response.seconds} seconds.")
    if not all(isinstance(count, int) and count >= 0 for count in response.interactions.values()):
        raise UserError("The counts of interactions must be whole numbers, from 0 up.")
    _require_known(questions, response.answers)
    if any(question.breast for question in questions):
        questions = questions_about(questions, images())
    if response.cannot_assess:
        questions = [question for question in questions if question.kind == "text"]
    elif unsettled := first_unsettled(questions, response.answers):
        given = response.answers.get(unsettled.id)
        are_marks = unsettled.kind == "marks" and isinstance(given, list)
        cause = unsettled.fault_in_marks(list(given or ())) if are_marks else ""
        raise UserError(f"The question {unsettled.text!r} needs a valid answer. {cause}".strip())
    answers = _applying(questions, response.answers)
    for question in questions:
        if question.kind == "marks" and question.id in answers:
            shown, marks = images(), marks_of(answers[question.id])
            kept = [_checked_mark(question, mark, shown) for mark in marks]
            _require_true_links(kept, shown)
            answers[question.id] = [mark.plain() for mark in kept]
    return structs.replace(response, answers=answers)


def questions_about(questions: Sequence[Question], images: Sequence[CaseImage]) -> list[Question]:
    """Those that a case with these images is asked."""
    return for_breasts(questions, {each.mammogram.laterality for each in images if not each.prior})


def can_be_one_lesion(shapes: Sequence[Shape], images: Sequence[CaseImage]) -> bool:
    """Whether they lie in different images of one breast."""
    slots = {shape.slot for shape in shapes}
    sides = {each.mammogram.laterality for each in images if each.slot in slots}
    return len(slots) == len(shapes) and not sides >= set(BREASTS)


def misplaced(shape: Shape, images: Sequence[CaseImage]) -> str:
    """Why a reader cannot make this mark; nothing if they can."""
    image = next((each for each in images if each.slot == shape.slot), None)
    if image is None:
        return f"A mark is on image {shape.slot}, which this case does not have."
    if image.prior:
        # No lesion is outlined there, so even a right mark would count as a false one.
        return "Mark the lesion on the current exam, not on a prior."
    if shape.frame >= (len(image.stack.positions_mm) if image.stack else 1):
        return f"A mark is on frame {shape.frame}, which its image does not have."
    rows, columns = image.mammogram.shape
    inside = all(-0.5 <= x <= columns - 0.5 and -0.5 <= y <= rows - 0.5 for x, y in shape.points)
    return "" if inside and shape.radius <= rows + columns else "A mark lies outside its image."


def contradiction(script: ReaderProtocol, response: Response) -> str:
    """Names two answers that point opposite ways, as after a slip of the finger; or nothing.

    A low number contradicts only the top of a scale: a suspicion of 5 in 100 is BI-RADS 4, and is
    recalled.
    """
    answers = {} if response.cannot_assess else _applying(script.questions, response.answers)
    for breast in ("", *BREASTS):
        # The case as a whole stands where its worse breast does.
        levels: dict[str, _Level] = {}
        for question in script.questions:
            is_compared = question.ranks_suspicion and breast in ("", question.breast)
            if is_compared and (level := _level(question, answers.get(question.id))):
                levels[question.stem] = max(levels.get(question.stem, level), level, key=_SHARE)
        for high, low in permutations(levels.values(), 2):
            tops_a_scale = high.share == 1 and len(high.question.options) > 2
            counts = low.question.options or (tops_a_scale and low.question.kind == "number")
            if high.share >= _HIGH and low.share <= _LOW and counts:
                return f"{high.words}, but {low.words}."
    return ""


def unmarked(script: ReaderProtocol, response: Response) -> str:
    """Names a suspicious answer for which no lesion is marked: scored by marks, it is a miss."""
    answers = {} if response.cannot_assess else _applying(script.questions, response.answers)
    ranking = [each for each in asked(script.questions, answers) if each.ranks_suspicion]
    if script.marks(answers) or all(each.kind != "marks" for each in ranking):
        return ""
    levels = (_level(each, answers.get(each.id)) for each in ranking if each.options)
    high = next((level for level in levels if level and level.share >= _HIGH), None)
    return f"{high.words}, but no lesion is marked." if high else ""


def _level(question: Question, value: Any) -> _Level | None:
    if question.options:
        scores = [each for each in map(question.score, question.labels) if each is not None]
        score, least, most = question.score(value), min(scores, default=0), max(scores, default=0)
        words = str(value)
    else:
        marked = [mark.rating for mark in marks_of(value)] if question.kind == "marks" else []
        score = max(filter(None, marked), default=question.score(value))
        least, most, words = question.minimum, question.maximum, f"{score or 0:g}"
    if score is None or least == most:
        return None
    return _Level(question, (score - least) / (most - least), f"{question.text}: {words}")


def _checked_mark(question: Question, mark: Mark, images: Sequence[CaseImage]) -> Mark:
    if fault := misplaced(mark.shape, images):
        raise UserError(fault)
    _require_known(question.mark_questions, mark.answers)
    answers = _applying(question.about(mark.shape), mark.values)
    return Mark(mark.shape, answers.pop("rating", None), answers, mark.link)


def _require_true_links(marks: Sequence[Mark], images: Sequence[CaseImage]) -> None:
    for link in {mark.link for mark in marks} - {0}:
        linked = [mark for mark in marks if mark.link == link]
        if not can_be_one_lesion([mark.shape for mark in linked], images):
            raise UserError("Linked marks must lie in different images of one breast.")
        if len({mark.rating for mark in linked} - {None}) > 1:
            raise UserError("Linked marks are one lesion, and must have one rating.")


def _require_known(questions: Sequence[Question], answers: Answers) -> None:
    known = [question.id for question in questions]
    for identifier in answers:
        if identifier not in known:
            raise UserError(f"No question has the id {identifier!r}. They are: {', '.join(known)}.")


def _applying(questions: Sequence[Question], answers: Answers) -> dict[str, Any]:
    return {
        question.id: value
        for question in asked(questions, answers)
        if is_given(value := answers.get(question.id)) and question.accepts(value)
    }
