"""The answers in hand for one case, and where each key goes. It needs no Qt.

One question is active, and the form shows which. A key changes an answer that is already given only
there, or where no other question has that key.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from math import inf
from string import digits
from typing import Any, NamedTuple

from mammoreader.imaging.shapes import Shape
from mammoreader.study.marks import Mark
from mammoreader.study.questions import Question, asked, is_given
from mammoreader.study.responses import Response
from mammoreader.workstation.sketch import Change

_NUMBER = re.compile(r"-?\d{0,9}(\.\d{0,6})?")


class Entry(NamedTuple):
    """A question about the case, or about the mark with this identifier."""

    question: Question
    mark: int | None = None


class AnswerSheet:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions
        self.marks_question = next((each for each in questions if each.kind == "marks"), None)
        self.may_link: Callable[[Sequence[Shape]], bool] = lambda shapes: False
        """Whether these can be views of one lesion."""
        self._new_lesions = count(-1, -1)
        self.fill(Response())

    def fill(self, response: Response, marks: Mapping[int, Mark] = {}) -> None:
        """Start afresh. `marks` are the response's, by the identifiers that they are drawn with."""
        self.cannot_assess, self.recognised = response.cannot_assess, response.recognised
        self.shapes = {identifier: mark.shape for identifier, mark in marks.items()}
        self.selected: int | None = None
        self.last_changed: Entry | None = None
        # Answers belong to the case (None) or to a lesion, which its marks share. Those of a
        # removed mark stay, for an undo to bring back.
        self._answers: dict[int | None, dict[str, Any]] = defaultdict(dict)
        self._answers[None] = dict(response.answers)
        self._lesion_of: dict[int | None, int | None] = defaultdict(self._new_lesions.__next__)
        self._lesion_of[None] = None
        self._lesion_alone: dict[int, int | None] = {}
        for identifier, mark in marks.items():
            linked = (other for other in marks if mark.link and marks[other].link == mark.link)
            self._lesion_of[identifier] = self._lesion_of[next(linked, identifier)]
            self._own(identifier).update(mark.values)
        self.activate(next(each for each in self.entries() if each.mark is None))
        if marks or any(map(is_given, response.answers.values())):
            # After a pause, the keys must go on from where they were, not over a given answer.
            self.activate([*self.unsettled(), self.active][0])

    def response(self) -> Response:
        answers = dict(self._answers[None])
        if self.marks_question:
            answers[self.marks_question.id] = [self.mark(each).plain() for each in self.shapes]
        return Response(
            answers=answers, cannot_assess=self.cannot_assess, recognised=self.recognised
        )

    def mark(self, identifier: int) -> Mark:
        answers, numbers = dict(self._own(identifier)), self.numbers()
        is_linked = [*numbers.values()].count(numbers[identifier]) > 1
        rating = answers.pop("rating", None)
        return Mark(self.shapes[identifier], rating, answers, numbers[identifier] * is_linked)

    def numbers(self) -> dict[int, int]:
        """Each mark's lesion, counted from 1 in the order drawn."""
        lesions = list(dict.fromkeys(self._lesion_of[mark] for mark in self.shapes))
        return {mark: lesions.index(self._lesion_of[mark]) + 1 for mark in self.shapes}

    def linkable(self) -> list[int | None]:
        """The lesions of other marks, of which the selected mark could be another view."""
        if self.selected is None:
            return []
        views = defaultdict(list)
        for mark, shape in self.shapes.items():
            if mark != self.selected:
                views[self._lesion_of[mark]].append(shape)
        own = self.shapes[self.selected]
        return [lesion for lesion, shapes in views.items() if self.may_link([*shapes, own])]

    def link_on(self) -> Change:
        """Make the selected mark a view of the next such lesion; after the last, of its own."""
        mark, later = self.selected, self.linkable()
        assert mark is not None
        now = self._lesion_of[mark]
        if now in later:
            later = later[later.index(now) + 1 :]
        else:
            self._lesion_alone[mark] = now
        alone = self._lesion_alone.get(mark)
        if later:
            lesion = later[0]
        elif alone is None or alone in map(self._lesion_of.get, self.shapes):
            lesion = next(self._new_lesions)
        else:
            lesion = alone
        shared = self._answers[lesion]
        lent = {key: it for key, it in self._answers[now].items() if not is_given(shared.get(key))}

        def link() -> None:
            shared.update({key: it for key, it in lent.items() if not is_given(shared.get(key))})
            self._move(mark, lesion)

        def take_back() -> None:
            for key in [key for key, value in lent.items() if shared.get(key) == value]:
                del shared[key]
            self._move(mark, now)

        link()
        if self.active not in (unsettled := self.unsettled()) and unsettled:
            self.activate(unsettled[0])  # The link has answered for the mark.
        return Change(mark, take_back, link)

    def value(self, entry: Entry) -> Any:
        return self._own(entry.mark).get(entry.question.id)

    def entries(self) -> list[Entry]:
        """The questions that apply, in the order of Tab."""
        entries = []
        for question in asked(self.questions, self._answers[None]):
            if question.kind != "marks":
                entries.append(Entry(question))
                continue
            for mark, shape in self.shapes.items():
                own = asked(question.about(shape), self._own(mark))
                entries += [Entry(each, mark) for each in own]
        return entries

    def takes_marks(self) -> bool:
        return self.marks_question in asked(self.questions, self._answers[None])

    def unsettled(self) -> list[Entry]:
        """The questions that keep the case from being recorded."""
        entries = [] if self.cannot_assess else self.entries()
        return [each for each in entries if not each.question.is_settled(self.value(each))]

    def activate(self, entry: Entry) -> None:
        self.active = entry
        self.typing_text = entry.question.kind == "text"
        self.typed: str | None = None
        """The active number as typed so far. Until then, a digit replaces the number."""
        self._arrived_unasked = False
        if entry.mark is None:
            self._before_marks = entry
        else:
            self.selected = entry.mark

    def wants(self, key: str) -> bool:
        """Whether this key would change an answer."""
        if key == "Backspace":
            is_begun = self.typed is not None or is_given(self.value(self.active))
            return self.active.question.kind == "number" and is_begun
        return self._taker(key) is not None

    def refuses(self, key: str) -> bool:
        """Whether this digit was meant for the active question, and is none of its answers.

        A habitual BI-RADS 0 must not start the next question's number.
        """
        keys = self.active.question.keys
        return key.isdigit() and key not in keys and any(each.isdigit() for each in keys)

    def would_alter(self, key: str) -> bool:
        """Whether this key would change an answer that is already given."""
        entry = self._taker(key)
        return entry is not None and is_given(self.value(entry))

    def too_large(self) -> list[Entry]:
        """The numbers that no further digit can mend."""
        numbers = (each for each in self.unsettled() if each.question.kind == "number")
        return [each for each in numbers if (self.value(each) or -inf) > each.question.maximum >= 0]

    def press(self, key: str) -> bool:
        """Answer, or move between the questions. False if the key is of no use here."""
        if key in ("Tab", "Shift+Tab"):
            self._step(1 if key == "Tab" else -1)
        elif key == "T" and (texts := self._taking_text()):
            self.activate(self.active if self.active in texts else texts[0])
        elif key == "Esc" and self.typing_text:
            self.typing_text = False
        elif key == "Backspace" and self.wants(key):
            self.write(self.active, (self.typed or "")[:-1])
        elif entry := self._taker(key):
            self._answer_by_key(entry, key)
        else:
            return False
        return True

    def shares(self, key: str) -> bool:
        """Whether several questions in view have this key. The digits count as one key."""
        alike = digits if key.isdigit() else [key]
        questions = [each.question for each in self._in_view()]
        return sum(any(_has_key(question, each) for each in alike) for question in questions) > 1

    def choose(self, entry: Entry, label: str) -> None:
        question, before, was_active = entry.question, self.value(entry), entry == self.active
        self.activate(entry)
        if question.kind == "multiple":
            chosen = {*(before or ())} ^ {label}
            self._set(entry, [each for each in question.labels if each in chosen])
            return
        # A required choice cannot be unmade, so a doubled key leaves it as it is.
        self._set(entry, label if question.required or label != before else None)
        in_view = self._in_view()
        later = in_view[in_view.index(entry) + 1 :] if was_active else []
        own = [each for each in later if each.question.required and each.mark == entry.mark]
        following = [*own, *self.unsettled(), entry][0]
        self.activate(following)
        self._arrived_unasked = following != entry

    def write(self, entry: Entry, text: str) -> None:
        """Set a text, or a number as it is being typed."""
        if entry != self.active:
            self.activate(entry)
        if entry.question.kind == "text":
            self._own(entry.mark)[entry.question.id] = text.strip()
        elif _NUMBER.fullmatch(text := text.replace(",", ".")):
            self.typed = text
            self._set(entry, float(text) if text.strip("-.") else None)

    def follow_drawing(self, shapes: Mapping[int, Shape], selected: int | None) -> None:
        """Take the marks as now drawn. The keys go to a mark that has just been selected."""
        changed = selected != self.selected
        self.shapes, self.selected = dict(shapes), selected
        own = [each for each in self.entries() if each.mark is not None and each.mark == selected]
        if changed and own:
            self.activate(next((each for each in own if each in self.unsettled()), own[0]))
        elif self.active.mark is not None and self.active not in own:
            unrated = (each for each in self.unsettled() if each.mark is not None)
            self.activate(next(unrated, self._before_marks))

    def _move(self, mark: int, lesion: int | None) -> None:
        self._lesion_of[mark] = lesion
        self.selected = None  # so that the keys go to it afresh
        self.follow_drawing(self.shapes, mark)

    def _own(self, mark: int | None) -> dict[str, Any]:
        return self._answers[self._lesion_of[mark]]

    def _in_view(self) -> list[Entry]:
        """The form shows the questions of the selected mark alone."""
        return [each for each in self.entries() if each.mark in (None, self.selected)]

    def _taking_text(self) -> list[Entry]:
        return [each for each in self._in_view() if each.question.kind == "text"]

    def _taker(self, key: str) -> Entry | None:
        if self.refuses(key):
            return None
        in_view = self._in_view()
        here = in_view.index(self.active)
        if key in (".", ",", "-"):
            number = self.active.question
            signed = number.minimum < 0 and not self.typed
            return self.active if number.kind == "number" and (key != "-" or signed) else None
        having = [each for each in in_view[here:] + in_view[:here] if _has_key(each.question, key)]
        if self.active in having or (having and not self.shares(key)):
            return having[0]
        return next((each for each in having if not is_given(self.value(each))), None)

    def _answer_by_key(self, entry: Entry, key: str) -> None:
        question = entry.question
        if question.kind == "number":
            self.write(entry, (self.typed or "" if entry == self.active else "") + key)
        else:
            self.choose(entry, question.labels[question.keys.index(key)])

    def _step(self, direction: int) -> None:
        if direction > 0 and self._arrived_unasked:
            # The reader tabs from the question just answered, not knowing that the form moved on.
            self._arrived_unasked = False
            return
        entries = self.entries()
        place = entries.index(self.active) + direction
        if place == len(entries):
            self.activate([*self.unsettled(), *entries][0])
        else:
            self.activate(entries[place])

    def _set(self, entry: Entry, value: Any) -> None:
        self._own(entry.mark)[entry.question.id] = value
        self.cannot_assess = self._arrived_unasked = False
        self.last_changed = entry


def needed(entry: Entry) -> str:
    """What a question that is not settled needs, for the reader."""
    question = entry.question
    span = f"a number from {question.minimum:g} to {question.maximum:g}"
    if entry.mark is not None:
        wanted = span if question.kind == "number" else "an answer"
        return f"{question.text}: each mark needs {wanted}."
    if question.kind == "number":
        return f"{question.text}: {span}."
    return f"Still to answer: {question.text}"


def _has_key(question: Question, key: str) -> bool:
    return key.isdigit() if question.kind == "number" else key in question.keys
