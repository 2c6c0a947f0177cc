"""Writing a new study file from a protocol and its cases."""

import json
import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import imagecodecs
import msgspec

from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import Pixels
from mammoreader.imaging.pixel_storage import encode_pixels
from mammoreader.outputs import new_database, new_file
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.seeded_order import draw
from mammoreader.study.acts import Created
from mammoreader.study.connection import insert
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage, Stack
from mammoreader.study.enrolment import enrol, new_schedules
from mammoreader.study.events import new_identifier, next_event, timestamp
from mammoreader.study.image_store import new_image_file, pixel_hash
from mammoreader.study.ledger import take_in
from mammoreader.study.linkage import LinkageRow, linkage_path, write_linkage
from mammoreader.study.pictures import encode_finding
from mammoreader.study.protocol import Protocol
from mammoreader.study.replacing import make_room, place_for_old_study
from mammoreader.study.study_file import StudyFile, start_file

SIDE_FILE_ABOVE_PIXELS = 1_300_000_000  # about 1 GB of compressed 12-bit images

_FROZEN = (
    "SELECT script FROM study",
    "SELECT value FROM secrets WHERE name = 'protocol'",
    "SELECT case_id, number, truth, patient, warm_up FROM truth ORDER BY number",
    "SELECT case_id, lesion, slot, x, y, radius, hex(mask) FROM lesions ORDER BY rowid",
)
_FROZEN_IF_ANY = (
    "SELECT shape FROM lesions WHERE shape IS NOT NULL ORDER BY rowid",
    "SELECT case_id, label, value FROM clinical_information ORDER BY case_id, position",
    "SELECT case_id, slot, position_mm FROM frames ORDER BY case_id, slot, frame",
    "SELECT name, hex(png) FROM instruction_pictures ORDER BY name",
)


def write_study(
    path: Path,
    protocol: Protocol,
    cases: Sequence[DraftCase],
    records: Mapping[str, Any],
    force: bool = False,
    progress: Progress = silent,
    pictures: Mapping[str, Pixels] | None = None,
) -> StudyFile:
    """`records` (the build record, the audit, the passphrase's hash) join the secrets.

    `pictures` are for the instructions: 8-bit grey or colour pixels, so no file's metadata gets in.
    """
    shared = sum(case.pixel_count for case in cases) > SIDE_FILE_ABOVE_PIXELS
    header = StudyFile(path, secrets.token_hex(16), "study", timestamp(), protocol.script(), shared)
    with ExitStack() as files:
        study = start_file(files.enter_context(new_database(path, force)), header, "study")
        place_for_old_study(path)  # Refuses any other kind of file before the costly work.
        linkage = files.enter_context(new_file(linkage_path(path), force))
        side = files.enter_context(new_image_file(header.image_path)) if shared else None
        with study.writing() as connection:
            images = _ImageWriter(side or connection)
            links, facts = _write_cases(connection, images, protocol, cases, progress)
            _require_scores(connection, protocol)
            write_linkage(linkage, links, protocol.study_design.hides_arms)
            kept = {"protocol": protocol.without_paths(), "image facts": facts, **records}
            numbered = enumerate(_in_numbered_order(protocol, cases), 1)
            if breasts := {n: case.breast_truth for n, case in numbered if case.breast_truth}:
                kept["breast truth"] = breasts
            for name, value in kept.items():
                insert(connection, "secrets", (name, msgspec.json.encode(value).decode()))
            for name, pixels in (pictures or {}).items():
                insert(connection, "instruction_pictures", (name, imagecodecs.png_encode(pixels)))
            enrol(connection, new_schedules(connection, protocol, protocol.readers))
            created = Created(len(cases), fingerprint(connection))
            take_in(connection, study, [next_event(study.id, None, None, created)])
        make_room(path)
    return header


def fingerprint(connection: sqlite3.Connection) -> str:
    """A hash of what is frozen when the study is made: the protocol and the truth."""
    frozen = [connection.execute(query).fetchall() for query in _FROZEN]
    # Left out where empty, so that a study from format 1 keeps its fingerprint.
    frozen += [rows for query in _FROZEN_IF_ANY if (rows := connection.execute(query).fetchall())]
    return pixel_hash(json.dumps(frozen).encode())


