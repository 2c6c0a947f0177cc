"""A finder proposes places in the whole breast, and a judge looks at each in full detail."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.backbone import ResNet18
from mammoreader.engines.classify import transformer
from mammoreader.engines.classify.region_canvas import CANVAS, CELL, CROP

CANDIDATES = 4
PATCHES = CROP // transformer.PATCH
"""Along a side of the judge's square."""

_TOO_NEAR = 4  # cells from a candidate, within which there is no other
_OUTLINE_CELLS = 2  # along a side of each patch
_RANK = 16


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


class Judge(nn.Module):
    """Of each square: the log-odds of a lesion and of its malignancy, and the lesion's extent."""

    nearness: Tensor

    def __init__(self, frozen: transformer.Transformer) -> None:
        super().__init__()
        self.positions = nn.Parameter(frozen.positions_for(PATCHES))
        self.adapters = frozen.new_adapters(_RANK)
        self.standardise = nn.BatchNorm1d(transformer.CHANNELS, affine=False)
        self.attention = nn.Linear(transformer.CHANNELS, 2)
        self.verdicts = nn.Linear(transformer.CHANNELS, 2)
        self.extent = nn.Linear(transformer.CHANNELS, _OUTLINE_CELLS**2)
        for layer in (self.attention, self.verdicts, self.extent):
            nn.init.zeros_(layer.weight)
        steps = torch.arange(PATCHES) - (PATCHES - 1) / 2
        nearness = -(steps[:, None] ** 2 + steps**2).reshape(-1, 1) / (2 * 1.8**2)
        self.register_buffer("nearness", nearness, persistent=False)

    def forward(self, frozen: transformer.Transformer, squares: Tensor) -> tuple[Tensor, Tensor]:
        middle = squares[:, :, CROP // 4 : -CROP // 4, CROP // 4 : -CROP // 4]
        squares = squares - middle.mean((2, 3), keepdim=True)
        spread = squares.square().mean((2, 3), keepdim=True).sqrt()
        features = frozen.features(
            0.5 + 0.22 * squares / (spread + 0.04), self.positions, self.adapters
        )
        features = self.standardise(features.flatten(0, 1)).view_as(features)
        features = functional.dropout(features, 0.15, self.training)
        weights = (self.attention(features) * 0.3 + self.nearness).softmax(1)
        extent = self.extent(features).transpose(1, 2).unflatten(2, (PATCHES, PATCHES))
        return (
            (weights * self.verdicts(features)).sum(1),
            functional.pixel_shuffle(extent, _OUTLINE_CELLS)[:, 0],
        )


class RegionNetwork(nn.Module):
    """For one canvas: the view's log-odds, the finder's map, and for each candidate its cell as
    (row, column), its log-odds as (a lesion, a malignant lesion) and its extent."""

    def __init__(self) -> None:
        super().__init__()
        self.finder = Finder(ResNet18())
        self.transformer = transformer.Transformer()
        self.judge = Judge(self.transformer)

    def forward(self, canvas: Tensor) -> tuple[Tensor, ...]:
        maps = self.finder(canvas)
        rows, columns = peaks(maps, canvas)
        found = maps[0].flatten(1)[:, rows * (CANVAS[1] // CELL) + columns].T
        squares = _squares(canvas, rows, columns)
        # Seen upside down too, a lesion is judged more steadily.
        verdicts, extents = self.judge(self.transformer, torch.cat([squares, squares.flip(2)]))
        judged = (verdicts[:CANDIDATES] + verdicts[CANDIDATES:]) / 2
        extents = (extents[:CANDIDATES] + extents[CANDIDATES:].flip(1)) / 2

        lesion, malignant = ((found + judged) / 2).unbind(1)
        # The log-odds of the product of their probabilities.
        both = -torch.stack([-lesion, -malignant, -lesion - malignant]).logsumexp(0)
        cells, odds = torch.stack([rows, columns], 1).float(), torch.stack([lesion, both], 1)
        return both.logsumexp(0)[None], maps[:, 0], cells[None], odds[None], extents[None]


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
