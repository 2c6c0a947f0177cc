"""A finder proposes places in the whole breast, and two judges look at each in full detail."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines import eight_bits, transformer
from mammoreader.engines.backbone import ResNet18
from mammoreader.engines.classify.region_canvas import CANVAS, CELL, CROP

CANDIDATES = 4
PATCHES = CROP // transformer.PATCH
"""Along a side of the judge's square."""

_TOO_NEAR = 4  # cells from a candidate, within which there is no other
_OUTLINE_CELLS = 2  # along a side of each patch
_RANK = 16
_CLOSER = 12  # pixels cut from each side of a square, for a closer look


class Finder(nn.Module):
    """Two maps of log-odds, a value a cell: that a lesion is here, and that it is malignant."""

    def __init__(self, backbone: ResNet18, width: int = 64) -> None:
        super().__init__()
        backbone.layer4 = nn.Sequential()
        self.backbone = backbone
        self.fine, self.coarse = nn.Conv2d(128, width, 1), nn.Conv2d(256, width, 1, bias=False)
        self.where = nn.Sequential(
            *(nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()),
            nn.Conv2d(width, 1, 3, padding=1, bias=False),
        )
        self.what = nn.Conv2d(256, 1, 1)
        nn.init.zeros_(self.what.weight)

    def forward(self, images: Tensor) -> Tensor:
        backbone = self.backbone
        size = [side * 8 // CELL for side in images.shape[2:]]
        with torch.no_grad():
            images = functional.interpolate(images, size, mode="bilinear")
            early = backbone.layer1(backbone.grey_stem(images))
        middle = backbone.layer2(early)
        late = functional.dropout2d(backbone.layer3(middle), 0.1, self.training)
        where = self.where(self.fine(middle) + _doubled(self.coarse(late)))
        return torch.cat([where - 3, _doubled(self.what(late))], 1)  # Few cells hold a lesion.


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class Verdict(nn.Module):
    """From the features of each patch of a square: the log-odds of a lesion and of its
    malignancy, and the lesion's extent."""

    nearness: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(channels, affine=False)
        self.attention = nn.Linear(channels, 2)
        self.verdicts = nn.Linear(channels, 2)
        self.extent = nn.Linear(channels, _OUTLINE_CELLS**2)
        for layer in (self.attention, self.verdicts, self.extent):
            nn.init.zeros_(layer.weight)
        steps = torch.arange(PATCHES) - (PATCHES - 1) / 2
        nearness = -(steps[:, None] ** 2 + steps**2).reshape(-1, 1) / (2 * 1.8**2)
        self.register_buffer("nearness", nearness, persistent=False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        features = self.standardise(features.flatten(0, 1)).view_as(features)
        features = functional.dropout(features, 0.15, self.training)
        weights = (self.attention(features) * 0.3 + self.nearness).softmax(1)
        extent = self.extent(features).transpose(1, 2).unflatten(2, (PATCHES, PATCHES))
        return (
            (weights * self.verdicts(features)).sum(1),
            functional.pixel_shuffle(extent, _OUTLINE_CELLS)[:, 0],
        )


class TransformerJudge(nn.Module):
    def __init__(self, frozen: transformer.Transformer) -> None:
        super().__init__()
        self.positions = nn.Parameter(frozen.positions_for(PATCHES))
        self.adapters = frozen.new_adapters(_RANK)
        self.verdict = Verdict(transformer.CHANNELS)

    def forward(self, frozen: transformer.Transformer, squares: Tensor) -> tuple[Tensor, Tensor]:
        features = frozen.features(_levelled(squares), self.positions, self.adapters)
        return self.verdict(features)  # type: ignore[no-any-return]


class ResidualJudge(nn.Module):
    def __init__(self, backbone: ResNet18) -> None:
        super().__init__()
        backbone.layer4 = nn.Sequential()
        self.backbone, self.verdict = backbone, Verdict(256)

    def forward(self, squares: Tensor) -> tuple[Tensor, Tensor]:
        backbone = self.backbone
        with torch.no_grad():
            squares = functional.interpolate(_levelled(squares), PATCHES * 16, mode="bilinear")
            early = backbone.layer1(backbone.grey_stem(squares))
        late = backbone.layer3(backbone.layer2(early))
        return self.verdict(late.flatten(2).transpose(1, 2))  # type: ignore[no-any-return]


def _levelled(squares: Tensor) -> Tensor:
    middle = squares[:, :, CROP // 4 : -CROP // 4, CROP // 4 : -CROP // 4]
    squares = squares - middle.mean((2, 3), keepdim=True)
    spread = squares.square().mean((2, 3), keepdim=True).sqrt()
    return 0.5 + 0.22 * squares / (spread + 0.04)


class RegionNetwork(nn.Module):
    """For one canvas: the view's log-odds, the finder's map, and for each candidate its cell as
    (row, column), its log-odds as (a lesion, a malignant lesion) and its extent.

    Each part looks several ways, mirrored or closer, for that steadies it more than training does.
    """

    largest_inputs: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.finder = Finder(ResNet18())
        self.transformer = transformer.Transformer()
        self.transformer_judge = TransformerJudge(self.transformer)
        self.residual_judge = ResidualJudge(ResNet18())
        self.register_buffer("largest_inputs", torch.ones(len(eight_bits.wide_convolutions(self))))

    def in_eight_bits(self) -> Self:
        """For scoring only: it can no longer be trained or stored."""
        self.transformer.absorb(self.transformer_judge.adapters)
        self.transformer_judge.adapters = nn.ModuleList()
        eight_bits.round_linear_layers(self.transformer)
        eight_bits.round_convolutions(self, self.largest_inputs)
        return self

    def forward(self, canvas: Tensor) -> tuple[Tensor, ...]:
        mirrored = [self.finder(canvas.flip(axis)).flip(axis) for axis in (2, 3)]
        maps = (self.finder(canvas) + mirrored[0] + mirrored[1]) / 3
        rows, columns = peaks(maps, canvas)
        found = maps[0].flatten(1)[:, rows * (CANVAS[1] // CELL) + columns].T
        judged, extents = self._judged(_squares(canvas, rows, columns))

        lesion, malignant = ((found + 2 * judged) / 3).unbind(1)
        # The log-odds of the product of their probabilities.
        both = -torch.stack([-lesion, -malignant, -lesion - malignant]).logsumexp(0)
        cells, odds = torch.stack([rows, columns], 1).float(), torch.stack([lesion, both], 1)
        return both.logsumexp(0)[None], maps[:, 0], cells[None], odds[None], extents[None]

    def _judged(self, squares: Tensor) -> tuple[Tensor, Tensor]:
        """The mean of the two judges' verdicts, and of their extents."""
        middle = squares[:, :, _CLOSER:-_CLOSER, _CLOSER:-_CLOSER]
        closer = functional.interpolate(middle, CROP, mode="bicubic")
        looks = torch.cat([squares, closer.transpose(2, 3), squares.flip(2), closer.flip(3)])
        first = self.residual_judge(looks)
        second = self.transformer_judge(self.transformer, looks[: 2 * CANDIDATES])
        verdicts = [each[0].view(-1, CANDIDATES, 2).mean(0) for each in (first, second)]
        extents = first[1][:CANDIDATES] + second[1][:CANDIDATES]
        return (verdicts[0] + verdicts[1]) / 2, extents / 2


def peaks(maps: Tensor, canvas: Tensor) -> tuple[Tensor, Tensor]:
    """The rows and columns of the likeliest cells in the breast, each well apart from the rest."""
    across = CANVAS[1] // CELL
    in_air = functional.avg_pool2d(canvas, CELL)[0, 0] < 0.01
    left = maps[0, 0].float().masked_fill(in_air, -50).flatten()
    numbers = torch.arange(len(left), device=left.device)
    rows, columns = numbers // across, numbers % across
    chosen = []
    for _ in range(CANDIDATES):
        best = left.argmax()[None]
        apart = torch.maximum((rows - best // across).abs(), (columns - best % across).abs())
        left = left.masked_fill(apart <= _TOO_NEAR, -100)
        chosen.append(best)
    return torch.cat(chosen) // across, torch.cat(chosen) % across


def _squares(canvas: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    padded = functional.pad(canvas[0, 0], (CROP // 2,) * 4)
    steps = torch.arange(CROP, device=canvas.device) + CELL // 2
    return torch.stack(
        [
            padded.index_select(0, rows[index] * CELL + steps).index_select(
                1, columns[index] * CELL + steps
            )
            for index in range(CANDIDATES)
        ]
    )[:, None]
