"""The Muon optimiser (Jordan et al., 2024) for convolution kernels."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.03
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)


class OrthogonalDescent(torch.optim.Optimizer):
    """Momentum whose update has all its singular values near 1, so that no direction lags."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for kernel in group["params"]:
            if kernel.grad is not None:
                alike[kernel.shape].append(kernel)
        for kernels in alike.values():
            updates = _orthogonalised(torch.stack([self._direction(each) for each in kernels]))
            for kernel, update in zip(kernels, updates, strict=True):
                kernel.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                kernel.sub_(update.view(kernel.shape), alpha=group["lr"])

    def _direction(self, kernel: Tensor) -> Tensor:
        assert kernel.grad is not None
        state = self.state[kernel]
        if not state:
            state["momentum"] = torch.zeros_like(kernel)
        average: Tensor = state["momentum"].lerp_(kernel.grad, 1 - _MOMENTUM)
        return kernel.grad.lerp(average, _MOMENTUM).flatten(1)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration on a stack of matrices."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT.contiguous()
    a, b, c = _POLYNOMIAL
    x: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
