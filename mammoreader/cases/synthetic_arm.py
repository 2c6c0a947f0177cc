"""The synthetic arm of a study, and which real images its generator has seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

from mammoreader.cases.audit.marks import marks_on
from mammoreader.engines.fingerprints import (
    Image,
    fingerprint,
    near_copies,
)
from mammoreader.engines.synthesis.appearance import infer_looks, looks_of
from mammoreader.engines.synthesis.conditions import SampleCondition, matching
from mammoreader.engines.synthesis.copies import copies_training
from mammoreader.engines.synthesis.harmonised import original_fingerprint
from mammoreader.engines.synthesis.model import GeneratorModel, Sample, open_generator
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import harmonise
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import class_name

Display = npt.NDArray[np.float32]

_TRIES_A_SAMPLE = 20
_TRIES_FOR_NO_MARK = 3
_WORKING_SIZE = 256
_NORMAL = "normal"


@dataclass(frozen=True)
class SyntheticArm:
    """`dropped` counts the samples that were replaced: copies, and those with a mark."""

    samples: list[Sample]
    dropped: int
    generator: str

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    def __len__(self) -> int:
        return len(self.samples)


def synthesise_arm(
    real_displays: Sequence[Display],
    real_views: Sequence[str | None],
    count: int,
    seed: int,
    model: str | Path | None = None,
    classes: Sequence[str] | None = None,
    progress: Progress = silent,
    real_classes: Sequence[str | None] = (),
) -> SyntheticArm:
    """Samples with the real arm's mix of views, classes, film and digital, and image sets' looks.

    Given as many real images as `count`, each sample matches the real image in its place; given
    none, the mix is the training set's. `classes` limits the samples to those. No sample copies
    a training image, whole or in part, or one of the real images.
    """
    generator = open_generator(model)
    offered = generator.conditions
    if classes:
        offered = [c for name in classes for c in matching(offered, label=class_name(name))]
    real = list(in_parallel(lambda d: _harmonised(d, generator), real_displays))
    labels = list(real_classes) or [None] * len(real)
    pools = _matched_pools(generator, offered, real, real_views, labels, count)
    real_prints = fingerprint(real)

    def draw(request: tuple[int, int]) -> Sample | None:
        attempt, place = request
        sample = generator.sample(seed, attempt * count + place, pools[place])
        shown = _harmonised(np.asarray(sample.image / 255, np.float32), generator)
        if copies_training(generator, sample.image, shown):
            return None
        if real and near_copies(fingerprint([shown]), real_prints)[0]:
            return None
        # Real images with a clip or a border are passed over, so a sample with one would stand out.
        is_choosy = attempt < _TRIES_FOR_NO_MARK and not generator.harmonising.patches
        return None if is_choosy and marks_on(shown) else sample

    samples: dict[int, Sample] = {}
    dropped = 0
    for attempt in range(_TRIES_A_SAMPLE):
        requests = [(attempt, place) for place in range(count) if place not in samples]
        drawn = in_parallel(draw, requests, "Generating", progress)
        samples |= {place: each for (_, place), each in zip(requests, drawn, strict=True) if each}
        dropped += count - len(samples)
        if len(samples) == count:
            return SyntheticArm([samples[i] for i in range(count)], dropped, generator.identity)
    raise UserError(
        f"{generator.folder.path} keeps copying real images: {dropped} of its samples were near "
        "copies. Train it on more patients or for fewer steps."
    )


def _matched_pools(
    generator: GeneratorModel,
    offered: list[SampleCondition],
    real: list[Image],
    views: Sequence[str | None],
    labels: Sequence[str | None],
    count: int,
) -> list[list[SampleCondition]]:
    """For each sample, the conditions to draw from."""
    if not real:
        return [offered] * count
    discriminant, looks = generator.memory["discriminant"], looks_of(generator.conditions)
    inferred = infer_looks(real, views, discriminant, looks, looks_of(offered))
    wanted = [(look, label or "") for look, label in zip(inferred, labels, strict=True)]
    if count != len(wanted):
        wanted.sort()  # Even steps through the sorted list keep the proportions.
    pools = {each: _pool(offered, *each) for each in set(wanted)}
    return [pools[wanted[int((place + 0.5) * len(wanted) / count)]] for place in range(count)]


def _pool(
    offered: list[SampleCondition], look: tuple[str, str], label: str
) -> list[SampleCondition]:
    """The real image's class if it is on offer. Otherwise all classes, with normal counted twice.

    The training set's own mix will not do: some hold only cancers, whatever looks like them.
    """
    alike = sorted({c for c in offered if (c.source, c.view) == look})
    same = [c for c in alike if c.label == label]
    return same or alike + [c for c in alike if c.label == _NORMAL]


def real_looks(displays: Sequence[Display], views: Sequence[str | None]) -> list[SampleCondition]:
    """For each, a condition of the shipped generator with the view and the look that it has."""
    generator = open_generator()
    by_look = {(each.source, each.view): each for each in generator.conditions}
    real = list(in_parallel(lambda display: _harmonised(display, generator), displays))
    looks = looks_of(generator.conditions)
    inferred = infer_looks(real, views, generator.memory["discriminant"], looks, looks)
    return [by_look[look] for look in inferred]


def seen_in_training(displays: Iterable[Display], model: str | Path | None = None) -> list[bool]:
    """Whether each image was among the generator's training images, in any format or size."""
    generator = open_generator(model)
    known = generator.memory["fingerprints"]

    def seen(display: Display) -> bool:
        if near_copies(original_fingerprint(display)[None], known)[0]:
            return True
        return bool(near_copies(fingerprint([_harmonised(display, generator)]), known)[0])

    return [seen(display) for display in displays]


def is_copy(display: Display, model: str | Path) -> bool:
    """Whether a saved sample copies one of the generator's training images, whole or in part."""
    generator = open_generator(model)
    drawn = harmonise(display, min(generator.size, max(display.shape)), generator.harmonising)
    return seen_in_training([display], model)[0] or copies_training(generator, drawn, drawn)


def _harmonised(display: Display, generator: GeneratorModel) -> Image:
    return harmonise(display, _WORKING_SIZE, generator.harmonising)
