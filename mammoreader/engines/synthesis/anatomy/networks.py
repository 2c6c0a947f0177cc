"""The generator that paints tissue on a sketch.

It drafts the whole breast at a sixteenth of the size, and then refines twice, each time to four
times the size. Refining is purely local, so training does it on crops alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.synthesis.anatomy.layout import BANDS
from mammoreader.engines.synthesis.anatomy.sketch import (
    BASE,
    GUIDES,
    INSIDE,
    KEEP,
    SHADOWS,
    SHARP_PLANES,
    SMOOTH_PLANES,
    VESSEL_GAINS,
    VESSELS,
    mass_gain,
)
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
from mammoreader.engines.synthesis.networks import CODE_SIZE, enlarged, to_image
from mammoreader.engines.synthesis.settings import LATENT_SIZE

CONTEXT = 2
"""Pixels around a painting that the next stage needs. Its planes need four times as many."""
ZOOM = 4

Noise = Callable[[Tensor], Tensor]
"""Gives one plane of standard normal numbers for each item, of the size of the planes given."""

_NOISE_ROWS = ((0, 0), (0, 17), (0, 34), (0, 68), (0, 136), (0, 272), (0, 544), (1, 0))
_FIRST_GAINS = (0.9, 0.6, 1.2, 1.0)
_IN_THE_AIR = 0.12  # How much of its paint counts beyond the skin, where it would erase the nipple.
_USUAL_TEXTURE = -2.9


class Painting(NamedTuple):
    maps: Tensor
    coats: Tensor
    """What is added to the sketch's shading, and then how strongly each kind of shadow shows."""


class Style(NamedTuple):
    code: Tensor
    amplitudes: Tensor
    """Of each band of texture, shaped to multiply pictures."""


def trimmed(planes: Tensor, margin: int) -> Tensor:
    return planes[:, :, margin:-margin, margin:-margin]


def halved(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, 2)


def described(labels: Tensor, texture: Tensor) -> Tensor:
    """What both networks are told: the labels, the texture's strength, and its spectrum."""
    strength = texture.mean(1, keepdim=True)
    return torch.cat([labels, 2 * (strength - _USUAL_TEXTURE), 1.5 * (texture - strength)], 1)


