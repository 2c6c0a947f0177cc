"""Giving readers their stored schedules."""

import sqlite3
from collections.abc import Sequence

from mammoreader.study.protocol import Protocol
from mammoreader.study.schedule import ScheduledCase, make_schedule


def enrol(connection: sqlite3.Connection, protocol: Protocol, readers: Sequence[str]) -> None:
    query = "SELECT case_id, number, truth, patient, warm_up, feedback FROM truth ORDER BY number"
    cases = [ScheduledCase(*row) for row in connection.execute(query)]
    enrolled = connection.execute("SELECT count(*) FROM readers").fetchone()[0]
    for index, reader in enumerate(readers, enrolled):
        connection.execute("INSERT INTO readers VALUES (?)", (reader,))
        connection.executemany(
            "INSERT INTO presentations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            make_schedule(protocol, cases, reader, index),
        )
