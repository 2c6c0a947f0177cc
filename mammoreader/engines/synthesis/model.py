"""A trained generator: drawing samples, and what it remembers of its training images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.model_folder import ModelFolder, open_folder, shared_model
from mammoreader.engines.runtime import load_predictor
from mammoreader.engines.synthesis.card import GeneratorCard
from mammoreader.engines.synthesis.conditions import SampleCondition, one_hot, vocabulary
from mammoreader.engines.synthesis.settings import PAPER, RECIPES, require_seed
from mammoreader.engines.weights import Arrays, load_weights
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.locations import shipped_model
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Sample:
    """Sample `index` of a `seed`. With the model and the condition, they fix the image."""

    image: Image
    condition: SampleCondition
    seed: int
    index: int


class GeneratorModel:
    """Safe to call from several threads."""

    def __init__(self, folder: ModelFolder[GeneratorCard]) -> None:
        self.folder, card = folder, folder.card
        self.size, self.recipe = card.input.size, RECIPES[card.recipe]
        self.identity = f"{card.name} ({folder.weights_hash[:12]})"
        self.harmonising = Harmonising(patches=card.input.patches)
        self.conditions = [
            SampleCondition(row.label, row.view, row.technology, row.source)
            for row in card.conditions
            for _ in range(row.images)
        ]
        """One for each training image, so that drawing from them gives the training mix."""
        self.terms = vocabulary(self.conditions)
        # The latent vector, then the noise maps, whose areas add up to less than twice the image's.
        noise = 0 if self.recipe is PAPER else 2 * self.size**2
        self._random_count = self.recipe.latent_size + noise
        shapes = [(1, self._random_count), (1, len(self.terms))]
        self._predict = load_predictor(
            folder.weights_hash, self.network, shapes, exact=True, threads=1
        )

    @cached_property
    def memory(self) -> Arrays:
        """The training images' `fingerprints`, their `class_means`, and the `discriminant`."""
        return self.folder.arrays("memory")

    def class_mean(self, label: str) -> npt.NDArray[np.float32]:
        labels = sorted({condition.label for condition in self.conditions})
        return np.asarray(self.memory["class_means"][labels.index(label)], np.float32)

    def as_shown(self, images: Sequence[Image] | Image) -> Image:
        """Samples as a study would show them. A stray speck in the air could hide a copy."""

        def shown(image: Image) -> Image:
            return harmonise(image / np.float32(255), self.size, self.harmonising)

        return np.array(list(in_parallel(shown, list(images))), np.uint8)

    def samples(
        self,
        count: int,
        seed: int,
        among: Sequence[SampleCondition] | None = None,
        progress: Progress = silent,
    ) -> Iterator[Sample]:
        def draw(index: int) -> Sample:
            return self.sample(seed, index, among)

        return in_parallel(draw, range(count), "Generating", progress)

    def sample(
        self, seed: int, index: int, among: Sequence[SampleCondition] | None = None
    ) -> Sample:
        """Each sample has its own random stream and its own pass through the network."""
        condition, inputs = self.inputs(seed, index, among or self.conditions)
        (picture,) = self._predict(*inputs)
        return Sample(to_bytes(picture[0, 0]), condition, seed, index)

    def inputs(
        self, seed: int, index: int, among: Sequence[SampleCondition]
    ) -> tuple[SampleCondition, list[npt.NDArray[np.float32]]]:
        require_seed(seed)
        rng = np.random.default_rng([index, seed])
        condition = among[int(rng.random() * len(among))]
        randomness = rng.standard_normal((1, self._random_count), np.float32)
        return condition, [randomness, one_hot([condition], self.terms)]

    def network(self) -> "nn.Module":
        """The torch module that takes `inputs`."""
        from mammoreader.engines.synthesis.networks import FromRandomness, Generator
        from mammoreader.engines.synthesis.paper_recipe import PaperGenerator

        labels = len(self.terms)
        generator = PaperGenerator(labels) if self.recipe is PAPER else Generator(labels, self.size)
        load_weights(generator, self.folder.arrays())
        return FromRandomness(generator, self.recipe.latent_size).eval()


def open_generator(path: str | Path | None = None) -> GeneratorModel:
    """The generator in this folder, or the shipped one."""
    return shared_model(GeneratorModel, open_folder(path or shipped_model("dcgan"), GeneratorCard))


def to_bytes(picture: npt.NDArray[np.float32]) -> Image:
    return np.asarray(np.rint(picture.clip(0, 1) * 255), np.uint8)
