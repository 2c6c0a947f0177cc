"""Every rule of reading: what comes next, what may be seen, the clock, and what is recorded.

A window only draws what a sitting gives it, and a program can read without one.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Generic, Literal, TypeVar

from msgspec import structs

from mammoreader.errors import UserError
from mammoreader.study import events
from mammoreader.study.answer_checks import checked, contradiction, questions_about, unmarked
from mammoreader.study.audit_gate import require_fair
from mammoreader.study.clock import CaseClock
from mammoreader.study.interludes import (
    AskExperience,
    Break,
    CheckDisplay,
    Feedback,
    Finished,
    Interlude,
    Paused,
    Washout,
)
from mammoreader.study.journal import Journal
from mammoreader.study.notes import CaseLeft, DisplayChecked, Experience, Screen, SittingStarted
from mammoreader.study.pictures import CaseImage, case_images, case_note, clinical_information
from mammoreader.study.questions import Question
from mammoreader.study.responses import FinalAnswer, Response, final_answers
from mammoreader.study.rounds import ShownAnswer, earlier_answers
from mammoreader.study.schedule import Presentation
from mammoreader.study.study_file import StudyFile
from mammoreader.study.trial import TrialJournal

Prepared = TypeVar("Prepared")


@dataclass(frozen=True)
class VisibleCase:
    """All that a reader is given of a case. Once its time is over, it has no images."""

    images: tuple[CaseImage, ...]
    note: str = ""
    questions: tuple[Question, ...] = ()
    """The protocol's, less those about a breast that the case lacks."""
    clinical: Mapping[str, str] = field(default_factory=dict)
    earlier: tuple[ShownAnswer, ...] = ()
    """In a round of arbitration or consensus, what the main reading's readers answered."""
    seconds_left: float | None = None


@dataclass(frozen=True)
class LoadedCase(Generic[Prepared]):
    """A case that is ready to be shown. Only `Sitting.show` gives more than its pixels."""

    prepared: Prepared
    _case: VisibleCase


