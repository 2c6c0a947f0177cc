"""Two branches that each map where a lesion is, and how malignant it and the breast look."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines import transformer
from mammoreader.engines.backbone import ResNet18

_MAP = (56, 32)
_RESNET_INPUT = (384, 224)  # a whole number of its 16-pixel cells
# Of each map. The tuned branch fits its training images closely, so its log-odds are overstated.
_TUNED_SHARE = (1 / 2, 1 / 3, 1 / 3)
_AIR = 0.02


class Head(nn.Module):
    """Three maps: where the lesion is, its log-odds if it is here, and the tissue's log-odds."""

    def __init__(self, channels: int, width: int = 96) -> None:
        super().__init__()
        self.where = nn.Sequential(
            *(nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()),
            nn.Conv2d(width, 1, 3, padding=1),
        )
        self.what = nn.Conv2d(channels, 2, 1)
        nn.init.zeros_(self.what.weight)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.where(features), self.what(features)], 1)


class FrozenFeatureHead(Head):
    """Features that cannot adapt get help: the two log-odds also read the hidden layer."""

    def __init__(self, channels: int, width: int = 96) -> None:
        super().__init__(channels, width)
        self.standardise = nn.BatchNorm2d(channels, affine=False)
        self.more = nn.Conv2d(width, 2, 1)
        nn.init.zeros_(self.more.weight)

    def forward(self, features: Tensor) -> Tensor:
        hidden = features = self.standardise(features)
        *layers, last = self.where
        for layer in layers:
            hidden = layer(hidden)
        return torch.cat([last(hidden), self.what(features) + self.more(hidden)], 1)


class TunedBranch(nn.Module):
    """ResNet-18 to its third stage; the second and third learn."""

    def __init__(self, backbone: ResNet18) -> None:
        super().__init__()
        backbone.layer4 = nn.Sequential()
        self.backbone = backbone
        self.head = Head(128 + 256)

    def forward(self, images: Tensor) -> Tensor:
        backbone = self.backbone
        with torch.no_grad():
            images = functional.interpolate(images, _RESNET_INPUT, mode="bilinear")
            early = backbone.layer1(backbone.grey_stem(images))
        middle = backbone.layer2(early)
        features = torch.cat([functional.avg_pool2d(middle, 2), backbone.layer3(middle)], 1)
        return self.head(functional.dropout(features, 0.1, self.training))  # type: ignore[no-any-return]


class LesionNetwork(nn.Module):
    """Gives the log-odds, and the logarithm of the attention on a 56 x 32 grid."""

    share: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.tuned = TunedBranch(ResNet18())
        self.transformer = transformer.Transformer()
        self.register_buffer("share", torch.tensor(_TUNED_SHARE).view(3, 1, 1))
        self.frozen_head = FrozenFeatureHead(transformer.CHANNELS)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        branches = (self.tuned(images), self.frozen_head(self.transformer(images)))
        first, second = (functional.interpolate(maps, _MAP, mode="bilinear") for maps in branches)
        maps = second + (first - second) * self.share
        attention = log_attention(maps)
        cell = int(images.shape[2]) // _MAP[0]  # A traced size crashes torch 2.6 and 2.9 here.
        tissue = functional.avg_pool2d(tissue_of(images), cell)
        return pooled(maps, attention.exp(), tissue), attention[:, 0]


def tissue_of(images: Tensor) -> Tensor:
    return (images > _AIR).float()


def log_attention(maps: Tensor) -> Tensor:
    return maps[:, :1].flatten(2).log_softmax(2).view_as(maps[:, :1])


def pooled(maps: Tensor, place: Tensor, tissue: Tensor) -> Tensor:
    """The log-odds of a lesion at `place`, whose weights sum to one, plus the breast's mean."""
    cells = (1, 2, 3)
    context = (maps[:, 2:] * tissue).sum(cells) / (tissue.sum(cells) + 1e-3)
    return (maps[:, 1:2] * place).sum(cells) + context
