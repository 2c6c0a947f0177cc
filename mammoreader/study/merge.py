"""Bringing readers' answers back into the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent, tracked
from mammoreader.study.backup import back_up
from mammoreader.study.events import Event, append, chain_faults, log, read_events
from mammoreader.study.responses import response_of
from mammoreader.study.study_file import StudyFile, open_study_file


@dataclass(frozen=True)
class MergedFile:
    """What one file brought. A file with a `refusal` brought nothing at all."""

    path: Path
    readers: tuple[str, ...] = ()
    new_answers: int = 0
    known_answers: int = 0
    refusal: str = ""


def merge(study: StudyFile, paths: Sequence[Path], progress: Progress = silent) -> list[MergedFile]:
    """Merge each file whole or not at all. Order and repetition make no difference."""
    outcomes = []
    backed_up = False
    for path in tracked(paths, "Merging answers", progress):
        try:
            events = _checked_events(study, path)
            new = _new_events(study, path, events)
        except UserError as error:
            outcomes.append(MergedFile(path, refusal=str(error)))
            continue
        readers = tuple(sorted({str(event.reader) for event in events}))
        new_answers, all_answers = _answered(new), _answered(events)
        if new:
            if not backed_up:
                back_up(study.path)
                backed_up = True
            with study.writing() as connection:
                append(connection, new)
                log(connection, study, "merged", readers=readers, answers=new_answers)
        outcomes.append(MergedFile(path, readers, new_answers, all_answers - new_answers))
    return outcomes


def _answered(events: Sequence[Event]) -> int:
    """An answer counts once, however often it was corrected."""
    return len({event.presentation_id for event in events if event.kind == "answer"})


def _checked_events(study: StudyFile, path: Path) -> list[Event]:
    source = open_study_file(path)
    if source.id != study.id:
        raise UserError(f"{path} belongs to another study ({source.script.title!r}).")
    if source.rows("PRAGMA integrity_check(events)") != [("ok",)]:
        raise UserError(f"{path} is damaged. Ask the reader to send it again.")
    events = read_events(source, "reader IS NOT NULL")
    if fault := next(chain_faults(study.id, events), None):
        raise UserError(f"{path} is damaged: {fault}. Ask the reader to send it again.")
    readers = set(study.readers())
    scheduled: set[tuple[str | None, str | None]] = set()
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
    return events


def _is_well_formed(study: StudyFile, event: Event) -> bool:
    try:
        if event.kind != "answer":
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
