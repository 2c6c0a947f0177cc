"""Connections to our SQLite files: short-lived, durable, and failing in plain words."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from mammoreader.databases import address
from mammoreader.errors import UserError

LOCK_WAIT_SECONDS = 30
MAX_VALUE_BYTES = 500_000_000

_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full. Free some space and try again",
    sqlite3.SQLITE_READONLY: (
        "is read-only, or open in another program. Close that program, or clear Read-only in the "
        "file's properties, or move it to a folder that you can write to"
    ),
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that program and try again",
    sqlite3.SQLITE_CANTOPEN: (
        "cannot be opened. Check that it and its drive are still there, and that no other program "
        "has it open"
    ),
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check that its drive is there and not full",
    sqlite3.SQLITE_NOTADB: "is not a mammoreader study, packet or answers file",
}


@contextmanager
def connect(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Open the file for one piece of work.

    Nothing stays open in between, so a file that was copied, replaced or unplugged is noticed, and
    nobody is kept waiting for a lock.
    """
    if sqlite3.sqlite_version_info < (3, 37):  # The first to know STRICT tables.
        raise UserError(
            f"Study files need SQLite 3.37 or later, and this Python has {sqlite3.sqlite_version}. "
            "Use a newer Python, or the mammoreader bundle. The file has not been changed."
        )
    uri = address(path, "mode=rwc" if create else "mode=rw")
    with (
        plain_errors(path),
        closing(
            sqlite3.connect(uri, LOCK_WAIT_SECONDS, uri=True, isolation_level=None)
        ) as connection,
    ):
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        for setting in ("foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        # EXTRA also syncs the folder once the rollback journal is gone, which is the commit.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA fullfsync = ON")
        yield connection


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        cause = _CAUSES.get(code, f"is damaged ({error}). Use another copy")
        raise UserError(f"{path} {cause}.") from error


def insert(connection: sqlite3.Connection, table: str, *rows: Sequence[object]) -> None:
    if rows:
        places = ", ".join("?" * len(rows[0]))
        connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    # IMMEDIATE queues behind another writer, where a deferred transaction would fail at once.
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield connection
