"""Encoded pixels by identifier, in the file itself or in a large study's image file.

An encoded image names its codec by its first bytes, so the codec can change within one format.
"""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.pixel_storage import decode_pixels, encode_pixels
from mammoreader.imaging.shapes import Shape
from mammoreader.outputs import new_database
from mammoreader.study.connection import connect, transaction
from mammoreader.study.study_file import StudyFile

_PIXELS = "SELECT pixels FROM images WHERE id = ?"
_FRAME = """
SELECT coalesce(frames.image_id, image.image_id), coalesce(frames.sha256, image.sha256), description
FROM case_images AS image JOIN truth USING (case_id)
LEFT JOIN frames ON (frames.case_id, frames.slot, frame) = (image.case_id, image.slot, ?3)
WHERE number = ?1 AND image.slot = ?2
"""


def pixel_hash(encoded: bytes) -> str:
    return hashlib.sha256(encoded).hexdigest()


def stored_pixels(study: StudyFile, image_id: str, sha256: str | None = None) -> bytes:
    # A snapshot holds only the images that a restored black-out has changed.
    found = study.rows(_PIXELS, image_id) if study.snapshot else []
    if not found:
        with connect(study.image_file()) as connection:
            found = connection.execute(_PIXELS, (image_id,)).fetchall()
    return _checked(study, found, sha256)


@contextmanager
def new_image_file(path: Path) -> Iterator[sqlite3.Connection]:
    with (
        new_database(path, force=True) as scratch,
        connect(scratch, create=True) as connection,
        transaction(connection),
    ):
        connection.execute("CREATE TABLE images (id TEXT PRIMARY KEY, pixels BLOB NOT NULL) STRICT")
        yield connection


def paint_black(
    connection: sqlite3.Connection,
    study: StudyFile,
    number: int,
    slot: int,
    shapes: Sequence[Shape],
) -> None:
    """The old pixels leave the file in the same transaction that logs the act."""
    from mammoreader.imaging.display import display_values
    from mammoreader.imaging.redaction import black_out

    has_side = any(row[1] == "side" for row in connection.execute("PRAGMA database_list"))
    table = "side.images" if has_side else "main.images"
    by_frame = defaultdict(list)
    for shape in shapes:
        by_frame[shape.frame].append(shape)
    for frame, on_frame in by_frame.items():
        image_id, sha256, description = connection.execute(_FRAME, (number, slot, frame)).fetchone()
        found = connection.execute(f"SELECT pixels FROM {table} WHERE id = ?", (image_id,))
        # Another copy of the study that shares the image file may have painted there already.
        old = _checked(
            study,
            found.fetchall() or [(stored_pixels(study, image_id),)],
            None if study.shared_images else sha256,
        )
        mammogram = Mammogram.restore(decode_pixels(old), json.loads(description))
        new = encode_pixels(black_out(mammogram.pixels, display_values(mammogram), on_frame))
        connection.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (image_id, new))
        for user in ("case_images", "frames"):
            statement = f"UPDATE {user} SET sha256 = ? WHERE image_id = ?"
            connection.execute(statement, (pixel_hash(new), image_id))


def _checked(study: StudyFile, found: list[tuple[bytes]], sha256: str | None) -> bytes:
    if not found:
        raise UserError(f"{study.image_path} lacks one of the study's images. Use another copy.")
    if sha256 is not None and pixel_hash(found[0][0]) != sha256:
        raise UserError(f"An image in {study.image_path} is damaged. Use another copy.")
    return found[0][0]
