"""The synthetic arm of a study, and which real images its generator has seen."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import (
    Image,
    fingerprint,
    near_copies,
)
from mammoreader.engines.synthesis.appearance import infer_looks, looks_of
from mammoreader.engines.synthesis.conditions import SampleCondition, matching
from mammoreader.engines.synthesis.harmonised import original_fingerprint
from mammoreader.engines.synthesis.model import GeneratorModel, Sample, open_generator
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import harmonise
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import class_name

Display = npt.NDArray[np.float32]

_TRIES_A_SAMPLE = 20
_WORKING_SIZE = 256


@dataclass(frozen=True)
class SyntheticArm:
    """`dropped` counts the near copies that were drawn and replaced."""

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
) -> SyntheticArm:
    """Samples with the real arm's mix of views, of film and digital, and of image sets' looks.

    Given as many real images as `count`, each sample matches the real image in its place; given
    none, the mix is the training set's. `classes` limits the samples to those. No sample is a near
    copy of a training image or of one of the real images.
    """
    generator = open_generator(model)
    offered = generator.conditions
    if classes:
        offered = [c for name in classes for c in matching(offered, label=class_name(name))]
    real = list(in_parallel(lambda d: _harmonised(d, generator), real_displays))
    pools = _matched_pools(generator, offered, real, real_views, count)
    known = np.concatenate([generator.memory["fingerprints"], fingerprint(real)])

    samples: dict[int, Sample] = {}
    dropped = 0
    for attempt in range(_TRIES_A_SAMPLE):
        places = [place for place in range(count) if place not in samples]
        requests = [(attempt * count + place, pools[place]) for place in places]
        drawn = list(
            in_parallel(lambda r: generator.sample(seed, *r), requests, "Generating", progress)
        )
        shown = generator.as_shown([sample.image for sample in drawn])
        copies = near_copies(fingerprint(shown), known)
        samples.update(itertools.compress(zip(places, drawn, strict=True), ~copies))
        dropped += int(copies.sum())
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
    count: int,
) -> list[list[SampleCondition]]:
    """For each sample, the conditions to draw from."""
    if not real:
        return [offered] * count
    discriminant, looks = generator.memory["discriminant"], looks_of(generator.conditions)
    wanted = infer_looks(real, views, discriminant, looks, looks_of(offered))
    if count != len(wanted):
        wanted.sort()  # Even steps through the sorted list keep the proportions.
    pools = {look: [c for c in offered if (c.source, c.view) == look] for look in set(wanted)}
    return [pools[wanted[int((place + 0.5) * len(wanted) / count)]] for place in range(count)]


def seen_in_training(displays: Iterable[Display], model: str | Path | None = None) -> list[bool]:
    """Whether each image was among the generator's training images, in any format or size."""
    generator = open_generator(model)
    known = generator.memory["fingerprints"]

    def seen(display: Display) -> bool:
        if near_copies(original_fingerprint(display)[None], known)[0]:
            return True
        return bool(near_copies(fingerprint([_harmonised(display, generator)]), known)[0])

    return [seen(display) for display in displays]


def _harmonised(display: Display, generator: GeneratorModel) -> Image:
    return harmonise(display, _WORKING_SIZE, generator.harmonising)
