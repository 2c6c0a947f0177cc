"""Samples to browse, each with its similarity and the real image nearest to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mammoreader.engines.fingerprints import (
    NEAR_COPY,
    Fingerprints,
    Image,
    closest,
    fingerprint,
)
from mammoreader.engines.synthesis.conditions import SampleCondition
from mammoreader.engines.synthesis.copies import copies_training
from mammoreader.engines.synthesis.harmonised import harmonise_all, list_images, stacked
from mammoreader.engines.synthesis.measures import Features, nearest
from mammoreader.engines.synthesis.model import GeneratorModel, Sample
from mammoreader.engines.synthesis.sheets import resized
from mammoreader.engines.synthesis.validity import as_vectors, cosine
from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent

_WORKING_SIZE = 256
_FEATURE_SIZE = 128


@dataclass(frozen=True)
class RealLibrary:
    path: Path
    names: list[str]
    images: Image
    features: Features
    fingerprints: Fingerprints
    notes: list[str]


@dataclass(frozen=True)
class Neighbour:
    name: str
    image: Image
    similarity: float
    copied: bool


@dataclass(frozen=True)
class GalleryItem:
    """`similarity` is the paper's: the cosine to the mean training image of the sample's class."""

    sample: Sample
    similarity: float
    copies_training: bool
    neighbour: Neighbour | None


def read_real_library(
    path: str | Path, generator: GeneratorModel, progress: Progress = silent
) -> RealLibrary:
    notes: list[str] = []
    records = list_images(path, notes, of_patients=False)
    found = harmonise_all(records, _WORKING_SIZE, generator.harmonising, notes, progress)
    if not found:
        raise UserError(f"{path} holds no usable image. {notes[-1]}.")
    images, names = stacked(found), [image.record.path.name for image in found]
    features = _features(images, generator, progress)
    return RealLibrary(Path(path), names, images, features, fingerprint(images), notes)


def gallery(
    generator: GeneratorModel,
    count: int,
    seed: int,
    among: Sequence[SampleCondition] | None = None,
    real: RealLibrary | None = None,
    progress: Progress = silent,
) -> list[GalleryItem]:
    """The same images that `sample_images` writes for this seed."""
    samples = list(generator.samples(count, seed, among, progress))
    images = np.array([sample.image for sample in samples])
    means = np.array([generator.class_mean(sample.condition.label) for sample in samples])
    similarities = cosine(as_vectors(images), means).tolist()
    shown = generator.as_shown(images)
    copies = [copies_training(generator, *each) for each in zip(images, shown, strict=True)]
    neighbours = _neighbours(shown, real, generator, progress) if real else [None] * count
    return list(map(GalleryItem, samples, similarities, copies, neighbours))


def _neighbours(
    images: Image, real: RealLibrary, generator: GeneratorModel, progress: Progress
) -> list[Neighbour]:
    """The image a sample copies, if there is one, and otherwise the nearest in features."""
    most_alike, likeness = closest(fingerprint(images), real.fingerprints)
    copied = likeness >= NEAR_COPY
    by_features, _ = nearest(_features(images, generator, progress), real.features)
    chosen = np.where(copied, most_alike, by_features)
    similarities = cosine(as_vectors(images), as_vectors(real.images[chosen]))
    return [
        Neighbour(real.names[index], real.images[index], float(similarity), bool(copy))
        for index, similarity, copy in zip(chosen, similarities, copied, strict=True)
    ]


def _features(images: Image, generator: GeneratorModel, progress: Progress) -> Features:
    from mammoreader.engines.backbone import features

    return features(resized(images, min(generator.size, _FEATURE_SIZE)), _FEATURE_SIZE, progress)
