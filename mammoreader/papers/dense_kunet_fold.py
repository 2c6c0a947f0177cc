"""One fold of the paper's experiment: a U-shaped network's pooled features, then EWPA and MSVM."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.bac.ewpa import EWPA
from mammoreader.engines.bac.msvm import MSVM
from mammoreader.engines.bac.network import DenseKUNet
from mammoreader.engines.training import (
    Part,
    TrainingPlan,
    TrainingStep,
    best_device,
    descend,
    mixed_precision,
    set_learning_rate,
    train,
)
from mammoreader.progress import Progress

SHAPE = (256, 256)
NETWORKS = {"U-Net": (1, False), "Dense-kUNet, k = 1": (1, True), "Dense-kUNet, k = 2": (2, True)}
CLASSIFIERS = ("softmax", "EWPA + softmax", "MSVM", "EWPA + MSVM")
_BATCH = 8
_WIDTHS = (16, 32, 32, 48, 48, 64, 64)
"""Channels at each level, for the paper's six steps down and six up."""


Classes = NDArray[np.intp]


@dataclass(frozen=True)
class Breasts:
    """Images of `SHAPE` in 0..1, lesion masks of half that size, and classes numbered from 0."""

    images: NDArray[np.float32]
    lesions: NDArray[np.bool_]
    classes: Classes
    patients: NDArray[np.str_]

    def __getitem__(self, rows: NDArray[np.intp]) -> "Breasts":
        return Breasts(
            self.images[rows], self.lesions[rows], self.classes[rows], self.patients[rows]
        )


def predict_fold(
    network: str,
    training: Breasts,
    test: Breasts,
    *,
    epochs: int,
    budget: int,
    seed: int,
    progress: Progress,
) -> dict[str, Classes]:
    """Each classifier's predictions for `test`. Nothing is fitted on anything but `training`."""
    torch.manual_seed(seed)
    trainee = _Trainee(*NETWORKS[network], training)
    steps = max(epochs * len(training.images) // _BATCH, 1)
    train(trainee, TrainingPlan(steps, seed, stage=f"Training {network}"), progress=progress)
    known, unknown = trainee.features(training.images), trainee.features(test.images)
    selector = EWPA(budget=budget, random_state=seed).fit(
        known, training.classes, training.patients
    )
    predictions = {}
    for name in CLASSIFIERS:
        columns = selector.get_support() if "EWPA" in name else slice(None)
        softmax = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
        machine = MSVM(subset_size=40, margin=1, balanced=True, random_state=seed)
        classifier = machine if "MSVM" in name else make_pipeline(StandardScaler(), softmax)
        classifier.fit(known[:, columns], training.classes)
        predictions[name] = classifier.predict(unknown[:, columns])
    return predictions


class _Trainee:
    """Learns to outline lesions and to name the image's class, by SGD as in the paper."""

    def __init__(self, k: int, dense: bool, breasts: Breasts) -> None:
        self._breasts, self._device = breasts, best_device()
        counts = np.bincount(breasts.classes)
        self._chances = 1 / counts[breasts.classes] / np.count_nonzero(counts)
        self._network = DenseKUNet(k, _WIDTHS, dense)
        self._namer = nn.Linear(sum(_WIDTHS), len(counts))
        self._both = nn.ModuleList([self._network, self._namer])
        self._both.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = torch.optim.SGD(self._both.parameters(), momentum=0.9)

    @property
    def parts(self) -> dict[str, Part]:
        return {"network": self._both, "optimiser": self._optimiser}

    def step(self, step: TrainingStep) -> dict[str, float]:
        set_learning_rate(self._optimiser, 0.01 * (1 - step.fraction))
        batch = self._breasts[step.rng.choice(len(self._chances), _BATCH, p=self._chances)]
        upright = int(step.rng.choice([-1, 1]))
        self._both.train()
        with mixed_precision(self._device):
            levels = self._network.levels(self._tensor(batch.images[:, ::upright]))
            outlines, names = self._network.head(levels[0]), self._namer(_pooled(levels))
        lesions = self._tensor(batch.lesions[:, ::upright])
        classes = torch.tensor(batch.classes, device=self._device)
        loss = functional.cross_entropy(names.float(), classes)
        loss += 10 * functional.binary_cross_entropy_with_logits(outlines.float(), lesions)
        return {"total": descend(self._optimiser, loss)}

    def features(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        self._both.eval()
        with torch.no_grad(), mixed_precision(self._device):
            batches = torch.split(self._tensor(images), _BATCH)
            pooled = torch.cat([_pooled(self._network.levels(batch)) for batch in batches])
        return pooled.float().cpu().numpy()

    def _tensor(self, images: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(np.array(images[:, None], np.float32)).to(self._device)


def _pooled(levels: list[Tensor]) -> Tensor:
    """The strongest response of each channel at each level, after light smoothing."""
    smoothed = [functional.avg_pool2d(maps, max(maps.shape[-1] // 16, 1)) for maps in levels]
    return torch.cat([maps.amax(dim=(2, 3)) for maps in smoothed], dim=1)
