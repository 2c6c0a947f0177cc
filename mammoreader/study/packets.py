"""The files that travel: a packet out to a reader, and an answers file back."""

import json
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.outputs import new_database
from mammoreader.progress import Progress, silent, tracked
from mammoreader.study import second_copy
from mammoreader.study.acts import PacketWritten
from mammoreader.study.audit_gate import require_fair
from mammoreader.study.connection import connect, insert
from mammoreader.study.events import append, count_answers, read_events
from mammoreader.study.image_store import new_image_file, pixel_hash, stored_pixels
from mammoreader.study.journal import require_active
from mammoreader.study.recording import log
from mammoreader.study.replacing import refuse_to_lose
from mammoreader.study.study_file import StudyFile, open_study_file, start_file

_OWN = "SELECT case_id FROM presentations WHERE reader = ?1"
_KEPT = "FROM kept_presentations WHERE reader = ?1"
_SHOWN_IMAGES = f"""
iif(modality IS NULL, case_id IN (SELECT case_id {_KEPT}),
    (case_id, modality) IN (SELECT case_id, modality {_KEPT}))
"""

# A packet starts empty and receives only these rows, so that no secret ever touches its pages.
_ROWS = {
    "readers": "name = ?1",
    "cases": f"id IN ({_OWN})",
    "withdrawn_cases": f"case_id IN ({_OWN})",
    "case_images": _SHOWN_IMAGES,
    "frames": f"(case_id, slot) IN (SELECT case_id, slot FROM case_images WHERE {_SHOWN_IMAGES})",
    "clinical_information": f"case_id IN (SELECT case_id {_KEPT})",
    "instruction_pictures": "?1 IS NOT NULL",
    "presentations": "reader = ?1",
    "earlier_answers": f"presentation_id IN (SELECT id {_KEPT})",
    "events": "reader = ?1",
}


def write_packet(
    study: StudyFile, path: Path, reader: str, force: bool = False, progress: Progress = silent
) -> list[Path]:
    """Gives the files to send: the packet and, for a large study, the file with its images.

    That file is written beside the study, once for all readers who are to see the same images.
    """
    reader = study.reader_named(reader)
    require_active(study, reader)
    require_fair(study)
    refuse_to_lose(path, "packet", study)
    with new_database(path, force) as scratch:
        packet = start_file(scratch, study, "packet")
        with packet.writing() as target:
            for table, condition in _ROWS.items():
                rows = study.rows(f"SELECT * FROM {table} WHERE {condition}", reader)
                insert(target, table, *rows)
            _copy_aids(study, target)
            images = target.execute("SELECT * FROM used_images ORDER BY 1").fetchall()
            if study.shared_images:
                packet.image_set = pixel_hash(json.dumps(images).encode())[:12]
                target.execute("UPDATE study SET image_set = ?", (packet.image_set,))
            else:
                _copy_images(study, target, images, progress)
        image_file = study.path.with_name(packet.image_path.name)
        if study.shared_images and not image_file.exists():
            with new_image_file(image_file) as target:
                _copy_images(study, target, images, progress)
        log(study, PacketWritten(reader))
        # Whatever was tried in an earlier packet at this path is no part of this one.
        with suppress(OSError, UserError):
            second_copy.set_aside(replace(packet, path=path))
    return [path, image_file] if study.shared_images else [path]


def copy_packet(packet: StudyFile, path: Path) -> StudyFile:
    """With its file of images. A file manager's copy would stay read-only; this one does not."""
    images = replace(packet, path=path).image_path
    if packet.shared_images and not images.exists():
        with new_database(images) as scratch:
            shutil.copyfile(packet.image_file(), scratch)
    with new_database(path) as scratch:
        shutil.copyfile(packet.path, scratch)
    return open_study_file(path, "packet")


def write_answers(study: StudyFile, path: Path, reader: str, force: bool = False) -> int:
    """Write all that one reader has recorded so far; gives the number of cases answered."""
    events = read_events(study, "reader = ?", study.reader_named(reader))
    refuse_to_lose(path, "answers", study)
    with new_database(path, force) as scratch:
        start_file(scratch, study, "answers")
        with connect(scratch) as connection:
            append(connection, events)
            connection.execute("VACUUM")
    return count_answers(events)


def _copy_aids(study: StudyFile, target: sqlite3.Connection) -> None:
    shown = "SELECT DISTINCT case_id, modality FROM kept_presentations ORDER BY 1, 2"
    query = "SELECT * FROM aids WHERE case_id = ? AND modality = ?"
    with connect(study.path) as source:
        for place in target.execute(shown).fetchall():
            insert(target, "aids", *source.execute(query, place))


def _copy_images(
    study: StudyFile,
    target: sqlite3.Connection,
    images: Sequence[tuple[str, str]],
    progress: Progress,
) -> None:
    for image_id, sha256 in tracked(images, "Writing the packet", progress):
        insert(target, "images", (image_id, stored_pixels(study, image_id, sha256)))
