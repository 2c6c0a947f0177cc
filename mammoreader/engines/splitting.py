"""Holding patients out of training."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

Held = TypeVar("Held")


def hold_out(
    images: Sequence[Held],
    share: float,
    chance: np.random.Generator | int,
    patient_of: Callable[[Held], Hashable],
    stratum_of: Callable[[list[Held]], Hashable] = lambda images: None,
    fewest: int = 2,
) -> tuple[list[Held], list[Held]]:
    """(kept, held out), with about `share` of each stratum's patients held out, and at least one.

    `stratum_of` is given one patient's images. A stratum of under `fewest` patients is kept whole.
    With a seed as `chance`, a patient's place in the draw follows from her name alone, so that
    training which goes on from a model holds out the patients that it held out.
    """
    patients: dict[Hashable, list[Held]] = defaultdict(list)
    for image in images:
        patients[patient_of(image)].append(image)
    strata: dict[Hashable, list[Hashable]] = defaultdict(list)
    for patient, own in patients.items():
        strata[stratum_of(own)].append(patient)
    held: set[Hashable] = set()
    for stratum in strata.values():
        if len(stratum) >= fewest:
            count = min(max(round(share * len(stratum)), 1), len(stratum) - 1)
            held.update(_drawn(stratum, chance)[:count])
    return (
        [image for image in images if patient_of(image) not in held],
        [image for image in images if patient_of(image) in held],
    )


def _drawn(patients: list[Hashable], chance: np.random.Generator | int) -> list[Hashable]:
    if isinstance(chance, int):
        return sorted(patients, key=lambda p: hashlib.sha256(ascii((chance, p)).encode()).digest())
    return [patients[index] for index in chance.permutation(len(patients))]
