"""Discriminators on pretrained networks' frozen features (Sauer et al., NeurIPS 2021).

One that learns from nothing, in the hours that a processor can give it, sees little more than the
spectrum. These features already tell a line that goes on from one that breaks off.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines import transformer
from mammoreader.engines.model_folder import BackboneCard, open_folder
from mammoreader.engines.synthesis.anatomy.critic import given
from mammoreader.engines.synthesis.anatomy.layout import BANDS
from mammoreader.engines.synthesis.anatomy.networks import halved
from mammoreader.engines.synthesis.layers import Convolution, Dense, activate
from mammoreader.engines.weights import load_weights
from mammoreader.locations import shipped_model

_STAGES = ((64, 64, 64, 64), (64, 128, 128, 128, 128), (128, 256, 256))
_WIDTH = 96
_PLACES = 6  # a side, in the coarsest map of a crop


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.skip = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(maps).relu_())
        return change.add_(self.skip(maps)).relu_()


class ResidualFeatures(nn.Module):
    """The start of a ResNet-34: maps at 1/4, 1/8 and 1/16 of the size."""

    channels: tuple[int, ...] = tuple(widths[-1] for widths in _STAGES)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, _STAGES[0][0], 7, 2, 3)
        self.stages = nn.ModuleList(
            nn.Sequential(*map(_Block, widths, widths[1:])) for widths in _STAGES
        )
        load_weights(self, open_folder(shipped_model("texture"), BackboneCard).arrays())
        self.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, shown: Tensor) -> list[Tensor]:
        maps = self.stem(shown).contiguous(memory_format=torch.channels_last)
        levels = [functional.max_pool2d(maps, 3, 2, 1).relu()]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


class TransformerFeatures(nn.Module):
    """DINOv2's, of a square that lies anywhere in the crop, so that its patches leave no grid."""

    channels: tuple[int, ...] = (transformer.CHANNELS,)

    def __init__(self) -> None:
        super().__init__()
        self.body = transformer.shipped_transformer()
        self.positions = nn.Parameter(self.body.positions_for(_PLACES), requires_grad=False)

    def forward(self, shown: Tensor) -> list[Tensor]:
        side = _PLACES * transformer.PATCH
        top, left = torch.randint(shown.shape[2] - side + 1, (2,)).tolist()
        square = shown[:, :, top : top + side, left : left + side]
        tokens = self.body.features(0.45 + 0.3 * square, self.positions)
        return [tokens.reshape(len(shown), _PLACES, _PLACES, -1).permute(0, 3, 1, 2)]


Features = ResidualFeatures | TransformerFeatures


def features_of(
    network: Features, real: Tensor, fake: Tensor, contrast: Tensor
) -> tuple[list[Tensor], list[Tensor]]:
    """Of real and of painted pictures, each channel standardised by the real ones.

    Faint film and bold digital texture are first made alike, by the `contrast` expected of each.
    """

    def seen(pictures: Tensor) -> list[Tensor]:
        broad = functional.avg_pool2d(pictures, 16)
        broad = functional.interpolate(broad, pictures.shape[2:], mode="bilinear")
        return list(network(torch.asinh((pictures - broad) / (4 * contrast)) + 3 * broad - 1.3))

    truths, paintings = [], []
    for truth, painted in zip(seen(real), seen(fake), strict=True):
        deviation, mean = torch.std_mean(truth.float(), (0, 2, 3), keepdim=True)
        scale, mean = (1 / (deviation + 0.1 * deviation.mean())).to(truth), mean.to(truth)
        truths.append((truth - mean) * scale)
        paintings.append((painted - mean) * scale)
    return truths, paintings


class FeatureCritic(nn.Module):
    """Judges each part of each of the maps."""

    def __init__(self, label_count: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.mixers = nn.ModuleList(Convolution(count, _WIDTH, side=1) for count in channels)
        self.joiners = nn.ModuleList(Convolution(_WIDTH, _WIDTH) for _ in channels)
        self.verdicts = nn.ModuleList(Dense(_WIDTH, 1 + label_count + 1 + BANDS) for _ in channels)

    def forward(self, levels: Sequence[Tensor], told: Tensor) -> Tensor:
        verdicts = []
        for maps, mix, join, verdict in zip(
            levels, self.mixers, self.joiners, self.verdicts, strict=True
        ):
            maps = functional.avg_pool2d(activate(mix(maps)), maps.shape[2] // _PLACES)
            verdicts.append(verdict(halved(activate(join(maps))).flatten(2).transpose(1, 2)))
        return given(told, verdicts)
