"""Training in rounds, each on fresh patches rich in the places that fooled the round before."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from mammoreader.engines.bac.contrast import OUTPUT_MM
from mammoreader.engines.bac.learning import BATCH, SegmentationLearner
from mammoreader.engines.bac.model import SHAPES
from mammoreader.engines.bac.patches import Patches, Tissue, cut_patches, labels_at
from mammoreader.engines.bac.probability import probability_maps
from mammoreader.engines.bac.simulator import CLEAR
from mammoreader.engines.runtime import make_predictor
from mammoreader.engines.training import Part, TrainingPlan, TrainingStep
from mammoreader.imaging.breast import grow
from mammoreader.progress import Progress, tracked

_STEPS_A_ROUND = 2500
_LAST_ROUND_BEFORE = 0.8  # Under a time limit, a later one would use up the final, gentle steps.
_USES_OF_A_PATCH = 4
_SEARCHED_A_ROUND = 110
_DECEIVED = 0.25
_MARGIN = round(2 / OUTPUT_MM)  # The end of a true vessel is no place to learn caution.


class Rounds:
    """Trains a `fresh` network, or goes on, more gently, with a trained one."""

    def __init__(
        self,
        network: nn.Module,
        multiple: int,
        tissues: Sequence[Tissue],
        plan: TrainingPlan,
        fresh: bool,
        progress: Progress,
    ) -> None:
        self._network, self._multiple = network, multiple
        # At the rate that suits a short run, a long one stalls on its own gradient noise.
        pace = min((_STEPS_A_ROUND / plan.steps) ** 0.5, 1.0 if fresh else 0.3)
        self._learner = SegmentationLearner(network, pace)
        self._tissues, self._plan, self._fresh = tissues, plan, fresh
        self._progress = progress
        self._patches: Patches | None = None

    @property
    def parts(self) -> Mapping[str, Part]:
        return self._learner.parts

    def step(self, step: TrainingStep) -> Mapping[str, float]:
        due = step.index % _STEPS_A_ROUND == 0 and step.fraction < _LAST_ROUND_BEFORE
        if self._patches is None or due:
            if step.index or not self._fresh:
                self._find_deceptive_places(step.index // _STEPS_A_ROUND)
            steps = min(_STEPS_A_ROUND, self._plan.steps - step.index)
            if self._plan.minutes:  # A short run must not spend all its time cutting.
                steps = min(steps, int(self._plan.minutes * 400) + 1)
            count = steps * BATCH // _USES_OF_A_PATCH
            self._patches = cut_patches(self._tissues, count, step.rng, self._progress)
        return self._learner.step(step, self._patches)

    def _find_deceptive_places(self, round_number: int) -> None:
        """Search the next share of the images, so that all are seen every few rounds."""
        predict = make_predictor(self._network, SHAPES, threads=torch.get_num_threads())
        order = np.random.default_rng(self._plan.seed).permutation(len(self._tissues))
        share = np.roll(order, -round_number * _SEARCHED_A_ROUND)[:_SEARCHED_A_ROUND]
        tissues = [self._tissues[index] for index in share]
        for tissue in tracked(tissues, "Looking for false segments", self._progress):
            spacing = (tissue.spacing_mm, tissue.spacing_mm)
            display = tissue.display.astype(np.float32)
            found = probability_maps(display, spacing, predict, self._multiple).probability
            found[grow(labels_at(tissue.labels, found.shape) != CLEAR, _MARGIN)] = 0
            places = np.argwhere(found[::2, ::2] > _DECEIVED) * 2 * OUTPUT_MM / tissue.spacing_mm
            tissue.deceptive = np.concatenate([tissue.deceptive[::2], places.astype(np.intp)])
