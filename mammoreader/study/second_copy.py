"""The second copy of what this computer has recorded in a file, in the user's data folder.

People save an older file over the one that they were using. Each path has a second copy of its own,
which restores by itself only there: what was recorded in any other copy may have been a trial, and
is only offered. A second copy is an ordinary answers file.
"""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from mammoreader.errors import UserError
from mammoreader.locations import user_data_folder
from mammoreader.outputs import move, new_database
from mammoreader.phrases import counted
from mammoreader.study.connection import connect, insert
from mammoreader.study.events import Event, append, count_answers, new_identifier, read_events
from mammoreader.study.study_file import StudyFile, open_study_file, start_file

# Steps through the index from one sitting to the next, where GROUP BY would read every event.
_ENDS = """
WITH RECURSIVE sittings(id) AS (
    SELECT min(sitting) FROM events
    UNION ALL SELECT (SELECT min(sitting) FROM events WHERE sitting > id) FROM sittings
    WHERE id IS NOT NULL
)
SELECT id, (SELECT max(sequence) FROM events WHERE sitting = id) FROM sittings WHERE id IS NOT NULL
"""


class Lost(NamedTuple):
    """What the second copy of a file's own path holds, and the file does not.

    `contested` says that the file has other answers to the same cases, as when a reader's packet
    comes back to where it was tried. That reader's events are then not among `events`.
    """

    events: list[Event]
    contested: bool = False


@dataclass(frozen=True)
class Offer:
    """A second copy that holds what this file lacks. Format 1 did not note `recorded_in`."""

    path: Path
    recorded_in: str
    readers: tuple[str, ...]
    answers: int
    acts: int
    last_at: str

    @property
    def summary(self) -> str:
        answers = f"{counted(self.answers, 'answer')} by {', '.join(self.readers)}"
        acts = f"{counted(self.acts, 'act')} of the coordinator"
        held = " and ".join([answers] * bool(self.readers) + [acts] * bool(self.acts))
        when = f"{datetime.fromisoformat(self.last_at).astimezone():%d %B %Y at %H:%M}"
        return (
            f"This computer keeps {held} that this file lacks, last recorded on {when} in "
            f"{self.recorded_in or 'a copy of it'}."
        )


def keep(study: StudyFile, events: Sequence[Event]) -> None:
    from filelock import FileLock

    path = _own_path(study, writable=True)
    if not path.exists():
        with FileLock(path.with_name("new.lock")):
            if not path.exists():
                _start(study, path)
    with connect(path) as connection:
        append(connection, events)


def set_aside(study: StudyFile) -> None:
    """Another file now lies at this path, so what was recorded here is from now on only offered."""
    path = _own_path(study)
    if path.exists():
        with connect(path) as connection:
            connection.execute("SELECT 1 FROM study")  # Rolls back a write that was cut short.
        move(path, path.with_stem(f"{path.stem}-{new_identifier()[:8]}"))


def lost(study: StudyFile) -> Lost:
    path = _own_path(study)
    if not path.exists():
        return Lost([])
    copy = open_study_file(path)
    if not (missing := _beyond(study.rows_on_disk, copy)):
        return Lost([])
    copied = set(copy.rows("SELECT hash FROM events"))
    answers = study.rows_on_disk("SELECT hash, presentation_id FROM events WHERE kind = 'answer'")
    answered_elsewhere = {shown for link, shown in answers if (link,) not in copied}
    contested = {
        event.reader
        for event in missing
        if event.kind == "answer" and event.presentation_id in answered_elsewhere
    }
    return Lost([event for event in missing if event.reader not in contested], bool(contested))


def offers(study: StudyFile) -> list[Offer]:
    """A packet's answers reach the study only by a merge, so only copies of this kind count."""
    found = []
    for path in sorted(_folder().glob(f"{study.id}-{study.kind}*.mranswers")):
        with suppress(UserError):  # A damaged copy of another file must not shut this one.
            events = offered_events(study, path)
            if events and _declined_mark(study, path, events).exists():
                continue
            readers = {event.reader for event in events if event.reader and event.kind == "answer"}
            acts = sum(event.reader is None for event in events)
            if readers or acts:
                last_at = max(event.at for event in events)
                counts = (count_answers(events), acts)
                found.append(
                    Offer(path, _recorded_in(path), tuple(sorted(readers)), *counts, last_at)
                )
    return found


def decline(study: StudyFile, path: Path) -> None:
    """The copy is kept, and is offered to this file again only if more is recorded in it."""
    if events := offered_events(study, path):
        user_data_folder("answers", "declined")
        _declined_mark(study, path, events).touch()


def offered_events(study: StudyFile, path: Path) -> list[Event]:
    copy = open_study_file(path, "answers")
    if copy.id != study.id:
        raise UserError(f"{path} belongs to another study ({copy.script.title!r}).")
    events, readers = _beyond(study.rows, copy), set(study.readers())
    return events if study.has_secrets else [each for each in events if each.reader in readers]


def _beyond(rows: Callable[..., list[Any]], copy: StudyFile) -> list[Event]:
    """The copy's events that `rows` lacks. Sittings are chains, so only their ends are compared."""
    reached = dict(rows(_ENDS))
    longer = [sitting for sitting, end in copy.rows(_ENDS) if end > reached.get(sitting, -1)]
    events = read_events(copy, "sitting IN (SELECT value FROM json_each(?))", json.dumps(longer))
    return [event for event in events if event.sequence > reached.get(event.sitting, -1)]


def _declined_mark(study: StudyFile, path: Path, offered: Sequence[Event]) -> Path:
    which = f"{_own_path(study).name}/{path.name}/{offered[-1].hash}"
    return _folder() / "declined" / hashlib.sha256(which.encode()).hexdigest()[:32]


def _start(study: StudyFile, path: Path) -> None:
    with new_database(path) as scratch:
        start_file(scratch, study, "answers")
        with connect(scratch) as connection:
            connection.execute("CREATE TABLE recorded_in (path BLOB NOT NULL) STRICT")
            insert(connection, "recorded_in", (os.fsencode(study.path.resolve()),))


def _recorded_in(path: Path) -> str:
    with connect(path) as connection:
        if not connection.execute("PRAGMA table_info(recorded_in)").fetchone():
            return ""
        (place,) = connection.execute("SELECT path FROM recorded_in").fetchone()
    return str(place.decode(errors="replace"))


def _own_path(study: StudyFile, writable: bool = False) -> Path:
    place = hashlib.sha256(os.fsencode(os.path.normcase(study.path.resolve()))).hexdigest()
    return _folder(writable) / f"{study.id}-{study.kind}-{place[:16]}.mranswers"


def _folder(writable: bool = False) -> Path:
    return user_data_folder("answers", writable=writable)
