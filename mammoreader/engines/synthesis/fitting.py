"""Training a generator by any recipe, and what is stored of it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import torch

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.runtime import Predictor, TorchPredictor
from mammoreader.engines.synthesis.adversarial import LEARNING_RATE, Adversaries
from mammoreader.engines.synthesis.anatomy.population import fit_population
from mammoreader.engines.synthesis.anatomy.recipe import AnatomicalTrainee
from mammoreader.engines.synthesis.appearance import looks_of
from mammoreader.engines.synthesis.conditions import (
    SampleCondition,
    drawing_chances,
    one_hot,
    vocabulary,
)
from mammoreader.engines.synthesis.denoising import denoise
from mammoreader.engines.synthesis.drawing import Drawing, FromLatents, FromSketches
from mammoreader.engines.synthesis.harmonised import stacked
from mammoreader.engines.synthesis.improved_recipe import ImprovedTrainee
from mammoreader.engines.synthesis.model import GeneratorModel, squared
from mammoreader.engines.synthesis.paper_recipe import PaperTrainee
from mammoreader.engines.synthesis.settings import (
    ANATOMICAL,
    IMPROVED,
    PAPER,
    GeneratorRecipe,
    TrainingSettings,
)
from mammoreader.engines.synthesis.sheets import resized, sheet
from mammoreader.engines.synthesis.training_data import GeneratorData
from mammoreader.engines.training import History, TrainingPlan, train
from mammoreader.engines.weights import Arrays, load_weights, weights_of
from mammoreader.progress import Progress

PAPER_SHEET_EPOCHS = (1, 2, 3, 45, 50, 99, 100)
_SHEETS_A_RUN = 20
_SHEETS = {PAPER.name: (64, 8), IMPROVED.name: (24, 6), ANATOMICAL.name: (8, 4)}
"""Samples and columns."""
_LARGEST_TILE = 512


def fit_generator(
    data: GeneratorData,
    conditions: Sequence[SampleCondition],
    settings: TrainingSettings,
    checkpoint: Path,
    base: GeneratorModel | None,
    on_sheet: Callable[[int, Image], None],
    progress: Progress,
) -> tuple[dict[str, Arrays], History]:
    """Now and then `on_sheet` is shown the same seeds' samples."""
    recipe, terms = settings.chosen_recipe(), vocabulary(conditions)
    labels, chances = one_hot(conditions, terms), drawing_chances(conditions)
    rate = LEARNING_RATE / 2 if base else LEARNING_RATE
    torch.manual_seed(settings.seed)
    stored: dict[str, Arrays] = {}
    trainee: PaperTrainee | ImprovedTrainee | AnatomicalTrainee
    drawing: Drawing
    if recipe is ANATOMICAL:
        looks, layouts = looks_of(conditions), [breast.layout for breast in data.breasts]
        numbers = [looks.index((condition.source, condition.view)) for condition in conditions]
        stored["layouts"] = fit_population(layouts, numbers, settings.seed)
        drawing = FromSketches(conditions, stored["layouts"])
        trainee = AnatomicalTrainee(data.breasts, labels, chances, settings.seed, rate)
    elif recipe is PAPER:
        denoised = [denoise(each.image, settings.denoise or "median") for each in data.training]
        small = resized(denoised, PAPER.sizes[0])
        drawing = FromLatents(conditions, recipe, PAPER.sizes[0])
        trainee = PaperTrainee(small, labels, settings.loss or "cross-entropy", settings.seed)
    else:
        images = stacked(data.training)
        symmetric = np.array([settings.patches or c.view == "CC" for c in conditions])
        drawing = FromLatents(conditions, recipe, images.shape[-1])
        trainee = ImprovedTrainee(images, labels, chances, symmetric, rate)
    if base and isinstance(trainee, Adversaries):
        _inherit(trainee, base, terms)

    steps = settings.step_count(len(data.training), fine_tuning=base is not None)
    an_epoch = recipe.steps_an_epoch(len(data.training))
    interval = max(1, steps // an_epoch // _SHEETS_A_RUN)

    def show(history: History) -> None:
        network = TorchPredictor(
            drawing.taking_orders(trainee.keepsakes["weights"]), trainee.device.type
        )
        on_sheet(-(-history.steps // an_epoch), _preview(network, drawing, conditions, recipe))

    def after_step(history: History) -> None:
        epoch, within = divmod(history.steps, an_epoch)
        in_paper = recipe is PAPER and epoch in PAPER_SHEET_EPOCHS
        if not within and (in_paper or epoch % interval == 0):
            show(history)

    plan = TrainingPlan(steps, settings.seed, settings.minutes, "Training the generator")
    history = train(trainee, plan, checkpoint, progress, after_step)
    show(history)
    return stored | {name: weights_of(part) for name, part in trainee.keepsakes.items()}, history


def _preview(
    predict: Predictor,
    drawing: Drawing,
    conditions: Sequence[SampleCondition],
    recipe: GeneratorRecipe,
) -> Image:
    count, columns = _SHEETS[recipe.name]
    rng = np.random.default_rng(0)
    spread = np.linspace(0, len(conditions) - 1, count).astype(int)
    orders = (drawing.order(rng, conditions[index]) for index in spread)
    pictures = [squared(predict(*order.inputs)[0][0, 0]) for order in orders]
    return sheet(resized(pictures, min(len(pictures[0]), _LARGEST_TILE)), columns)


def _inherit(trainee: Adversaries[Any], base: GeneratorModel, terms: Sequence[str]) -> None:
    """Start from a trained model. A value it never met starts as the mean of its attribute's."""
    transfer = np.array([_blend(term, base.terms) for term in terms])
    generator = base.folder.arrays("weights")
    generator["embedding"] = _relabelled(generator["embedding"], transfer, 0)
    critics = base.folder.arrays("discriminators")
    for key in [key for key in critics if "verdict" in key]:
        critics[key] = _relabelled(critics[key], transfer, 1)
    # A model for a larger size has one more detail stage, which starts afresh.
    for network in (trainee.generator, trainee.average):
        load_weights(network, generator, strict=False)
    load_weights(trainee.critics, critics)


def _relabelled(rows: npt.NDArray[Any], transfer: npt.NDArray[Any], first: int) -> npt.NDArray[Any]:
    """The labels' rows begin at `first`. The others stay as they are."""
    before, labels, after = np.split(rows, [first, first + transfer.shape[1]])
    return np.concatenate([before, transfer @ labels, after])


def _blend(term: str, known: Sequence[str]) -> npt.NDArray[np.float64]:
    attribute = term.partition("=")[0] + "="
    shares = [other == term if term in known else other.startswith(attribute) for other in known]
    return np.asarray(np.divide(shares, sum(shares)))
