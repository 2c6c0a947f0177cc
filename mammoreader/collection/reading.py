"""Reading labelled images: a folder by class, a label table, mini-MIAS or CBIS-DDSM."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.collection.file_finder import FileFinder
from mammoreader.collection.folders import read_folders
from mammoreader.collection.public_sets import CBIS_TABLES, read_cbis, read_mias
from mammoreader.collection.records import (
    FILE_COLUMN,
    LABEL_TABLES,
    SPLITS,
    LabelledImage,
    LabelledSet,
    Records,
    class_name,
    keep_patients_whole,
    merge_lesions,
    patient_in_name,
)
from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.sources import read_source
from mammoreader.tables.reading import InputTable, read_table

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
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"}


def read_labelled(
    paths: str | Path | Sequence[str | Path], *, classes_optional: bool = False
) -> LabelledSet:
    """List the labelled images of one or more sets, without decoding any.

    A path is a label table, mini-MIAS's `Info.txt`, a CBIS-DDSM table, or a folder that holds one
    of those or a subfolder for each class. The same patient id in two sets is one patient.
    `classes_optional` also takes any other folder of images, whose class is then "unknown".
    """
    images: list[LabelledImage] = []
    problems: list[str] = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        path = path.resolve()
        found, troubles = _read_one(path, classes_optional)
        if not found:
            cause = f" {troubles[0]}." if troubles else ""
            raise UserError(f"{path} holds no usable image.{cause}")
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


def _read_one(path: Path, classes_optional: bool = False) -> Records:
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
    images, problems = read_folders(path, classes_optional)
    if not images and not classes_optional:
        raise UserError(
            f"{path} has no labels. Put the images in a subfolder for each class, or add a "
            "labels.csv with the columns file, class and patient_id."
        )
    return images, problems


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
        if "mask_file" in row and mask in (None, file):  # A bare name finds the image itself.
            mask = None
            problems.append(f"{file}: its mask {row['mask_file']!r} is missing")
        images.append(
            LabelledImage(
                file,
                class_name(row["class"]),
                row.get("patient_id") or _patient_of(file),
                view=row.get("view", "").upper() or None,
                side=row.get("side", "")[:1].upper() or None,
                split=_split(table, index, row.get("split")),
                masks=(mask,) if mask else (),
            )
        )
    return _with_mias_circles(images, path.parent), problems


def _patient_of(file: Path) -> str | None:
    """By its DICOM header, its name, or the folder of a file named only by side and view."""
    try:
        source = read_source(file)
    except ImageError:  # It is reported when the images are opened.
        return None
    if source.instance_uid:
        return source.patient_key or patient_in_name(file)
    return patient_in_name(file) or source.patient_key


def _split(table: InputTable, index: int, text: str | None) -> str | None:
    if text is not None and text.casefold() not in SPLITS:
        raise table.error(index, f"split is {text!r}; write train, validation or test")
    return SPLITS[text.casefold()] if text else None


def _with_mias_circles(images: list[LabelledImage], folder: Path) -> list[LabelledImage]:
    """A table beside mini-MIAS's own truth file keeps that file's lesion circles."""
    info = folder / "Info.txt"
    if not info.is_file() or not all(image.path.name.startswith("mdb") for image in images):
        return images
    circles = {image.path: image.circles for image in merge_lesions(read_mias(info)[0])[0]}
    return [replace(image, circles=circles.get(image.path, ())) for image in images]