class Sitting:
    """One reader's way through a study or a packet. A trial of a study records nothing."""

    def __init__(self, study: StudyFile, reader: str, trial: bool = False) -> None:
        self.study, self.script, self.trial = study, study.script, trial
        self.reader = study.reader_named(reader)
        require_fair(study)
        self._journal = (TrialJournal if trial else Journal)(study, self.reader)
        self.schedule, self.restored = self._journal.schedule, self._journal.restored
        try:
            self._answers = final_answers(self._journal.events)
            self._clock = CaseClock(self._journal.events)
        except BaseException:
            self.close()
            raise
        self._rules = self.script.reading
        self._places = {each: place for place, each in enumerate(self.schedule)}
        self._numbers = [0, *accumulate(int(_counts(each)) for each in self.schedule)]
        self._cursor = 0
        self._has_answered = False
        self._screen = Screen()
        self._interludes: list[Interlude] = []
        self._reopened: Presentation | None = None
        self._shown: dict[Presentation, tuple[CaseImage, ...]] = {}
        self._queried: set[tuple[str, int, str]] = set()

    def __enter__(self) -> "Sitting":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._journal.close()

    # What comes next

    def pending(self) -> Presentation | None:
        """The first presentation without an answer; None when the reader has finished."""
        for place in range(self._cursor, len(self.schedule)):
            if self.schedule[place].id not in self._answers:
                self._cursor = place
                return self.schedule[place]
        return None

    def now(self) -> Presentation | Interlude:
        """What belongs before the reader."""
        if self._interludes:
            return self._interludes[0]
        presentation = self._reopened or self.pending()
        return self._washout(presentation) or presentation if presentation else Finished()

    def begin(self, screen: Screen) -> None:
        """A person sits down at this screen. A program has no introduction to go through."""
        if not self.pending():
            return
        # This first write also finds a read-only file before any case is read.
        self._journal.append(SittingStarted(screen))
        self._screen, self._interludes = screen, []
        if self._rules.ask_experience and self._latest(Experience) is None:
            self._interludes.append(AskExperience())
        check = self._latest(DisplayChecked)
        if self._rules.display_check != "off" and not (check and check.screen == screen):
            self._interludes.append(CheckDisplay(self._rules.display_check == "required"))

    def give_experience(self, experience: Experience) -> None:
        self._journal.append(experience)
        self._interludes.remove(AskExperience())

    def check_display(self, typed: str) -> None:
        """Take the digits that the reader sees, or none to skip a check that is only offered."""
        check = self.now()
        assert isinstance(check, CheckDisplay)
        attempts = check.attempts + bool(typed)
        if typed != check.digits and (typed or check.required):
            self._interludes[0] = CheckDisplay(check.required, attempts)
            return
        result: Literal["passed", "failed", "skipped"] = (
            "passed" if typed else "failed" if attempts else "skipped"
        )
        self._journal.append(DisplayChecked(result, attempts, self._screen))
        del self._interludes[0]

    def pause(self) -> None:
        """Stop the clock, and store its time so that it goes on from there in a later sitting."""
        self._clock.stop()
        if isinstance(presentation := self.now(), Presentation):
            self._interludes.append(Paused())
            if seconds := self._clock.seconds(presentation.id):
                with suppress(UserError, OSError):  # Nothing may keep a reader from stopping.
                    self._journal.append(CaseLeft(seconds), presentation.id)

    def go_on(self) -> None:
        """End a pause, a break or a warm-up's feedback."""
        if self._interludes and not self._is_introducing():
            del self._interludes[0]

    def go_back(self) -> bool:
        """Reopen the case before, if the protocol allows it."""
        earlier = self.before(self._reopened or self.pending())
        self._reopened = earlier or self._reopened
        return earlier is not None

    def keep_as_it_was(self) -> None:
        """Leave a reopened case without correcting it."""
        self._reopened = None

    def case_number(self, presentation: Presentation) -> int:
        """From 1. A second look is the same case, and warm-up cases have no number."""
        return self._numbers[self._places[presentation] + 1]

    def progress(self) -> tuple[int, int]:
        """The cases done, and all of them."""
        pending, total = self.pending(), self._numbers[-1]
        return self._numbers[self._places[pending] - pending.stage] if pending else total, total

    def after(self, presentation: Presentation) -> Presentation | None:
        following = self._places[presentation] + 1
        return self.schedule[following] if following < len(self.schedule) else None

    def before(self, presentation: Presentation | None) -> Presentation | None:
        """The presentation that going back reopens, if the protocol allows it. None is the end."""
        earlier = self.schedule[: self._places[presentation]] if presentation else self.schedule
        return next(filter(self._may_correct, reversed(earlier)), None)

    # What may be seen

    def load_ahead(
        self, presentation: Presentation, prepare: Callable[[Sequence[CaseImage]], Prepared]
    ) -> LoadedCase[Prepared]:
        """Do the slow part of showing a case, or the one after it, on any thread."""
        pending = self.pending()
        if not (pending and presentation == self.after(pending)):
            self._require_open(presentation, "shown")
        case = self._load(presentation)
        return LoadedCase(prepare([replace(each, findings=()) for each in case.images]), case)

    def show(
        self, presentation: Presentation, loaded: LoadedCase[Prepared] | None = None
    ) -> VisibleCase:
        """Give the pending case, or one that may be corrected, and start its clock."""
        self._require_open(presentation, "shown")
        case = loaded._case if loaded else self._load(presentation)
        self._shown = {presentation: case.images}
        self._clock.start(presentation.id)
        if not self._rules.time_limit_s:
            return case
        earlier = self.final_answer(presentation)
        used = self._clock.seconds(presentation.id) + (earlier.seconds if earlier else 0)
        left = max(0.0, self._rules.time_limit_s - used)
        return replace(case, images=case.images if left else (), seconds_left=left)

    def hide(self) -> None:
        """The case is no longer on the screen, so its clock stops."""
        self._clock.stop()

    # Answers

    def final_answer(self, presentation: Presentation) -> FinalAnswer | None:
        return self._answers.get(presentation.id)

    def starting_point(self, presentation: Presentation) -> Response | None:
        """What the form starts from: the answer being corrected, or that of the look before."""
        answer = self.final_answer(presentation)
        if answer is None and presentation.stage:
            answer = self.final_answer(self.schedule[self._places[presentation] - 1])
        return answer.response if answer else None

    def steps_owed(self, presentation: Presentation, response: Response) -> tuple[str, ...]:
        """The hanging steps that must still be seen before this can be recorded."""
        is_excused = response.cannot_assess or presentation.id in self._answers
        return response.unseen_steps if self._rules.require_steps and not is_excused else ()

    def query(self, presentation: Presentation, response: Response) -> str:
        """Answers that contradict each other, in words, unless they have been queried already."""
        if not self._rules.query_contradictions:
            return ""
        words = contradiction(self.script, response) or unmarked(self.script, response)
        asked = (presentation.case_id, presentation.repeat, words)
        is_new = asked not in self._queried
        self._queried.add(asked)
        return words if is_new else ""

    def record(self, presentation: Presentation, response: Response) -> None:
        """When this returns, the answer is on disk. When it raises, nothing was recorded.

        A response without `seconds` gets the time for which the case was shown.
        """
        self._require_open(presentation, "answered")
        if owed := self.steps_owed(presentation, response):
            raise UserError(f"Still to see: {', '.join(owed)}.")
        response = checked(
            self.script.questions,
            response,
            lambda: self._shown.get(presentation) or self._load(presentation).images,
        )
        self._clock.stop()
        earlier = self.final_answer(presentation)
        response = structs.replace(
            response,
            seconds=float(response.seconds) or self._clock.seconds(presentation.id),
            version=earlier.response.version + 1 if earlier else 1,
            replaces=earlier.event.hash if earlier else None,
        )
        upcoming = self.after(presentation) or presentation
        # Reading back also notices what this reader has answered on another machine meanwhile.
        stored = self._journal.append(response, presentation.id, also_read=[upcoming.id])
        self._answers.update(final_answers(stored))
        self._clock.reset(presentation.id)
        self._has_answered, self._reopened = True, None
        self._interludes = [] if earlier else self._interludes_after(presentation)

    def _latest(self, kind: type[events.Record]) -> events.Record | None:
        notes = (events.note_of(event, kind) for event in reversed(self._journal.events))
        return next((note for note in notes if note is not None), None)

    def _load(self, presentation: Presentation) -> VisibleCase:
        case = (self.study, presentation.case_id, presentation.modality)
        images = tuple(case_images(*case))
        return VisibleCase(
            images,
            case_note(*case),
            tuple(questions_about(self.script.questions, images)),
            clinical_information(self.study, presentation.case_id),
            tuple(earlier_answers(self.study, presentation)) if presentation.round else (),
        )

    def _is_introducing(self) -> bool:
        return any(isinstance(each, AskExperience | CheckDisplay) for each in self._interludes)

    def _require_open(self, presentation: Presentation, act: str) -> None:
        is_pending = presentation is not None and presentation == self.pending()
        if not (is_pending or (presentation in self._places and self._may_correct(presentation))):
            raise UserError(f"That case cannot be {act} now.")
        if self._is_introducing():
            raise UserError(f"No case can be {act} before the introduction is over.")
        if washout := self._washout(presentation):
            when = f"{washout.until.astimezone():%d %B %Y at %H:%M}"
            raise UserError(f"The next session opens on {when}.")

    def _may_correct(self, presentation: Presentation) -> bool:
        rule, pending, following = self._rules.go_back, self.pending(), self.after(presentation)
        if rule == "no" or presentation.feedback or presentation.id not in self._answers:
            return False
        if following and following.stage:
            return False  # an unaided answer is locked once the model's findings may have shown
        if pending is None and not self._has_answered:
            return False  # they finished in an earlier sitting, and may have seen the results
        latest = pending or self.schedule[-1]
        if (latest.round, latest.period) != (presentation.round, presentation.period):
            return False  # a finished session or round stays as it was read
        return rule == "any" or following == pending

    def _interludes_after(self, answered: Presentation) -> list[Interlude]:
        pending, every = self.pending(), self._rules.break_every
        if answered.feedback:
            return [Feedback(answered.feedback)]
        if pending and (washout := self._washout_before(pending)):
            return [washout] if self.trial else []  # A trial sees the page, and need not wait.
        is_due = every and not answered.warm_up and self.case_number(answered) % every == 0
        return [Break()] if is_due and pending and not pending.stage else []

    def _washout(self, presentation: Presentation) -> Washout | None:
        return None if self.trial else self._washout_before(presentation)

    def _washout_before(self, presentation: Presentation) -> Washout | None:
        days, place = self._rules.washout_days, self._places[presentation]
        opens_session = place and self.schedule[place - 1].period != presentation.period
        if not (days and opens_session) or presentation.round or presentation.id in self._answers:
            return None
        read = filter(None, map(self.final_answer, self.schedule[:place]))
        due = max(datetime.fromisoformat(each.event.at) for each in read) + timedelta(days=days)
        return Washout(due) if events.now() < due else None


def _counts(presentation: Presentation) -> bool:
    return not (presentation.stage or presentation.warm_up)
