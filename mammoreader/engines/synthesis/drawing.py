"""From a condition and a random stream to a network's inputs, for each kind of generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import COARSE, MARGIN, Canvas
from mammoreader.engines.synthesis.anatomy.layout import BANDS, FRAME
from mammoreader.engines.synthesis.anatomy.lesions import (
    CLASSES_WITH_A_MASS,
    place_mass,
)
from mammoreader.engines.synthesis.anatomy.overlays import blemishes
from mammoreader.engines.synthesis.anatomy.population import draw_layout
from mammoreader.engines.synthesis.anatomy.sketch import (
    BASE,
    SHARP_PLANES,
    SMOOTH_PLANES,
    finish_for_a_sample,
    sketch,
)
from mammoreader.engines.synthesis.appearance import looks_of
from mammoreader.engines.synthesis.conditions import SampleCondition, one_hot, vocabulary
from mammoreader.engines.synthesis.settings import LATENT_SIZE, PAPER, GeneratorRecipe
from mammoreader.engines.weights import Arrays
from mammoreader.imaging.shapes import Shape

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Order:
    """The network's inputs for one sample, and what is known of the picture beforehand."""

    inputs: list[Floats]
    spacing_mm: float | None = None
    lesion: Shape | None = None


class FromLatents:
    """The paper's and the improved generator take random numbers alone."""

    def __init__(
        self, conditions: Sequence[SampleCondition], recipe: GeneratorRecipe, size: int
    ) -> None:
        self._terms, self._recipe, self._size = vocabulary(conditions), recipe, size
        # The latent vector, then the noise maps, whose areas add up to less than twice the image's.
        count = recipe.latent_size + (0 if recipe is PAPER else 2 * size**2)
        self.shapes: list[tuple[int, ...]] = [(1, count), (1, len(self._terms))]

    def order(self, rng: Generator, condition: SampleCondition) -> Order:
        randomness = rng.standard_normal(self.shapes[0], np.float32)
        return Order([randomness, one_hot([condition], self._terms)])

    def generator(self) -> "nn.Module":
        from mammoreader.engines.synthesis.networks import Generator
        from mammoreader.engines.synthesis.paper_recipe import PaperGenerator

        labels = len(self._terms)
        return PaperGenerator(labels) if self._recipe is PAPER else Generator(labels, self._size)

    def taking_orders(self, generator: "nn.Module") -> "nn.Module":
        from mammoreader.engines.synthesis.networks import FromRandomness

        return FromRandomness(generator, self._recipe.latent_size)


class FromSketches:
    """The anatomical generator paints on a sketch of a layout that is drawn from a population."""

    def __init__(self, conditions: Sequence[SampleCondition], population: Arrays) -> None:
        self._terms, self._looks = vocabulary(conditions), looks_of(conditions)
        self._population = population
        side = FRAME + 2 * MARGIN
        self.shapes: list[tuple[int, ...]] = [
            (1, SHARP_PLANES, side, -side),
            (1, SMOOTH_PLANES, side // COARSE, -side // COARSE),
            (1, 2, side, -side),
            *((1, count) for count in (LATENT_SIZE, len(self._terms), BANDS)),
        ]

    def order(self, rng: Generator, condition: SampleCondition) -> Order:
        look = self._looks.index((condition.source, condition.view))
        canvas = Canvas(layout := draw_layout(self._population, look, rng))
        masses = []
        if condition.label in CLASSES_WITH_A_MASS:
            masses.append(place_mass(rng, canvas, condition.label == "malignant"))
        drawn = sketch(rng, canvas, masses)
        finish_for_a_sample(rng, drawn, canvas, masses)
        if condition.technology == "film":
            drawn.sharp[BASE] += blemishes(rng, canvas)
        randomness = [rng.standard_normal((2, *canvas.shape), np.float32)]
        randomness.append(rng.standard_normal(LATENT_SIZE, np.float32))
        labels = one_hot([condition], self._terms)[0]
        inputs = [drawn.sharp, drawn.smooth, *randomness, labels, layout.texture]
        lesion = drawn.lesion[MARGIN:-MARGIN, MARGIN:-MARGIN]
        return Order(
            [part[None] for part in inputs],
            round(layout.spacing_mm, 3),
            Shape.mask(lesion) if lesion.any() else None,
        )

    def generator(self) -> "nn.Module":
        from mammoreader.engines.synthesis.anatomy.networks import AnatomicalGenerator

        return AnatomicalGenerator(len(self._terms))

    def taking_orders(self, generator: "nn.Module") -> "nn.Module":
        return generator


Drawing = FromLatents | FromSketches
