"""A trained generator: drawing samples, and what it remembers of its training images."""

import threading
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
from mammoreader.engines.synthesis.conditions import SampleCondition, in_every_class, vocabulary
from mammoreader.engines.synthesis.drawing import Drawing, FromLatents, FromSketches, Order
from mammoreader.engines.synthesis.settings import ANATOMICAL, RECIPES, require_seed
from mammoreader.engines.weights import Arrays, load_weights
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.imaging.shapes import Shape
from mammoreader.locations import shipped_model
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from torch import nn

_PAINTING = threading.Semaphore(3)  # Each pass at 1024 pixels holds most of a gigabyte.


@dataclass(frozen=True)
class Sample:
    """Sample `index` of a `seed`. With the model and the condition, they fix the image."""

    image: Image
    condition: SampleCondition
    seed: int
    index: int
    spacing_mm: float | None = None
    lesion: Shape | None = None
    """The mass that was drawn into a benign or malignant sample."""


class GeneratorModel:
    """Safe to call from several threads."""

    def __init__(self, folder: ModelFolder[GeneratorCard]) -> None:
        self.folder, card = folder, folder.card
        self.size, self.recipe = card.input.size, RECIPES[card.recipe]
        self.identity = f"{card.name} ({folder.weights_hash[:12]})"
        self.harmonising = Harmonising(patches=card.input.patches)
        learnt = [
            SampleCondition(row.label, row.view, row.technology, row.source)
            for row in card.conditions
            for _ in range(row.images)
        ]
        self.conditions = learnt + (in_every_class(learnt) if self.recipe is ANATOMICAL else [])
        """One for each training image, so that drawing from them gives the training mix."""
        self.terms = vocabulary(learnt)
        self._drawing: Drawing = (
            FromSketches(learnt, folder.arrays("layouts"))
            if self.recipe is ANATOMICAL
            else FromLatents(learnt, self.recipe, self.size)
        )
        exact = self.recipe is not ANATOMICAL  # Only that one is large enough to gain by bfloat16.
        self._predict = load_predictor(
            folder.weights_hash, self.network, self._drawing.shapes, exact=exact, threads=1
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
        condition, order = self.order(seed, index, among or self.conditions)
        with _PAINTING:
            (picture,) = self._predict(*order.inputs)
        image = squared(picture[0, 0])
        return Sample(image, condition, seed, index, order.spacing_mm, order.lesion)

    def order(
        self, seed: int, index: int, among: Sequence[SampleCondition]
    ) -> tuple[SampleCondition, Order]:
        require_seed(seed)
        rng = np.random.default_rng([index, seed])
        condition = among[int(rng.random() * len(among))]
        return condition, self._drawing.order(rng, condition)

    def network(self) -> "nn.Module":
        """The torch module that takes an order's inputs."""
        generator = self._drawing.generator()
        load_weights(generator, self.folder.arrays())
        return self._drawing.taking_orders(generator).eval()


def open_generator(path: str | Path | None = None) -> GeneratorModel:
    """The generator in this folder, or the shipped one."""
    return shared_model(GeneratorModel, open_folder(path or shipped_model("dcgan"), GeneratorCard))


def squared(picture: npt.NDArray[np.float32]) -> Image:
    """In eight bits, and with the air that a narrow breast's picture leaves out."""
    grey = np.asarray(np.rint(picture.clip(0, 1) * 255), np.uint8)
    return np.pad(grey, ((0, 0), (0, grey.shape[0] - grey.shape[1])))
