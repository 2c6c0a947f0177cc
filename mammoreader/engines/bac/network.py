"""Dense-kUNet (Alhassan, 2024) and the plain U-Net it is compared with."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - stride) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class DenseBlock(nn.Module):
    """Each layer, a 1x1 bottleneck and a 3x3 convolution, sees all before it (equation 1).

    Batch norm and ReLU follow each convolution, so that a map is normalised once and not again by
    every later layer, and so that they fold into the convolution at inference.
    """

    def __init__(self, inputs: int, outputs: int, layers: int = 2) -> None:
        super().__init__()
        growth = max(outputs // 32, 1) * 16
        self.layers = nn.ModuleList(
            nn.Sequential(
                _convolution(inputs + index * growth, 2 * growth, 1),
                _convolution(2 * growth, growth),
            )
            for index in range(layers)
        )
        self.transition = _convolution(inputs + layers * growth, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        for layer in self.layers:
            maps = torch.cat([maps, layer(maps)], dim=1)
        result: Tensor = self.transition(maps)
        return result


def _plain_block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(_convolution(inputs, outputs), _convolution(outputs, outputs))


class _UNetModule(nn.Module):
    """One U. Its first convolution has stride 2, so its finest level is half the input's size."""

    def __init__(self, widths: Sequence[int], dense: bool) -> None:
        super().__init__()
        self.dense = dense
        self.stem = nn.Sequential(
            _convolution(1, widths[0], 6, stride=2), _convolution(widths[0], widths[0])
        )
        block = DenseBlock if dense else _plain_block
        steps = list(pairwise(widths))
        self.down = nn.ModuleList(block(fine, coarse) for fine, coarse in steps)
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(
            _convolution(fine if dense else 2 * fine, fine) for fine, _ in steps
        )

    def forward(self, image: Tensor, coarser: Sequence[Tensor]) -> list[Tensor]:
        """The up path's maps, finest first. `coarser` is that list from the module before."""
        skips = [self.stem(image)]
        for level, block in enumerate(self.down):
            pooled = functional.max_pool2d(skips[-1], 2)
            skips.append(block(pooled + coarser[level] if coarser else pooled))
        path = [skips.pop()]
        for narrow, join in zip(self.narrow[::-1], self.up[::-1], strict=True):
            raised = functional.interpolate(narrow(path[0]), scale_factor=2.0)
            skip = skips.pop()
            path.insert(0, join(raised + skip if self.dense else torch.cat([raised, skip], dim=1)))
        return path


class DenseKUNet(nn.Module):
    """`k` U-shaped modules from coarse to fine, each feeding the next at every level.

    Gives logits at half the input's size. The input's sides must be multiples of
    `2 ** (len(widths) + k - 1)`. With `dense=False` and `k=1` this is a plain U-Net.
    """

    def __init__(self, k: int, widths: Sequence[int], dense: bool = True) -> None:
        super().__init__()
        self.stages = nn.ModuleList(_UNetModule(widths, dense) for _ in range(k))
        self.head = nn.Conv2d(widths[0], 1, 1)
        nn.init.constant_(self.head.bias, -3.0)  # type: ignore[arg-type]  # Findings are rare.

    def levels(self, image: Tensor) -> list[Tensor]:
        """The last module's up path, finest first: the maps that features are pooled from."""
        path: list[Tensor] = []
        for index, stage in enumerate(self.stages):
            reduction = 2 ** (len(self.stages) - 1 - index)
            path = stage(functional.avg_pool2d(image, reduction) if reduction > 1 else image, path)
        return path

    def forward(self, image: Tensor) -> Tensor:
        logits: Tensor = self.head(self.levels(image)[0])
        return logits
