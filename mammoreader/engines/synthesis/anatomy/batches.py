"""One step's examples as tensors at three sizes: whole drafts, crops, and crops of those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from mammoreader.engines.synthesis.anatomy.examples import CROP, CROP_MARGIN, Example, Planes
from mammoreader.engines.synthesis.anatomy.networks import CONTEXT, ZOOM, trimmed

INNER = CROP // ZOOM
"""The side of a crop in the painting that it refines."""


class Scale(NamedTuple):
    """The pictures of one size. `planes` have their margin, and the real picture last."""

    planes: Tensor
    margin: int
    corners: Tensor
    """Where each lies in the painting that it refines."""

    @property
    def inner(self) -> Tensor:
        return trimmed(self.planes, self.margin)

    @property
    def real(self) -> Tensor:
        return self.inner[:, -1:]


def scales_of(
    examples: Sequence[Example], rng: np.random.Generator, device: torch.device
) -> tuple[Scale, Scale, Scale]:
    def scale(planes: Sequence[Planes], margin: int, corners: npt.ArrayLike) -> Scale:
        stacked = torch.from_numpy(np.array(planes)).to(device).float().permute(0, 3, 1, 2)
        return Scale(stacked, margin, torch.from_numpy(np.array(corners)).to(device))

    middles, fines, outer, inner = [], [], [], []
    span = CROP + 2 * CROP_MARGIN
    for example in examples:
        chosen = rng.integers(len(example.places))
        place = example.places[chosen] - CROP_MARGIN
        last = np.subtract(example.middle.shape[:2], span)
        offset = ZOOM * rng.integers(1, (CROP - INNER) // ZOOM, 2)
        corner = (place - offset).clip(0, last) // ZOOM * ZOOM
        middles.append(example.middle[corner[0] :, corner[1] :][:span, :span])
        fines.append(example.fine[chosen])
        outer.append(corner // ZOOM)
        inner.append(place - corner)
    columns = max(example.draft.shape[1] for example in examples)
    return (
        scale([_widened(example.draft, columns) for example in examples], CONTEXT, []),
        scale(middles, CROP_MARGIN, outer),
        scale(fines, CROP_MARGIN, inner),
    )


def _widened(planes: Planes, columns: int) -> Planes:
    return np.pad(planes, ((0, 0), (0, columns - planes.shape[1]), (0, 0)), "edge")
