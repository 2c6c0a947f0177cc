"""What is drawn over an image: a shape with its label and look, or a heat map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape

AMBER = "#ffb347"
READER_COLOURS = ("#ff8fc7", "#8fe3a0", "#c3a6ff", "#ff9b8a", "#7fe0dc")
"""Apart from the blue of one's own drawing and the amber of a model's."""


@dataclass(frozen=True)
class Annotation:
    shape: Shape
    label: str = ""
    colour: str = AMBER
    filled: bool = False
    """Tint a mask. Otherwise a line runs just outside it and hides none of it."""
    opacity: float = 1.0
    score: float | None = None
    """A model's own score for this region."""

    @property
    def caption(self) -> str:
        """What is written beside it."""
        return self.label if self.score is None else f"{self.label} {self.score:.3g}".strip()


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Values in 0..1 (or uint8) that cover the whole image."""

    values: NDArray[Any]
    label: str = ""
    opacity: float = 0.5
    image_shape: tuple[int, int] | None = None
    """The rows and columns of the image it was made for, if `values` is a coarser grid."""


Drawable = Annotation | HeatMap


def check_fit(drawable: Drawable, image_shape: tuple[int, int]) -> None:
    """Refuse a mask or heat map made for an image of another size."""
    if isinstance(drawable, HeatMap):
        require_size("heat map", drawable.image_shape or np.shape(drawable.values), image_shape)
    elif drawable.shape.kind == "mask":
        left, top, width, height = drawable.shape.pixel_box
        rows, columns = image_shape
        if left + width > columns or top + height > rows:
            raise UserError(f"The mask reaches past its image, which is {columns} x {rows} pixels.")


def require_size(kind: str, size: tuple[int, ...], image_shape: tuple[int, int]) -> None:
    if tuple(size) != tuple(image_shape):
        theirs, ours = (" x ".join(map(str, each[::-1])) for each in (size, image_shape))
        raise UserError(f"The {kind} is {theirs} pixels, but its image is {ours}.")
