"""A clinician's corrections, kept as a folder of images and masks that `bac train` reads."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.imaging.sources import ImageSource
from mammoreader.locations import user_data_folder
from mammoreader.outputs import write_file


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
    key: str, source: ImageSource, mask: BooleanImage, spacing_mm: tuple[float, float]
) -> None:
    """All but the picture, which `save_picture` takes once its text is gone."""
    if _is_unscreened(_sidecar(key)):
        picture_path(key).unlink(missing_ok=True)
    patient = _pseudonym(_digest([source.patient_key or source.exam_key]))
    _write_json(_sidecar(key), {"spacing_mm": spacing_mm, "patient": patient, "screened": True})
    write_mask(mask_path(key), mask)


def saved_correction(key: str) -> BooleanImage | None:
    return load(mask_path(key)).pixels > 0 if mask_path(key).exists() else None


def discard_correction(key: str) -> None:
    for part in (mask_path(key), picture_path(key), _sidecar(key)):
        part.unlink(missing_ok=True)


def mask_path(key: str) -> Path:
    return corrections_folder() / "masks" / f"{key}.png"


def picture_path(key: str) -> Path:
    return corrections_folder() / "images" / f"{key}.png"


def lacks_picture(key: str) -> bool:
    return mask_path(key).exists() and not picture_path(key).exists()


def save_picture(key: str, picture: NDArray[np.uint8]) -> None:
    _write_png(picture_path(key), picture)
    if not mask_path(key).exists():  # The correction was undone meanwhile.
        picture_path(key).unlink(missing_ok=True)


def unscreened() -> list[str]:
    """The keys of the corrections that are as release 0.1.0 saved them."""
    sidecars = (corrections_folder() / "masks").glob("[!.]*.json")
    return sorted(path.stem for path in sidecars if _is_unscreened(path))


def mark_screened(key: str) -> None:
    if _is_unscreened(_sidecar(key)):
        noted = _read_json(_sidecar(key))
        patient = _pseudonym(str(noted.get("patient") or key))
        _write_json(_sidecar(key), noted | {"patient": patient, "screened": True})


def saved_grade(keys: Iterable[str]) -> tuple[int | None, str]:
    """The grade and sentence that release 0.1.0 kept for the exam that these images make up."""
    saved = _read_json(_grade_path(keys))
    return saved.get("grade"), saved.get("sentence", "")


def has_grades() -> bool:
    return any((corrections_folder() / "grades").glob("*.json"))


def discard_grades(keys: Iterable[str]) -> None:
    """Those of release 0.1.0 that rest on any of these images."""
    changed = set(keys)
    for path in (corrections_folder() / "grades").glob("[!.]*.json"):
        if changed & set(_read_json(path).get("images", ())):
            path.unlink()


def _pseudonym(hashed_patient: str) -> str:
    """It keeps a woman's images together in training. The secret stays outside the folder, as
    without one every Patient ID could simply be tried."""
    secret = user_data_folder() / "bac-secret"
    if not secret.exists():
        write_file(secret, secrets.token_bytes(32), force=True)
    return hmac.new(secret.read_bytes(), hashed_patient.encode(), "sha256").hexdigest()[:24]


def _is_unscreened(sidecar: Path) -> bool:
    return sidecar.exists() and not _read_json(sidecar).get("screened")


def _sidecar(key: str) -> Path:
    return mask_path(key).with_suffix(".json")


def _grade_path(keys: Iterable[str]) -> Path:
    return corrections_folder() / "grades" / f"{_digest(keys)}.json"


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256(ascii(sorted(words)).encode()).hexdigest()[:24]


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}


def _write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    write_file(path, cv2.imencode(".png", pixels)[1].tobytes(), force=True)


def _write_json(path: Path, value: object) -> None:
    write_file(path, json.dumps(value), force=True)
