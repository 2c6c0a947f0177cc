"""Muon (Jordan, 2024) as the segmenter needs it: with Nesterov momentum and weight decay."""

from collections.abc import Iterable

import torch
from torch import Tensor

from mammoreader.engines.muon import orthogonalised

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.03


class OrthogonalDescent(torch.optim.Optimizer):
    """Each update has all its singular values near the learning rate, so no direction lags."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            state = self.state[kernel]
            if not state:
                state["momentum"] = torch.zeros_like(kernel)
            average = state["momentum"].lerp_(kernel.grad, 1 - _MOMENTUM)
            update = orthogonalised(kernel.grad.lerp(average, _MOMENTUM).flatten(1))
            kernel.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            kernel.sub_(update.view(kernel.shape), alpha=group["lr"])
