"""The improved DCGAN: a generator that drafts the breast and then details it, and its critic.

The detail layers are purely local. Training therefore runs them on one crop of each image, which
is what makes 256x256 affordable on a processor.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.synthesis.layers import (
    ACTIVATION_GAIN,
    BOX,
    TENT,
    Convolution,
    Dense,
    GeneratorLayer,
    activate,
    mix_channels,
)
from mammoreader.engines.synthesis.settings import LATENT_SIZE

CODE_SIZE = 128
DRAFT_SIZE = 64
MARGIN = 2
"""Draft pixels around a crop that the detail layers need as context."""

Noise = Callable[[int], Tensor]
"""Gives standard normal maps of shape (batch, 1, side, side)."""


def to_image(logits: Tensor) -> Tensor:
    """Grey values. All low logits give pure black, so that empty air costs no precision."""
    return functional.relu(torch.sigmoid(logits.float()) * 1.1 - 0.08)


def enlarged(logits: Tensor) -> Tensor:
    return functional.interpolate(logits, scale_factor=2.0, mode="bilinear")


class DoublingStage(nn.Module):
    """Doubles the feature maps and adds its share to the picture so far."""

    def __init__(self, widths: tuple[int, ...], interpolation: tuple[float, ...]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            GeneratorLayer(widths[i], widths[i + 1], CODE_SIZE, None if i else interpolation)
            for i in range(len(widths) - 1)
        )
        self.paint = Convolution(widths[-1], 1, side=1, gain=0.25)

    def forward(
        self, maps: Tensor, logits: Tensor, code: Tensor, noise: Noise
    ) -> tuple[Tensor, Tensor]:
        side = 2 * maps.shape[-1]
        for layer in self.layers:
            maps = layer(maps, code, noise(side))
        brush = self.paint.weight.flatten(1) * self.paint.scale
        share = mix_channels(maps, brush, None, self.training)
        return maps, enlarged(logits) + share.float() + self.paint.bias


class Generator(nn.Module):
    """`labels` has one column for each value of each attribute, and a one where it applies."""

    def __init__(self, label_count: int, size: int = 256) -> None:
        super().__init__()
        self.zoom = size // DRAFT_SIZE
        self.embedding = nn.Parameter(torch.randn(label_count, LATENT_SIZE))
        self.mapping = Dense(2 * LATENT_SIZE, CODE_SIZE, ACTIVATION_GAIN)
        self.project = Dense(CODE_SIZE, 128 * 4 * 4, ACTIVATION_GAIN)
        self.draft_stages = nn.ModuleList(
            [
                DoublingStage((128, 128, 128), BOX),
                DoublingStage((128, 96, 96), BOX),
                DoublingStage((96, 48, 48), BOX),
                DoublingStage((48, 32), TENT),
            ]
        )
        further = [DoublingStage((16, 16), TENT) for _ in range(self.zoom.bit_length() - 2)]
        self.detail_stages = nn.ModuleList([DoublingStage((32, 32, 16), TENT), *further])

    def encode(self, latents: Tensor, labels: Tensor) -> Tensor:
        return activate(self.mapping(torch.cat([latents, labels @ self.embedding / 2], 1)))

    def draft(self, code: Tensor, noise: Noise) -> tuple[Tensor, Tensor]:
        """Feature maps and the picture's logits at 64x64, both with a margin all round."""
        maps = activate(self.project(code)).view(-1, 4, 4, 128).permute(0, 3, 1, 2)
        logits = torch.full_like(maps[:, :1], -1.0, dtype=torch.float32)
        for stage in self.draft_stages:
            maps, logits = stage(maps, logits, code, noise)
        border = (MARGIN,) * 4
        return functional.pad(maps, border), functional.pad(logits, border, "replicate")

    def detail(self, maps: Tensor, logits: Tensor, code: Tensor, noise: Noise) -> Tensor:
        """The full-resolution picture of a draft, or of any square of it, less the margin."""
        for stage in self.detail_stages:
            maps, logits = stage(maps, logits, code, noise)
        trim = MARGIN * self.zoom
        return to_image(logits[:, :, trim:-trim, trim:-trim])

    def forward(self, latents: Tensor, labels: Tensor, noise: Noise) -> Tensor:
        code = self.encode(latents, labels)
        return self.detail(*self.draft(code, noise), code, noise)


class FromRandomness(nn.Module):
    """A generator fed by one row of normal numbers a sample: its latent vector, then its noise."""

    def __init__(self, generator: nn.Module, latent_size: int) -> None:
        super().__init__()
        self.generator = generator
        self.latent_size = latent_size

    def forward(self, randomness: Tensor, labels: Tensor) -> Tensor:
        used = self.latent_size

        def noise(side: int) -> Tensor:
            nonlocal used
            start, used = used, used + int(side) ** 2
            return randomness[:, start:used].reshape(-1, 1, int(side), int(side))

        pictures: Tensor = self.generator(randomness[:, : self.latent_size], labels, noise)
        return pictures


class Discriminator(nn.Module):
    """Judges 64x64 pictures: whole reduced images, or with `local` each part of a crop."""

    def __init__(self, label_count: int, local: bool) -> None:
        super().__init__()
        width = 64 if local else 128
        self.local = local
        self.body = nn.ModuleList(
            [
                Convolution(8, 32),
                Convolution(32, 64, halve=True),
                Convolution(64, 64),
                Convolution(64, width, halve=True),
                Convolution(width, width),
            ]
        )
        self.reduce = Convolution(width, width, halve=True)
        self.summary = Convolution(width, width) if local else Dense(16 * width, width)
        self.variety = nn.Parameter(torch.randn(width) * 0.2)
        self.verdict = Dense(width, 1 + label_count)
        self.decoder = Convolution(width, 16, side=1, gain=0.5)

    def forward(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Realness logits, and the 8x8 feature maps from which `reconstruct` works."""
        # Tissue texture is faint beside the outline, so it gets an amplified channel of its own.
        coarse = enlarged(functional.avg_pool2d(images, 2))
        bands = torch.cat([2 * coarse - 1, 16 * (images - coarse)], 1)
        maps = functional.pixel_unshuffle(bands, 2).contiguous(memory_format=torch.channels_last)
        for layer in self.body:
            maps = activate(layer(maps))
        reduced = activate(self.reduce(maps))
        if self.local:
            summary = self.summary(reduced).flatten(2).transpose(1, 2)
        else:
            summary = self.summary(reduced.permute(0, 2, 3, 1).flatten(1))[:, None]
            summary = summary + _spread(reduced)[:, None, None] * self.variety
        verdicts = self.verdict(activate(summary)).float()
        return verdicts[..., 0] + (verdicts[..., 1:] * labels[:, None]).sum(2) / 2, maps

    def reconstruct(self, maps: Tensor) -> Tensor:
        """The input at 32x32. Having to draw it keeps the features general (Liu et al., 2021)."""
        return functional.pixel_shuffle(self.decoder(maps).float(), 4)


def _spread(maps: Tensor, group: int = 4) -> Tensor:
    """How much neighbours in the batch differ, which gives a collapsed generator away."""
    groups = torch.unflatten(maps.float(), 0, (-1, group))
    variance = (groups - groups.mean(1, keepdim=True)).square().mean(1)
    return (variance + 1e-6).sqrt().mean((1, 2, 3)).repeat_interleave(group)
