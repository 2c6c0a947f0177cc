"""The three papers' networks. Each ends in two units, whose softmax is given as log-odds."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.weights import read_weights
from mammoreader.errors import UserError


class LogOdds(nn.Module):
    def forward(self, units: Tensor) -> Tensor:
        return units[:, 1] - units[:, 0]


class Centred(nn.Module):
    """Grey levels in 0..1, brought to about zero mean and unit spread."""

    def forward(self, images: Tensor) -> Tensor:
        return (images - 0.45) / 0.225


def cheat_sheet_cnn() -> nn.Module:
    return nn.Sequential(
        Centred(),
        *(nn.Conv2d(1, 16, 5, 2), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(16, 16, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Dropout(0.25), nn.Linear(32 * 4 * 4, 64), nn.ReLU()),
        *(nn.Linear(64, 2), LogOdds()),
    )


def dense_network(features: int, hidden_layers: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in (features, *[12] * (hidden_layers - 1)):
        layers += [nn.Linear(inputs, 12), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(12, 2), LogOdds())


def shallow_dcnn() -> nn.Module:
    return nn.Sequential(
        *(Centred(), nn.Conv2d(1, 20, 5, 2), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(20 * 6 * 6, 2), LogOdds()),
    )


class StackedAutoencoders(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoders = nn.ModuleList([nn.Linear(28 * 28, 300), nn.Linear(300, 300)])
        self.softmax = nn.Sequential(nn.Linear(300, 2), LogOdds())

    def forward(self, images: Tensor) -> Tensor:
        code = images.flatten(1)
        for encoder in self.encoders:
            code = encode(encoder, code)
        return self.softmax(code)  # type: ignore[no-any-return]


def encode(encoder: nn.Module, values: Tensor) -> Tensor:
    """One sigmoid layer on values in 0..1."""
    return torch.sigmoid(encoder(4 * (values - 0.5)))


class _RectifiedAndNormalised(nn.Module):
    """ReLU, then local response normalisation over five channels (Krizhevsky et al., 2012).

    Written as a convolution, which is several times faster on a CPU than torch's own.
    """

    band: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        index = torch.arange(channels)
        band = ((index[:, None] - index).abs() <= 2) * 1e-4 / 5
        self.register_buffer("band", band[:, :, None, None], persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        maps = maps.relu()
        return maps * torch.exp(-0.75 * torch.log1p(functional.conv2d(maps * maps, self.band)))


class AlexNet(nn.Module):
    """Laid out and named as torchvision's, so that its ImageNet weights load."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            *(nn.Conv2d(3, 64, 11, 4, 2), _RectifiedAndNormalised(64), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(64, 192, 5, padding=2), _RectifiedAndNormalised(192), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(192, 384, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(384, 256, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(256, 256, 3, padding=1), nn.ReLU(), nn.MaxPool2d(3, 2)),
        )
        self.classifier = nn.Sequential(
            *(nn.Dropout(), nn.Linear(256 * 6 * 6, 4096), nn.ReLU()),
            *(nn.Dropout(), nn.Linear(4096, 4096), nn.ReLU()),
            *(nn.Linear(4096, 2), LogOdds()),
        )
        self.centred = Centred()

    def forward(self, images: Tensor) -> Tensor:
        colour = self.centred(images).expand(-1, 3, -1, -1)
        maps = self.features(colour.contiguous(memory_format=torch.channels_last))
        return self.classifier(maps.flatten(1))  # type: ignore[no-any-return]

    def start_from(self, path: Path) -> None:
        """Take every layer but the last from a `.safetensors` or `.pth` file."""
        own = self.state_dict()
        try:
            found = read_weights(path)
            self.load_state_dict(
                {key: own[key] if key.startswith("classifier.6") else found[key] for key in own}
            )
        except (KeyError, RuntimeError) as error:
            raise UserError(f"{path} does not hold torchvision's AlexNet weights.") from error
