"""The recipes, and what a user may choose about a training run."""

import math
import secrets
from dataclasses import dataclass

from mammoreader.errors import UserError

LATENT_SIZE = 64
PAPER_LATENT_SIZE = 100
PAPER_EPOCHS = 100
LOSSES = ("cross-entropy", "wasserstein")
DENOISERS = ("median", "wavelet", "none")


@dataclass(frozen=True)
class GeneratorRecipe:
    name: str
    sizes: tuple[int, ...]
    batch: int
    latent_size: int
    steps: int = 0
    """The usual length of a run, unless that is counted in epochs."""
    fine_tuning_steps: int = 0

    def steps_an_epoch(self, image_count: int) -> int:
        return math.ceil(image_count / self.batch)


ANATOMICAL = GeneratorRecipe("anatomical", (1024,), 8, LATENT_SIZE, 23_300, 1_500)
IMPROVED = GeneratorRecipe("improved", (256, 512), 16, LATENT_SIZE, 12_000, 3_000)
PAPER = GeneratorRecipe("paper", (64,), 64, PAPER_LATENT_SIZE)
RECIPES = {recipe.name: recipe for recipe in (ANATOMICAL, IMPROVED, PAPER)}


@dataclass(frozen=True)
class TrainingSettings:
    """None takes the recipe's own value. `loss` and `denoise` belong to the paper's recipe."""

    recipe: str | None = None
    size: int | None = None
    steps: int | None = None
    epochs: int | None = None
    minutes: float | None = None
    loss: str | None = None
    denoise: str | None = None
    patches: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        _require_among("recipe", self.recipe, tuple(RECIPES))
        if self.recipe:
            _require_among(f"{self.recipe} recipe's size", self.size, RECIPES[self.recipe].sizes)
        else:
            _require_among("size", self.size, IMPROVED.sizes + ANATOMICAL.sizes)
        if self.patches and self.chosen_recipe() is ANATOMICAL:
            raise UserError("Patches have no outline to draw. Train on them at 256 or 512 pixels.")
        _require_among("loss", self.loss, LOSSES)
        _require_among("denoiser", self.denoise, DENOISERS)
        if self.recipe != PAPER.name and (self.loss or self.denoise):
            raise UserError("A loss or a denoiser can be chosen only with --recipe paper.")
        if self.steps is not None and self.epochs is not None:
            raise UserError("Give the length in steps or in epochs, not both.")
        for name in ("steps", "epochs", "minutes"):
            length = getattr(self, name)
            if length is not None and not length > 0:
                raise UserError(f"The number of {name} must be above zero, not {length}.")
        require_seed(self.seed)

    def chosen_recipe(self, otherwise: GeneratorRecipe = ANATOMICAL) -> GeneratorRecipe:
        """The one named, or the one that has this size, or that can learn patches."""
        if self.recipe:
            return RECIPES[self.recipe]
        if self.size:
            return ANATOMICAL if self.size in ANATOMICAL.sizes else IMPROVED
        return IMPROVED if self.patches else otherwise

    def step_count(self, image_count: int, fine_tuning: bool) -> int:
        recipe = self.chosen_recipe()
        epochs = self.epochs or (PAPER_EPOCHS if recipe is PAPER else 0)
        usual = recipe.fine_tuning_steps if fine_tuning else recipe.steps
        return self.steps or epochs * recipe.steps_an_epoch(image_count) or usual


def fresh_seed() -> int:
    """With a fixed default, a reader who drew samples would see a study's synthetic arm."""
    return secrets.randbelow(10**9)


def require_seed(seed: int) -> None:
    if not 0 <= seed < 2**64:
        raise UserError(f"The seed must be a whole number from 0 to 2^64 - 1, not {seed}.")


def _require_among(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value is not None and value not in choices:
        raise UserError(f"The {name} must be {' or '.join(map(str, choices))}, not {value}.")
