"""Folders of images, read and harmonised for training or judging a generator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt

from mammoreader.collection.labelled import LabelledImage, read_labelled
from mammoreader.collection.masks import lesion_shapes
from mammoreader.collection.screening import pixel_fault
from mammoreader.collection.terms import spacing_of
from mammoreader.engines.fingerprints import Fingerprints, Image, fingerprint
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.harmonise import FramedPicture, Harmonising, framing, render, render_mask
from mammoreader.imaging.loading import load
from mammoreader.imaging.shapes import Shape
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
    zoom: float = 1.0
    spacing_mm: float | None = None
    lesions: tuple[Shape, ...] = ()
    """As circles of the same area, in `image`."""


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
    for_anatomy: bool = False,
) -> list[Harmonised]:
    """The images that can be used. The others are named in `notes`.

    `for_anatomy` also finds the lesions, and does not enlarge a small breast to fill the frame.
    """

    def attempt(record: LabelledImage) -> Harmonised | str:
        try:
            return _harmonised(record, size, options, for_anatomy)
        except UserError as error:
            return f"{str(error).removesuffix('.')}; left out"

    outcomes = list(in_parallel(attempt, records, "Reading images", progress))
    notes += [outcome for outcome in outcomes if isinstance(outcome, str)]
    return [outcome for outcome in outcomes if isinstance(outcome, Harmonised)]


def _harmonised(
    record: LabelledImage, size: int, options: Harmonising, for_anatomy: bool
) -> Harmonised:
    mammogram = load(record.path)
    if mammogram.unsuitable:
        raise UserError(f"{record.path}: {mammogram.unsuitable}")
    display = display_values(mammogram)
    if fault := pixel_fault(display):
        raise UserError(f"{record.path}: {fault}")
    if min(display.shape) < _LEAST_SIDE or display.min() == display.max():
        raise UserError(f"{record.path}: it is blank, or under {_LEAST_SIDE} pixels a side")
    framed = framing(display, options)
    if for_anatomy:
        side = max(framed.side, min(size, max(display.shape)))
        framed = replace(framed, side=side, largest_size=max(framed.largest_size, side))
    zoom = size / framed.side_at(size)
    stated = mammogram.spacing_mm and mammogram.spacing_mm[0]
    spacing = stated or spacing_of(record.source, len(display))
    return Harmonised(
        record,
        render(framed, size, options),
        framed.largest_size,
        record.view or mammogram.view or UNKNOWN,
        original_fingerprint(display),
        zoom,
        spacing and spacing / zoom,
        _lesion_circles(record, framed, display.shape, size) if for_anatomy else (),
    )


def _lesion_circles(
    record: LabelledImage, framed: FramedPicture, shape: tuple[int, ...], size: int
) -> tuple[Shape, ...]:
    circles = []
    for lesion in record.lesions:
        for piece in lesion_shapes(lesion, (shape[0], shape[1])):
            mask = render_mask(framed, piece.pixels((shape[0], shape[1])), size)
            if (moments := cv2.moments(mask.view(np.uint8)))["m00"]:
                x, y = (moments[name] / moments["m00"] for name in ("m10", "m01"))
                circles.append(Shape.circle(x, y, (moments["m00"] / np.pi) ** 0.5))
    return tuple(circles)


def original_fingerprint(display: npt.NDArray[np.float32]) -> Fingerprints:
    """Of the whole image as it came, which holds even if harmonising comes to frame it anew."""
    small = cv2.resize(display, (256, 256), interpolation=cv2.INTER_AREA)
    return np.asarray(fingerprint([np.rint(small * 255).astype(np.uint8)])[0])


def stacked(images: Sequence[Harmonised]) -> Image:
    return np.array([harmonised.image for harmonised in images], np.uint8)
