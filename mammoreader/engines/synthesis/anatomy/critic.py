"""The anatomical generator's discriminator, of which there is one for each size of picture."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.synthesis.anatomy.layout import BANDS
from mammoreader.engines.synthesis.anatomy.networks import halved
from mammoreader.engines.synthesis.anatomy.sketch import LANDMARKS
from mammoreader.engines.synthesis.layers import Convolution, Dense, activate
from mammoreader.engines.synthesis.networks import enlarged


class Shown(NamedTuple):
    """Pictures as `bands_of` gives them, their landmarks at that size, and their descriptions."""

    bands: Tensor
    landmarks: Tensor
    told: Tensor


class Critic(nn.Module):
    """Judges each part of a picture."""

    def __init__(self, label_count: int, width: int) -> None:
        super().__init__()
        self.body = nn.ModuleList(
            [
                Convolution(4 + 2 + LANDMARKS, width // 2),
                Convolution(width // 2, width, halve=True),
                Convolution(width, width),
                Convolution(width, width, halve=True),
                Convolution(width, width),
            ]
        )
        self.reduce = Convolution(width, width, halve=True)
        self.summary = Convolution(width, width)
        self.verdict = Dense(width, 1 + label_count + 1 + BANDS)
        self.near_verdict = Dense(width, 1 + label_count + 1 + BANDS)
        self.decoder = Convolution(width, 16, side=1, gain=0.5)

    def forward(self, shown: Shown) -> tuple[Tensor, Tensor]:
        """Realness logits for large and small parts, and the maps for `redrawing_error`."""
        bands, landmarks, told = shown
        maps = torch.cat([bands, landmarks], 1).contiguous(memory_format=torch.channels_last)
        for layer in self.body:
            maps = activate(layer(maps))
        summary = activate(self.summary(activate(self.reduce(maps))))
        near = functional.avg_pool2d(maps, 2, ceil_mode=True)
        verdicts = [
            head(features.flatten(2).transpose(1, 2))
            for head, features in ((self.verdict, summary), (self.near_verdict, near))
        ]
        return given(told, verdicts), maps

    def redrawing_error(self, maps: Tensor, shown: Shown) -> Tensor:
        """Having to draw the coarser detail keeps the features general (Liu et al., 2021)."""
        redrawn = functional.pixel_shuffle(self.decoder(maps).float(), 4)
        return functional.l1_loss(redrawn, shown.bands[:, 4:5])


def given(told: Tensor, verdicts: list[Tensor]) -> Tensor:
    """A logit for each part: one in general, and one more for each thing the critic is told."""
    every = torch.cat(verdicts, 1).float()
    return every[..., 0] + (every[..., 1:] * told[:, None]).sum(2) / 3


def bands_of(pictures: Tensor, contrast: Tensor) -> Tensor:
    """Fine detail, coarser detail and the rest, at half the size. Faint film and bold digital
    texture come out alike, given the `contrast` that is expected of each picture."""
    half = halved(pictures)
    broad = functional.interpolate(functional.avg_pool2d(half, 4), half.shape[2:], mode="bilinear")
    fine = functional.pixel_unshuffle(pictures - enlarged(half), 2)
    detail = torch.cat([fine, (half - broad) / 2], 1) / contrast
    return torch.cat([torch.asinh(detail / 2) * 1.5, 4 * broad - 1.5], 1)
