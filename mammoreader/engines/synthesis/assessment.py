"""Judging any generator's folder of samples against a folder of real images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoreader.collection.labelled import LabelledImage
from mammoreader.engines.fingerprints import NEAR_COPY, fingerprint
from mammoreader.engines.synthesis.harmonised import harmonise_all, list_images
from mammoreader.engines.synthesis.measures import LEAST_IMAGES
from mammoreader.engines.synthesis.model import GeneratorModel, open_generator
from mammoreader.engines.synthesis.sample_files import weights_that_drew
from mammoreader.engines.synthesis.validity import ClassValidity, assess_classes
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from mammoreader.engines.synthesis.comparison import CopyCheck, MeasuredImages
    from mammoreader.engines.synthesis.detail import Detail

NOT_CHECKED = "Copying was not checked: name the generator's training images with --training."
_USUAL_SIZE = 256
_LARGEST_SIZE = 1024
_AT_ONCE = 32
_PROBED = 15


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


@dataclass(frozen=True)
class _ReadSet:
    records: list[LabelledImage]
    own_size: int
    measured: "MeasuredImages"
    details: "list[Detail]"


def assess(
    real: str | Path,
    synthetic: str | Path,
    training: str | Path | None,
    *,
    model: str | Path | None,
    size: int | None,
    reference: str,
    patches: bool,
    seed: int,
    progress: Progress,
) -> Assessment:
    notes: list[str] = []
    options = Harmonising(patches=patches)
    listings = [
        (real, list_images(real, notes)),
        (synthetic, list_images(synthetic, notes, of_patients=False)),
    ]
    if training is not None:
        listings.append((training, _trained_on(list_images(training, notes))))
    for path, records in listings:
        _require_enough(path, len(records), "")
    own_sizes = [_usual_size(records, options) for _, records in listings]
    full_size = size or min(_LARGEST_SIZE, *own_sizes[:2])
    size = size or max(32, min(_USUAL_SIZE, full_size))

    from mammoreader.engines.synthesis import comparison

    ours, theirs = (
        _read(*listing, (size, full_size), options, notes, progress) for listing in listings[:2]
    )
    labels = [[record.label for record in each.records] for each in (ours, theirs)]
    classes = assess_classes(
        ours.measured.images, labels[0], theirs.measured.images, labels[1], reference
    )
    summary = {
        **comparison.compare(ours.measured, theirs.measured, seed),
        "own_sizes": {"real": ours.own_size, "synthetic": theirs.own_size},
        "floor": comparison.halves_floor(ours.measured, seed),
        "full_size": None,
        "similarity_reference": reference,
        "classes": [validity.summary() for validity in classes],
        "copying": None,
    }
    if min(len(ours.details), len(theirs.details)) >= LEAST_IMAGES:
        details = ours.details, theirs.details
        summary["full_size"] = comparison.compare_in_detail(*details, full_size, seed)
    trained_on = copying = None
    if training is None:
        if generator := _generator_of(theirs.records, model):
            comparison.never_trained_on(ours.measured, generator.memory["fingerprints"], (), notes)
        notes.append(NOT_CHECKED)
    else:
        sizes = size, min(full_size, own_sizes[2])
        known = _read(*listings[2], sizes, options, notes, progress, in_detail=False)
        trained_on = known.measured
        prints = fingerprint(trained_on.frames)
        held_out = ours.measured.where(
            comparison.never_trained_on(ours.measured, prints, trained_on.patients, notes)
        )
        copying = comparison.check_copying(theirs.measured, trained_on, held_out)
        pairs = _copied(copying, theirs.records, known.records)
        summary["copying"] = {**copying.summary, "pairs": pairs}
    summary["notes"] = list(dict.fromkeys(notes))
    files = [record.path for record in theirs.records]
    return Assessment(summary, classes, files, ours.measured, theirs.measured, trained_on, copying)


def _generator_of(samples: list[LabelledImage], model: str | Path | None) -> GeneratorModel | None:
    """That in `model`, or else the shipped one, provided that it drew the samples."""
    if not (weights := weights_that_drew(samples[0].path)):
        return None
    generator = open_generator(model)
    return generator if generator.folder.weights_hash.startswith(weights) else None


def _trained_on(records: list[LabelledImage]) -> list[LabelledImage]:
    return [record for record in records if record.split not in ("test", "validation")]


def _usual_size(records: Sequence[LabelledImage], options: Harmonising) -> int:
    some = records[:: max(1, len(records) // _PROBED)]
    sizes = [each.native_size for each in harmonise_all(some, 32, options, [], silent)]
    return int(np.median(sizes)) if sizes else _USUAL_SIZE


def _read(
    path: str | Path,
    records: list[LabelledImage],
    sizes: tuple[int, int],
    options: Harmonising,
    notes: list[str],
    progress: Progress,
    in_detail: bool = True,
) -> _ReadSet:
    """Measured at the first size, and some in detail at the second. Few are held at that."""
    from mammoreader.engines.synthesis import comparison, detail
    from mammoreader.engines.synthesis.sheets import resized

    size, full_size = sizes[0], max(*sizes, _USUAL_SIZE)
    in_detail &= full_size >= detail.LEAST_SIZE
    wanted = {records[at].path for at in detail.spread_over(len(records)) if in_detail}
    kept, own_sizes, parts, details = [], [], [], []
    for start in range(0, len(records), _AT_ONCE):
        progress("Measuring images", start, len(records))
        batch = harmonise_all(records[start : start + _AT_ONCE], full_size, options, notes, silent)
        if not batch:
            continue
        images = frames = [each.image for each in batch]
        if size <= _USUAL_SIZE < full_size:
            # As a study of the smaller size would frame them.
            images = list(in_parallel(lambda f: harmonise(f / 255, _USUAL_SIZE, options), frames))
        part = comparison.measure(images, size, [each.record.group for each in batch])
        parts.append(replace(part, frames=resized(frames, _USUAL_SIZE)))
        kept += [each.record for each in batch]
        own_sizes += [each.native_size for each in batch]
        details += [
            detail.detail_of(each.image, each.record.group)
            for each in batch
            if each.record.path in wanted
        ]
    _require_enough(path, len(kept), f" {notes[-1]}." if len(kept) < len(records) else "")
    measured = comparison.MeasuredImages.joined(parts)
    return _ReadSet(kept, int(np.median(own_sizes)), measured, details)


def _require_enough(path: str | Path, count: int, cause: str) -> None:
    if count < LEAST_IMAGES:
        raise UserError(
            f"{path} has {count} usable images, and the measures need {LEAST_IMAGES}.{cause}"
        )


def _copied(
    copying: "CopyCheck", synthetic: list[LabelledImage], training: list[LabelledImage]
) -> list[dict[str, object]]:
    return [
        {
            "sample": str(synthetic[index].path),
            "training_image": str(training[copying.most_alike[index]].path),
            "likeness": float(copying.likeness[index]),
            "part_likeness": float(copying.part_likeness[index]),
            "whole": bool(copying.likeness[index] >= NEAR_COPY),
        }
        for index in np.flatnonzero(copying.nearness >= 1)
    ]
