"""Files in, `Mammogram` out."""

from collections import deque
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.display import (
    AUTOMATIC,
    coarse_sample,
    with_automatic_window,
    with_usable_window,
)
from mammoreader.imaging.file_kinds import ImageError, file_kind, reading
from mammoreader.imaging.image_kinds import ImageKind, in_order
from mammoreader.imaging.mammogram import PIXEL_TYPES, Mammogram, Pixels, Unreadable
from mammoreader.imaging.names import read_name
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import ImageSource
from mammoreader.imaging.transforms import Transform, Window

if TYPE_CHECKING:
    from mammoreader.imaging.dicom_file import DicomFile

_IN_COLOUR = "it is a colour picture"
_WHITES = (255, 65535, 255 << 8, 4095, 255 << 4, 16383, 255 << 6, 1023, 255 << 2, 1.0)
"""What programs turn 255 into when they save an 8-bit picture at a greater depth."""
_FEW_VALUES = 16
_STACKS_KEPT = 16
_Stamp = tuple[Path, int, int]
_open_stacks: "deque[tuple[_Stamp, DicomFile]]" = deque(maxlen=_STACKS_KEPT)


def load(source: ImageSource | str | Path) -> Mammogram:
    """Read one frame (the first, given a path), or raise an `ImageError` that names the cause."""
    path, frame = (
        (source.path, source.frame) if isinstance(source, ImageSource) else (Path(source), 0)
    )
    if isinstance(source, ImageSource) and source.slices:
        path, frame = source.slices[frame], 0
    with reading(path):
        mammogram, frames = _read(path, frame)
        if frame != frames // 2 and mammogram.transforms[0].name == AUTOMATIC:
            # A window of each frame's own would flicker.
            mammogram = replace(mammogram, transforms=_middle_transforms(_stamp(path), frames))
    return _as_listed(mammogram, source) if isinstance(source, ImageSource) else mammogram


def _read(path: Path, frame: int) -> tuple[Mammogram, int]:
    """That frame, and how many there are."""
    kind = file_kind(path)
    if kind != "DICOM":
        return _from_picture(path, kind, frame)
    file = _open_dicom(path)
    return _from_dicom(file, file.frame(frame), frame, path.stem), file.frames


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return path.absolute(), status.st_mtime_ns, status.st_size


