"""Finding images in files and folders, from their headers alone."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date as Date
from pathlib import Path
from typing import NamedTuple

from mammoreader.imaging.file_kinds import (
    IMAGE_SUFFIXES,
    ImageError,
    NotAnImage,
    file_kind,
    reading,
)
from mammoreader.imaging.image_kinds import ImageKind, Kinds, view_label
from mammoreader.imaging.names import read_name
from mammoreader.progress import Progress, silent, tracked

Paths = str | Path | Iterable[str | Path]

_PLACEHOLDER_IDS = re.compile(r"|anon\w*[a-z]|anon|unknown|none|removed|n/?a|0+", re.IGNORECASE)


@dataclass(frozen=True)
class ImageSource:
    """Where an image is, and whose. It may name a patient, so it never enters a study."""

    path: Path
    frame: int = 0
    frames: int = 1
    shape: tuple[int, int] = (0, 0)
    patient_key: str | None = None
    exam_key: str = ""
    laterality: str | None = None
    view: str | None = None
    date: str | None = None
    """The day of the exam, as YYYY-MM-DD."""
    for_processing: bool = False
    has_preview: bool = False
    """Whether `load_preview` is worth trying."""
    has_overlay: bool = False
    instance_uid: str | None = None
    """Present for DICOM only, as are the two below."""
    series_uid: str | None = None
    study_uid: str | None = None
    kinds: Kinds = ()
    unsuitable: str | None = None
    """Why it is not a routine 2D view of a whole breast."""
    lossy: bool = False
    burned_in_text: bool = False
    """Whether the header declares text in the pixels."""
    time: str = ""
    patient_name: str = ""
    birth_date: str | None = None
    accession: str = ""

    @property
    def kind(self) -> ImageKind:
        return self.kinds[0] if self.kinds else ImageKind.ROUTINE

    @property
    def view_label(self) -> str:
        return view_label(self.laterality, self.view, self.kinds)

    @property
    def day(self) -> Date | None:
        """The first day of its month or year, where no more is known."""
        return Date.fromisoformat(f"{self.date}-01-01"[:10]) if self.date else None


class Problem(NamedTuple):
    path: Path
    cause: str


@dataclass(frozen=True)
class Listing:
    sources: list[ImageSource] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Exam:
    key: str
    sources: tuple[ImageSource, ...]

    @property
    def patient_key(self) -> str | None:
        return self.sources[0].patient_key


def find_images(paths: Paths, progress: Progress = silent) -> Listing:
    """Every image under these files and folders, in sorted order, and every file that failed."""
    listing = Listing()
    for path, named in tracked(list(_files(paths)), "Finding images", progress):
        found = _examine(path, named)
        if isinstance(found, ImageSource):
            listing.sources.append(found)
        elif found:
            listing.problems.append(found)
    return listing


def scan(paths: Paths) -> Iterator[ImageSource | Problem | None]:
    """`find_images` one file at a time; None stands for a file that is passed over."""
    return (_examine(path, named) for path, named in _files(paths))


def common_folder(paths: Iterable[Path]) -> Path:
    """What masks are laid out from, so that a/1.dcm and b/1.dcm do not share one."""
    folders = (path if path.is_dir() else path.parent for path in paths)
    return Path(os.path.commonpath([os.path.normpath(each.absolute()) for each in folders]))


def group_exams(sources: Iterable[ImageSource]) -> list[Exam]:
    groups: dict[str, list[ImageSource]] = {}
    for source in sources:
        groups.setdefault(source.exam_key, []).append(source)
    return [Exam(key, tuple(members)) for key, members in groups.items()]


def read_source(path: str | Path) -> ImageSource:
    """The source for one file, or an `ImageError`."""
    path = Path(path)
    with reading(path):
        kind = file_kind(path)
        return _dicom_source(path) if kind == "DICOM" else _picture_source(path, kind)


def _examine(path: Path, named: bool) -> ImageSource | Problem | None:
    if path.is_dir():
        return Problem(path, "the folder cannot be read")
    try:
        return read_source(path)
    except ImageError as error:
        expected = named or path.suffix.lower() in IMAGE_SUFFIXES
        if isinstance(error.__cause__, NotAnImage) and not expected:
            return None
        return Problem(path, error.cause)


def _files(paths: Paths) -> Iterator[tuple[Path, bool]]:
    """Each file once, and whether the user named it. A DICOMDIR stands for its folder."""
    seen: set[str] = set()
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(given)
        if path.name.upper() == "DICOMDIR" and path.is_file():
            path = path.parent
        if path.is_dir():
            yield from ((file, False) for file in _walk(path, seen))
        elif _is_new(path.parent.resolve() / path.name, seen):
            yield path, True


def _walk(folder: Path, seen: set[str]) -> Iterator[Path]:
    real = folder.resolve()
    if not _is_new(real, seen):
        return
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name.upper() in ("DICOMDIR", "__MACOSX"):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, seen)
        elif _is_new(real / entry.name, seen):
            yield folder / entry.name


def _is_new(path: Path, seen: set[str]) -> bool:
    new = str(path) not in seen
    seen.add(str(path))
    return new


def _dicom_source(path: Path) -> ImageSource:
    from mammoreader.imaging import dicom_facts as facts
    from mammoreader.imaging.dicom_display import OVERLAY_GROUPS
    from mammoreader.imaging.dicom_file import DicomFile

    file = DicomFile(path)
    header = file.header
    laterality, view = facts.side_and_view(header, path.stem)
    patient_id, study_uid = facts.text(header, "PatientID"), facts.text(header, "StudyInstanceUID")
    if patient := facts.cbis_facts(header).patient:
        exam_key = patient
    else:
        patient = None if _PLACEHOLDER_IDS.fullmatch(patient_id) else patient_id
        exam_key = f"{patient or ''}/{study_uid}" if study_uid else str(path)
    day = re.fullmatch(r"(\d{4})\.?(\d\d)\.?(\d\d)", facts.text(header, "StudyDate"))
    return ImageSource(
        path,
        frames=file.frames,
        shape=file.shape,
        patient_key=patient,
        exam_key=exam_key,
        laterality=laterality,
        view=view,
        date="-".join(day.groups()) if day else None,
        for_processing=facts.is_for_processing(header),
        has_preview=file.has_reduced_frames,
        has_overlay=any((group, 0x3000) in header for group in OVERLAY_GROUPS),
        instance_uid=facts.text(header, "SOPInstanceUID") or None,
        series_uid=facts.text(header, "SeriesInstanceUID") or None,
        study_uid=study_uid or None,
    )


def _picture_source(path: Path, kind: str) -> ImageSource:
    from mammoreader.imaging.picture_files import read_picture_header

    header = read_picture_header(path, kind)
    name = read_name(path.stem)
    patient, exam_key = name.patient, str(path)
    if patient:
        exam_key = str(path.parent / patient)
    elif name.laterality and name.view:
        # Names that differ only in side and view are one woman's; if unnumbered, in one folder.
        exam_key = str(path.parent / name.rest)
        patient = name.rest if re.search(r"\d", name.rest) else exam_key
    return ImageSource(
        path,
        frames=header.frames,
        shape=header.shape,
        patient_key=patient,
        exam_key=exam_key,
        laterality=name.laterality,
        view=name.view,
    )
