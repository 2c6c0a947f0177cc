"""Real and generated breasts, framed alike and measured by the frozen backbone."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from mammoreader.engines.backbone import PooledStages, load_backbone
from mammoreader.engines.breast_view import BreastView, as_input, resized
from mammoreader.engines.model_folder import BackboneCard, open_folder
from mammoreader.engines.runtime import Floats, Predictor, load_predictor
from mammoreader.engines.synthesis.validity import SIZE
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.locations import shipped_model

_ROWS, _COLUMNS = 448, 320  # A mass is then about 30 pixels across.


@dataclass(frozen=True)
class MeasuredBreast:
    features: Floats
    thumbnail: Picture
    """As the validity filter compares it."""


def measure_breast(view: BreastView, options: Harmonising) -> MeasuredBreast:
    air = ((0, 0), (0, view.pixels.shape[1] // 2))
    picture = harmonise(np.pad(view.pixels, air) / np.float32(255), _ROWS, options)
    (features,) = _backbone()(as_input(picture[:, :_COLUMNS])[None])
    return MeasuredBreast(np.sqrt(features[0]), resized(picture, (SIZE, SIZE)))


class _MeansAndPeaks(PooledStages):
    """A mass is too small to move the mean of a map, but can set its peak."""

    def forward(self, images: Tensor) -> Tensor:
        stages = self.backbone.stages(images)[1:3]
        return torch.cat([pool((2, 3)) for maps in stages for pool in (maps.mean, maps.amax)], 1)


@cache
def _backbone() -> Predictor:
    weights = open_folder(shipped_model("backbone"), BackboneCard).weights_hash
    return load_predictor(
        f"means and peaks {weights}",
        lambda: _MeansAndPeaks(load_backbone()),
        [(1, 1, _ROWS, _COLUMNS)],
        threads=1,
    )