class _ImageWriter:
    """Stores equal images once. Gives each one's identifier and hash."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._identifiers: dict[str, str] = {}

    def add(self, encoded: bytes) -> tuple[str, str]:
        sha256 = pixel_hash(encoded)
        if sha256 not in self._identifiers:
            self._identifiers[sha256] = new_identifier()
            insert(self._connection, "images", (self._identifiers[sha256], encoded))
        return self._identifiers[sha256], sha256

    def add_frames(self, stack: Stack) -> list[tuple[str, str]]:
        """Only a few frames are ever in memory."""
        frames = range(len(stack.positions_mm))
        encoded = in_parallel(lambda frame: encode_pixels(stack.frame(frame)), frames)
        return list(map(self.add, encoded))


def _require_scores(connection: sqlite3.Connection, protocol: Protocol) -> None:
    """A classifier that declines every case would leave readers aided by nothing."""
    scored = "SELECT 1 FROM truth, json_each(model_scores) WHERE key = ?"
    for name in (each.name for each in protocol.modalities if each.findings == "classifier"):
        if not connection.execute(scored, (name,)).fetchone():
            query = "SELECT max(note) FROM aids WHERE modality = ?"
            (note,) = connection.execute(query, (name,)).fetchone()
            raise UserError(f"modalities.{name}: the classifier declined every case. {note}")


def _in_numbered_order(protocol: Protocol, cases: Sequence[DraftCase]) -> list[DraftCase]:
    return sorted(cases, key=lambda case: (case.warm_up, draw(protocol.seed, case.key)))


def _write_cases(
    connection: sqlite3.Connection,
    images: _ImageWriter,
    protocol: Protocol,
    cases: Sequence[DraftCase],
    progress: Progress,
) -> tuple[list[LinkageRow], dict[str, Any]]:
    numbered = _in_numbered_order(protocol, cases)
    patients: dict[object, int] = {}
    for number, case in enumerate(numbered, 1):
        patients.setdefault(case.patient or number, len(patients) + 1)
    # Stored in the order of random identifiers, so that no byte's place follows the truth.
    stored = sorted((new_identifier(), number, case) for number, case in enumerate(numbered, 1))
    links, facts = [], {}
    contents = in_parallel(lambda entry: _encoded(entry[2]), stored, "Storing images", progress)
    for (case_id, number, case), (content, blobs) in zip(stored, contents, strict=True):
        insert(connection, "cases", (case_id,))
        for position, told in enumerate(case.clinical.items()):
            insert(connection, "clinical_information", (case_id, position, *told))
        for slot, (image, blob) in enumerate(zip(content.images, blobs, strict=True)):
            _write_image(connection, images, case_id, slot, image, blob)
            if image.origin:
                name = image.facts.name if image.facts else ""
                links.append(LinkageRow(number, slot, name, case.name, image.origin))
            if image.facts:
                facts[f"{case_id}/{slot}"] = image.facts
        _write_aids(connection, case_id, content)
        _write_truth(connection, case_id, number, patients[case.patient or number], case, content)
    return links, facts


def _encoded(case: DraftCase) -> tuple[CaseContent, list[bytes]]:
    content = case.content()
    return content, [encode_pixels(image.mammogram.pixels) for image in content.images]


def _write_image(
    connection: sqlite3.Connection,
    images: _ImageWriter,
    case_id: str,
    slot: int,
    image: DraftImage,
    encoded: bytes,
) -> None:
    stack = image.stack
    frames = images.add_frames(stack) if stack else [images.add(encoded)]
    shown = (image.modality, image.caption, *frames[stack.middle if stack else 0])
    description = json.dumps(image.mammogram.describe())
    row = (case_id, slot, *shown, description, int(image.prior), image.prior_days)
    insert(connection, "case_images", row)
    for frame, position in enumerate(stack.positions_mm if stack else ()):
        insert(connection, "frames", (case_id, slot, frame, float(position), *frames[frame]))


def _write_aids(connection: sqlite3.Connection, case_id: str, content: CaseContent) -> None:
    for aid in content.aids:
        finding, pixels = encode_finding(aid.finding) if aid.finding else (None, None)
        insert(connection, "aids", (case_id, aid.modality, aid.slot, aid.note, finding, pixels))


def _write_truth(
    connection: sqlite3.Connection,
    case_id: str,
    number: int,
    patient: int,
    case: DraftCase,
    content: CaseContent,
) -> None:
    row = (
        *(case_id, number, case.truth, patient, case.warm_up, case.feedback),
        case.seen_in_training or content.seen_in_training,
        *(json.dumps(case.covariates), json.dumps(content.model_scores)),
    )
    insert(connection, "truth", row)
    for lesion in content.lesions:
        shape = lesion.shape
        place = (shape.slot, *shape.centre, shape.radius or None, None)
        encoded = msgspec.json.encode(shape).decode()
        insert(connection, "lesions", (case_id, lesion.number, *place, encoded))
