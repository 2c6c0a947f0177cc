"""Telling mammograms from what lies among them: masks, crops, forms, dose sheets and ultrasound.

Forms carry names, and often the diagnosis, and blanking around a breast leaves them whole.
"""

import re
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.files import names_a_crop, names_a_mask
from mammoreader.errors import UserError
from mammoreader.imaging.breast import Picture, shrink
from mammoreader.imaging.display import coarse_sample, display_values
from mammoreader.imaging.file_kinds import (
    IMAGE_SUFFIXES,
    ImageError,
    NotAnImage,
    OtherDicomObject,
    reading,
)
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Pixels
from mammoreader.imaging.sources import ImageSource, read_source
from mammoreader.phrases import counted

WRITING = "it looks like a page of writing, not a mammogram"

_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".gz", ".iso")
_REMAINS = "it is empty or cut short, and may have been an image"
_ALWAYS_EMPTY = re.compile(r"_?(lock(file)?|done|success|readme|icon\r)", re.IGNORECASE)
_DICOM_PREFIX_BYTES = 132
_HEADERS_KEPT = 120_000
_SETTLED_S = 3  # A younger file could change again without its time changing.
_SIDE = 256
_THICKER_THAN_A_LINE = np.ones((17, 17), np.uint8)
_LEAST_TISSUE = 0.02
_FLAT_PIXELS_A_BYTE = 25  # No mammogram packs so well without loss.
_MOST_MASK_VALUES = 8
_LEAST_MASK_SIDE = 32
_REASONS = {
    ImageKind.MASK: Reason.MASK,
    ImageKind.CROP: Reason.MASK,
    ImageKind.OTHER: Reason.NOT_A_MAMMOGRAM,
}


def examine(path: Path, parts: Sequence[str], named: bool) -> ImageSource | LeftOut | None:
    """One file, by its header and its path `parts`. None is a file that is plainly no image."""
    if not named and path.is_dir():
        return LeftOut(path, Reason.UNREADABLE, "the folder cannot be read")
    try:
        source = _header_of(path)
    except ImageError as error:
        if not named and path.suffix.lower() in _ARCHIVES:
            return LeftOut(path, Reason.ARCHIVE, "it is an archive, which must be unpacked first")
        if not named and isinstance(error.__cause__, OtherDicomObject):
            return LeftOut(path, Reason.NOT_A_MAMMOGRAM, error.cause)
        expected = named or path.suffix.lower() in IMAGE_SUFFIXES
        if expected or not isinstance(error.__cause__, NotAnImage):
            return LeftOut(path, Reason.UNREADABLE, error.cause)
        return LeftOut(path, Reason.UNREADABLE, _REMAINS) if may_have_been_dicom(path) else None
    if names_a_mask(parts):
        return source.also(ImageKind.MASK)
    if names_a_crop(parts):
        return source.also(ImageKind.CROP)
    return by_pixels(source, writing=False) if _may_be_flat(source) else source


def may_have_been_dicom(path: Path) -> bool:
    """Archives name files IM0 or by their UID, and a failed copy leaves nothing to know them by:
    no bytes, a part of the preamble (PS3.10 7.1), or the zeros that reserved its place."""
    has_suffix = path.suffix and not path.suffix[1:].isdigit()
    if has_suffix or _ALWAYS_EMPTY.fullmatch(path.name) or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_DICOM_PREFIX_BYTES)
    return not any(start) or (len(start) < _DICOM_PREFIX_BYTES and 0 in start)


def _header_of(path: Path) -> ImageSource:
    """The wizard lists a pool anew at each edit, so headers are kept while their files stay."""
    with reading(path):
        status = path.stat()
    if time.time() - status.st_mtime < _SETTLED_S:
        return read_source(path)
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _kept_header(path, stamp)


@lru_cache(maxsize=_HEADERS_KEPT)
def _kept_header(path: Path, stamp: tuple[int, ...]) -> ImageSource:
    return read_source(path)


def _may_be_flat(source: ImageSource) -> bool:
    """Whether the file packs too well for tissue, or has few values in its middle rows."""
    size, (rows, columns) = source.path.stat().st_size, source.shape
    if source.lossy or source.kinds or min(rows, columns) < _LEAST_MASK_SIDE:
        return False
    if size < rows * columns:
        return rows * columns > _FLAT_PIXELS_A_BYTE * size
    with source.path.open("rb") as file:
        file.seek(size // 2)
        return len(set(file.read(4 * columns))) <= _MOST_MASK_VALUES


def by_pixels(source: ImageSource, writing: bool = True) -> ImageSource:
    """With the kind that its pixels show. One that fails to load is named when it is used."""
    try:
        mammogram = load(source)
    except ImageError:
        return source
    if is_mask(mammogram.pixels):
        return source.also(ImageKind.MASK)
    if writing and (mammogram.unsuitable or is_writing(display_values(mammogram))):
        return source.also(ImageKind.OTHER, cause=mammogram.unsuitable or WRITING)
    return source


def why_left_out(source: ImageSource, row: str = "") -> LeftOut | None:
    """For an image that no job uses."""
    if source.kind.is_for_reading:
        return None
    reason = _REASONS.get(source.kind, Reason.NOT_FOR_READING)
    return LeftOut(source.path, reason, source.unsuitable or source.kind.cause, row)


def require_real(place: str | Path, sources: Iterable[ImageSource]) -> None:
    """For images that a result will call real."""
    if samples := [source.path for source in sources if source.is_sample]:
        raise UserError(
            f"{place} is given as real images, but holds "
            f"{counted(len(samples), 'synthetic image')}, such as {min(samples)}. Move those out, "
            "or check that the real and the synthetic folder are the right way round."
        )


def pixel_fault(display: Picture) -> str | None:
    """Why an image that has been opened is no mammogram after all."""
    if is_writing(display):
        return WRITING
    return ImageKind.MASK.cause if len(np.unique(coarse_sample(display))) == 2 else None


def is_mask(pixels: Pixels) -> bool:
    """Whether this is a few flat values on a dark ground."""
    values = np.unique(coarse_sample(pixels))
    few = len(values) == 2 or (2 < len(values) <= _MOST_MASK_VALUES and values[-1] <= 255)
    return bool(few and np.median(coarse_sample(pixels)) < values[-1] and values[0] == 0)


def is_writing(display: Picture) -> bool:
    """Whether this is thin marks on a plain dark or light ground, with nothing solid."""
    small = shrink(display, _SIDE)
    ground = float(np.median(small))
    away = np.abs(small - ground)
    if 0.15 < ground < 0.75 or (away > 0.15).mean() < 0.001:
        return False
    # Fat can be nearly as dark as air, whereas scanned paper is shaded unevenly.
    marked = (away > (0.04 if ground < 0.5 else 0.08)).astype(np.uint8)
    solid = cv2.morphologyEx(marked, cv2.MORPH_OPEN, _THICKER_THAN_A_LINE)
    return bool(solid.mean() < _LEAST_TISSUE)
