"""Images and findings into and out of the study file."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from mammoreader.errors import UserError
from mammoreader.imaging.annotations import (
    Annotation,
    Drawable,
    HeatMap,
    check_fit,
)
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.pixel_storage import decode_pixels, encode_pixels
from mammoreader.imaging.shapes import Shape
from mammoreader.study.connection import connect
from mammoreader.study.study_file import StudyFile

PRIOR = "Prior"
"""The caption of an image from an earlier exam."""


@dataclass(frozen=True)
class CaseImage:
    slot: int
    mammogram: Mammogram
    caption: str = ""
    findings: tuple[Drawable, ...] = ()


def pixel_hash(encoded: bytes) -> str:
    return hashlib.sha256(encoded).hexdigest()


def stored_pixels(study: StudyFile, image_id: str) -> bytes:
    if not study.image_path.exists() and study.shared_images:
        raise UserError(
            f"{study.image_path} is missing. Keep it in the folder of {study.path.name}."
        )
    with connect(study.image_path) as connection:
        row = connection.execute("SELECT pixels FROM images WHERE id = ?", (image_id,)).fetchone()
    if row is None:
        raise UserError(f"{study.image_path} lacks one of the study's images. Use another copy.")
    return bytes(row[0])


def case_images(study: StudyFile, case_id: str, modality: str | None = None) -> list[CaseImage]:
    """The images of a case in one modality, with its findings; or all of them, with none."""
    rows = study.rows(
        "SELECT slot, caption, image_id, sha256, description FROM case_images WHERE case_id = ?1 "
        "AND (?2 IS NULL OR modality IS NULL OR modality = ?2) ORDER BY slot",
        case_id,
        modality,
    )
    aids = study.rows(
        "SELECT slot, finding, pixels FROM aids "
        "WHERE case_id = ? AND modality = ? AND finding IS NOT NULL",
        case_id,
        modality,
    )
    images = []
    for slot, caption, image_id, sha256, description in rows:
        encoded = stored_pixels(study, image_id)
        if pixel_hash(encoded) != sha256:
            raise UserError(f"An image in {study.image_path} is damaged. Use another copy.")
        mammogram = Mammogram.restore(decode_pixels(encoded), _described(description))
        findings = tuple(_finding(*stored) for where, *stored in aids if where == slot)
        for finding in findings:
            check_fit(finding, mammogram.shape)
        images.append(CaseImage(slot, mammogram, caption, findings))
    return images


def case_note(study: StudyFile, case_id: str, modality: str) -> str:
    query = "SELECT note FROM aids WHERE case_id = ? AND modality = ? AND note != ''"
    return "\n".join(note for (note,) in study.rows(query, case_id, modality))


def copy_image(source: StudyFile, target: sqlite3.Connection, image_id: str) -> None:
    target.execute("INSERT INTO images VALUES (?, ?)", (image_id, stored_pixels(source, image_id)))


def encode_finding(finding: Drawable) -> tuple[str, bytes | None]:
    """The `finding` and `pixels` columns of the aids table."""
    if isinstance(finding, Annotation):
        return msgspec.json.encode(finding).decode(), None
    values = finding.values
    if values.dtype != np.uint8:
        values = np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)
    described = {"kind": "heat map", "label": finding.label, "opacity": finding.opacity}
    return json.dumps({**described, "image_shape": finding.image_shape}), encode_pixels(values)


def _finding(description: str, pixels: bytes | None) -> Drawable:
    described = _described(description)
    try:
        kind = described.pop("kind", None)
        if kind == "heat map":
            return HeatMap(decode_pixels(pixels or b""), **described)
        if kind == "mask":  # Format 1 kept a mask's pixels at the image's full size.
            return Annotation(Shape.mask(decode_pixels(pixels or b"")), **described)
        return msgspec.convert(described, Annotation)
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        raise UserError("A stored finding is damaged. Use another copy of the file.") from error


def _described(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise UserError("A stored image's description is damaged. Use another copy.") from error
