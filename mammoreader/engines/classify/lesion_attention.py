"""The default method: find where a lesion would be, and judge the breast mainly by that place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.engines.breast_view import BreastView, as_input, fitted, resized
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.lesion_canvas import CANVAS, canvas_of
from mammoreader.engines.classify.method import Explanation, FitOptions, MethodSettings
from mammoreader.engines.runtime import Floats
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from torch import nn

_PRETRAINED = (
    "timm/resnet18.a1_in1k (Apache-2.0), fine-tuned; the first six blocks of "
    "facebook/dinov2-small (Apache-2.0), made grey and rounded to 8 bits"
)


@dataclass(frozen=True)
class LesionAttention:
    title: str = "Lesion attention"
    target: str = "malignant"

    def fit(
        self,
        training: Sequence[Case],
        validation: Sequence[Case],
        options: FitOptions,
        progress: Progress,
    ) -> tuple[MethodSettings, "nn.Module"]:
        from mammoreader.engines.classify.lesion_training import fit_lesion_network

        return MethodSettings(_PRETRAINED), fit_lesion_network(training, options, progress)

    def build(self, settings: MethodSettings) -> "nn.Module":
        from mammoreader.engines.classify.lesion_network import LesionNetwork

        return LesionNetwork()

    def inputs(self, view: BreastView, settings: MethodSettings) -> Floats:
        return as_input(canvas_of(view.pixels))

    def steps(
        self, view: BreastView, settings: MethodSettings, outputs: Sequence[Floats]
    ) -> Explanation:
        rows, columns = fitted(view.pixels.shape, CANVAS)
        # Enlarging the logarithm, which is smooth, places the peak between the network's cells.
        logarithm = resized(resized(outputs[1], CANVAS)[:rows, :columns], view.pixels.shape)
        logarithm = np.where(view.inside, logarithm, -np.inf)
        row, column = np.unravel_index(logarithm.argmax(), logarithm.shape)
        heat = np.exp(logarithm - logarithm.max()).astype(np.float32)
        return Explanation([view.heat_map(heat, "heat map")], peak=(int(row), int(column)))
