"""Telling a mammogram from other pictures, for files whose header cannot."""

from collections.abc import Sequence

import numpy as np

from mammoreader.engines.bac.card import BacCard
from mammoreader.engines.bac.contrast import Floats
from mammoreader.engines.bac.patches import Tissue
from mammoreader.engines.breast_view import WORKING_SIZE, BreastView, breast_view
from mammoreader.engines.familiarity import Familiarity, appearance
from mammoreader.engines.model_folder import ModelFolder
from mammoreader.engines.weights import Arrays
from mammoreader.progress import Progress

FILE = "familiarity"
_FEWEST_HELD_OUT = 20
# The network sees only local contrast, so it travels to other detectors better than a classifier
# does. Mammograms from other sources lay at up to 1.1, a radiograph and photographs at 1.5 or more.
_TOLERANCE = 1.4


def stored_familiarity(folder: ModelFolder[BacCard]) -> Familiarity | None:
    return Familiarity(**folder.arrays(FILE)) if folder.holds(FILE) else None


def is_familiar(familiarity: Familiarity, display: Floats) -> bool:
    return familiarity.distance(appearance(_view(display))) <= _TOLERANCE


def learn_familiarity(
    training: Sequence[Tissue],
    held_out: Sequence[Tissue],
    parent: ModelFolder[BacCard] | None,
    progress: Progress,
) -> Arrays | None:
    """The parent's range if it covers these images, else theirs if there are enough of them."""
    inherited = stored_familiarity(parent) if parent else None
    displays = (tissue.display.astype(np.float32) for tissue in (*training, *held_out))
    if inherited and all(is_familiar(inherited, display) for display in displays):
        return inherited.arrays()
    if len(held_out) < _FEWEST_HELD_OUT:
        return None
    known, other = (
        [_view(tissue.display.astype(np.float32)) for tissue in part]
        for part in (training, held_out)
    )
    return Familiarity.learn(known, other, progress).arrays()


def _view(display: Floats) -> BreastView:
    step = max(max(display.shape) // (2 * WORKING_SIZE), 1)
    return breast_view(np.rint(np.clip(display[::step, ::step], 0, 1) * 255).astype(np.uint8))
