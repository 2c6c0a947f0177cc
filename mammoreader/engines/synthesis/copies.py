"""Whether a sample copies one of its generator's training images, whole or in part."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mammoreader.engines.fingerprints import Image, fingerprint, near_copies
from mammoreader.engines.part_prints import FRAME, PART_COPY, PartIndex, part_prints
from mammoreader.engines.synthesis.model import GeneratorModel
from mammoreader.engines.weights import Arrays

_PARTS = "part_prints"


def parts_to_remember(images: Sequence[Image] | Image, base: GeneratorModel | None) -> Arrays:
    """For a model folder's memory: of its harmonised training images, and its starting model's."""
    inherited = [base.memory[_PARTS]] if base and _PARTS in base.memory else []
    return {_PARTS: np.concatenate([part_prints(images), *inherited])}


def copies_training(generator: GeneratorModel, drawn: Image, shown: Image) -> bool:
    """`drawn` is a sample in the generator's own frame, and `shown` the same harmonised.

    A model folder that remembers no parts is checked for whole copies alone.
    """
    if near_copies(fingerprint([shown]), generator.memory["fingerprints"])[0]:
        return True
    if _PARTS not in generator.memory or len(drawn) < FRAME:
        return False
    return _index_of(generator).closest(drawn).likeness >= PART_COPY


@lru_cache(maxsize=2)
def _index_of(generator: GeneratorModel) -> PartIndex:
    return PartIndex(generator.memory[_PARTS])
