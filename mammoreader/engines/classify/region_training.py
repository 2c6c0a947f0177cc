"""Teaching the finder, on patches and then on whole breasts, and the judges on its proposals."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.backbone import load_backbone
from mammoreader.engines.classify.cases import Case, balancing_weights
from mammoreader.engines.classify.lesion_training import load_transformer
from mammoreader.engines.classify.method import FitOptions
from mammoreader.engines.classify.region_canvas import CELL, CROP, canvas_of
from mammoreader.engines.classify.region_network import (
    Finder,
    RegionNetwork,
    ResidualJudge,
    TransformerJudge,
    peaks,
)
from mammoreader.engines.classify.region_windows import MarkedBreast, marked_breast, window
from mammoreader.engines.eight_bits import largest_inputs
from mammoreader.engines.runtime import Floats
from mammoreader.engines.training import (
    Part,
    TrainingPlan,
    TrainingStep,
    best_device,
    descend,
    mixed_precision,
    train,
)
from mammoreader.errors import UserError
from mammoreader.progress import Progress, tracked

EPOCHS = 16
_LEAST_MASKS = 4
_PATCH, _PATCHES_A_STEP, _ON_PATCHES_UNTIL = (192, 192), 32, 0.5
_WHOLE, _WHOLE_A_STEP = (624, 336), 8
_SQUARES_A_STEP, _LESIONS_A_STEP = 32, 21
_LESION_WEIGHT = 4.0  # A false peak covers about this many cells.
_USUAL_CORE = 30  # pixels across. Wider lesions are mostly whole regions, and teach less.
_MEASURED_BREASTS = 24
_Loss = Callable[[TrainingStep], Mapping[str, Tensor]]
_Judge = Callable[[Tensor], tuple[Tensor, Tensor]]


def fit_region_network(cases: Sequence[Case], options: FitOptions, progress: Progress) -> nn.Module:
    """An image that is not normal, and has no mask, would teach that its lesion is none."""
    usable = [case for case in cases if case.lesion is not None or case.normal]
    breasts = [marked_breast(case) for case in tracked(usable, "Preparing", progress)]
    if sum(bool(breast.cores) for breast in breasts) < _LEAST_MASKS:
        raise UserError(
            f"lesion-regions needs the lesions of {_LEAST_MASKS} or more training images marked. "
            "Add masks, or choose --method lesion-attention, which learns from classes alone."
        )
    torch.manual_seed(options.seed)
    network = RegionNetwork()
    load_transformer(network, options.weights)
    finder = network.finder = Finder(load_backbone())
    adapted = network.transformer_judge = TransformerJudge(network.transformer)
    residual = network.residual_judge = ResidualJudge(load_backbone())
    network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    lessons = _Lessons(breasts)
    steps = (options.epochs or EPOCHS) * math.ceil(len(breasts) / _PATCHES_A_STEP)

    def teach(name: str, learner: _Learner, count: int, seed: int = options.seed) -> None:
        plan = TrainingPlan(count, seed, stage=f"Training the {name}")
        train(learner, plan, options.checkpoint(name.replace(" ", "-")), progress)
        learner.network.eval()

    teach("finder", _fine_tuning(finder, partial(lessons.finder_loss, finder)), 3 * steps)
    for breast in tracked(breasts, "Looking for false regions", progress):
        _note_deceptive_places(finder, breast)
    loss = partial(lessons.judge_loss, partial(adapted, network.transformer))
    teach("first judge", _Learner(adapted, [(adapted, 6e-4)], loss), 3 * steps // 2)
    learner = _fine_tuning(residual, partial(lessons.judge_loss, residual))
    teach("second judge", learner, 2 * steps, options.seed + 1)

    spread = breasts[:: math.ceil(len(breasts) / _MEASURED_BREASTS)]
    with torch.no_grad(), mixed_precision(best_device()):
        network.largest_inputs = largest_inputs(network.eval(), map(_canvas, spread))
    return network


@dataclass
class _Learner:
    network: nn.Module
    rates: Sequence[tuple[nn.Module, float]]
    loss: _Loss
    frozen: Sequence[nn.Module] = ()

    def __post_init__(self) -> None:
        groups = [{"params": list(part.parameters())} for part, _ in self.rates]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
        self.parts: dict[str, Part] = {"network": self.network, "optimiser": self.optimiser}

    def step(self, step: TrainingStep) -> Mapping[str, float]:
        pace = min(0.04 + step.fraction / 0.06, 1, (1 - step.fraction) / 0.6)
        for group, (_, rate) in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * pace
        self.network.train()
        for part in self.frozen:
            part.eval()
        losses = self.loss(step)
        descend(self.optimiser, torch.stack(list(losses.values())).sum())
        return {name: loss.item() for name, loss in losses.items()}


def _fine_tuning(network: Finder | ResidualJudge, loss: _Loss) -> _Learner:
    backbone = network.backbone
    heads = nn.ModuleList(part for part in network.children() if part is not backbone)
    rates = [(nn.ModuleList([backbone.layer2, backbone.layer3]), 8e-4), (heads, 2e-3)]
    return _Learner(network, rates, loss, frozen=[backbone.bn1, backbone.layer1])


class _Lessons:
    """Draws each step's windows, and gives the losses on them."""

    def __init__(self, breasts: Sequence[MarkedBreast]) -> None:
        self._breasts = breasts
        marked = [breast.case for breast in breasts if breast.cores]
        self._class_weights = dict(zip(marked, balancing_weights(marked), strict=True))
        widths = np.array([max(map(len, each.cores), default=0) for each in breasts]) ** 0.5
        chances = (widths > 0) * np.clip(_USUAL_CORE / (widths + 1), 0.3, 1)
        self._lesion_chances = chances / chances.sum()

    def finder_loss(self, finder: Finder, step: TrainingStep) -> Mapping[str, Tensor]:
        rng = step.rng
        if step.fraction < _ON_PATCHES_UNTIL:
            drawn = [self._patch(rng) for _ in range(_PATCHES_A_STEP)]
        else:
            drawn = [self._whole(rng) for _ in range(_WHOLE_A_STEP)]
        layers, truth, weights = self._batch(drawn)
        with mixed_precision(best_device()):
            maps = finder(layers[:, :1])
        where, what = maps.float().unbind(1)
        _, core, clear = functional.avg_pool2d(layers[:, 1:], CELL).unbind(1)
        place = core / core.sum((1, 2), keepdim=True).clamp(min=0.5)
        present = place.sum((1, 2))
        # Focal losses (Lin et al., 2017): the many cells that are plainly clear count for little.
        missed = place * torch.sigmoid(-where).detach().sqrt() * functional.softplus(-where)
        false = (clear > 0.99) * torch.sigmoid(where) ** 2 * functional.softplus(where)
        lesions = present.sum().clamp(min=1)
        wrong = _cross_entropy((place * what).sum((1, 2)), truth)
        return {
            "place": (_LESION_WEIGHT * missed.sum() + false.sum()) / lesions / 2,
            "class": (wrong * weights * present).sum() / lesions,
        }

    def judge_loss(self, judge: _Judge, step: TrainingStep) -> Mapping[str, Tensor]:
        rng, count = step.rng, _LESIONS_A_STEP
        drawn = [self._around_lesion(rng, (CROP, CROP), 5) for _ in range(count)]
        drawn += [self._false_square(rng) for _ in range(_SQUARES_A_STEP - count)]
        layers, truth, weights = self._batch(drawn)
        with mixed_precision(best_device()):
            verdicts, extents = judge(layers[:, :1])
        lesion, malignant = verdicts.float().unbind(1)
        is_lesion = (torch.arange(len(drawn), device=lesion.device) < count).float()
        masks = functional.adaptive_avg_pool2d(layers[:count, 1], extents.shape[-1])
        return {
            "lesion": _cross_entropy(lesion, is_lesion).mean(),
            "class": (_cross_entropy(malignant, truth) * weights)[:count].mean(),
            "extent": _cross_entropy(extents[:count].float(), masks).mean(),
        }

    def _patch(self, rng: Generator) -> tuple[MarkedBreast, Floats]:
        if rng.random() < 0.6:
            return self._around_lesion(rng, _PATCH, 45)
        breast = self._any(rng)
        return breast, window(rng, breast, rng.choice(breast.anywhere), _PATCH, 180)

    def _whole(self, rng: Generator) -> tuple[MarkedBreast, Floats]:
        breast = self._any(rng)
        centre = np.divide(breast.picture.shape, 2) + rng.normal(0, 25, 2)
        if breast.cores:
            lesion, reach = rng.choice(breast.cores[0]), np.multiply(_WHOLE, 0.33)
            centre = np.clip(centre, lesion - reach, lesion + reach)
        return breast, window(rng, breast, centre, _WHOLE, 20)

    def _around_lesion(
        self, rng: Generator, shape: tuple[int, int], shift: float
    ) -> tuple[MarkedBreast, Floats]:
        breast = self._breasts[rng.choice(len(self._breasts), p=self._lesion_chances)]
        core = breast.cores[rng.integers(len(breast.cores))]
        centre = rng.choice(core) + rng.uniform(-shift, shift, 2)
        return breast, window(rng, breast, centre, shape, 180)

    def _false_square(self, rng: Generator) -> tuple[MarkedBreast, Floats]:
        """The likelier a false place, the more often it is drawn."""
        breast = self._any(rng)
        if not len(breast.deceptive):  # Its lesion covers all that the finder proposes.
            return breast, np.zeros((4, CROP, CROP), np.float32)
        place = breast.deceptive[min(rng.geometric(0.5), len(breast.deceptive)) - 1]
        return breast, window(rng, breast, place + rng.uniform(-6, 6, 2), (CROP, CROP), 180)

    def _any(self, rng: Generator) -> MarkedBreast:
        return self._breasts[int(rng.integers(len(self._breasts)))]

    def _batch(self, drawn: Sequence[tuple[MarkedBreast, Floats]]) -> tuple[Tensor, ...]:
        """The windows' layers, whether each breast is positive, and the weight of its class."""
        cases = [breast.case for breast, _ in drawn]
        parts = (
            [layers for _, layers in drawn],
            [case.positive for case in cases],
            [self._class_weights.get(case, 0) for case in cases],
        )
        return tuple(torch.from_numpy(np.array(p, np.float32)).to(best_device()) for p in parts)


def _cross_entropy(log_odds: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(log_odds, truth, reduction="none")


def _canvas(breast: MarkedBreast) -> Tensor:
    return torch.from_numpy(canvas_of(breast.case.view))[None].to(best_device())


def _note_deceptive_places(finder: Finder, breast: MarkedBreast) -> None:
    canvas = _canvas(breast)
    with torch.inference_mode(), mixed_precision(best_device()):
        cells = torch.stack(peaks(finder(canvas), canvas), 1).cpu().numpy()
    places = np.minimum(cells * CELL + CELL // 2, np.subtract(breast.picture.shape, 1))
    breast.deceptive = places[breast.marks[places[:, 0], places[:, 1], 2] > 0]
