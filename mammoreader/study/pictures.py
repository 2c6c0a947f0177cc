"""What readers are shown, out of the study file: images, findings and clinical information."""

import json
from collections.abc import Iterable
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
from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.imaging.pixel_storage import decode_pixels, encode_pixels
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Stack
from mammoreader.study.image_store import stored_pixels
from mammoreader.study.study_file import StudyFile

_IMAGES = """
SELECT slot, caption, image_id, sha256, description, prior, prior_days FROM case_images
WHERE case_id = ?1 AND (?2 IS NULL OR modality IS NULL OR modality = ?2) ORDER BY slot
"""


@dataclass(frozen=True)
class CaseImage:
    """`prior` is 0 in the current exam, 1 in the latest before it, and so on.

    The `mammogram` of a stack is its middle frame. The others are decoded only when asked for.
    """

    slot: int
    mammogram: Mammogram
    caption: str = ""
    findings: tuple[Drawable, ...] = ()
    prior: int = 0
    prior_days: int | None = None
    stack: Stack | None = None


def case_numbered(study: StudyFile, number: int) -> str:
    found = study.rows("SELECT case_id FROM truth WHERE number = ?", int(number))
    if not found:
        raise UserError(f"{study.path} has no case {number}.")
    return str(found[0][0])


def require_frames(study: StudyFile, number: int, slot: int, frames: Iterable[int]) -> None:
    place = (case_numbered(study, number), int(slot))
    if not study.rows("SELECT 1 FROM case_images WHERE case_id = ? AND slot = ?", *place):
        raise UserError(f"Case {number} has no image {slot}.")
    ((count,),) = study.rows("SELECT count(*) FROM frames WHERE case_id = ? AND slot = ?", *place)
    if (last := max(frames, default=0)) >= max(count, 1):
        raise UserError(f"Image {slot} of case {number} has no frame {last}.")


def case_images(study: StudyFile, case_id: str, modality: str | None = None) -> list[CaseImage]:
    """The images of a case in one modality, with its findings; or all of them, with none."""
    aids, images = case_findings(study, case_id, modality), []
    for slot, caption, image_id, sha256, description, prior, days in study.rows(
        _IMAGES, case_id, modality
    ):
        pixels = decode_pixels(stored_pixels(study, image_id, sha256))
        mammogram = Mammogram.restore(pixels, _described(description))
        findings = tuple(finding for where, finding in aids if where == slot)
        for finding in findings:
            check_fit(finding, mammogram.shape)
        caption = caption or ("Prior" if prior else "")
        stack = _stack(study, case_id, slot, pixels)
        images.append(CaseImage(slot, mammogram, caption, findings, prior, days, stack))
    return images


def case_findings(
    study: StudyFile, case_id: str, modality: str | None
) -> list[tuple[int, Drawable]]:
    """What a model drew in one modality, each with its image's slot."""
    query = """
        SELECT slot, finding, pixels FROM aids
        WHERE case_id = ? AND modality = ? AND finding IS NOT NULL
    """
    stored = study.rows_on_disk(query, case_id, modality)
    return [(slot, _finding(finding, pixels)) for slot, finding, pixels in stored]


def case_note(study: StudyFile, case_id: str, modality: str) -> str:
    query = "SELECT note FROM aids WHERE case_id = ? AND modality = ? AND note != ''"
    return "\n".join(note for (note,) in study.rows_on_disk(query, case_id, modality))


def clinical_information(study: StudyFile, case_id: str) -> dict[str, str]:
    query = "SELECT label, value FROM clinical_information WHERE case_id = ? ORDER BY position"
    return dict(study.rows(query, case_id))


def instruction_pictures(study: StudyFile) -> dict[str, bytes]:
    """PNG files, by the names that the instructions call them."""
    return dict(study.rows("SELECT name, png FROM instruction_pictures"))


def _stack(study: StudyFile, case_id: str, slot: int, middle: Pixels) -> Stack | None:
    query = """
        SELECT position_mm, image_id, sha256 FROM frames WHERE case_id = ? AND slot = ?
        ORDER BY frame
    """
    frames = study.rows(query, case_id, slot)
    layout = (middle.shape, middle.dtype)

    def frame(index: int) -> Pixels:
        pixels = decode_pixels(stored_pixels(study, *frames[index][1:]))
        if (pixels.shape, pixels.dtype) != layout:
            raise UserError(f"A stack in {study.image_path} is damaged. Use another copy.")
        return pixels

    return Stack(tuple(row[0] for row in frames), frame) if frames else None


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
