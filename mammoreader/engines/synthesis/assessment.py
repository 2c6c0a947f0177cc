"""Judging any generator's folder of samples against a folder of real images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoreader.collection.labelled import LabelledImage
from mammoreader.engines.fingerprints import NEAR_COPY
from mammoreader.engines.synthesis.harmonised import Harmonised, harmonise_all, list_images
from mammoreader.engines.synthesis.measures import LEAST_IMAGES
from mammoreader.engines.synthesis.validity import ClassValidity, assess_classes
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from mammoreader.engines.synthesis.comparison import CopyCheck, MeasuredImages

NOT_CHECKED = "Copying was not checked: name the generator's training images with --training."
_USUAL_SIZE = 256


@dataclass(frozen=True)
class Assessment:
    """`summary` has every measure as plain values; the rest is what its figures show."""

    summary: dict[str, Any]
    classes: list[ClassValidity]
    sample_files: list[Path]
    real: "MeasuredImages"
    synthetic: "MeasuredImages"
    training: "MeasuredImages | None"
    copying: "CopyCheck | None"


def assess(
    real: str | Path,
    synthetic: str | Path,
    training: str | Path | None,
    *,
    size: int | None,
    reference: str,
    patches: bool,
    seed: int,
    progress: Progress,
) -> Assessment:
    notes: list[str] = []
    listings = [
        (real, list_images(real, notes)),
        (synthetic, list_images(synthetic, notes, of_patients=False)),
    ]
    if training is not None:
        listings.append((training, _trained_on(list_images(training, notes))))
    working_size = max(size or 0, _USUAL_SIZE)
    sets = [_read(*listing, working_size, patches, notes, progress) for listing in listings]
    own_sizes = [int(np.median([image.native_size for image in images])) for images in sets[:2]]
    size = size or max(32, min(_USUAL_SIZE, *own_sizes))

    from mammoreader.engines.synthesis import comparison

    measured = [comparison.measured(images, size, progress) for images in sets]
    classes = assess_classes(
        measured[0].images, _labels(sets[0]), measured[1].images, _labels(sets[1]), reference
    )
    copying = None
    if training is None:
        notes.append(NOT_CHECKED)
    else:
        held_out = comparison.never_trained_on(sets[0], sets[2], notes)
        copying = comparison.check_copying(measured[1], measured[2], measured[0].where(held_out))
    summary = {
        **comparison.compare(measured[0], measured[1], seed),
        "own_sizes": {"real": own_sizes[0], "synthetic": own_sizes[1]},
        "floor": comparison.halves_floor(measured[0], seed),
        "similarity_reference": reference,
        "classes": [validity.summary() for validity in classes],
        "copying": copying and {**copying.summary, "pairs": _copied(copying, sets[1], sets[2])},
        "notes": list(dict.fromkeys(notes)),
    }
    files = [image.record.path for image in sets[1]]
    trained_on = measured[2] if copying else None
    return Assessment(summary, classes, files, measured[0], measured[1], trained_on, copying)


def _trained_on(records: list[LabelledImage]) -> list[LabelledImage]:
    return [record for record in records if record.split not in ("test", "validation")]


def _read(
    path: str | Path,
    records: list[LabelledImage],
    size: int,
    patches: bool,
    notes: list[str],
    progress: Progress,
) -> list[Harmonised]:
    images = harmonise_all(records, size, Harmonising(patches=patches), notes, progress)
    if len(images) < LEAST_IMAGES:
        cause = f" {notes[-1]}." if len(images) < len(records) else ""
        raise UserError(
            f"{path} has {len(images)} usable images, and the measures need {LEAST_IMAGES}.{cause}"
        )
    return images


def _labels(images: Sequence[Harmonised]) -> list[str]:
    return [image.record.label for image in images]


def _copied(
    copying: "CopyCheck", synthetic: list[Harmonised], training: list[Harmonised]
) -> list[dict[str, object]]:
    return [
        {
            "sample": str(synthetic[index].record.path),
            "training_image": str(training[copying.most_alike[index]].record.path),
            "likeness": float(copying.likeness[index]),
        }
        for index in np.flatnonzero(copying.likeness >= NEAR_COPY)
    ]
