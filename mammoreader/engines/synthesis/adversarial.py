"""What the improved and the anatomical recipes share: optimisers, their pace, and the average."""

import copy
from collections.abc import Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from mammoreader.engines.muon import Muon
from mammoreader.engines.training import Part, TrainingStep, best_device, set_learning_rate

LEARNING_RATE = 0.004
R1_INTERVAL = 8
"""The gradient penalty is taken once in this many steps."""

_MUON_PACE = 4.0
_DECAY_SHARE = 0.3
_AVERAGE_STEPS = 500
_END_LAYERS = ("paint", "grain", "verdict", "decoder")

Painter = TypeVar("Painter", bound=nn.Module)


class Adversaries(Generic[Painter]):
    """A generator, its running average, which is what is stored, and its critics."""

    def __init__(self, generator: Painter, critics: Sequence[nn.Module], rate: float) -> None:
        self.rate, self.device = rate, best_device()
        self.generator = generator.to(self.device)
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        self.critics = nn.ModuleList(critics).to(self.device)
        self.generator_optimisers = _optimisers(self.generator)
        self.critic_optimisers = _optimisers(self.critics)

    @property
    def parts(self) -> dict[str, Part]:
        return {
            "generator": self.generator,
            "average": self.average,
            "critics": self.critics,
            **{f"generator_{i}": each for i, each in enumerate(self.generator_optimisers)},
            **{f"critic_{i}": each for i, each in enumerate(self.critic_optimisers)},
        }

    @property
    def keepsakes(self) -> dict[str, nn.Module]:
        """What the model folder stores. The discriminators are there for fine-tuning."""
        return {"weights": self.average, "discriminators": self.critics}

    def schedule(self, step: TrainingStep, lag: float) -> None:
        """The generator goes slower than its critics, by the factor `lag`, or it outruns them."""
        rate = self.rate * min(1, (step.index + 1) / 50, (1.02 - step.fraction) / _DECAY_SHARE)
        for (adam, muon), pace in ((self.generator_optimisers, lag), (self.critic_optimisers, 1)):
            set_learning_rate(adam, rate * pace)
            set_learning_rate(muon, rate * pace * _MUON_PACE)

    @torch.no_grad()
    def update_average(self, index: int) -> None:
        share = 1 / min(_AVERAGE_STEPS, 1 + index / 20)
        pairs = zip(self.average.parameters(), self.generator.parameters(), strict=True)
        for averaged, current in pairs:
            averaged.lerp_(current, share)


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the matrices between hidden layers, and Adam for the rest."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        at_an_end = any(part in name for part in _END_LAYERS)
        (matrices if name.endswith("weight") and not at_an_end else others).append(weight)
    adam = torch.optim.Adam(others, LEARNING_RATE, (0.0, 0.99), fused=True)
    return [adam, Muon(matrices, momentum=0.5, like_adam=True)]


def cut(maps: Tensor, corners: Tensor, side: int) -> Tensor:
    """One square from each item of a batch, laid out channels last."""
    count, channels, height, width = maps.shape
    items, span = (torch.arange(length, device=maps.device) for length in (count, side))
    rows = corners[:, :1] + span + height * items[:, None]
    places = rows[:, :, None] * width + (corners[:, 1:] + span)[:, None, :]
    pixels = maps.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, places.flatten())
    return pixels.view(count, side, side, channels).permute(0, 3, 1, 2)
