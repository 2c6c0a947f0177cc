"""Keeping out what an exported exam holds beside its mammograms: forms, dose sheets, ultrasound.

They carry names, and often the diagnosis, and blanking around a breast leaves them whole.
"""

from pathlib import Path

import cv2
import numpy as np

from mammoreader.collection.records import MASK_FOLDERS
from mammoreader.imaging.breast import Picture, shrink
from mammoreader.imaging.display import display_values
from mammoreader.imaging.file_kinds import ImageError, file_kind, reading
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource

WRITING = "it looks like a page of writing, not a mammogram"

_SIDE = 256
_THICKER_THAN_A_LINE = np.ones((17, 17), np.uint8)
_LEAST_TISSUE = 0.02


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


def why_not_a_case(source: ImageSource, folder: Path) -> str | None:
    """Why a file found in a folder is left out. Pixels are read only for a DICOM with no view."""
    if MASK_FOLDERS & set(map(str.casefold, source.path.relative_to(folder).parts)):
        return "it is in a folder of masks"
    if file_kind(source.path) != "DICOM":
        return None

    from mammoreader.imaging.dicom_facts import why_unsuitable
    from mammoreader.imaging.dicom_file import DicomFile

    try:
        with reading(source.path):
            cause = why_unsuitable(DicomFile(source.path).header, source.frames, source.view)
        if cause or source.view:
            return cause
        mammogram = load(source)
    except ImageError as error:
        return error.cause
    return mammogram.unsuitable or (WRITING if is_writing(display_values(mammogram)) else None)
