"""What the audit is told about each image."""

from dataclasses import dataclass

import numpy as np

from mammoreader.imaging.breast import Picture, shrink

REAL = "real"
THUMBNAIL_SIZE = 256


@dataclass(frozen=True)
class AuditImage:
    """One image as readers will see it.

    name              an identifier, never a path
    arm               "real", or the name of its generator
    shown             the harmonised uint8 or uint16 pixels
    original          a `thumbnail` of the source, for the before-and-after pictures
    scale             shown pixels for each of the source's
    seen_in_training  a real image that the generator was trained on
    generated         straight from a generator, so any grid in it is the generator's own
    """

    name: str
    arm: str
    shown: Picture
    original: Picture | None = None
    scale: float = 1.0
    seen_in_training: bool = False
    generated: bool = False

    def display(self) -> Picture:
        return np.asarray(self.shown / np.float32(np.iinfo(self.shown.dtype).max), np.float32)


def thumbnail(display: Picture) -> Picture:
    """A small 8-bit copy of display values in 0..1."""
    return np.asarray(np.rint(np.clip(shrink(display, THUMBNAIL_SIZE), 0, 1) * 255), np.uint8)
