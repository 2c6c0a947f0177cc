"""What a tree of folders says of its images: `[SPLIT/]CLASS/[PATIENT/]image`."""

from collections.abc import Sequence
from pathlib import Path

from mammoreader.collection.records import (
    CLASSES,
    MASK_FOLDERS,
    SPLITS,
    LabelledImage,
    Records,
    class_name,
    patient_in_name,
)
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.imaging.names import read_name
from mammoreader.imaging.sources import ImageSource, find_images


def read_folders(folder: Path, classes_optional: bool) -> Records:
    """With `classes_optional`, folders count as classes only if some have a class's name."""
    listing = find_images([folder])
    problems = [f"{path}: {cause}" for path, cause in listing.problems]
    placed = []
    for source in listing.sources:
        parts = list(source.path.relative_to(folder).parts[:-1])
        if MASK_FOLDERS.isdisjoint(map(str.casefold, parts)):
            placed.append((source, *_without_split(parts)))
    if masks := len(listing.sources) - len(placed):
        problems.append(f"{folder}: {masks} files are in a folder of masks; left out")
    by_class = not classes_optional or _name_classes({parts[0] for *_, parts in placed if parts})
    images = []
    for source, split, parts in placed:
        if not by_class:
            label, patient = UNKNOWN, source.patient_key
        elif parts and parts[0].casefold() != "images":
            label, patient = class_name(parts[0]), _patient(source, parts[1:])
        else:
            problems.append(f"{source.path}: not inside a class folder; left out")
            continue
        images.append(
            LabelledImage(source.path, label, patient, source.view, source.laterality, split)
        )
    return images, problems


def _without_split(folders: list[str]) -> tuple[str | None, list[str]]:
    """The split's folder may lie above the class's or just inside it."""
    for place, name in enumerate(folders[:2]):
        if split := SPLITS.get(name.casefold()):
            return split, folders[:place] + folders[place + 1 :]
    return None, folders


def _name_classes(folders: set[str]) -> bool:
    """Other names may be patients', and the B among A to D is not benign."""
    classes = {name for name in folders if class_name(name) in CLASSES}
    return any(len(name) > 1 or classes == folders for name in classes)


def _patient(source: ImageSource, folders: Sequence[str]) -> str | None:
    """The file's own, or the first folder under the class that names more than a side or view."""
    own = source.patient_key if source.instance_uid else read_name(source.path.stem).patient
    names = (read_name(name).rest for name in folders if name.casefold() != "images")
    return own or next(filter(None, names), None) or patient_in_name(source.path)
