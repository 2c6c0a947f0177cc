"""The one training loop: seeded, resumable, with progress, on the CPU or a GPU."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn
from torch.optim import Optimizer

from mammoreader.errors import Cancelled, UserError
from mammoreader.outputs import write_file
from mammoreader.progress import Progress, silent

CHECKPOINT_SECONDS = 60.0

Part = nn.Module | Optimizer


@dataclass(frozen=True)
class TrainingPlan:
    """Training ends after `steps`, or after `minutes` if that comes first."""

    steps: int
    seed: int = 0
    minutes: float | None = None
    stage: str = "Training"


@dataclass(frozen=True)
class TrainingStep:
    """What a trainee knows of one step. `fraction` (0..1) of the plan is done: schedule by it."""

    index: int
    fraction: float
    rng: np.random.Generator


@dataclass(frozen=True)
class Batches:
    """Every example once an epoch, in an order that the step's number alone decides."""

    count: int
    size: int
    seed: int

    @property
    def per_epoch(self) -> int:
        return math.ceil(self.count / self.size)

    def at(self, step: int) -> NDArray[np.int64]:
        epoch, place = divmod(step, self.per_epoch)
        order = np.random.default_rng([self.seed, epoch, 1]).permutation(self.count)
        return np.array_split(order, self.per_epoch)[place]


class Trainee(Protocol):
    """Networks and the way they learn. Their whole state must lie in `parts`."""

    @property
    def parts(self) -> Mapping[str, Part]: ...

    def step(self, step: TrainingStep) -> Mapping[str, float]:
        """Draw a batch with `step.rng`, update the weights, and return the losses by name."""


@dataclass
class History:
    steps: int = 0
    seconds: float = 0.0
    losses: dict[str, list[float]] = field(default_factory=dict)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the processor has bfloat16 instructions; emulating them is very slow."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision(device: torch.device) -> torch.autocast:
    """Wrap forward passes in this."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def set_learning_rate(optimiser: Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate


def descend(optimisers: Optimizer | Sequence[Optimizer], loss: torch.Tensor) -> float:
    """One update of these optimisers' weights, and of no others."""
    chosen = [optimisers] if isinstance(optimisers, Optimizer) else optimisers
    groups = [group for optimiser in chosen for group in optimiser.param_groups]
    weights = [weight for group in groups for weight in group["params"] if weight.requires_grad]
    for optimiser in chosen:
        optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=weights)
    for optimiser in chosen:
        optimiser.step()
    return loss.item()


def train(
    trainee: Trainee,
    plan: TrainingPlan,
    checkpoint: Path | None = None,
    progress: Progress = silent,
    after_step: Callable[[History], None] | None = None,
) -> History:
    """Run the plan, going on from `checkpoint` if it exists and keeping it up to date.

    Every step is seeded by its number, so a resumed run ends with the weights of an unbroken one.
    Seed torch before building the networks.
    """
    resuming = checkpoint is not None and checkpoint.exists()
    history = load_checkpoint(checkpoint, trainee) if checkpoint and resuming else History()
    saved_at = history.seconds
    try:
        while (fraction := _fraction_done(plan, history)) < 1:
            progress(plan.stage, max(history.steps, int(fraction * plan.steps)), plan.steps)
            _take_step(trainee, plan, history, fraction)
            if after_step:
                after_step(history)
            if checkpoint and history.seconds - saved_at > CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, trainee, history)
                saved_at = history.seconds
    except Cancelled:
        if checkpoint:
            save_checkpoint(checkpoint, trainee, history)
        raise
    if checkpoint:
        save_checkpoint(checkpoint, trainee, history)
    progress(plan.stage, plan.steps, plan.steps)
    return history


def _fraction_done(plan: TrainingPlan, history: History) -> float:
    by_clock = history.seconds / (60 * plan.minutes) if plan.minutes else 0.0
    return max(history.steps / plan.steps, by_clock)


def _take_step(trainee: Trainee, plan: TrainingPlan, history: History, fraction: float) -> None:
    started = time.perf_counter()
    rng = np.random.default_rng([plan.seed, history.steps])
    torch.manual_seed(int(rng.integers(2**63)))
    for name, loss in trainee.step(TrainingStep(history.steps, fraction, rng)).items():
        if not math.isfinite(loss):
            raise UserError(
                f"Training diverged at step {history.steps + 1}: the {name} loss is not a number. "
                "Start again with another seed."
            )
        history.losses.setdefault(name, []).append(float(f"{loss:.4g}"))
    history.steps += 1
    history.seconds += time.perf_counter() - started


def save_checkpoint(path: Path, trainee: Trainee, history: History) -> None:
    tensors: dict[str, torch.Tensor] = {}
    for name, part in trainee.parts.items():
        if isinstance(part, nn.Module):
            tensors |= {f"{name}/{key}": value for key, value in part.state_dict().items()}
            continue
        for index, state in part.state_dict()["state"].items():
            tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
    tensors["history"] = torch.from_numpy(np.array(bytearray(msgspec.json.encode(history))))
    packed = {key: value.cpu().contiguous().clone() for key, value in tensors.items()}
    write_file(path, save(packed), force=True)


def load_checkpoint(path: Path, trainee: Trainee) -> History:
    try:
        stored = load(path.read_bytes())  # Not mapped: Windows cannot replace a mapped file.
        for name, part in trainee.parts.items():
            own = [key for key in stored if key.startswith(f"{name}/")]
            _restore(part, {key.partition("/")[2]: stored[key] for key in own})
        return msgspec.json.decode(stored["history"].numpy().tobytes(), type=History)
    except (SafetensorError, RuntimeError, KeyError, IndexError, msgspec.DecodeError) as error:
        raise UserError(
            f"{path} is damaged or belongs to another training run. Delete it to start afresh."
        ) from error


def _restore(part: Part, tensors: dict[str, torch.Tensor]) -> None:
    if isinstance(part, nn.Module):
        part.load_state_dict(tensors)
        return
    weights = [weight for group in part.param_groups for weight in group["params"]]
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in tensors.items():
        index, name = key.split("/")
        weight = weights[int(index)]
        # Fused optimisers walk raw memory, so moments must be laid out as their weight is.
        laid_out = torch.empty_like(weight).copy_(value) if value.shape == weight.shape else value
        state.setdefault(int(index), {})[name] = laid_out
    part.load_state_dict({"state": state, "param_groups": part.state_dict()["param_groups"]})
