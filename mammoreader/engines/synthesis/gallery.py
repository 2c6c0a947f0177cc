"""Samples to browse, each with its similarity and the real image nearest to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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
from mammoreader.parallel import in_parallel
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
    neighbour: Neighbour | None = None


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
) -> Iterator[GalleryItem]:
    """The same images that `sample_images` writes for this seed, each as soon as it is checked."""

    def draw(index: int) -> tuple[GalleryItem, Image]:
        sample = generator.sample(seed, index, among)
        mean = generator.class_mean(sample.condition.label)
        (similarity,) = cosine(as_vectors(sample.image[None]), mean[None]).tolist()
        shown = generator.as_shown([sample.image])
        copied = copies_training(generator, sample.image, shown[0])
        return GalleryItem(sample, similarity, copied), shown

    for item, shown in in_parallel(draw, range(count), "Generating", progress):
        yield replace(item, neighbour=_neighbour(shown, real, generator)) if real else item


def _neighbour(shown: Image, real: RealLibrary, generator: GeneratorModel) -> Neighbour:
    """For a stack of one: the image that it copies, or failing that the nearest in features."""
    (index,), (likeness,) = closest(fingerprint(shown), real.fingerprints)
    copied = bool(likeness >= NEAR_COPY)
    if not copied:
        (index,), _ = nearest(_features(shown, generator, silent), real.features)
    (similarity,) = cosine(as_vectors(shown), as_vectors(real.images[[index]])).tolist()
    return Neighbour(real.names[index], real.images[index], similarity, copied)


def _features(images: Image, generator: GeneratorModel, progress: Progress) -> Features:
    from mammoreader.engines.backbone import features

    return features(resized(images, min(generator.size, _FEATURE_SIZE)), _FEATURE_SIZE, progress)
