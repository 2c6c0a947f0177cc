"""A user's own mask or heat map, from a picture file."""

from pathlib import Path

import numpy as np

from mammoreader.imaging.annotations import AMBER, Annotation, Drawable, HeatMap, require_size
from mammoreader.imaging.file_kinds import file_kind
from mammoreader.imaging.loading import load
from mammoreader.imaging.shapes import Shape

_MOST_LABELS = 15


def read_overlay(path: Path, image_shape: tuple[int, int], colour: str = AMBER) -> Drawable:
    """Zero and one other value, or small label numbers, are a mask; all else is a heat map."""
    from mammoreader.imaging.picture_files import read_picture

    pixels = load(path).pixels
    highest = int(pixels.max())
    if highest > _MOST_LABELS and np.count_nonzero(pixels) != np.count_nonzero(pixels == highest):
        # Loading stretches floating-point pixels, which would make the faintest map glow.
        raw = read_picture(path, "TIFF", 0) if file_kind(path) == "TIFF" else pixels
        fractions = raw.ndim == 2 and raw.min() >= 0 and raw.max() <= 1
        require_size("heat map", pixels.shape, image_shape)
        return HeatMap(raw if fractions else pixels / np.float32(np.iinfo(pixels.dtype).max))
    require_size("mask", pixels.shape, image_shape)
    return Annotation(Shape.mask(pixels), colour=colour)
