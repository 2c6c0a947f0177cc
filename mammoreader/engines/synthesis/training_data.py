"""A generator's images: read from their sets, harmonised, and split by patient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoreader.collection.labelled import keep_patients_whole
from mammoreader.engines.splitting import hold_out
from mammoreader.engines.synthesis.anatomy.breasts import MeasuredBreast, measure_breast
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.harmonised import Harmonised, harmonise_all, list_images
from mammoreader.engines.synthesis.settings import ANATOMICAL, TrainingSettings
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

LEAST_TRAINING_IMAGES = 16
MOST_AT_FULL_SIZE = 10_000
"""Each takes a megabyte of memory."""
_PATIENTS_FOR_HOLDING_OUT = 100
_HELD_OUT_SHARE = 0.15


@dataclass(frozen=True)
class TrainingSource:
    path: Path
    technology: str = UNKNOWN

    @property
    def name(self) -> str:
        path = self.path.resolve()
        return path.parent.name if path.is_file() else path.name


@dataclass(frozen=True)
class GeneratorData:
    sources: list[TrainingSource]
    training: list[Harmonised]
    held_out: list[Harmonised]
    breasts: Sequence[MeasuredBreast] = ()
    """Of `training`, for the anatomical recipe."""


def read_training_data(
    sources: list[TrainingSource],
    size: int,
    settings: TrainingSettings,
    notes: list[str],
    progress: Progress,
) -> GeneratorData:
    if not sources:
        raise UserError("Name at least one folder or label table to train on.")
    names = [source.name for source in sources]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise UserError(f"Two sets are both called {min(repeated)!r}. Rename one of the folders.")
    records = [
        replace(record, source=source.name)
        for source in sources
        for record in list_images(source.path, notes)
    ]
    records, overlaps = keep_patients_whole(records)
    notes += overlaps
    anatomical = settings.chosen_recipe() is ANATOMICAL
    if anatomical and len(records) > MOST_AT_FULL_SIZE:
        raise UserError(
            f"Training at {size} pixels takes up to {MOST_AT_FULL_SIZE:,} images, and these are "
            f"{len(records):,}. Choose fewer, or train with --size 256."
        )
    options = Harmonising(patches=settings.patches)
    images = harmonise_all(records, size, options, notes, progress, anatomical)
    training, held_out = _split(images, settings.seed)
    breasts = _measured(training, notes, progress) if anatomical else []
    if anatomical:
        training = [breast.harmonised for breast in breasts]
    if len(training) < LEAST_TRAINING_IMAGES:
        causes = f" {notes[-1]}." if notes else ""
        needed = f"Training needs at least {LEAST_TRAINING_IMAGES} images"
        raise UserError(f"{needed} and has {len(training)}.{causes}")
    if enlarged := sum(image.zoom > 1 / 0.9 for image in training):
        notes.append(f"{enlarged} training images were enlarged to reach {size} pixels")
    return GeneratorData(sources, training, held_out, breasts)


def _measured(
    images: list[Harmonised], notes: list[str], progress: Progress
) -> list[MeasuredBreast]:
    found = list(in_parallel(measure_breast, images, "Measuring outlines", progress))
    notes += [
        f"{image.record.path}: no whole skin line was found, as in a patch or a spot view; left out"
        for image, breast in zip(images, found, strict=True)
        if breast is None
    ]
    return [breast for breast in found if breast]


def _split(images: list[Harmonised], seed: int) -> tuple[list[Harmonised], list[Harmonised]]:
    """By the table's own split, if it has one; otherwise a share of a set that can spare it."""
    if any(image.record.split for image in images):
        held_out = [image for image in images if image.record.split in ("test", "validation")]
        return [i for i in images if i.record.split not in ("test", "validation")], held_out
    rng, fewest = np.random.default_rng(seed), _PATIENTS_FOR_HOLDING_OUT
    return hold_out(images, _HELD_OUT_SHARE, rng, lambda image: image.record.group, fewest=fewest)
