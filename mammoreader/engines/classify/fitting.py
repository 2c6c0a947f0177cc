"""Teaching the papers' networks, on the shared training loop."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.classify.examples import Examples
from mammoreader.engines.classify.method import FitOptions
from mammoreader.engines.classify.paper_networks import encode
from mammoreader.engines.runtime import Floats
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
from mammoreader.progress import Progress

_BATCH = 32


@dataclass(frozen=True)
class Regimen:
    epochs: int
    rate: float
    rmsprop: bool = False


def fit_network(
    start: Callable[[], nn.Module],
    training: Examples,
    validation: Examples | None,
    regimen: Regimen,
    options: FitOptions,
    progress: Progress,
) -> nn.Module:
    """The network of the epoch with the least validation loss, or with no validation the last."""
    torch.manual_seed(options.seed)
    network = start().to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    trainee = _Supervised(network, training, validation, regimen, options.seed)
    plan = TrainingPlan(regimen.epochs * trainee.batches.per_epoch, options.seed)
    train(trainee, plan, options.checkpoint("network"), progress)
    return trainee.best.eval()


def log_odds(network: nn.Module, inputs: Floats) -> Floats:
    device = next(network.parameters()).device
    network.eval()
    with torch.inference_mode():
        batches = torch.split(torch.from_numpy(inputs), _BATCH)
        return torch.cat([network(batch.to(device)) for batch in batches]).cpu().numpy()


def weighted_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits.float(), truth.float(), weights)


class _Supervised:
    def __init__(
        self,
        network: nn.Module,
        training: Examples,
        validation: Examples | None,
        regimen: Regimen,
        seed: int,
    ) -> None:
        self.network, self.training, self.validation = network, training, validation
        self.batches = Batches(len(training), _BATCH, seed)
        self.optimiser: torch.optim.Optimizer = (
            torch.optim.RMSprop(network.parameters(), regimen.rate, alpha=0.9)
            if regimen.rmsprop
            else torch.optim.Adam(network.parameters(), regimen.rate, fused=True)
        )
        self.best = copy.deepcopy(network) if validation else network
        self.least_loss = torch.tensor(math.inf)
        record = nn.Module()
        record.register_buffer("least_loss", self.least_loss)
        self.parts: dict[str, Part] = {"network": network, "optimiser": self.optimiser}
        if validation:
            self.parts |= {"best": self.best, "record": record}

    def step(self, step: TrainingStep) -> Mapping[str, float]:
        batch, device = self.training[self.batches.at(step.index)], best_device()
        inputs, truth, weights = (
            torch.from_numpy(part).to(device) for part in (batch.inputs, batch.truth, batch.weights)
        )
        with mixed_precision(device):
            logits = self.network.train()(inputs)
        loss = descend(self.optimiser, weighted_loss(logits, truth, weights))
        if self.validation and (step.index + 1) % self.batches.per_epoch == 0:
            self._keep_if_best(self.validation)
        return {"class": loss}

    def _keep_if_best(self, validation: Examples) -> None:
        arrays = (log_odds(self.network, validation.inputs), validation.truth, validation.weights)
        loss = weighted_loss(*map(torch.tensor, arrays))
        if loss <= self.least_loss:
            self.least_loss.copy_(loss)
            self.best.load_state_dict(self.network.state_dict())


def pretrain(
    encoders: Iterable[nn.Module],
    training: Examples,
    regimen: Regimen,
    seed: int,
    progress: Progress,
) -> None:
    """Teach each encoder in turn to keep what is needed to rebuild the one before."""
    values = torch.from_numpy(training.inputs).flatten(1)
    batches = Batches(len(values), _BATCH, seed)
    plan = TrainingPlan(regimen.epochs * batches.per_epoch, seed, stage="Training the autoencoders")
    for encoder in encoders:
        train(_Autoencoder(encoder, values, batches, regimen.rate), plan, progress=progress)
        values = encode(encoder, values).detach()


class _Autoencoder:
    def __init__(self, encoder: nn.Module, values: Tensor, batches: Batches, rate: float) -> None:
        self.encoder, self.values, self.batches = encoder, values, batches
        self.decoder = nn.Linear(encode(encoder, values[:1]).shape[1], values.shape[1])
        weights = [*encoder.parameters(), *self.decoder.parameters()]
        self.optimiser = torch.optim.Adam(weights, rate, fused=True)
        self.parts = {"encoder": encoder, "decoder": self.decoder}

    def step(self, step: TrainingStep) -> Mapping[str, float]:
        values = self.values[self.batches.at(step.index)]
        rebuilt = self.decoder(encode(self.encoder, values))
        loss = functional.binary_cross_entropy_with_logits(rebuilt, values)
        return {"reconstruction": descend(self.optimiser, loss)}
