"""Bringing in readers' answers, and the coordinator's acts from another copy of the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mammoreader.errors import UserError
from mammoreader.phrases import counted
from mammoreader.progress import Progress, silent, tracked
from mammoreader.study import second_copy
from mammoreader.study.acts import BlackedOut, Merged, ReaderAdded, RoundAdded, act_of
from mammoreader.study.backup import back_up
from mammoreader.study.events import (
    Event,
    chain_faults,
    count_answers,
    next_event,
    note_of,
    read_events,
)
from mammoreader.study.notes import CaseLeft, DisplayChecked, Experience, SittingStarted
from mammoreader.study.recording import store
from mammoreader.study.responses import final_answers, response_of
from mammoreader.study.schedule import Presentation
from mammoreader.study.study_file import StudyFile, open_study_file


@dataclass(frozen=True)
class MergedFile:
    """What one file brought. A file with a `refusal` brought nothing at all."""

    path: Path
    readers: tuple[str, ...] = ()
    new_answers: int = 0
    known_answers: int = 0
    refusal: str = ""
    new_acts: int = 0
    cautions: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        acts = f"; {counted(self.new_acts, 'act')} of the coordinator" if self.new_acts else ""
        return (
            f"{counted(self.new_answers, 'new answer')}, {self.known_answers} already there{acts}"
        )

    def told_as(self, name: object) -> str:
        whose = f" ({', '.join(self.readers)})" if self.readers else ""
        return f"{name}{whose}: {self.summary}."


def merge(study: StudyFile, paths: Sequence[Path], progress: Progress = silent) -> list[MergedFile]:
    """Merge each file whole or not at all. Order and repetition make no difference."""
    outcomes: dict[int, MergedFile] = {}
    backed_up = False
    # Copies of the study go first, as they may add the reader whose answers another file holds.
    queue = sorted(enumerate(paths), key=lambda entry: not _is_copy(entry[1]))
    for index, path in tracked(queue, "Merging answers", progress):
        try:
            outcome, events = _prepared(study, open_study_file(path))
        except UserError as error:
            outcome, events = MergedFile(path, refusal=str(error)), []
        if events:
            if not backed_up:
                back_up(study.path)
                backed_up = True
            store(study, events)
        outcomes[index] = outcome
    return [outcomes[index] for index in sorted(outcomes)]


def _is_copy(path: Path) -> bool:
    try:
        return open_study_file(path).has_secrets
    except UserError:
        return False


def _prepared(study: StudyFile, source: StudyFile) -> tuple[MergedFile, list[Event]]:
    """What merging the file will bring, and the events to store for it."""
    events = _whole_events(study, source)
    new = _new_events(study, source.path, events)
    acts = {event: act_of(event) for event in new if event.reader is None}
    cautions = []
    for event, act in list(acts.items()):
        if isinstance(act, BlackedOut) and not act.shapes:
            del acts[event]
            new.remove(event)
            cautions.append(
                f"{source.path} has a black-out in case {act.case} that was made in format 1, "
                "which did not note where. Black it out in this copy too, or withdraw the case."
            )
    if unwritten := count_answers(second_copy.lost(source).events):
        cautions.append(
            f"{source.path} lacks {counted(unwritten, 'answer')} recorded in it on this computer. "
            "If they are the reader's, run `mammoreader study restore` on it and merge it again."
        )
    scheduling = (
        act for act in acts.values() if isinstance(act, ReaderAdded | RoundAdded | Merged)
    )
    coming = [presentation for act in scheduling for presentation in act.schedule]
    unstated = _format_1_schedules(study, source, list(acts.values()))
    answers = [event for event in events if event.reader is not None]
    _check_answers(study, source.path, answers, [*coming, *unstated])

    readers = tuple(sorted({str(event.reader) for event in answers}))
    if source.kind == "packet" and not (count_answers(answers) or unwritten):
        cautions.append(
            f"{source.path} holds no answers, so it may be the packet as you sent it. Ask the "
            "reader to open the one that they read in, and to choose Save answers to send."
        )
    if twice := _newly_answered_twice(study, new):
        cautions.append(
            f"{source.path} answers {counted(twice, 'case')} that the reader also answered in "
            "another copy. Both answers are kept, and the earlier is analysed."
        )
    new_answers, new_acts = (
        count_answers(new),
        sum(not isinstance(act, Merged) for act in acts.values()),
    )
    # Two copies that only tell each other of their merges have nothing more to log.
    if new_acts or len(new) > len(acts):
        new.append(next_event(study.id, None, None, Merged(readers, new_answers, unstated)))
    known_answers = count_answers(answers) - new_answers
    outcome = MergedFile(
        source.path, readers, new_answers, known_answers, "", new_acts, (*cautions,)
    )
    return outcome, new


def _newly_answered_twice(study: StudyFile, new: Sequence[Event]) -> int:
    readers = {event.reader for event in new if event.kind == "answer"}
    known = [
        event
        for reader in readers
        for event in read_events(study, "kind = 'answer' AND reader = ?", reader)
    ]
    before = final_answers(known)
    after = final_answers([*known, *(event for event in new if event.presentation_id in before)])
    return sum(after[key].conflicting and not old.conflicting for key, old in before.items())


def _whole_events(study: StudyFile, source: StudyFile) -> list[Event]:
    """Acts come only from the coordinator's own files, never from one that a reader sends."""
    path = source.path
    if source.id != study.id:
        raise UserError(f"{path} belongs to another study ({source.script.title!r}).")
    if source.rows_on_disk("PRAGMA integrity_check(events)") != [("ok",)]:
        raise UserError(f"{path} is damaged. Ask the reader to send it again.")
    events = read_events(source, "reader IS NOT NULL OR ?", source.has_secrets)
    if fault := next(chain_faults(study.id, events), None):
        raise UserError(f"{path} is damaged: {fault}. Ask the reader to send it again.")
    return events


