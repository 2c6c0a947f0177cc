"""Marking a trained network's layers to be computed in eight bits, which OpenVINO then does."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

# Seven bits: with eight, processors that lack VNNI overflow when they add two products.
_WEIGHT_STEPS = 63
_LEAST_CHANNELS = 64


def wide_convolutions(network: nn.Module) -> dict[str, nn.Conv2d]:
    """Those worth the rounding. Each must take the output of a ReLU."""
    return {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d)
        and min(layer.in_channels, layer.out_channels) >= _LEAST_CHANNELS
    }


def largest_inputs(network: nn.Module, examples: Iterable[Tensor]) -> Tensor:
    """For each wide convolution, a value that its inputs seldom exceed."""
    seen: dict[nn.Module, list[Tensor]] = {c: [] for c in wide_convolutions(network).values()}
    hooks = [
        layer.register_forward_pre_hook(lambda own, inputs: seen[own].append(inputs[0].max()))
        for layer in seen
    ]
    for example in examples:
        network(example)
    for hook in hooks:
        hook.remove()
    return torch.stack([torch.stack(values).float().quantile(0.9) for values in seen.values()])


def round_convolutions(network: nn.Module, largest: Tensor) -> None:
    """`largest` is from `largest_inputs`."""
    for (name, layer), limit in zip(wide_convolutions(network).items(), largest, strict=True):
        network.set_submodule(name, _Convolution(layer, float(limit)))


def round_linear_layers(network: nn.Module) -> None:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, _Linear(layer))


class _Convolution(nn.Module):
    def __init__(self, layer: nn.Conv2d, limit: float) -> None:
        super().__init__()
        self.layer, self.step = layer, max(limit, 1e-6) / 255

    def forward(self, maps: Tensor) -> Tensor:
        layer, maps = self.layer, torch.fake_quantize_per_tensor_affine(maps, self.step, 0, 0, 255)
        return functional.conv2d(
            maps, _rounded(layer.weight), layer.bias, layer.stride, layer.padding
        )


class _Linear(nn.Module):
    """Each token has a scale of its own, for a transformer's few outliers would swamp the rest."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, tokens: Tensor) -> Tensor:
        scale = tokens.abs().amax(-1, keepdim=True) + 1e-6
        tokens = torch.fake_quantize_per_tensor_affine(tokens / scale, 1 / 127, 128, 0, 255)
        return functional.linear(tokens, _rounded(self.layer.weight)) * scale + self.layer.bias


def _rounded(weight: Tensor) -> Tensor:
    steps = weight.detach().abs().flatten(1).amax(1) / _WEIGHT_STEPS + 1e-12
    zeros = torch.zeros_like(steps, dtype=torch.int32)
    return torch.fake_quantize_per_channel_affine(weight, steps, zeros, 0, -128, 127)
