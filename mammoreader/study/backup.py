"""A copy of everything but the pixels, made before each merge and migration."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from mammoreader.databases import address
from mammoreader.outputs import new_database
from mammoreader.study.connection import connect
from mammoreader.study.schema import PIXEL_TABLES

BACKUPS_KEPT = 20


def back_up(path: Path) -> Path:
    """Works on any format version, as it copies whatever tables it finds."""
    folder = path.with_name(f"{path.name}.backups")
    target = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}.mrbackup"
    with new_database(target) as scratch, connect(scratch, create=True) as connection:
        connection.execute("PRAGMA foreign_keys = OFF")
        connection.execute("ATTACH ? AS original", (address(path, "mode=rw"),))
        connection.execute("BEGIN")
        objects = connection.execute(
            "SELECT type, name, sql FROM original.sqlite_schema "
            "WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%' ORDER BY type != 'table', rowid"
        ).fetchall()
        for kind, name, statement in objects:
            connection.execute(statement)
            if kind == "table" and name not in PIXEL_TABLES:
                table = '"' + name.replace('"', '""') + '"'
                connection.execute(f"INSERT INTO main.{table} SELECT * FROM original.{table}")
        for setting in ("application_id", "user_version"):
            value = connection.execute(f"PRAGMA original.{setting}").fetchone()[0]
            connection.execute(f"PRAGMA main.{setting} = {value}")
        connection.execute("UPDATE main.study SET kind = iif(kind = 'study', 'backup', 'answers')")
        connection.execute("COMMIT")
    older = sorted(set(folder.glob("[0-9]*.mrbackup")) - {target}, reverse=True)
    for surplus in older[BACKUPS_KEPT - 1 :]:
        surplus.unlink()
    return target
