"""How the segmenting network learns from patches."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.bac.patches import LEVELS_PER_UNIT, Patches
from mammoreader.engines.bac.simulator import CALCIFIED, UNSURE
from mammoreader.engines.muon import Muon
from mammoreader.engines.training import (
    Part,
    TrainingStep,
    best_device,
    mixed_precision,
    set_learning_rate,
)

BATCH = 6


class SegmentationLearner:
    """Muon for the kernels and AdamW for the rest; `pace` scales both learning rates."""

    def __init__(self, network: nn.Module, pace: float) -> None:
        self._device = best_device()
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        kernels = [each for each in network.parameters() if _is_kernel(each)]
        others = [each for each in network.parameters() if not _is_kernel(each)]
        self._muon = Muon(kernels, momentum=0.9, nesterov=True, weight_decay=0.03)
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)
        self._pace = pace

    @property
    def parts(self) -> dict[str, Part]:
        return {"network": self._network, "muon": self._muon, "adam": self._adam}

    def step(self, step: TrainingStep, patches: Patches) -> dict[str, float]:
        pace = self._pace * min((step.index + 1) / 30, 1, (1 - step.fraction) / 0.8)
        set_learning_rate(self._muon, 0.015 * pace)
        set_learning_rate(self._adam, 0.007 * pace)
        inputs, labels = self._batch(step.rng, patches)
        self._network.train().zero_grad()
        with mixed_precision(self._device):
            logits = self._network(inputs)
        loss = _loss(logits.float(), labels)
        torch.autograd.backward(loss)
        self._muon.step()
        self._adam.step()
        return {"segmentation": loss.item()}

    def _batch(self, rng: np.random.Generator, patches: Patches) -> tuple[Tensor, Tensor]:
        inputs, labels = [], []
        for index in rng.integers(len(patches.inputs), size=BATCH):
            turns, mirror = int(rng.integers(4)), int(rng.choice([-1, 1]))
            gain = np.float32(rng.uniform(0.85, 1.15) / LEVELS_PER_UNIT)
            inputs.append(np.rot90(patches.inputs[index], turns)[::mirror] * gain)
            labels.append(np.rot90(patches.labels[index], turns)[::mirror])
        images = torch.from_numpy(np.array(inputs)[:, None]).to(self._device)
        truth = torch.from_numpy(np.array(labels)[:, None]).to(self._device)
        return images.contiguous(memory_format=torch.channels_last), truth


def _is_kernel(weight: Tensor) -> bool:
    return weight.ndim == 4 and len(weight) > 1


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy plus the batch's soft Dice loss, over the pixels whose truth is known."""
    truth, known = (labels == CALCIFIED).float(), (labels != UNSURE).float()
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, known)
    found = torch.sigmoid(logits) * known
    dice = (2 * (found * truth).sum() + 1) / (found.sum() + truth.sum() + 1)
    return 8 * entropy + 1 - dice
