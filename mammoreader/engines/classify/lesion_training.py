"""Teaching the lesion-attention network from classes, and from lesion masks where there are any."""

import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines import transformer
from mammoreader.engines.backbone import load_backbone
from mammoreader.engines.classify.cases import Case, balancing_weights, truth_of
from mammoreader.engines.classify.fitting import weighted_loss
from mammoreader.engines.classify.lesion_canvas import CANVAS, canvas_of
from mammoreader.engines.classify.lesion_network import (
    LesionNetwork,
    TunedBranch,
    log_attention,
    pooled,
    tissue_of,
)
from mammoreader.engines.classify.method import FitOptions
from mammoreader.engines.training import (
    Batches,
    Part,
    TrainingPlan,
    TrainingStep,
    best_device,
    descend,
    mixed_precision,
    train,
)
from mammoreader.engines.weights import load_weights, weights_of
from mammoreader.imaging.breast import Picture
from mammoreader.outputs import new_file
from mammoreader.progress import Progress, tracked

EPOCHS = 16
_HEAD_EPOCHS = 9
_BATCH = 16
_VARIANTS = 3  # altered copies of each image whose frozen features are kept
_MOST_KEPT = 8_000  # copies, at 0.7 MB each
_LESION_SHARE = 0.5
Draw = Callable[[NDArray[np.int64], TrainingStep], tuple[Tensor, Tensor, Tensor]]
"""Gives a branch's input, the tissue and the lesions for the chosen cases."""


