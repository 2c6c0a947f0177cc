"""An optimiser that moves a weight matrix equally far in all its directions (Muon; Jordan, 2024).

Under Adam, a small GAN spends its steps chasing a few strong directions, such as brightness, back
and forth. Evening out the update lets the faint ones, such as fibrous strands, be learnt as fast.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from mammoreader.engines.training import has_bfloat16

_MOMENTUM = 0.5
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 4


class Muon(torch.optim.Optimizer):
    """Each update has a root mean square of about the learning rate, as Adam's has."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                direction = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM).flatten(1)
                step_size = group["lr"] * math.sqrt(max(direction.shape))
                weight.sub_(orthogonalised(direction).view_as(weight), alpha=step_size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T.contiguous()
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
