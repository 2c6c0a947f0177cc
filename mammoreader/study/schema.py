"""The study file's tables and their migrations. docs/study-file.md explains each table."""

import sqlite3
from contextlib import closing
from functools import cache

from mammoreader.databases import APPLICATION_ID
from mammoreader.locations import resource_path

FORMAT = 2
SECRET_TABLES = ("lesions", "truth", "secrets")
PIXEL_TABLES = ("images", "aids")


def format_1(connection: sqlite3.Connection) -> None:
    _run(connection, 1)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def format_2(connection: sqlite3.Connection) -> None:
    _run(connection, 2)
    # Older lesions stay as they are, without a shape: the study's fingerprint is of their bytes.
    if connection.execute("PRAGMA main.table_info(lesions)").fetchall():
        connection.execute("ALTER TABLE lesions ADD COLUMN shape TEXT")


# Every kind of file goes through the same migrations; only a study and its backups have the
# secret tables. A file's user_version is the number of migrations it has had.
MIGRATIONS = (format_1, format_2)


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a file to today's format, and note each step in it."""
    # It imports pandas where that is installed, which looking at a file need not wait for.
    from sqlite_utils import Database, Migrations

    migrations = Migrations("mammoreader")
    for step in MIGRATIONS:
        migrations(name=step.__name__)(lambda database, step=step: step(database.conn))
    migrations.apply(Database(connection, execute_plugins=False))


def migrate_in_memory(connection: sqlite3.Connection, version: int = FORMAT) -> None:
    for step in MIGRATIONS[version_of(connection) : version]:
        step(connection)


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def tables(version: int, with_secrets: bool) -> list[str]:
    return [name for name, kind in _needed(version, with_secrets).items() if kind == "table"]


def altered_objects(connection: sqlite3.Connection, with_secrets: bool) -> list[str]:
    """Tables and views that differ from ours, and triggers that are not ours.

    A file from a stranger could otherwise run its own SQL, without end, when we read or write it.
    A user's own views, indexes and extra tables are harmless, as we never touch them.
    """
    version = version_of(connection)
    expected, found = _expected(version), _objects(connection)
    triggers = [name for name, (kind, _) in found.items() if kind == "trigger"]
    checked = [*_needed(version, with_secrets), *triggers]
    return [name for name in checked if found.get(name) != expected.get(name)]


def _needed(version: int, with_secrets: bool) -> dict[str, str]:
    unused = ("answers", *(() if with_secrets else SECRET_TABLES))
    return {
        name: kind
        for name, (kind, _) in _expected(version).items()
        if kind in ("table", "view") and name not in unused
    }


@cache
def _expected(version: int) -> dict[str, tuple[str, str]]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        migrate_in_memory(connection, version)
        return _objects(connection)


def _objects(connection: sqlite3.Connection) -> dict[str, tuple[str, str]]:
    rows = connection.execute("SELECT name, type, sql FROM sqlite_schema WHERE sql IS NOT NULL")
    return {name: (kind, "".join(statement.split())) for name, kind, statement in rows}


def _run(connection: sqlite3.Connection, version: int) -> None:
    # executescript() would commit the migration's transaction, so statements run one by one.
    script = resource_path(f"study-format-{version}.sql").read_text(encoding="utf-8")
    for statement in filter(str.strip, script.split(";\n")):
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {version}")
