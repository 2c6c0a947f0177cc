"""Ramadan (2020): a CNN on an automatic region, with two measurements drawn around it as frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.engines.breast_view import BreastView, as_input, resized
from mammoreader.engines.classify.cases import Case, balancing_weights, truth_of
from mammoreader.engines.classify.examples import Examples, examples_of, with_rotations
from mammoreader.engines.classify.method import (
    REGION,
    Explanation,
    FitOptions,
    MethodSettings,
    anatomy,
)
from mammoreader.engines.classify.region_search import Genes, cut_region, search_genes
from mammoreader.engines.runtime import Floats
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from torch import nn

SIZE = 100
FRAME = 10
ROTATIONS = (90, 180)
EPOCHS = 15


@dataclass(frozen=True)
class CheatSheet:
    title: str = "Cheat-sheet CNN"
    target: str = "malignant"

    def fit(
        self,
        training: Sequence[Case],
        validation: Sequence[Case],
        options: FitOptions,
        progress: Progress,
    ) -> tuple[MethodSettings, "nn.Module"]:
        informative = np.flatnonzero(balancing_weights(training)).tolist()
        views = [training[index].view for index in informative]
        genes = search_genes(views, truth_of(training)[informative], options.seed, progress)
        settings = MethodSettings(genes=tuple(genes), frames=True)
        taught, checked = (
            examples_of(cases, self, settings, progress) for cases in (training, validation)
        )
        return settings, fit_cnn(with_rotations(taught, ROTATIONS), checked, options, progress)

    def build(self, settings: MethodSettings) -> "nn.Module":
        from mammoreader.engines.classify.paper_networks import cheat_sheet_cnn

        return cheat_sheet_cnn()

    def inputs(self, view: BreastView, settings: MethodSettings) -> Floats:
        region = cut_region(view, Genes(*settings.genes))
        patch = view.pixels[region.box] * view.tissue[region.box]
        if not settings.frames:
            return as_input(resized(patch, (SIZE, SIZE)))
        sheet = resized(patch, (SIZE - 4 * FRAME, SIZE - 4 * FRAME))
        for level in (region.radius, region.biopsy):
            sheet = np.pad(sheet, FRAME, constant_values=min(round(level), 255))
        return as_input(sheet)

    def steps(
        self, view: BreastView, settings: MethodSettings, outputs: Sequence[Floats]
    ) -> Explanation:
        region = cut_region(view, Genes(*settings.genes))
        box = np.zeros(view.pixels.shape, bool)
        box[region.box] = True
        return Explanation(
            [*anatomy(view), *view.outlines(box, "region", REGION)],
            {"electronic biopsy": region.biopsy, "radius": region.radius},
        )


def fit_cnn(
    training: Examples, validation: Examples, options: FitOptions, progress: Progress
) -> "nn.Module":
    from mammoreader.engines.classify.fitting import Regimen, fit_network
    from mammoreader.engines.classify.paper_networks import cheat_sheet_cnn

    regimen = Regimen(options.epochs or EPOCHS, rate=1e-3)
    return fit_network(cheat_sheet_cnn, training, validation, regimen, options, progress)
