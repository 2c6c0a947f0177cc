"""Folders of images, read and harmonised for training or judging a generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt

from mammoreader.collection.labelled import LabelledImage, read_labelled
from mammoreader.collection.screening import pixel_fault
from mammoreader.engines.fingerprints import Fingerprints, Image, fingerprint
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.harmonise import Harmonising, framing, render
from mammoreader.imaging.loading import load
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

MOST_IMAGES = 100_000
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
    labelled = read_labelled(path, classes_optional=True, of_patients=of_patients)
    records = list(labelled.images)
    if len(records) > MOST_IMAGES:
        raise UserError(f"{path} holds {len(records):,} images; the limit is {MOST_IMAGES:,}.")
    notes += labelled.problems
    return records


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
    if fault := pixel_fault(display):
        raise UserError(f"{record.path}: {fault}")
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
