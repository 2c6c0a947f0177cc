"""A clinician's corrections, kept as a folder of images and masks that `bac train` reads."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.bac.finding import Calcification
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.imaging.sources import ImageSource
from mammoreader.locations import user_data_folder
from mammoreader.outputs import new_file


def corrections_folder() -> Path:
    return user_data_folder() / "bac-corrections"


def image_key(mammogram: Mammogram) -> str:
    """Corrections follow the pixels, so they survive renaming and never land on another image."""
    digest = hashlib.sha256(str(mammogram.shape).encode())
    digest.update(mammogram.pixels.data)
    return digest.hexdigest()[:24]


def write_mask(path: Path, mask: BooleanImage) -> None:
    """A PNG in which calcification is white."""
    _write_png(path, mask.view(np.uint8) * np.uint8(255))


def save_correction(
    key: str, source: ImageSource, mammogram: Mammogram, corrected: Calcification
) -> None:
    folder = corrections_folder()
    write_mask(folder / "masks" / f"{key}.png", corrected.mask)
    patient = _digest([source.patient_key or source.exam_key])
    _write_json(
        folder / "masks" / f"{key}.json", {"spacing_mm": corrected.spacing_mm, "patient": patient}
    )
    picture = folder / "images" / f"{key}.png"
    if not picture.exists():
        _write_png(picture, display_bytes(mammogram))


def saved_correction(key: str) -> BooleanImage | None:
    path = corrections_folder() / "masks" / f"{key}.png"
    return load(path).pixels > 0 if path.exists() else None


def discard_correction(key: str) -> None:
    for part in (f"images/{key}.png", f"masks/{key}.png", f"masks/{key}.json"):
        (corrections_folder() / part).unlink(missing_ok=True)


def save_grade(keys: Iterable[str], grade: int | None, sentence: str = "") -> None:
    """Record the grade confirmed for the exam that these images make up; None withdraws it.

    The sentence is kept too, because it names sides, and another model may mark other ones.
    """
    images = sorted(keys)
    if grade is None:
        _grade_path(images).unlink(missing_ok=True)
    else:
        _write_json(_grade_path(images), {"images": images, "grade": grade, "sentence": sentence})


def saved_grade(keys: Iterable[str]) -> tuple[int | None, str]:
    path = _grade_path(keys)
    saved = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return saved.get("grade"), saved.get("sentence", "")


def _grade_path(keys: Iterable[str]) -> Path:
    return corrections_folder() / "grades" / f"{_digest(keys)}.json"


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256(ascii(sorted(words)).encode()).hexdigest()[:24]


def _write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    with new_file(path, force=True) as scratch:
        scratch.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def _write_json(path: Path, value: object) -> None:
    with new_file(path, force=True) as scratch:
        scratch.write_text(json.dumps(value), encoding="utf-8")
