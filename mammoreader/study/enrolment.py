"""Giving readers their stored schedules."""

import sqlite3
from collections.abc import Iterable, Sequence

from mammoreader.seeded_order import draw
from mammoreader.study.protocol import Protocol
from mammoreader.study.schedule import Presentation, ScheduledCase, make_schedule

_APPEND = """
INSERT INTO presentations
SELECT ?1, ?2, (SELECT coalesce(max(position) + 1, 0) FROM presentations WHERE reader = ?2),
       ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11
WHERE true ON CONFLICT (id) DO NOTHING
"""


def new_schedules(
    connection: sqlite3.Connection, protocol: Protocol, readers: Sequence[str]
) -> list[Presentation]:
    query = "SELECT case_id, number, truth, patient, warm_up, feedback FROM truth ORDER BY number"
    cases = [ScheduledCase(*row) for row in connection.execute(query)]
    query = "SELECT count(DISTINCT reader) FROM presentations WHERE NOT round"
    return [
        presentation
        for index, reader in enumerate(readers, connection.execute(query).fetchone()[0])
        for presentation in make_schedule(protocol, cases, reader, index)
    ]


def identified(schedule: Iterable[Presentation]) -> tuple[Presentation, ...]:
    """With identifiers that two copies of the study agree on, if both add this reader or round.

    They are hashes of what the reader's packet holds anyway, among it the case's random identifier.
    """
    return tuple(
        each._replace(
            id=draw(each.case_id, each.repeat, each.round, each.modality, each.reader).hex()[:16]
        )
        for each in schedule
    )


def enrol(connection: sqlite3.Connection, schedule: Sequence[Presentation]) -> None:
    """Each presentation that is new goes to the end of its reader's schedule."""
    readers = dict.fromkeys((each.reader,) for each in schedule)
    connection.executemany("INSERT OR IGNORE INTO readers VALUES (?)", readers)
    connection.executemany(_APPEND, schedule)
