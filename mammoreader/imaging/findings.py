"""What a model or a person draws on an image.

Coordinates are the stored pixels': x is the column, y the row, and (0, 0) is the centre of the
first pixel. Flips and zoom exist only in the view.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoreader.errors import UserError

AMBER = "#ffb347"


@dataclass(frozen=True, eq=False)
class Mask:
    """A region, true or non-zero inside, of exactly the image's size."""

    pixels: NDArray[Any]
    label: str = ""
    colour: str = AMBER
    filled: bool = False
    """Tint the region. Otherwise a line runs just outside it and hides none of it."""
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Values in 0..1 (or uint8) that cover the whole image."""

    values: NDArray[Any]
    label: str = ""
    opacity: float = 0.5
    image_shape: tuple[int, int] | None = None
    """The rows and columns of the image it was made for, if `values` is a coarser grid."""


@dataclass(frozen=True)
class Outline:
    """A line through (x, y) points."""

    points: tuple[tuple[float, float], ...]
    label: str = ""
    colour: str = AMBER
    closed: bool = True


@dataclass(frozen=True)
class Mark:
    """A point, or a circle if it has a radius (in stored pixels)."""

    x: float
    y: float
    radius: float = 0.0
    label: str = ""
    colour: str = AMBER


Finding = Mask | HeatMap | Outline | Mark


def check_fit(finding: Finding, image_shape: tuple[int, int]) -> None:
    """Refuse a mask or heat map made for an image of another size."""
    if isinstance(finding, Mask):
        kind, shape = "mask", np.shape(finding.pixels)
    elif isinstance(finding, HeatMap):
        kind, shape = "heat map", finding.image_shape or np.shape(finding.values)
    else:
        return
    if tuple(shape) != tuple(image_shape):
        theirs, ours = (" x ".join(map(str, each[::-1])) for each in (shape, image_shape))
        raise UserError(f"The {kind} is {theirs} pixels, but its image is {ours}.")
