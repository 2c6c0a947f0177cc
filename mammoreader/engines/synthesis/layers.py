"""Layers of the improved DCGAN. All keep unit-variance weights and scale them when used, so
that Adam moves every layer at the same relative pace (Karras et al., ICLR 2018)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

SLOPE = 0.2
ACTIVATION_GAIN = math.sqrt(2)
BOX = (1.0, 1.0)
TENT = (1.0, 3.0, 3.0, 1.0)


def activate(values: Tensor) -> Tensor:
    return functional.leaky_relu(values, SLOPE, inplace=True)


def smoothing(taps: tuple[float, ...]) -> Tensor:
    """The matrix that convolves a flattened 3x3 kernel with a separable filter of sum one."""
    line = torch.zeros(3, len(taps) + 2)
    for shift in range(3):
        line[shift, shift : shift + len(taps)] = torch.tensor(taps) / sum(taps)
    return torch.kron(line, line)


def smoothed(kernel: Tensor, matrix: Tensor) -> Tensor:
    side = math.isqrt(matrix.shape[1])
    return (kernel.flatten(2) @ matrix).view(*kernel.shape[:2], side, side)


def mix_channels(maps: Tensor, matrix: Tensor, bias: Tensor | None, training: bool) -> Tensor:
    """A 1x1 convolution from or to one channel, in the form that is quickest for the job."""
    if training:
        return functional.linear(maps.permute(0, 2, 3, 1), matrix, bias).permute(0, 3, 1, 2)
    if matrix.shape[1] == 1 and bias is not None:
        return maps * matrix[:, :, None] + bias[:, None, None]
    return functional.conv2d(maps, matrix[:, :, None, None], bias)


class Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int, gain: float = 1.0, bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs))
        self.bias = nn.Parameter(torch.full((outputs,), bias))
        self.scale = gain / math.sqrt(inputs)

    def forward(self, values: Tensor) -> Tensor:
        return functional.linear(values, self.weight * self.scale, self.bias)


class Convolution(nn.Module):
    """A convolution; with `halve`, followed by 2x2 averaging in the same strided kernel."""

    box: Tensor

    def __init__(
        self,
        inputs: int,
        outputs: int,
        side: int = 3,
        halve: bool = False,
        gain: float = ACTIVATION_GAIN,
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs, side, side))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("box", smoothing(BOX), persistent=False)
        self.scale = gain / math.sqrt(inputs * side * side)
        self.halve = halve
        self.padding = side // 2

    def forward(self, maps: Tensor) -> Tensor:
        kernel = self.weight * self.scale
        if self.halve:
            kernel = smoothed(kernel, self.box)
        return functional.conv2d(maps, kernel, self.bias, 2 if self.halve else 1, self.padding)


class GeneratorLayer(nn.Module):
    """A 3x3 convolution whose input channels the latent code scales, plus noise or other guides.

    Dividing by the scaled kernel's norm does batch normalisation's job without tying a sample to
    its batch (Karras et al., CVPR 2020). With `enlarge`, the maps are first doubled by that
    interpolation filter. Both steps are one transposed convolution, which cannot leave a
    checkerboard because each of its four phases has the same sum.
    """

    interpolation: Tensor

    def __init__(
        self,
        inputs: int,
        outputs: int,
        code_size: int,
        enlarge: tuple[float, ...] | None = None,
        guides: int = 1,
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs, 3, 3))
        self.bias = nn.Parameter(torch.zeros(outputs, 1, 1))
        self.noise_strength = nn.Parameter(torch.randn(outputs, guides, 1) * 0.1)
        self.gains = Dense(code_size, inputs, gain=0.5, bias=1.0)
        self.register_buffer("interpolation", 4 * smoothing(enlarge or BOX), persistent=False)
        self.enlarge = enlarge

    def forward(self, maps: Tensor, code: Tensor, noise: Tensor) -> Tensor:
        gains = self.gains(code)
        energy = gains.square() @ self.weight.square().sum((2, 3)).T
        norms = (ACTIVATION_GAIN * torch.rsqrt(energy + 1e-6))[:, :, None, None]
        maps = maps * gains[:, :, None, None]
        if self.enlarge == TENT and not self.training:
            # The same sum in two steps: a quarter of the arithmetic, but slow to differentiate.
            maps = functional.conv_transpose2d(maps, self.weight.transpose(0, 1), None, 2)
            tent = self.interpolation[0].view(6, 6)[:4, :4].repeat(len(self.weight), 1, 1, 1)
            maps = functional.conv2d(maps, tent, None, 1, 1, groups=len(self.weight))
        elif self.enlarge:
            kernel = smoothed(self.weight.transpose(0, 1), self.interpolation)
            maps = functional.conv_transpose2d(maps, kernel, None, 2, len(self.enlarge) // 2)
        else:
            maps = functional.conv2d(maps, self.weight, None, 1, 1)
        strengths = self.noise_strength[:, :, 0]
        offsets = mix_channels(noise, strengths, self.bias.flatten(), self.training)
        return activate(torch.addcmul(offsets, maps, norms.to(maps.dtype)))
