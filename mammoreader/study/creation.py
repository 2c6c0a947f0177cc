"""Writing a new study file from a protocol and its cases."""

import json
import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from mammoreader.databases import is_study_file
from mammoreader.errors import UserError
from mammoreader.imaging.pixel_storage import encode_pixels
from mammoreader.outputs import new_file
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.study.backup import back_up
from mammoreader.study.connection import connect, transaction
from mammoreader.study.drafts import CaseContent, DraftCase
from mammoreader.study.enrolment import enrol
from mammoreader.study.events import log, new_identifier, timestamp
from mammoreader.study.linkage import Link, linkage_path, write_linkage
from mammoreader.study.pictures import PRIOR, encode_finding, pixel_hash
from mammoreader.study.protocol import Protocol
from mammoreader.study.schedule import draw
from mammoreader.study.study_file import StudyFile, start_file

SIDE_FILE_ABOVE_PIXELS = 1_300_000_000  # about 1 GB of compressed 12-bit images


def write_study(
    path: Path,
    protocol: Protocol,
    cases: Sequence[DraftCase],
    records: Mapping[str, Any],
    force: bool = False,
    progress: Progress = silent,
) -> StudyFile:
    """`records` (the build record, the audit, the passphrase's hash) join the secrets."""
    shared = sum(case.pixel_count for case in cases) > SIDE_FILE_ABOVE_PIXELS
    header = StudyFile(path, secrets.token_hex(16), "study", timestamp(), protocol.script(), shared)
    with ExitStack() as stack:
        study = start_file(stack.enter_context(new_file(path, force)), header, "study")
        linkage = stack.enter_context(new_file(linkage_path(path), force))
        connection = images = _writing(stack, study.path)
        if shared:
            images = _writing(stack, stack.enter_context(new_file(header.image_path)))
            images.execute("CREATE TABLE images (id TEXT PRIMARY KEY, pixels BLOB NOT NULL) STRICT")
        links, facts = _write_cases(connection, images, protocol, cases, progress)
        _require_scores(connection, protocol)
        write_linkage(linkage, links, protocol.study_design.hides_arms)
        kept = {"protocol": protocol.without_paths(), "image facts": facts, **records}
        connection.executemany(
            "INSERT INTO secrets VALUES (?, ?)",
            [(name, msgspec.json.encode(value).decode()) for name, value in kept.items()],
        )
        enrol(connection, protocol, protocol.readers)
        log(connection, study, "created", cases=len(cases), fingerprint=fingerprint(connection))
        if is_study_file(path):
            back_up(path)
    return header


def fingerprint(connection: sqlite3.Connection) -> str:
    """A hash of what is frozen when the study is made: the protocol and the truth."""
    frozen = [
        connection.execute(query).fetchall()
        for query in (
            "SELECT script FROM study",
            "SELECT value FROM secrets WHERE name = 'protocol'",
            "SELECT case_id, number, truth, patient, warm_up FROM truth ORDER BY number",
            "SELECT case_id, lesion, slot, x, y, radius, hex(mask) FROM lesions ORDER BY rowid",
        )
    ]
    return pixel_hash(json.dumps(frozen).encode())


def _require_scores(connection: sqlite3.Connection, protocol: Protocol) -> None:
    """A classifier that declines every case would leave readers aided by nothing."""
    scored = "SELECT 1 FROM truth, json_each(model_scores) WHERE key = ?"
    for name in (each.name for each in protocol.modalities if each.findings == "classifier"):
        if not connection.execute(scored, (name,)).fetchone():
            query = "SELECT max(note) FROM aids WHERE modality = ?"
            (note,) = connection.execute(query, (name,)).fetchone()
            raise UserError(f"modalities.{name}: the classifier declined every case. {note}")


def _writing(stack: ExitStack, path: Path) -> sqlite3.Connection:
    return stack.enter_context(transaction(stack.enter_context(connect(path, create=True))))


def _write_cases(
    connection: sqlite3.Connection,
    images: sqlite3.Connection,
    protocol: Protocol,
    cases: Sequence[DraftCase],
    progress: Progress,
) -> tuple[list[Link], dict[str, Any]]:
    numbered = sorted(cases, key=lambda case: (case.warm_up, draw(protocol.seed, case.key)))
    patients: dict[object, int] = {}
    for number, case in enumerate(numbered, 1):
        patients.setdefault(case.patient or number, len(patients) + 1)
    # Stored in the order of random identifiers, so that no byte's place follows the truth.
    stored = sorted((new_identifier(), number, case) for number, case in enumerate(numbered, 1))
    image_ids: dict[str, str] = {}
    links, facts = [], {}
    contents = in_parallel(lambda entry: _encoded(entry[2]), stored, "Storing images", progress)
    for (case_id, number, case), (content, blobs) in zip(stored, contents, strict=True):
        connection.execute("INSERT INTO cases VALUES (?)", (case_id,))
        for slot, (image, blob) in enumerate(zip(content.images, blobs, strict=True)):
            sha256 = pixel_hash(blob)
            if sha256 not in image_ids:
                image_ids[sha256] = new_identifier()
                images.execute("INSERT INTO images VALUES (?, ?)", (image_ids[sha256], blob))
            description = json.dumps(image.mammogram.describe())
            connection.execute(
                "INSERT INTO case_images VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    case_id,
                    slot,
                    image.modality,
                    PRIOR if image.prior else image.caption,
                    image_ids[sha256],
                    sha256,
                    description,
                ),
            )
            if image.origin:
                name = image.facts.name if image.facts else ""
                links.append(Link(number, slot, name, case.name, image.origin))
            if image.facts:
                facts[f"{case_id}/{slot}"] = image.facts
        _write_aids(connection, case_id, content)
        _write_truth(connection, case_id, number, patients[case.patient or number], case, content)
    return links, facts


def _encoded(case: DraftCase) -> tuple[CaseContent, list[bytes]]:
    content = case.content()
    return content, [encode_pixels(image.mammogram.pixels) for image in content.images]


def _write_aids(connection: sqlite3.Connection, case_id: str, content: CaseContent) -> None:
    for aid in content.aids:
        finding, pixels = encode_finding(aid.finding) if aid.finding else (None, None)
        connection.execute(
            "INSERT INTO aids VALUES (?, ?, ?, ?, ?, ?)",
            (case_id, aid.modality, aid.slot, aid.note, finding, pixels),
        )


def _write_truth(
    connection: sqlite3.Connection,
    case_id: str,
    number: int,
    patient: int,
    case: DraftCase,
    content: CaseContent,
) -> None:
    connection.execute(
        "INSERT INTO truth VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(case_id, number, case.truth, patient, case.warm_up, case.feedback),
            case.seen_in_training or content.seen_in_training,
            *(json.dumps(case.covariates), json.dumps(content.model_scores)),
        ),
    )
    for lesion in content.lesions:
        shape = lesion.shape
        place: tuple[object, ...]
        if shape.kind == "circle":
            place = (*shape.centre, shape.radius, None)
        else:
            place = (*shape.pixel_box[:2], None, encode_pixels(shape.crop()))
        connection.execute(
            "INSERT INTO lesions VALUES (?, ?, ?, ?, ?, ?, ?)",
            (case_id, lesion.number, shape.slot, *place),
        )
