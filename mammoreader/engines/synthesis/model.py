"""A trained generator: drawing samples, and what it remembers of its training images."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Fingerprints, Image, fingerprint
from mammoreader.engines.model_folder import Arrays, open_model
from mammoreader.engines.runtime import Predictor, load_predictor
from mammoreader.engines.synthesis.appearance import fit_discriminant
from mammoreader.engines.synthesis.conditions import Condition, one_hot, vocabulary
from mammoreader.engines.synthesis.settings import PAPER, RECIPES, require_seed
from mammoreader.engines.synthesis.validity import as_vectors
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.locations import shipped_model
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from torch import nn

TASK = "synthesis"


@dataclass(frozen=True)
class Sample:
    """Sample `index` of a `seed`. With the model and the condition, they fix the image."""

    image: Image
    condition: Condition
    seed: int
    index: int


class GeneratorModel:
    def __init__(self, path: str | Path | None = None) -> None:
        self.folder = open_model(path or shipped_model("dcgan"), TASK)
        card = self.folder.card
        self.name: str = card["name"]
        self.size: int = card["input"]["size"]
        self.recipe = RECIPES[card["recipe"]]
        self.harmonising = Harmonising(patches=card["input"]["patches"])
        self.conditions = [
            Condition(row["label"], row["view"], row["technology"], row["source"])
            for row in card["conditions"]
            for _ in range(row["images"])
        ]
        """One for each training image, so that drawing from them gives the training mix."""
        self.terms = vocabulary(self.conditions)
        self._idle_predictors: list[Predictor] = []
        self._loading = threading.Lock()

    @property
    def identity(self) -> str:
        return f"{self.name} ({self.folder.card['files']['weights.safetensors'][:12]})"

    @cached_property
    def memory(self) -> dict[str, npt.NDArray[Any]]:
        """See `remember`."""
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
        among: Sequence[Condition] | None = None,
        progress: Progress = silent,
    ) -> Iterator[Sample]:
        def draw(index: int) -> Sample:
            return self.sample(seed, index, among)

        return in_parallel(draw, range(count), "Generating", progress)

    def sample(self, seed: int, index: int, among: Sequence[Condition] | None = None) -> Sample:
        """Each sample has its own random stream and its own pass through the network."""
        condition, inputs = self.inputs(seed, index, among or self.conditions)
        with self._loading:
            idle = self._idle_predictors
            predict = idle.pop() if idle else self._load_predictor()
        (picture,) = predict(*inputs)
        idle.append(predict)
        return Sample(to_bytes(picture[0, 0]), condition, seed, index)

    def inputs(
        self, seed: int, index: int, among: Sequence[Condition]
    ) -> tuple[Condition, list[npt.NDArray[np.float32]]]:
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
        self.folder.load_into(generator)
        return FromRandomness(generator, self.recipe.latent_size).eval()

    @cached_property
    def _random_count(self) -> int:
        # The latent vector, then the noise maps, whose areas add up to less than twice the image's.
        return self.recipe.latent_size + (0 if self.recipe is PAPER else 2 * self.size**2)

    def _load_predictor(self) -> Predictor:
        self.folder.arrays()  # A missing or damaged file is named before anything is built on it.
        shapes = [(1, self._random_count), (1, len(self.terms))]
        weights = self.folder.path / "weights.safetensors"
        converted = False

        def build() -> "nn.Module":
            nonlocal converted
            converted = True
            return self.network()

        load = partial(load_predictor, weights, build, shapes, exact=True, threads=1)
        predict = load()
        # A fresh conversion rounds a little differently from the stored one that later runs use.
        return load() if converted else predict


def open_generator(path: str | Path | None = None) -> GeneratorModel:
    """As `GeneratorModel`, shared between callers for as long as its files stay the same."""
    folder = open_model(path or shipped_model("dcgan"), TASK)
    return _opened(folder.path.resolve(), *folder.card["files"].values())


@lru_cache(maxsize=4)
def _opened(path: Path, *hashes: str) -> GeneratorModel:
    return GeneratorModel(path)


def to_bytes(picture: npt.NDArray[np.float32]) -> Image:
    return np.asarray(np.rint(picture.clip(0, 1) * 255), np.uint8)


def remember(
    images: Image,
    conditions: Sequence[Condition],
    unharmonised: Fingerprints,
    base: GeneratorModel | None = None,
) -> Arrays:
    """What a model folder keeps of the training images, which is none of their pixels."""
    prints = [fingerprint(images), unharmonised, *([base.memory["fingerprints"]] if base else [])]
    labels = np.array([condition.label for condition in conditions])
    vectors = as_vectors(images)
    means = [vectors[labels == label].mean(0) for label in sorted(set(labels))]
    return {
        "fingerprints": np.concatenate(prints),
        "discriminant": fit_discriminant(images, conditions),
        "class_means": np.array(means, np.float16),
    }
