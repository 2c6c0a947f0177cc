"""The append-only record. Each sitting's events, answers among them, form one hash chain."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from mammoreader.study.study_file import StudyFile


class Event(NamedTuple):
    """A row of the events table. `reader` is None for an act of the coordinator."""

    sitting: str
    sequence: int
    reader: str | None
    kind: str
    at: str
    presentation_id: str | None
    detail: str
    hash: str


def now() -> datetime:
    return datetime.now(UTC)


def timestamp() -> str:
    return now().isoformat(timespec="milliseconds")


def new_identifier() -> str:
    """From the operating system's randomness, so it can follow neither the seed nor the truth."""
    return secrets.token_hex(8)


def next_event(
    study_id: str,
    previous: Event | None,
    reader: str | None,
    kind: str,
    detail: Mapping[str, Any],
    presentation_id: str | None = None,
) -> Event:
    """The event that follows `previous`, or that starts a new sitting."""
    sitting, sequence = (previous.sitting, previous.sequence + 1) if previous else ("", 0)
    text = json.dumps(detail, allow_nan=False, separators=(",", ":"))
    event = Event(
        sitting or new_identifier(), sequence, reader, kind, timestamp(), presentation_id, text, ""
    )
    return event._replace(hash=_link(previous.hash if previous else study_id, event))


def append(connection: sqlite3.Connection, events: Iterable[Event]) -> int:
    """Add those not there yet, and say how many that was."""
    statement = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    return connection.executemany(statement, events).rowcount


def log(connection: sqlite3.Connection, study: StudyFile, kind: str, **detail: Any) -> None:
    """Record an act of the coordinator."""
    append(connection, [next_event(study.id, None, None, kind, detail)])


def read_events(study: StudyFile, condition: str = "1", *parameters: object) -> list[Event]:
    rows = study.rows(f"SELECT * FROM events WHERE {condition} ORDER BY rowid", *parameters)
    return list(map(Event._make, rows))


def chain_faults(study_id: str, events: Iterable[Event]) -> Iterator[str]:
    """Say where a chain is broken: an event was changed, or one before it removed."""
    previous = None
    for event in sorted(events, key=lambda event: (event.sitting, event.sequence)):
        if previous and previous.sitting != event.sitting:
            previous = None
        place = f"{event.reader or 'the coordinator'}'s {event.kind} of {event.at}"
        if event.sequence != (previous.sequence + 1 if previous else 0):
            yield f"an event before {place} is missing"
        elif event.hash != _link(previous.hash if previous else study_id, event):
            yield f"{place} has been changed"
        previous = event


def _link(previous_hash: str, event: Event) -> str:
    return hashlib.sha256(json.dumps([previous_hash, *event[:-1]]).encode()).hexdigest()
