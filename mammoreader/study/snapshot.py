"""A file's record in memory, without its pixels, so that looking at the file never writes to it.

An older format is migrated here, and what the second copy would restore is added here.
"""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mammoreader.databases import address
from mammoreader.study import schema
from mammoreader.study.connection import LOCK_WAIT_SECONDS, plain_errors


class FileSnapshot:
    def __init__(self, path: Path, with_secrets: bool) -> None:
        self._path, self._lock = path, threading.RLock()
        self._connection = sqlite3.connect(
            ":memory:", LOCK_WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self._connection.close)
        with self.connect() as memory:
            memory.execute("ATTACH ? AS original", (address(path, "mode=rw"),))
            memory.execute("BEGIN")
            (version,) = memory.execute("PRAGMA original.user_version").fetchone()
            schema.migrate_in_memory(memory, version)
            for table in schema.tables(version, with_secrets):
                if table not in schema.PIXEL_TABLES:
                    memory.execute(f"INSERT INTO main.{table} SELECT * FROM original.{table}")
            memory.execute("COMMIT")
            memory.execute("DETACH original")
            schema.migrate_in_memory(memory)

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with self._lock, plain_errors(self._path):
            yield self._connection
