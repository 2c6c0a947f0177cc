"""An optimiser that moves a weight matrix equally far in all its directions (Muon; Jordan, 2024).

Under Adam, a small GAN spends its steps chasing a few strong directions, such as brightness, back
and forth. Evening out the update lets the faint ones, such as fibrous strands, be learnt as fast.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from mammoreader.engines.training import has_bfloat16

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 4


class Muon(torch.optim.Optimizer):
    """Each update has all its singular values near the learning rate.

    With `like_adam`, its root mean square is near the learning rate instead, as Adam's is.
    """

    def __init__(
        self,
        weights: Iterable[Tensor],
        momentum: float,
        *,
        nesterov: bool = False,
        weight_decay: float = 0.0,
        like_adam: bool = False,
    ) -> None:
        super().__init__(weights, {"lr": 0.0})
        self.momentum, self.nesterov = momentum, nesterov
        self.weight_decay, self.like_adam = weight_decay, like_adam

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (each for each in group["params"] if each.grad is not None):
            state = self.state[weight]
            if not state:
                state["momentum"] = torch.zeros_like(weight)
            direction = state["momentum"].lerp_(weight.grad, 1 - self.momentum)
            if self.nesterov:
                direction = weight.grad.lerp(direction, self.momentum)
            update = orthogonalised(direction.flatten(1))
            size = math.sqrt(max(update.shape)) if self.like_adam else 1
            weight.mul_(1 - group["lr"] * self.weight_decay)
            weight.sub_(update.view_as(weight), alpha=group["lr"] * size)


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
