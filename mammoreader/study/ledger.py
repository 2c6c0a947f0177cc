"""Taking events into a study or a packet, with what follows from each.

This is the one way in, whether an event is new, merged or restored. So the readers, schedules,
withdrawals and black-outs in a file are always those that its events tell of.
"""

import sqlite3
from collections.abc import Iterable, Sequence

from mammoreader.study.acts import BlackedOut, Merged, ReaderAdded, RoundAdded, act_of
from mammoreader.study.enrolment import enrol
from mammoreader.study.events import Event, kind_of
from mammoreader.study.image_store import paint_black
from mammoreader.study.study_file import StudyFile

_ADD = """
INSERT INTO events SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
WHERE (?2 = 0 OR EXISTS (SELECT 1 FROM events WHERE sitting = ?1 AND sequence = ?2 - 1))
  AND (?3 IS NULL OR EXISTS (SELECT 1 FROM readers WHERE name = ?3))
  AND (?6 IS NULL OR EXISTS (SELECT 1 FROM presentations WHERE id = ?6 AND reader = ?3))
ON CONFLICT DO NOTHING
"""
_AMENDED = """
SELECT json_extract(detail, '$.{0}') FROM events
WHERE reader IS NULL AND kind = 'amended' AND json_extract(detail, '$.change') = '{0} withdrawn'
"""
WITHDRAWALS = {
    "withdrawn_cases": f"SELECT case_id FROM truth WHERE number IN ({_AMENDED.format('case')})",
    "withdrawn_readers": f"SELECT name FROM readers WHERE name IN ({_AMENDED.format('reader')})",
}
"""What each of these tables holds, according to the events."""


def take_in(
    connection: sqlite3.Connection, study: StudyFile, events: Iterable[Event]
) -> list[Event]:
    """Gives those that were new to the file.

    An answer to a case that this copy has not scheduled stays out, with the rest of its sitting.
    """
    taken = []
    # Acts come first, as they may bring the reader or the round that an answer belongs to.
    for event in sorted(events, key=lambda event: event.reader is not None):
        if connection.execute(_ADD, event).rowcount:
            taken.append(event)
            if event.reader is None:
                _carry_out(connection, study, event)
    if any(event.reader is None for event in taken):
        for table, query in WITHDRAWALS.items():
            connection.execute(f"INSERT OR IGNORE INTO {table} {query}")
    return taken


def change_pixels(events: Sequence[Event]) -> bool:
    return any(event.kind == kind_of(BlackedOut) for event in events)


def _carry_out(connection: sqlite3.Connection, study: StudyFile, event: Event) -> None:
    match act_of(event):
        case ReaderAdded(schedule=schedule) | Merged(schedule=schedule):
            enrol(connection, schedule)
        case RoundAdded(schedule=schedule, earlier=earlier):
            enrol(connection, schedule)
            statement = "INSERT OR IGNORE INTO earlier_answers VALUES (?, ?, ?)"
            connection.executemany(statement, earlier)
        case BlackedOut(case=number, slot=slot, shapes=shapes) if study.kind == "study":
            paint_black(connection, study, number, slot, shapes)
