"""One reader's sitting: what comes next, and recording it durably. It needs no window."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import msgspec

from mammoreader.errors import UserError
from mammoreader.study import events
from mammoreader.study.audit_gate import require_fair
from mammoreader.study.events import Record, note_of
from mammoreader.study.journal import Journal
from mammoreader.study.notes import Note
from mammoreader.study.pictures import CaseImage, case_images, case_note
from mammoreader.study.questions import asked, first_unsettled
from mammoreader.study.responses import FinalAnswer, Response, final_answers
from mammoreader.study.schedule import Presentation
from mammoreader.study.study_file import StudyFile


@dataclass(frozen=True)
class VisibleCase:
    """All that the reading window is given of a case."""

    images: tuple[CaseImage, ...]
    note: str = ""


class Sitting:
    """Opens a reader's schedule in a study or a packet, and holds it against a second window."""

    def __init__(self, study: StudyFile, reader: str) -> None:
        self.study = study
        self.script = study.script
        self.reader = study.reader_named(reader)
        require_fair(study)
        self._journal = journal = Journal(study, self.reader)
        self.restored, self.schedule = journal.restored, journal.schedule
        self._standing = final_answers(journal.events)
        self._answered = False
        self._index = {presentation.id: index for index, presentation in enumerate(self.schedule)}
        self._cursor = 0

    def __enter__(self) -> "Sitting":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._journal.close()

    def pending(self) -> Presentation | None:
        """The first presentation without an answer; None when the reader has finished."""
        while self._cursor < len(self.schedule):
            if self.schedule[self._cursor].id not in self._standing:
                return self.schedule[self._cursor]
            self._cursor += 1
        return None

    def place(self, presentation: Presentation | None) -> int:
        """How many presentations come before this one. None is the end."""
        return self._index[presentation.id] if presentation else len(self.schedule)

    def after(self, presentation: Presentation) -> Presentation | None:
        following = self.place(presentation) + 1
        return self.schedule[following] if following < len(self.schedule) else None

    def before(self, presentation: Presentation | None) -> Presentation | None:
        """The presentation that going back reopens, if the protocol allows it."""
        earlier = reversed(self.schedule[: self.place(presentation)])
        return next(filter(self.may_correct, earlier), None)

    def may_correct(self, presentation: Presentation) -> bool:
        rule, pending = self.script.reading.go_back, self.pending()
        following = self.after(presentation)
        if rule == "no" or presentation.feedback or presentation.id not in self._standing:
            return False
        if following and following.stage:
            return False  # an unaided answer is locked once the model's findings may have shown
        if pending is None and not self._answered:
            return False  # they finished in an earlier sitting, and may have seen the results
        if (pending or self.schedule[-1]).round != presentation.round:
            return False  # in a later round they may have seen the others' answers
        if pending and pending.period != presentation.period:
            return False  # a finished session of a crossover stays as it was read
        return rule == "any" or following == pending

    def washout_until(self, presentation: Presentation) -> datetime | None:
        """When this presentation's session may begin, if that is still to come."""
        days, place = self.script.reading.washout_days, self.place(presentation)
        if not (days and place) or self.schedule[place - 1].period == presentation.period:
            return None
        read = [
            self._standing[each.id] for each in self.schedule[:place] if each.id in self._standing
        ]
        last = max(datetime.fromisoformat(standing.event.at) for standing in read)
        due = last + timedelta(days=days)
        return due if events.now() < due else None

    def standing(self, presentation: Presentation) -> FinalAnswer | None:
        return self._standing.get(presentation.id)

    def starting_point(self, presentation: Presentation) -> Response | None:
        """What the form starts from: the answer being corrected, or that of the stage before."""
        standing = self.standing(presentation)
        if standing is None and presentation.stage:
            standing = self.standing(self.schedule[self.place(presentation) - 1])
        return standing.response if standing else None

    def latest(self, note: type[Record], presentation: Presentation | None = None) -> Record | None:
        """This reader's last note of a type, in this sitting or an earlier one."""
        for event in reversed(self._journal.events):
            if event.presentation_id == (presentation.id if presentation else None) and (
                found := note_of(event, note)
            ):
                return found
        return None

    def show(self, presentation: Presentation) -> VisibleCase:
        """Safe to call from any thread."""
        case = (self.study, presentation.case_id, presentation.modality)
        return VisibleCase(tuple(case_images(*case)), case_note(*case))

    def record(self, presentation: Presentation, response: Response) -> None:
        """When this returns, the answer is on disk. When it raises, nothing was recorded."""
        if presentation != self.pending() and not self.may_correct(presentation):
            raise UserError("That case cannot be answered now.")
        if due := self.washout_until(presentation):
            raise UserError(f"The next session opens on {due.astimezone():%d %B %Y at %H:%M}.")
        earlier = self.standing(presentation)
        response = msgspec.structs.replace(
            response,
            answers=self._settled_answers(response),
            version=earlier.response.version + 1 if earlier else 1,
            replaces=earlier.event.hash if earlier else None,
        )
        upcoming = self.after(presentation) or presentation
        # Reading back also notices what this reader has answered on another machine meanwhile.
        touched = self._journal.append(response, presentation.id, [upcoming.id])
        self._answered = True
        self._standing.update(final_answers(touched))

    def note(self, note: Note, presentation: Presentation | None = None) -> None:
        """Record something other than an answer: the screen, the reader's experience, a pause."""
        self._journal.append(note, presentation.id if presentation else None)

    def _settled_answers(self, response: Response) -> dict[str, Any]:
        questions = self.script.questions
        if response.cannot_assess:
            questions = tuple(question for question in questions if question.kind == "text")
        elif unsettled := first_unsettled(questions, response.answers):
            raise UserError(f"The question {unsettled.text!r} needs a valid answer.")
        return {
            question.id: value
            for question in asked(questions, response.answers)
            if (value := response.answers.get(question.id)) not in (None, "", [])
            and question.accepts(value)
        }
