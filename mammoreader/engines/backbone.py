"""The one pretrained network: ResNet-18 (He et al., 2016) with ImageNet weights.

Its features serve FID and KID, the copy check, the classifiers and the test for unfamiliar input.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mammoreader.engines.model_folder import BackboneCard, open_folder
from mammoreader.engines.training import best_device
from mammoreader.engines.weights import load_weights
from mammoreader.locations import shipped_model
from mammoreader.progress import Progress, silent, tracked

NAME = "ResNet-18 (timm/resnet18.a1_in1k, ImageNet), 512 pooled features"
FEATURE_COUNT = 512
_BATCH = 4  # small enough for the maps to stay in the processor's cache
_MEAN = (0.485, 0.456, 0.406)
_DEVIATION = (0.229, 0.224, 0.225)
_GREY = 0.45


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_()))
        return functional.relu(change + self.downsample(maps), inplace=True)


class ResNet18(nn.Module):
    """Takes grey images (batch, 1, rows, columns) in 0..1, of any size from 32 pixels up."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor(_DEVIATION).view(3, 1, 1), persistent=False)
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(ResidualBlock(64, 64), ResidualBlock(64, 64))
        self.layer2 = nn.Sequential(ResidualBlock(64, 128), ResidualBlock(128, 128))
        self.layer3 = nn.Sequential(ResidualBlock(128, 256), ResidualBlock(256, 256))
        self.layer4 = nn.Sequential(ResidualBlock(256, 512), ResidualBlock(512, 512))

    def stem(self, images: Tensor) -> Tensor:
        colour = ((images - self.mean) / self.deviation).contiguous(
            memory_format=torch.channels_last
        )
        return functional.max_pool2d(self.bn1(self.conv1(colour)), 3, 2, 1).relu_()

    def grey_stem(self, images: Tensor) -> Tensor:
        """The stem, with its three colours summed beforehand.

        Many of its filters cancel on grey, and in bfloat16 they would give only rounding error.
        """
        kernels = self.conv1.weight / self.deviation
        bias = (kernels * (_GREY - self.mean)).sum((1, 2, 3))
        maps = functional.conv2d(images - _GREY, kernels.sum(1, keepdim=True), bias, 2, 3)
        maps = self.bn1(maps.contiguous(memory_format=torch.channels_last))
        return functional.max_pool2d(maps, 3, 2, 1).relu()

    def stages(self, images: Tensor) -> list[Tensor]:
        """Maps of 64, 128, 256 and 512 channels, at 1/4, 1/8, 1/16 and 1/32 of the size."""
        maps = [self.stem(images)]
        for layer in (self.layer1, self.layer2, self.layer3, self.layer4):
            maps.append(layer(maps[-1]))
        return maps[1:]

    def forward(self, images: Tensor) -> Tensor:
        return self.stages(images)[-1].mean((2, 3))


def load_backbone() -> ResNet18:
    """A pretrained copy of the caller's own, in evaluation mode, fit for fine-tuning."""
    network = ResNet18()
    load_weights(network, open_folder(shipped_model("backbone"), BackboneCard).arrays())
    return network.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload, no-any-return]


@cache
def frozen_backbone() -> ResNet18:
    """The shared copy for inference, with batch normalisation folded into the convolutions."""
    network = load_backbone()
    pairs = (("conv1", "bn1"), ("conv2", "bn2"), ("0", "1"))
    for module in list(network.modules()):
        for convolution, norm in pairs:
            if isinstance(getattr(module, norm, None), nn.BatchNorm2d):
                fused = fuse_conv_bn_eval(getattr(module, convolution), getattr(module, norm))
                setattr(module, convolution, fused)
                setattr(module, norm, nn.Identity())
    return network.requires_grad_(False).to(best_device())


def features(
    images: Sequence[npt.NDArray[Any]] | npt.NDArray[Any],
    size: int = 224,
    progress: Progress = silent,
) -> npt.NDArray[np.float32]:
    """One row of features for each grey image (unsigned integers, or floats in 0..1).

    Each is first resized to `size` a side. Single precision makes the result the same everywhere.
    """
    network = frozen_backbone()
    rows = np.empty((len(images), FEATURE_COUNT), np.float32)
    for start in tracked(range(0, len(images), _BATCH), "Measuring images", progress):
        batch = np.stack([_resized(image, size) for image in images[start : start + _BATCH]])
        with torch.inference_mode():
            pooled = network(torch.from_numpy(batch)[:, None].to(best_device()))
        rows[start : start + _BATCH] = pooled.cpu().numpy()
    return rows


def _resized(image: npt.NDArray[Any], size: int) -> npt.NDArray[Any]:
    white = np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1
    method = cv2.INTER_AREA if min(image.shape) >= size else cv2.INTER_LINEAR
    return cv2.resize(image.astype(np.float32) / white, (size, size), interpolation=method)


class PooledStages(nn.Module):
    """The mean of each map in the backbone's first three stages, which describe texture."""

    def __init__(self, backbone: ResNet18) -> None:
        super().__init__()
        backbone.layer4 = nn.Sequential()
        self.backbone = backbone

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([maps.mean((2, 3)) for maps in self.backbone.stages(images)[:3]], 1)
