"""Folders of images, read and harmonised for training or judging a generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt

from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.fingerprints import Fingerprints, Image, fingerprint
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.harmonise import Harmonising, framing, render
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import find_images
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress
from mammoreader.workflows.labels.public_sets import CBIS_TABLES
from mammoreader.workflows.labels.reading import LabelledImage, read_labelled
from mammoreader.workflows.labels.records import CLASSES, class_name

MOST_IMAGES = 100_000
_LABEL_FILES = ("labels.csv", "labels.xlsx", "labels.tsv", "info.txt")
_LEAST_SIDE = 16


@dataclass(frozen=True)
class Harmonised:
    record: LabelledImage
    image: Image
    native_size: int
    view: str
    original_fingerprint: Fingerprints


def list_images(
    path: str | Path, notes: list[str], of_patients: bool = True
) -> list[LabelledImage]:
    """A labelled set as `read_labelled` knows them, or any folder of images, without classes."""
    path = Path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_file() or _has_labels(path):
        labelled = read_labelled(path)
        records, problems = list(labelled.images), list(labelled.problems)
        if not of_patients:
            problems = [problem for problem in problems if "name no patient" not in problem]
    else:
        listing = find_images(path.resolve())
        name = path.resolve().name
        records = [
            LabelledImage(source.path, UNKNOWN, source.patient_key, source.view, source=name)
            for source in listing.sources
        ]
        problems = [f"{file}: {cause}" for file, cause in listing.problems]
    if not records:
        raise UserError(" ".join([f"{path} holds no usable image.", *problems[:1]]))
    if len(records) > MOST_IMAGES:
        raise UserError(f"{path} holds {len(records):,} images; the limit is {MOST_IMAGES:,}.")
    notes += problems
    return records


def _has_labels(folder: Path) -> bool:
    """Subfolders count as classes only by name: otherwise they may as well be patients."""
    if any(entry.name.casefold() in _LABEL_FILES for entry in folder.iterdir()):
        return True
    near_top = [*folder.glob("*"), *folder.glob("*/*")]
    if any(CBIS_TABLES.fullmatch(entry.name) for entry in near_top):
        return True
    return any(class_name(entry.name) in CLASSES and entry.is_dir() for entry in near_top)


def harmonise_all(
    records: Sequence[LabelledImage],
    size: int,
    options: Harmonising,
    notes: list[str],
    progress: Progress,
) -> list[Harmonised]:
    """The images that can be used. The others are named in `notes`."""

    def attempt(record: LabelledImage) -> Harmonised | str:
        try:
            return _harmonised(record, size, options)
        except UserError as error:
            return f"{str(error).removesuffix('.')}; left out"

    outcomes = list(in_parallel(attempt, records, "Reading images", progress))
    notes += [outcome for outcome in outcomes if isinstance(outcome, str)]
    return [outcome for outcome in outcomes if isinstance(outcome, Harmonised)]


def _harmonised(record: LabelledImage, size: int, options: Harmonising) -> Harmonised:
    mammogram = load(record.path)
    if mammogram.unsuitable:
        raise UserError(f"{record.path}: {mammogram.unsuitable}")
    display = display_values(mammogram)
    if min(display.shape) < _LEAST_SIDE or display.min() == display.max():
        raise UserError(f"{record.path}: it is blank, or under {_LEAST_SIDE} pixels a side")
    framed = framing(display, options)
    return Harmonised(
        record,
        render(framed, size, options),
        framed.largest_size,
        record.view or mammogram.view or UNKNOWN,
        original_fingerprint(display),
    )


def original_fingerprint(display: npt.NDArray[np.float32]) -> Fingerprints:
    """Of the whole image as it came, which holds even if harmonising comes to frame it anew."""
    small = cv2.resize(display, (256, 256), interpolation=cv2.INTER_AREA)
    return np.asarray(fingerprint([np.rint(small * 255).astype(np.uint8)])[0])


def stacked(images: Sequence[Harmonised]) -> Image:
    return np.array([harmonised.image for harmonised in images], np.uint8)
