"""Opening and starting the SQLite files: a study, a packet, an answers file or a backup."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from mammoreader.databases import address, is_study_file
from mammoreader.errors import UserError, plain_message
from mammoreader.study import schema
from mammoreader.study.backup import back_up
from mammoreader.study.connection import connect, insert, transaction
from mammoreader.study.protocol import Protocol, ReaderProtocol
from mammoreader.study.snapshot import FileSnapshot

Kind = Literal["study", "packet", "answers", "backup"]
KIND_NAMES = {
    "study": "a study",
    "packet": "a reader's packet",
    "answers": "an answers file",
    "backup": "a backup without images",
}


@dataclass
class StudyFile:
    """Reading it never writes to the file: an older format is migrated by the first write."""

    path: Path
    id: str
    kind: Kind
    created_at: str
    script: ReaderProtocol
    shared_images: bool
    image_set: str = ""
    """Which of a large study's image files a packet needs; empty for the study's own."""
    snapshot: FileSnapshot | None = field(default=None, compare=False)
    """What is read in place of the file, until the next write."""

    @property
    def has_secrets(self) -> bool:
        return self.kind in ("study", "backup")

    @property
    def image_path(self) -> Path:
        """The file that holds the pixels: this one, or the side file of a large study."""
        if not self.shared_images:
            return self.path
        name = "-".join(filter(None, ("images", self.id[:12], self.image_set)))
        return self.path.with_name(f"{name}.mrimages")

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self.snapshot.connect() if self.snapshot else connect(self.path)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(query, parameters).fetchall()

    def rows_on_disk(self, query: str, *parameters: object) -> list[Any]:
        """Past any snapshot, so only for tables that are alike in every format."""
        with connect(self.path) as connection:
            return connection.execute(query, parameters).fetchall()

    @contextmanager
    def writing(self, with_images: bool = False) -> Iterator[sqlite3.Connection]:
        """One durable transaction, provided the file at this path is still this study.

        `with_images` takes a large study's image file into it, as `side`.
        """
        with connect(self.path) as connection:
            if with_images and self.shared_images and self.kind == "study":
                connection.execute("ATTACH ? AS side", (address(self.image_file(), "mode=rw"),))
            with transaction(connection):
                found = connection.execute("SELECT id, kind FROM study").fetchone()
                if found != (self.id, self.kind):
                    raise UserError(f"{self.path} has been replaced by another study. Put it back.")
                if _known_version(self.path, connection) < schema.FORMAT:
                    back_up(self.path)
                    schema.migrate(connection)
                yield connection
        self.snapshot = None

    def image_file(self) -> Path:
        if self.shared_images and not self.image_path.exists():
            raise UserError(
                f"{self.image_path} is missing. Keep it in the folder of {self.path.name}."
            )
        return self.image_path

    def readers(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM readers ORDER BY rowid")]

    def reader_named(self, name: str) -> str:
        """The reader's name as stored, whatever letter case was typed."""
        readers = self.readers()
        for reader in [name] if name in readers else readers:
            if reader.casefold() == name.strip().casefold():
                return reader
        raise UserError(f"{self.path} has no reader {name!r}. Its readers: {', '.join(readers)}.")

    def secret(self, name: str) -> Any:
        found = self.rows("SELECT value FROM secrets WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None

    def protocol(self) -> Protocol:
        return msgspec.convert(self.secret("protocol"), Protocol)


def open_study_file(path: str | Path, *kinds: Kind) -> StudyFile:
    """Open a file of one of these kinds, or of any."""
    path = Path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    try:
        if not is_study_file(path):
            raise UserError(f"{path} is not a mammoreader study, packet or answers file.")
    except PermissionError as error:
        raise UserError(plain_message(error)) from error
    with connect(path) as connection:
        version = _known_version(path, connection)
        study = _read_header(path, connection)
    if kinds and study.kind not in kinds:
        wanted = " or ".join(KIND_NAMES[kind] for kind in kinds[:2] if kind != "backup")
        raise UserError(f"{path} is {KIND_NAMES[study.kind]}. This needs {wanted}.")
    if version < schema.FORMAT:
        study.snapshot = FileSnapshot(path, study.has_secrets)
    return study


def start_file(path: Path, header: StudyFile, kind: Kind) -> StudyFile:
    """Write an empty file of this kind for the same study."""
    with connect(path, create=True) as connection, transaction(connection):
        schema.migrate(connection)
        if kind != "study":
            for table in schema.SECRET_TABLES:
                connection.execute(f"DROP TABLE {table}")
        script = msgspec.json.encode(header.script).decode()
        row = (header.id, kind, header.created_at, script, header.shared_images, "")
        insert(connection, "study", row)
    return replace(header, path=path, kind=kind, image_set="", snapshot=None)


def _known_version(path: Path, connection: sqlite3.Connection) -> int:
    version = schema.version_of(connection)
    if version > schema.FORMAT:
        raise UserError(
            f"{path} was made by a newer release of mammoreader (format {version}). "
            "Update mammoreader to open it. The file has not been changed."
        )
    if version < 1:
        raise UserError(f"{path} is damaged: it does not say which format it is. Use another copy.")
    return version


def _read_header(path: Path, connection: sqlite3.Connection) -> StudyFile:
    def damaged(cause: str) -> UserError:
        return UserError(f"{path} is damaged: {cause}. Use another copy.")

    if altered := schema.altered_objects(connection, with_secrets=False):
        raise damaged(f"{altered[0]} has been altered")
    row = connection.execute("SELECT *, '' FROM study").fetchone() or [""] * 6
    identifier, kind, created_at, script, shared_images, image_set = row[:6]
    # These become part of file names, so a stranger's file may not choose them freely.
    named = re.fullmatch("[0-9a-f]{32}/[0-9a-f]{0,16}", f"{identifier}/{image_set}")
    if not named or kind not in KIND_NAMES:
        raise damaged("it does not say which study it is")
    try:
        script = msgspec.json.decode(script, type=ReaderProtocol)
    except msgspec.DecodeError as error:
        raise damaged(f"its protocol cannot be read ({error})") from error
    study = StudyFile(path, identifier, kind, created_at, script, bool(shared_images), image_set)
    if study.has_secrets and (altered := schema.altered_objects(connection, with_secrets=True)):
        raise damaged(f"{altered[0]} has been altered")
    return study
