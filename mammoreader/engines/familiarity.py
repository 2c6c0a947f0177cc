"""Whether an image is like those that a model learnt from.

The backbone's features of the training breasts are described by their main axes and the scatter
that is left (probabilistic PCA), and an image's distance is measured against both.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np

from mammoreader.engines.breast_view import BreastView, as_input, resized
from mammoreader.engines.model_folder import BackboneCard, open_folder
from mammoreader.engines.runtime import Floats, Predictor, load_predictor
from mammoreader.engines.weights import Arrays
from mammoreader.locations import shipped_model
from mammoreader.progress import Progress, tracked

if TYPE_CHECKING:
    from torch import nn

_SHAPE = (128, 96)
_MOST_AXES = 48
_LEAST_CONTRAST = 2  # grey levels
_LEAST_ROWS = 48


@dataclass(frozen=True)
class Familiarity:
    mean: Floats
    deviation: Floats
    axes: Floats
    variances: Floats
    """Along each axis, then of what is left."""
    limit: Floats

    @classmethod
    def learn(
        cls,
        training: Sequence[BreastView],
        held_out: Sequence[BreastView],
        progress: Progress,
        margin: float = 1.2,
    ) -> Self:
        """The limit lies at `margin` times the 99th percentile of the held-out images."""
        known, other = (
            np.stack([appearance(view) for view in tracked(views, "Learning its range", progress)])
            for views in (training, held_out)
        )
        mean, deviation = known.mean(axis=0), known.std(axis=0) + 0.1 * known.std(axis=0).mean()
        _, singular, axes = np.linalg.svd((known - mean) / (deviation + 1e-9), full_matrices=False)
        count = min(_MOST_AXES, len(known) // 4)
        spread = singular**2 / len(known) + 1e-6
        variances = np.append(spread[:count], spread[count:].sum() / (len(mean) - count))
        unlimited = cls(mean, deviation + 1e-9, axes[:count], variances, np.ones(1, np.float32))
        margin += 2 / len(other)  # A few patients show less of the range.
        limit = margin * np.percentile([unlimited.distance(row) for row in other], 99)
        return cls(**{**asdict(unlimited), "limit": np.array([limit], np.float32)})

    def arrays(self) -> Arrays:
        return asdict(self)

    def distance(self, features: Floats) -> float:
        """Above 1 is unfamiliar."""
        scores = (features - self.mean) / self.deviation
        along = self.axes @ scores
        squares = np.append(along**2, max(scores @ scores - along @ along, 0))
        return float(np.sqrt((squares / self.variances).sum()) / self.limit[0])

    def objection(self, view: BreastView) -> str | None:
        if view.pixels[view.inside].std() < _LEAST_CONTRAST:
            return "the image is blank"
        if max(view.pixels.shape) < _LEAST_ROWS:
            return f"the breast spans fewer than {_LEAST_ROWS} pixels"
        if self.distance(appearance(view)) > 1:
            return "the image is unlike the mammograms that the model learnt from"
        return None


def appearance(view: BreastView) -> Floats:
    (features,) = _backbone()(as_input(resized(view.pixels, _SHAPE))[None])
    return np.asarray(np.sqrt(features[0]))


@cache
def _backbone() -> Predictor:
    weights = open_folder(shipped_model("backbone"), BackboneCard).weights_hash
    return load_predictor(f"pooled stages {weights}", _pooled_stages, [(1, 1, *_SHAPE)], threads=1)


def _pooled_stages() -> "nn.Module":
    from mammoreader.engines.backbone import PooledStages, load_backbone

    return PooledStages(load_backbone())