def _format_1_schedules(
    study: StudyFile, source: StudyFile, acts: Sequence[object]
) -> tuple[Presentation, ...]:
    added = [act.reader for act in acts if isinstance(act, ReaderAdded) and not act.schedule]
    query = "SELECT * FROM presentations WHERE reader = ? AND NOT round ORDER BY position"
    return tuple(
        Presentation._make(row)
        for reader in added
        if reader not in study.readers()
        for row in source.rows(query, reader)
    )


def _check_answers(
    study: StudyFile, path: Path, events: Sequence[Event], coming: Sequence[Presentation]
) -> None:
    readers = {*study.readers(), *(each.reader for each in coming)}
    scheduled: set[tuple[str | None, str | None]] = {(each.reader, each.id) for each in coming}
    for reader in {event.reader for event in events}:
        if reader not in readers:
            raise UserError(f"{path} is from {reader!r}, who is not a reader in this copy.")
        scheduled.update(
            study.rows("SELECT reader, id FROM presentations WHERE reader = ?", reader)
        )
    for event in events:
        about_a_case = event.kind == "answer" or event.presentation_id is not None
        if about_a_case and (event.reader, event.presentation_id) not in scheduled:
            raise UserError(f"{path} answers a case that is not in {event.reader}'s schedule.")
        if not _is_well_formed(study, event):
            raise UserError(f"{path} holds an answer that the protocol does not allow.")


def _is_well_formed(study: StudyFile, event: Event) -> bool:
    try:
        if event.kind != "answer":
            for note in (SittingStarted, Experience, DisplayChecked, CaseLeft):
                note_of(event, note)
            return isinstance(msgspec.json.decode(event.detail), dict)
        answers = response_of(event).answers
    except (UserError, msgspec.DecodeError):
        return False
    questions = [question for question in study.script.questions if question.id in answers]
    return len(questions) == len(answers) and all(
        question.accepts(answers[question.id]) for question in questions
    )


def _new_events(study: StudyFile, path: Path, events: list[Event]) -> list[Event]:
    query = """
        SELECT sitting, sequence, hash FROM events WHERE sitting IN (SELECT value FROM json_each(?))
    """
    sittings = msgspec.json.encode({event.sitting for event in events}).decode()
    known = {(sitting, sequence): link for sitting, sequence, link in study.rows(query, sittings)}
    if any(known.get(event[:2], event.hash) != event.hash for event in events):
        raise UserError(f"{path} tells a sitting differently from the study: one has been edited.")
    return [event for event in events if event[:2] not in known]