def fit_lesion_network(cases: Sequence[Case], options: FitOptions, progress: Progress) -> nn.Module:
    """The branches learn apart, so that they make different mistakes."""
    torch.manual_seed(options.seed)
    network = LesionNetwork()
    network.tuned = TunedBranch(load_backbone())
    load_transformer(network, options.weights)
    network.to(best_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    with tempfile.TemporaryDirectory() as scratch:
        _fit_head(
            network,
            cases,
            options,
            options.run.workspace if options.run else Path(scratch),
            progress,
        )
    _fine_tune(network.tuned, cases, options, progress)
    return network.eval()


def load_transformer(network: nn.Module, published: Path | None) -> None:
    """Give the network's `transformer` its pretrained weights."""
    if published:
        network.transformer = transformer.from_published(published)
        # The head must learn from the weights as they will be stored.
        load_weights(network.get_submodule("transformer"), weights_of(network), "transformer.")
    else:
        network.transformer = transformer.shipped_transformer()


def _fit_head(
    network: LesionNetwork,
    cases: Sequence[Case],
    options: FitOptions,
    folder: Path,
    progress: Progress,
) -> None:
    epochs = min(options.epochs or _HEAD_EPOCHS, _HEAD_EPOCHS)
    variants = max(1, min(_VARIANTS, epochs, _MOST_KEPT // len(cases)))
    kept = _frozen_features(network, cases, variants, options.seed, folder, progress)

    def draw(chosen: NDArray[np.int64], step: TrainingStep) -> tuple[Tensor, Tensor, Tensor]:
        rows = kept[step.rng.integers(variants, size=len(chosen)), chosen]
        maps = torch.from_numpy(rows).to(best_device()).permute(0, 3, 1, 2)
        return maps[:, :-2].float(), maps[:, -2:-1].float(), maps[:, -1:].float()

    rates = [(network.frozen_head, 3e-3)]
    trainee = _Branch(network.frozen_head, rates, draw, cases, options.seed)
    plan = TrainingPlan(epochs * trainee.batches.per_epoch, options.seed, stage="Training the head")
    train(trainee, plan, options.checkpoint("head"), progress)


def _frozen_features(
    network: LesionNetwork,
    cases: Sequence[Case],
    variants: int,
    seed: int,
    folder: Path,
    progress: Progress,
) -> NDArray[np.float16]:
    """On disk, by variant and case: the features of each cell, then its tissue and its lesion."""
    path = folder / "features.npy"
    shape = (variants, len(cases), *transformer.GRID, transformer.CHANNELS + 2)
    if not path.exists():
        with new_file(path) as scratch:
            kept = np.lib.format.open_memmap(scratch, "w+", np.float16, shape)
            starts = [
                (copy, start) for copy in range(variants) for start in range(0, len(cases), 4)
            ]
            for copy, start in tracked(starts, "Measuring images", progress):
                rng = np.random.default_rng([seed, copy, start]) if copy else None
                images, lesions = _canvases(cases[start : start + 4], rng)
                with torch.inference_mode(), mixed_precision(best_device()):
                    features = network.transformer(images)
                cells = [_on_grid(part, features) for part in (tissue_of(images), lesions)]
                maps = torch.cat([features.float(), *cells], 1).permute(0, 2, 3, 1)
                kept[copy, start : start + 4] = maps.half().cpu().numpy()
            del kept  # Windows cannot rename a mapped file.
    return np.asarray(np.load(path, mmap_mode="r"))


def _fine_tune(
    branch: TunedBranch, cases: Sequence[Case], options: FitOptions, progress: Progress
) -> None:
    def draw(chosen: NDArray[np.int64], step: TrainingStep) -> tuple[Tensor, Tensor, Tensor]:
        images, lesions = _canvases([cases[index] for index in chosen], step.rng)
        return images, tissue_of(images), lesions

    rates = [(branch.backbone.layer2, 1e-3), (branch.backbone.layer3, 1e-3), (branch.head, 3e-3)]
    trainee = _Branch(branch, rates, draw, cases, options.seed)
    steps = (options.epochs or EPOCHS) * trainee.batches.per_epoch
    plan = TrainingPlan(steps, options.seed, stage="Fine-tuning")
    train(trainee, plan, options.checkpoint("tuned"), progress)


@dataclass
class _Branch:
    network: nn.Module
    rates: Sequence[tuple[nn.Module, float]]
    draw: Draw
    cases: Sequence[Case]
    seed: int

    def __post_init__(self) -> None:
        groups = [{"params": list(part.parameters())} for part, _ in self.rates]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
        self.batches = Batches(len(self.cases), _BATCH, self.seed)
        self.truth = torch.tensor(truth_of(self.cases), device=best_device())
        self.weights = torch.tensor(balancing_weights(self.cases), device=best_device())
        self.parts: dict[str, Part] = {"network": self.network, "optimiser": self.optimiser}

    def step(self, step: TrainingStep) -> Mapping[str, float]:
        pace = min(0.04 + step.fraction / 0.15, 1) * (1 + math.cos(math.pi * step.fraction)) / 2
        for group, (_, rate) in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * pace
        self.network.train()
        if isinstance(self.network, TunedBranch):
            self.network.backbone.bn1.eval()
            self.network.backbone.layer1.eval()
        chosen = self.batches.at(step.index)
        inputs, tissue, lesions = self.draw(chosen, step)
        with mixed_precision(best_device()):
            maps = self.network(inputs)
        loss = _loss(maps.float(), tissue, lesions, self.truth[chosen], self.weights[chosen])
        return {"class and place": descend(self.optimiser, loss)}


def _loss(maps: Tensor, tissue: Tensor, lesions: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Attention should fall on the mask, and the class should follow from either of them."""
    tissue, lesions = _on_grid(tissue, maps), _on_grid(lesions, maps)
    area = lesions.sum((1, 2, 3), keepdim=True)
    marked, place = area.flatten() > 0, lesions / area.clamp(min=1e-6)
    attention = log_attention(maps)
    return (
        _LESION_SHARE * -(place * attention).sum((1, 2, 3)).mean()
        + weighted_loss(pooled(maps, attention.exp(), tissue), truth, weights)
        + weighted_loss(pooled(maps, place, tissue), truth, weights * marked)
    )


def _on_grid(images: Tensor, maps: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(images, (maps.shape[2], maps.shape[3]))


def _canvases(cases: Sequence[Case], rng: np.random.Generator | None) -> tuple[Tensor, Tensor]:
    """Images and lesions in 0..1; with `rng`, turned, shifted, scaled, mirrored and relit."""
    rows, columns = CANVAS
    pairs = []
    for case in cases:
        lesion: Picture = np.zeros_like(case.view.pixels) if case.lesion is None else case.lesion
        image: Picture
        image, lesion = (canvas_of(part) / np.float32(255) for part in (case.view.pixels, lesion))
        if rng:
            angle, scale = rng.uniform(-15, 15), rng.uniform(0.85, 1.1)
            move = np.array(cv2.getRotationMatrix2D((columns / 3, rows / 2), angle, scale), float)
            move[:, 2] += rng.uniform(-12, 12, 2)
            if rng.random() < 0.5:
                move[1] = np.array([0, 0, rows]) - move[1]
            image, lesion = (
                cv2.warpAffine(part, move, (columns, rows)) for part in (image, lesion)
            )
            image = image ** math.exp(rng.uniform(-0.25, 0.25)) * rng.uniform(0.85, 1.1)
        pairs.append((image, lesion))
    batch = torch.from_numpy(np.array(pairs, np.float32)).to(best_device())
    return batch[:, :1], batch[:, 1:]