class Retouch(nn.Module):
    """Two more layers, whose change is added to the maps. It starts as none."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = Convolution(width, width)
        self.second = Convolution(width, width, gain=1.0)
        self.share = nn.Parameter(torch.zeros(width, 1, 1))

    def forward(self, maps: Tensor) -> Tensor:
        change = self.second(activate(self.first(maps)))
        return torch.addcmul(maps, change, self.share.to(maps.dtype))


class Stage(nn.Module):
    """Doubles a painting, guided by the sketch and by noise, and adds one band of texture."""

    def __init__(
        self, widths: tuple[int, ...], planes: int, band: int, enlarge: tuple[float, ...]
    ) -> None:
        super().__init__()
        self.band = band
        self.layers = nn.ModuleList(
            GeneratorLayer(widths[i], widths[i + 1], CODE_SIZE, None if i else enlarge, planes)
            for i in range(len(widths) - 1)
        )
        self.retouch = Retouch(widths[1]) if 0 < band < 5 else nn.Identity()
        self.paint = Convolution(widths[-1], 1 + len(_FIRST_GAINS), side=1, gain=0.5)
        self.grain = Dense(CODE_SIZE, 1, gain=0.1, bias=0.4)
        nn.init.zeros_(self.paint.weight[1:])

    def forward(self, painting: Painting, planes: Tensor, style: Style, noise: Noise) -> Painting:
        maps, specks = painting.maps, noise(planes)
        guides = 2 * torch.cat([specks, planes[:, GUIDES]], 1)
        first, *others = self.layers
        maps = self.retouch(first(maps, style.code, guides))
        for layer in others:
            maps = layer(maps, style.code, guides)
        brush = self.paint.weight.flatten(1) * self.paint.scale
        fresh = mix_channels(maps, brush, self.paint.bias, self.training).float()
        tissue = fresh[:, :1] + specks * self.grain(style.code).float()[:, :, None, None]
        tissue = tissue * style.amplitudes[:, self.band : self.band + 1]
        return Painting(maps, enlarged(painting.coats) + torch.cat([tissue, fresh[:, 1:] / 2], 1))


class Refiner(nn.Module):
    """Two stages. `planes` are at the size of the result, with `ZOOM * CONTEXT` around."""

    def __init__(self, first: Stage, second: Stage) -> None:
        super().__init__()
        self.first, self.second = first, second

    def forward(self, painting: Painting, planes: Tensor, style: Style, noise: Noise) -> Painting:
        levels = ((self.first, halved(planes)), (self.second, trimmed(planes, 2 * CONTEXT)))
        for stage, guides in levels:
            grown = stage(painting, guides, style, noise)
            painting = Painting(*(trimmed(part, CONTEXT) for part in grown))
        return painting


class AnatomicalGenerator(nn.Module):
    first_gains: Tensor

    def __init__(self, label_count: int) -> None:
        super().__init__()
        sharp = 1 + SHARP_PLANES - GUIDES.start  # With the noise.
        both = sharp + SMOOTH_PLANES
        self.embedding = nn.Parameter(torch.randn(label_count + 1 + BANDS, LATENT_SIZE))
        self.mapping = Dense(2 * LATENT_SIZE, CODE_SIZE, ACTIVATION_GAIN)
        self.survey = Convolution(16 * both, 64, side=1)
        self.ground = GeneratorLayer(64, 80, CODE_SIZE)
        self.draft_stages = nn.ModuleList(
            [Stage((80, 64, 64), both, 5, BOX), Stage((64, 48, 48), both, 4, BOX)]
        )
        self.middle = Refiner(Stage((48, 48, 32), both, 3, TENT), Stage((32, 32), both, 2, TENT))
        self.fine = Refiner(Stage((32, 32, 16), sharp, 1, TENT), Stage((16, 16), sharp, 0, TENT))
        self.paint_gains = Dense(CODE_SIZE, len(_FIRST_GAINS), gain=0.1)
        self.paint_vessels = Dense(CODE_SIZE, 1, gain=0.3)
        self.register_buffer("first_gains", torch.tensor(_FIRST_GAINS)[:, None, None], False)

    def style(self, latents: Tensor, labels: Tensor, texture: Tensor) -> Style:
        told = described(labels, texture) @ self.embedding / 3
        code = activate(self.mapping(torch.cat([latents / 2, told], 1)))
        return Style(code, texture.exp()[:, :, None, None])

    def draft(self, planes: Tensor, style: Style, noise: Noise) -> Painting:
        """From sharp and smooth planes at the draft's size."""
        guides = torch.cat([noise(planes), planes[:, GUIDES]], 1)
        blocks = functional.pixel_unshuffle(guides, 4).contiguous(memory_format=torch.channels_last)
        maps = self.ground(activate(self.survey(blocks)), style.code, noise(blocks))
        first = functional.pad(self.paint_gains(style.code).float(), (1, 0))
        painting = Painting(maps, first[:, :, None, None].expand(-1, -1, *maps.shape[2:]))
        for stage, level in zip(self.draft_stages, (halved(planes), planes), strict=True):
            painting = stage(painting, level, style, noise)
        return painting

    def logits(self, painting: Painting, planes: Tensor, style: Style) -> Tensor:
        """`planes` are at the painting's size and have no margin; nor has the result."""
        coats = trimmed(painting.coats, CONTEXT)
        gains = self.first_gains * functional.softplus(coats[:, 1:] + 0.5)
        least, most = VESSEL_GAINS
        fullness = self.paint_vessels(style.code).float().sigmoid()[:, :, None, None]
        vessels = (least + (most - least) * fullness) * planes[:, VESSELS : VESSELS + 1]
        shadows = (gains * planes[:, SHADOWS]).sum(1, keepdim=True) + vessels
        shadows = shadows * style.amplitudes[:, 2:3]
        mass = mass_gain(style.amplitudes[:, 2:3]) * planes[:, SHADOWS.stop - 1 : SHADOWS.stop]
        reach = _IN_THE_AIR + (1 - _IN_THE_AIR) * planes[:, INSIDE : INSIDE + 1]
        logits: Tensor = planes[:, BASE : BASE + 1] + reach * coats[:, :1] + shadows + mass
        return logits

    def picture(self, painting: Painting, planes: Tensor, style: Style) -> Tensor:
        return to_image(self.logits(painting, planes, style)) * planes[:, KEEP : KEEP + 1]

    def forward(
        self,
        sharp: Tensor,
        smooth: Tensor,
        specks: Tensor,
        latents: Tensor,
        labels: Tensor,
        texture: Tensor,
    ) -> Tensor:
        """The whole picture of a sketch, without the margin.

        `specks` are two planes of noise: one that the stages share out, and one for the last.
        """
        style, tops = self.style(latents, labels, texture), iter(_NOISE_ROWS)

        def noise(like: Tensor) -> Tensor:
            plane, top = next(tops)
            return specks[:, plane : plane + 1, top : top + like.shape[2], : like.shape[3]]

        middle = torch.cat([functional.avg_pool2d(sharp, ZOOM), smooth], 1)
        painting = self.draft(functional.avg_pool2d(middle, ZOOM), style, noise)
        painting = self.middle(painting, middle, style, noise)
        sharp = trimmed(sharp, (ZOOM - 1) * ZOOM * CONTEXT)
        painting = self.fine(painting, sharp, style, noise)
        return self.picture(painting, trimmed(sharp, ZOOM * CONTEXT), style)