@lru_cache(maxsize=_STACKS_KEPT)
def _middle_transforms(stamp: _Stamp, frames: int) -> tuple[Transform, ...]:
    return _read(stamp[0], frames // 2)[0].transforms


def _as_listed(mammogram: Mammogram, source: ImageSource) -> Mammogram:
    """With what a table or a folder's name adds to the file."""
    if told := source.table_spacing_mm:
        mammogram = replace(mammogram, spacing_mm=(told, told), spacing_basis="the case table")
    return replace(
        mammogram,
        laterality=mammogram.laterality or source.laterality,
        view=mammogram.view or source.view,
        kinds=source.kinds or mammogram.kinds,
        unsuitable=source.unsuitable or mammogram.unsuitable,
    )


def load_preview(source: ImageSource) -> Mammogram | None:
    """A reduced picture, if the file can give one much sooner than `load`. Never for a study."""
    try:
        with reading(source.path):
            if file_kind(source.path) != "DICOM":
                return None
            file = _open_dicom(source.path)
            pixels = file.reduced_frame(source.frame)
            if pixels is None:
                return None
            return _from_dicom(file, pixels, source.frame, source.path.stem)
    except ImageError:
        return None  # `load` follows, and names the cause.


def load_overlay(source: ImageSource) -> Annotation | None:
    """The graphics stored beside a DICOM image. They may name the patient, so only for viewing."""
    with reading(source.path):
        if file_kind(source.path) != "DICOM":
            return None
        from mammoreader.imaging.dicom_display import overlay_planes

        file = _open_dicom(source.path)
        planes = overlay_planes(file.header, file.shape)
    return None if planes is None else Annotation(Shape.mask(planes), colour="#7fd6c2", filled=True)


def _open_dicom(path: Path) -> "DicomFile":
    """A stack's header takes longer to parse than a frame to read, so the last few are kept."""
    from mammoreader.imaging.dicom_file import DicomFile  # pydicom is slow to import.

    stamp = _stamp(path)
    file = next((kept for own, kept in tuple(_open_stacks) if own == stamp), None)
    if file is None:
        file = DicomFile(path)
        if file.frames > 1:
            _open_stacks.append((stamp, file))
    return file


def _from_dicom(file: "DicomFile", samples: NDArray[Any], frame: int, stem: str) -> Mammogram:
    from mammoreader.imaging import dicom_display as display
    from mammoreader.imaging import dicom_facts as facts
    from mammoreader.imaging.dicom_kinds import kinds_of

    header = file.header
    if facts.text(header, "PhotometricInterpretation") == "PALETTE COLOR":
        raise Unreadable("it is a palette colour image, which no mammogram is")
    grey, in_colour = _grey(samples[..., 0] if file.is_luminance_first else samples)
    pixels, (step, offset) = _sixteen_bits(grey)
    slope, intercept = display.rescale(header, frame)
    laterality, view = facts.side_and_view(header, stem)
    kinds, unsuitable = kinds_of(header, file.frames, view, stem)
    spacing_mm, spacing_basis = facts.spacing(header, frame)
    mammogram = replace(
        Mammogram.from_display(pixels),
        rescale=(slope * step, intercept + slope * offset),
        modality_table=display.modality_table(header, file.signed),
        inverted=display.is_inverted(header),
        padding=display.padding(header, file.signed) if pixels is grey else None,
        shutters=display.shutters(header, file.shape),
        spacing_mm=spacing_mm,
        spacing_basis=spacing_basis,
        laterality=laterality,
        view=view,
        orientation=facts.orientation(header, frame),
        lossy=file.lossy,
        unsuitable=_IN_COLOUR if in_colour else unsuitable,
        kinds=kinds,
        burned_in_text=facts.has_burned_in_text(header),
    )
    if mammogram.modality_table:
        low, high = 0.0, 2.0**mammogram.modality_table.bits - 1
    else:
        lowest = -(2 ** (file.bits - 1)) if file.signed else 0
        low, high = sorted(slope * end + intercept for end in (lowest, lowest + 2**file.bits - 1))
    if offered := display.transforms(header, frame, signed_input=low < 0):
        return with_usable_window(replace(mammogram, transforms=offered))
    mammogram = replace(mammogram, transforms=(Window.between("Full range", low, high),))
    return mammogram if samples.ndim == 3 else with_automatic_window(mammogram)


def _from_picture(path: Path, kind: str, frame: int) -> tuple[Mammogram, int]:
    from mammoreader.imaging.picture_files import read_picture, read_picture_header

    header = read_picture_header(path, kind)
    if not 0 <= frame < header.frames:
        raise Unreadable(f"it has no frame {frame + 1}; its last is {header.frames}")
    grey, in_colour = _grey(read_picture(path, kind, frame))
    pixels, (step, offset) = _sixteen_bits(grey)
    name = read_name(path.stem)
    kinds = in_order((*name.kinds, *[ImageKind.TOMOSYNTHESIS] * (header.frames > 1)))
    mammogram = replace(
        Mammogram.from_display(pixels),
        inverted=header.inverted,
        laterality=name.laterality,
        view=name.view,
        lossy=header.lossy,
        unsuitable=_IN_COLOUR if in_colour else kinds[0].cause if kinds else None,
        kinds=kinds,
    )
    if header.sample and (spacing := header.sample.spacing_mm):
        mammogram = replace(mammogram, spacing_mm=(spacing, spacing), spacing_basis="the generator")
    # Eight bits are a finished picture. Sixteen often hold 10 to 14 bits of data.
    if pixels.dtype == np.uint8:
        return mammogram, header.frames
    if white := _white_of_eight_bits(grey):
        window = Window.between("Full range", -offset / step, (white - offset) / step)
        return replace(mammogram, transforms=(window,)), header.frames
    return with_automatic_window(mammogram), header.frames


def _white_of_eight_bits(values: NDArray[Any]) -> float | None:
    """The value of white, if this is an 8-bit picture saved at a greater depth."""
    found = np.unique(coarse_sample(values)).astype(np.float64)
    if not _FEW_VALUES < len(found) <= 256 or found[0] < 0:
        return None
    highest = values.max()
    for white in _WHITES:
        slack = 1e-3 / 255 * white if values.dtype.kind == "f" else 0.999
        misses = np.abs(np.rint(found * 255 / white) * white / 255 - found)
        if highest <= white and misses.max() < slack:
            return white
    return None


def _grey(samples: NDArray[Any]) -> tuple[NDArray[Any], bool]:
    """One channel without alpha, and whether much of the picture was truly in colour."""
    if samples.ndim == 2:
        return samples, False
    if samples.shape[2] < 3:
        return samples[..., 0], False
    colour = np.ascontiguousarray(samples[..., :3])
    if colour.dtype not in (np.uint8, np.uint16):
        colour = colour.astype(np.float32)
    sparse = coarse_sample(colour).astype(np.float32)
    tinted = np.ptp(sparse, axis=2) > 0.1 * sparse.max()
    return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), bool(tinted.mean() > 0.1)


def _sixteen_bits(values: NDArray[Any]) -> tuple[Pixels, tuple[float, float]]:
    """Pixels of a supported type, with the step and offset that lead back to the values."""
    if values.dtype in PIXEL_TYPES:
        return values, (1.0, 0.0)
    if values.dtype == bool:
        return values * np.uint8(255), (1.0, 0.0)
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise Unreadable("some of its pixels are not numbers")
    whole = values.dtype.kind != "f" and high - low <= 65535
    step = 1.0 if whole or low == high else (high - low) / 65535
    offset = 0.0 if whole and low >= 0 and high <= 65535 else low
    return np.rint((values - offset) / step).astype(np.uint16), (step, offset)
