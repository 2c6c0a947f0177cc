"""Reading labelled images: a folder by class, a label table, mini-MIAS or CBIS-DDSM."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.imaging.names import read_name
from mammoreader.imaging.sources import find_images
from mammoreader.tables import Table, read_table
from mammoreader.workflows.labels.file_finder import FileFinder
from mammoreader.workflows.labels.public_sets import CBIS_TABLES, read_cbis, read_mias
from mammoreader.workflows.labels.records import (
    FILE_COLUMN,
    LABEL_TABLES,
    LabelledImage,
    LabelledSet,
    class_name,
    keep_patients_whole,
    merge_lesions,
    patient_in_name,
)

__all__ = ["LabelledImage", "LabelledSet", "read_labelled"]

_REQUIRED = {
    **FILE_COLUMN,
    "class": ["label", "pathology", "diagnosis", "truth"],
}
_OPTIONAL = {
    "patient_id": ["patient", "subject", "subject id"],
    "view": ["image view"],
    "side": ["laterality"],
    "split": ["set", "subset"],
    "mask_file": ["mask", "mask path"],
}
_SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"}
Records = tuple[list[LabelledImage], list[str]]


def read_labelled(paths: str | Path | Sequence[str | Path]) -> LabelledSet:
    """List the labelled images of one or more sets, without decoding any.

    A path is a label table, mini-MIAS's `Info.txt`, a CBIS-DDSM table, or a folder that holds one
    of those or a subfolder for each class. The same patient id in two sets is one patient.
    """
    images: list[LabelledImage] = []
    problems: list[str] = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        path = path.resolve()
        found, troubles = _read_one(path)
        if not found:
            cause = f" {troubles[0]}." if troubles else ""
            raise UserError(f"{path} holds no usable labelled image.{cause}")
        folder = path if path.is_dir() else path.parent
        source = (folder.parent if folder.name.casefold() == "csv" else folder).name
        images += [replace(image, source=source) for image in found]
        problems += troubles
    images, conflicts = merge_lesions(images)
    images, overlaps = keep_patients_whole(images)
    problems += conflicts + overlaps
    if nameless := sum(image.patient is None for image in images):
        problems.append(f"{nameless} images name no patient; each counts as a patient of its own")
    return LabelledSet(tuple(images), tuple(problems))


def _read_one(path: Path) -> Records:
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_file():
        if path.name.casefold() == "info.txt":
            return read_mias(path)
        if CBIS_TABLES.fullmatch(path.name):
            in_own_folder = path.parent.name.casefold() == "csv"
            return read_cbis([path], path.parent.parent if in_own_folder else path.parent)
        return _read_label_table(path)
    entries = {entry.name.casefold(): entry for entry in path.iterdir()}
    for name in (*LABEL_TABLES, "info.txt"):
        if name in entries:
            return _read_one(entries[name])
    nearby = sorted([*path.glob("*.csv"), *path.glob("*/*.csv")])
    if tables := [table for table in nearby if CBIS_TABLES.fullmatch(table.name)]:
        return read_cbis(tables, path)
    return _read_class_folders(path)


def _read_label_table(path: Path) -> Records:
    table = read_table(path, _REQUIRED, _OPTIONAL)
    finder = FileFinder(path.parent)
    images, problems = [], []
    for index, cells in enumerate(table.records()):
        row = {name: cell for name, cell in cells.items() if cell.casefold() not in _NO_VALUE}
        file = finder.find(cells["file"])
        if file is None or "class" not in row:
            cause = "no class" if file else f"no single image is named {cells['file']!r}"
            problems.append(str(table.error(index, f"{cause}; left out")).removesuffix("."))
            continue
        mask = finder.find(row["mask_file"]) if "mask_file" in row else None
        if "mask_file" in row and mask is None:
            problems.append(f"{file}: its mask {row['mask_file']!r} is missing")
        images.append(
            LabelledImage(
                file,
                class_name(row["class"]),
                row.get("patient_id") or patient_in_name(file),
                view=row.get("view", "").upper() or None,
                side=row.get("side", "")[:1].upper() or None,
                split=_split(table, index, row.get("split")),
                masks=(mask,) if mask else (),
            )
        )
    return _with_mias_circles(images, path.parent), problems


def _split(table: Table, index: int, text: str | None) -> str | None:
    if text is not None and text.casefold() not in _SPLITS:
        raise table.error(index, f"split is {text!r}; write train, validation or test")
    return _SPLITS[text.casefold()] if text else None


def _with_mias_circles(images: list[LabelledImage], folder: Path) -> list[LabelledImage]:
    """A table beside mini-MIAS's own truth file keeps that file's lesion circles."""
    info = folder / "Info.txt"
    if not info.is_file() or not all(image.path.name.startswith("mdb") for image in images):
        return images
    circles = {image.path: image.circles for image in merge_lesions(read_mias(info)[0])[0]}
    return [replace(image, circles=circles.get(image.path, ())) for image in images]


def _read_class_folders(folder: Path) -> Records:
    """`[SPLIT/]CLASS/[PATIENT/]image`. A DICOM file's own patient comes first."""
    listing = find_images([folder])
    images = []
    problems = [f"{path}: {cause}" for path, cause in listing.problems]
    for source in listing.sources:
        parts = list(source.path.relative_to(folder).parts[:-1])
        split = (
            _SPLITS[parts.pop(0).casefold()] if parts and parts[0].casefold() in _SPLITS else None
        )
        if not parts or parts[0].casefold() in ("images", "masks"):
            problems.append(f"{source.path}: not inside a class folder; left out")
            continue
        patient = source.patient_key if source.instance_uid else read_name(source.path.stem).patient
        images.append(
            LabelledImage(
                source.path,
                class_name(parts[0]),
                patient or _patient_folder(parts[1:]) or patient_in_name(source.path),
                view=source.view,
                side=source.laterality,
                split=split,
            )
        )
    if not images:
        raise UserError(
            f"{folder} has no labels. Put the images in a subfolder for each class, or add a "
            "labels.csv with the columns file, class and patient_id."
        )
    return images, problems


def _patient_folder(folders: Sequence[str]) -> str | None:
    """The first folder under the class that names more than a side or a view."""
    names = (read_name(name).rest for name in folders if name.casefold() != "images")
    return next(filter(None, names), None)
