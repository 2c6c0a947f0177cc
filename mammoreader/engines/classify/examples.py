"""Cases as arrays that a network takes, and the papers' augmentation by rotation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.classify.cases import Case, balancing_weights, truth_of
from mammoreader.engines.classify.method import Method, MethodSettings
from mammoreader.engines.runtime import Floats
from mammoreader.progress import Progress, silent, tracked


@dataclass(frozen=True)
class Examples:
    inputs: Floats
    truth: NDArray[np.bool_]
    weights: Floats

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, chosen: NDArray[Any]) -> "Examples":
        return Examples(self.inputs[chosen], self.truth[chosen], self.weights[chosen])


def examples_of(
    cases: Sequence[Case], method: Method, settings: MethodSettings, progress: Progress = silent
) -> Examples:
    inputs = [method.inputs(case.view, settings) for case in tracked(cases, "Preparing", progress)]
    return Examples(np.stack(inputs), truth_of(cases), balancing_weights(cases))


def with_rotations(examples: Examples, degrees: Sequence[int]) -> Examples:
    """The square images, then all of them again at each angle."""
    size = examples.inputs.shape[-1]
    copies = [examples.inputs]
    for angle in degrees:
        turn = cv2.getRotationMatrix2D(((size - 1) / 2, (size - 1) / 2), angle, 1)
        turned = [cv2.warpAffine(image[0], turn, (size, size)) for image in examples.inputs]
        copies.append(np.stack(turned)[:, None].astype(np.float32))
    return Examples(
        np.concatenate(copies),
        np.tile(examples.truth, len(copies)),
        np.tile(examples.weights, len(copies)),
    )
