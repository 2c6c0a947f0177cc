"""Opening and starting the SQLite files: a study, a packet, an answers file or a backup."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from mammoreader.databases import is_study_file
from mammoreader.errors import UserError
from mammoreader.study import schema
from mammoreader.study.backup import back_up
from mammoreader.study.connection import connect, transaction
from mammoreader.study.protocol import Protocol, ReaderProtocol

Kind = Literal["study", "packet", "answers", "backup"]
_KIND_NAMES = {
    "study": "a study",
    "packet": "a reader's packet",
    "answers": "an answers file",
    "backup": "a backup without images",
}


@dataclass(frozen=True)
class StudyFile:
    path: Path
    id: str
    kind: Kind
    created_at: str
    script: ReaderProtocol
    shared_images: bool

    @property
    def image_path(self) -> Path:
        """The file that holds the pixels: this one, or the side file of a large study."""
        if self.shared_images:
            return self.path.with_name(f"images-{self.id[:12]}.mrimages")
        return self.path

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with connect(self.path) as connection:
            return connection.execute(query, parameters).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One durable transaction, provided the file at this path is still this study."""
        with connect(self.path) as connection, transaction(connection):
            if connection.execute("SELECT id FROM study").fetchone() != (self.id,):
                raise UserError(f"{self.path} has been replaced by another study. Put it back.")
            yield connection

    def readers(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM readers ORDER BY rowid")]

    def reader_named(self, name: str) -> str:
        """The reader's name as stored, whatever letter case was typed."""
        readers = self.readers()
        for reader in readers:
            if reader.casefold() == name.strip().casefold():
                return reader
        raise UserError(f"{self.path} has no reader {name!r}. Its readers: {', '.join(readers)}.")

    def secret(self, name: str) -> Any:
        found = self.rows("SELECT value FROM secrets WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None

    def protocol(self) -> Protocol:
        return msgspec.convert(self.secret("protocol"), Protocol)


def open_study_file(path: str | Path, *kinds: Kind) -> StudyFile:
    """Open a file of one of these kinds (or any), migrating it, after a backup, if it is old."""
    path = Path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if not is_study_file(path):
        raise UserError(f"{path} is not a mammoreader study, packet or answers file.")
    with connect(path) as connection:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > schema.format_version():
            raise UserError(
                f"{path} was made by a newer release of mammoreader (format {version}). "
                "Update mammoreader to open it. The file has not been changed."
            )
        if 0 < version < schema.format_version():
            back_up(path)
            schema.migrate(connection)
        study = _read_header(path, connection)
    if kinds and study.kind not in kinds:
        wanted = " or ".join(_KIND_NAMES[kind] for kind in kinds[:2] if kind != "backup")
        raise UserError(f"{path} is {_KIND_NAMES[study.kind]}. This needs {wanted}.")
    return study


def start_file(path: Path, header: StudyFile, kind: Kind) -> StudyFile:
    """Write an empty file of this kind for the same study."""
    with connect(path, create=True) as connection, transaction(connection):
        schema.migrate(connection)
        if kind != "study":
            for table in schema.SECRET_TABLES:
                connection.execute(f"DROP TABLE {table}")
        script = msgspec.json.encode(header.script).decode()
        connection.execute(
            "INSERT INTO study VALUES (?, ?, ?, ?, ?)",
            (header.id, kind, header.created_at, script, header.shared_images),
        )
    return replace(header, path=path, kind=kind)


def _read_header(path: Path, connection: sqlite3.Connection) -> StudyFile:
    if altered := schema.altered_objects(connection, with_secrets=False):
        raise UserError(f"{path} is damaged: {altered[0]} has been altered. Use another copy.")
    row = connection.execute("SELECT * FROM study").fetchone()
    # The identifier becomes part of file names, so a stranger's file may not choose it freely.
    if row is None or not re.fullmatch("[0-9a-f]{32}", str(row[0])) or row[1] not in _KIND_NAMES:
        raise UserError(f"{path} is damaged: it does not say which study it is. Use another copy.")
    identifier, kind, created_at, script, shared_images = row
    if kind in ("study", "backup") and (altered := schema.altered_objects(connection, True)):
        raise UserError(f"{path} is damaged: {altered[0]} has been altered. Use another copy.")
    try:
        script = msgspec.json.decode(script, type=ReaderProtocol)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged: its protocol cannot be read ({error}).") from error
    return StudyFile(path, identifier, kind, created_at, script, bool(shared_images))
