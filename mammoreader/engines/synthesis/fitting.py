"""Training a generator by either recipe, and what is stored of it."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.conditions import (
    SampleCondition,
    drawing_chances,
    one_hot,
    vocabulary,
)
from mammoreader.engines.synthesis.denoising import denoise
from mammoreader.engines.synthesis.improved_recipe import LEARNING_RATE, ImprovedTrainee
from mammoreader.engines.synthesis.model import GeneratorModel
from mammoreader.engines.synthesis.paper_recipe import PaperTrainee
from mammoreader.engines.synthesis.settings import PAPER, RECIPES, TrainingSettings
from mammoreader.engines.synthesis.sheets import resized, sheet
from mammoreader.engines.training import History, TrainingPlan, mixed_precision, train
from mammoreader.engines.weights import Arrays, load_weights, weights_of
from mammoreader.progress import Progress

PAPER_SHEET_EPOCHS = (1, 2, 3, 45, 50, 99, 100)
_SHEETS_A_RUN = 20


def fit_generator(
    images: Image,
    conditions: Sequence[SampleCondition],
    settings: TrainingSettings,
    checkpoint: Path,
    base: GeneratorModel | None,
    on_sheet: Callable[[int, Image], None],
    progress: Progress,
) -> tuple[dict[str, Arrays], History]:
    """Train on harmonised images. Now and then `on_sheet` is shown the same seeds' samples."""
    terms = vocabulary(conditions)
    labels = one_hot(conditions, terms)
    torch.manual_seed(settings.seed)
    trainee: PaperTrainee | ImprovedTrainee
    if settings.recipe == PAPER.name:
        denoised = [denoise(image, settings.denoise or "median") for image in images]
        small = resized(denoised, PAPER.sizes[0])
        trainee = PaperTrainee(small, labels, settings.loss or "cross-entropy", settings.seed)
    else:
        symmetric = np.array([settings.patches or c.view == "CC" for c in conditions])
        rate = LEARNING_RATE / 2 if base else LEARNING_RATE
        trainee = ImprovedTrainee(images, labels, drawing_chances(conditions), symmetric, rate)
        if base:
            _inherit(trainee, base, terms)

    steps = settings.step_count(len(images), fine_tuning=base is not None)
    an_epoch = RECIPES[settings.recipe].steps_an_epoch(len(images))
    interval = max(1, steps // an_epoch // _SHEETS_A_RUN)

    def show(history: History) -> None:
        on_sheet(-(-history.steps // an_epoch), _preview(trainee, labels, settings))

    def after_step(history: History) -> None:
        epoch, within = divmod(history.steps, an_epoch)
        in_paper = settings.recipe == PAPER.name and epoch in PAPER_SHEET_EPOCHS
        if not within and (in_paper or epoch % interval == 0):
            show(history)

    plan = TrainingPlan(steps, settings.seed, settings.minutes, "Training the generator")
    history = train(trainee, plan, checkpoint, progress, after_step)
    show(history)
    return {name: weights_of(part) for name, part in trainee.keepsakes.items()}, history


@torch.no_grad()
def _preview(
    trainee: PaperTrainee | ImprovedTrainee,
    labels: npt.NDArray[np.float32],
    settings: TrainingSettings,
) -> Image:
    count, columns = (64, 8) if settings.recipe == PAPER.name else (24, 6)
    rng = np.random.default_rng(0)

    def normal(*shape: int) -> torch.Tensor:
        return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(trainee.device)

    spread = torch.from_numpy(labels[np.linspace(0, len(labels) - 1, count).astype(int)])
    with mixed_precision(trainee.device):
        pictures = trainee.keepsakes["weights"].eval()(
            normal(count, RECIPES[settings.recipe].latent_size),
            spread.to(trainee.device),
            lambda side: normal(count, 1, side, side),
        )
    return sheet((pictures[:, 0].clamp(0, 1) * 255).round().byte().cpu().numpy(), columns)


def _inherit(trainee: ImprovedTrainee, base: GeneratorModel, terms: Sequence[str]) -> None:
    """Start from a trained model. A value it never met starts as the mean of its attribute's."""
    transfer = np.array([_blend(term, base.terms) for term in terms])
    generator = base.folder.arrays("weights")
    generator["embedding"] = transfer @ generator["embedding"]
    critics = base.folder.arrays("discriminators")
    for key in [key for key in critics if ".verdict." in key]:
        critics[key] = np.concatenate([critics[key][:1], transfer @ critics[key][1:]])
    # A model for a larger size has one more detail stage, which starts afresh.
    for network in (trainee.generator, trainee.average):
        load_weights(network, generator, strict=False)
    load_weights(trainee.critics, critics)


def _blend(term: str, known: Sequence[str]) -> npt.NDArray[np.float64]:
    attribute = term.partition("=")[0] + "="
    shares = [other == term if term in known else other.startswith(attribute) for other in known]
    return np.asarray(np.divide(shares, sum(shares)))
