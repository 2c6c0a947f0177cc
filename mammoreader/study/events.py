"""The append-only record. Each sitting's events, answers among them, form one hash chain."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from mammoreader.errors import UserError
from mammoreader.study.connection import transaction
from mammoreader.study.study_file import StudyFile

Record = TypeVar("Record", bound=msgspec.Struct)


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
    record: msgspec.Struct,
    presentation_id: str | None = None,
) -> Event:
    """The event that follows `previous`, or that starts a new sitting.

    `record` is an act of the coordinator, a reader's note or a response.
    """
    sitting, sequence = (previous.sitting, previous.sequence + 1) if previous else ("", 0)
    kind, detail = kind_and_detail(record)
    text = json.dumps(detail, allow_nan=False, separators=(",", ":"))
    event = Event(
        sitting or new_identifier(), sequence, reader, kind, timestamp(), presentation_id, text, ""
    )
    return event._replace(hash=_link(previous.hash if previous else study_id, event))


def kind_of(record: type[msgspec.Struct]) -> str:
    """A record's tag. A response has none, and amendments share a kind and differ by `change`."""
    config = record.__struct_config__
    return {None: "answer", "change": "amended"}.get(config.tag_field, str(config.tag))


def kind_and_detail(record: msgspec.Struct) -> tuple[str, dict[str, Any]]:
    detail = msgspec.to_builtins(record)
    detail.pop("kind", None)
    return kind_of(type(record)), detail


def note_of(event: Event, record: type[Record]) -> Record | None:
    """The event's detail, if it is a record of this type."""
    if event.kind != kind_of(record):
        return None
    try:
        return msgspec.convert(json.loads(event.detail), record)
    except (ValueError, msgspec.ValidationError) as error:
        raise UserError(f"{_named(event)} is damaged ({error}). Use another copy.") from error


def append(connection: sqlite3.Connection, events: Iterable[Event]) -> None:
    """Add to an answers file those not there yet. A study or packet takes them through `ledger`."""
    statement = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    connection.execute("PRAGMA foreign_keys = OFF")  # It holds no schedule to refer to.
    with transaction(connection):
        connection.executemany(statement, events)


def count_answers(events: Iterable[Event]) -> int:
    """An answer counts once, however often it was corrected."""
    return len({event.presentation_id for event in events if event.kind == "answer"})


def read_events(study: StudyFile, condition: str = "1", *parameters: object) -> list[Event]:
    rows = study.rows(f"SELECT * FROM events WHERE {condition} ORDER BY rowid", *parameters)
    return list(map(Event._make, rows))


def chain_faults(study_id: str, events: Iterable[Event]) -> Iterator[str]:
    """Say where a chain is broken: an event was changed, or one before it removed."""
    previous = None
    for event in sorted(events, key=lambda event: (event.sitting, event.sequence)):
        if previous and previous.sitting != event.sitting:
            previous = None
        if event.sequence != (previous.sequence + 1 if previous else 0):
            yield f"an event before {_named(event)} is missing"
        elif event.hash != _link(previous.hash if previous else study_id, event):
            yield f"{_named(event)} has been changed"
        previous = event


def _named(event: Event) -> str:
    return f"{event.reader or 'the coordinator'}'s {event.kind} of {event.at}"


def _link(previous_hash: str, event: Event) -> str:
    return hashlib.sha256(json.dumps([previous_hash, *event[:-1]]).encode()).hexdigest()
