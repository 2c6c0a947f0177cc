"""The study file's tables and their migrations. docs/study-file.md explains each table."""

import sqlite3
from functools import cache

from sqlite_utils import Database, Migrations

from mammoreader.databases import APPLICATION_ID
from mammoreader.locations import resource_path

SECRET_TABLES = ("lesions", "truth", "secrets")

# Every kind of file goes through the same migrations; only a study and its backups have the
# secret tables. A file's user_version is the number of migrations it has had.
migrations = Migrations("mammoreader")


@migrations()
def format_1(database: Database) -> None:
    for statement in _statements("study-format-1.sql"):
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute("PRAGMA user_version = 1")


def migrate(connection: sqlite3.Connection) -> None:
    migrations.apply(Database(connection, execute_plugins=False))


@cache
def _current() -> tuple[int, dict[str, tuple[str, str]]]:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    try:
        migrate(connection)
        return connection.execute("PRAGMA user_version").fetchone()[0], _objects(connection)
    finally:
        connection.close()


def format_version() -> int:
    return _current()[0]


def altered_objects(connection: sqlite3.Connection, with_secrets: bool) -> list[str]:
    """Tables that differ from ours, and triggers that are not ours.

    A file from a stranger could otherwise run its own SQL, without end, when we read or write it.
    A user's own views, indexes and extra tables are harmless, as we never touch them.
    """
    expected, found = _current()[1], _objects(connection)
    altered = [
        name
        for name, (kind, statement) in expected.items()
        if kind == "table"
        and not name.startswith("_")
        and (with_secrets or name not in SECRET_TABLES)
        and found.get(name) != (kind, statement)
    ]
    triggers = {name: entry for name, entry in found.items() if entry[0] == "trigger"}
    return altered + [name for name, entry in triggers.items() if expected.get(name) != entry]


def _objects(connection: sqlite3.Connection) -> dict[str, tuple[str, str]]:
    rows = connection.execute("SELECT name, type, sql FROM sqlite_schema WHERE sql IS NOT NULL")
    return {name: (kind, " ".join(statement.split())) for name, kind, statement in rows}


def _statements(resource: str) -> list[str]:
    # executescript() would commit the migration's transaction, so statements run one by one.
    script = resource_path(resource).read_text(encoding="utf-8")
    return [statement for statement in script.split(";\n") if statement.strip()]
