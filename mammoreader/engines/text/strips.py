"""Rectangles at any angle, and the pictures that the networks are shown."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoreader.imaging.breast import Picture
from mammoreader.imaging.shapes import BooleanImage, Shape

_FINEST_GRAIN = 0.003  # of the picture's range; it keeps flat air from being stretched into noise
_GRAINS_TO_WHITE = 10


@dataclass(frozen=True)
class Strip:
    """(x, y) is the centre. `angle` is in radians, from the rows towards the columns."""

    x: float
    y: float
    length: float
    height: float
    angle: float = 0.0

    @classmethod
    def around(cls, points: Picture) -> "Strip":
        """The least one that holds these (x, y) pixels."""
        (x, y), (length, height), degrees = cv2.minAreaRect(points.astype(np.float32))
        if height > length:
            length, height, degrees = height, length, degrees + 90
        return cls(x, y, length + 1, height + 1, math.radians((degrees + 90) % 180 - 90))

    def grown(self, along: float, across: float) -> "Strip":
        """With these margins, in heights, at each end and on each side."""
        length, height = self.length + 2 * along * self.height, self.height * (1 + 2 * across)
        return replace(self, length=length, height=height)

    def halves(self) -> list["Strip"]:
        """Split along its length."""
        centres = self.to_image(np.array([(0, -0.2), (0, 0.2)]) * self.height).tolist()
        return [replace(self, x=x, y=y, height=0.4 * self.height) for x, y in centres]

    def to_image(self, offsets: Picture) -> Picture:
        """The places that lie so far along and across from the centre."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(offsets @ np.array([[cos, sin], [-sin, cos]]) + (self.x, self.y))

    def corners(self) -> Picture:
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return self.to_image(signs * (self.length / 2, self.height / 2))

    def outline(self, frame: int = 0) -> Shape:
        return Shape.outline(np.round(self.corners(), 1), frame=frame)

    def holds(self, other: "Strip") -> bool:
        """Whether the other's middle line lies in this one from end to end."""
        ends = other.to_image(np.array([(-0.5, 0), (0.5, 0)]) * other.length)
        return all(self.outline().contains(x, y) for x, y in ends.tolist())

    def share_on(self, region: BooleanImage, image_shape: tuple[int, ...]) -> float:
        """How much of it lies on a region, whose mask covers the image at any scale."""
        along, across = np.meshgrid(np.linspace(-0.5, 0.5, 24), np.linspace(-0.5, 0.5, 5))
        offsets = np.column_stack([along.ravel() * self.length, across.ravel() * self.height])
        places = self.to_image(offsets) * max(region.shape) / max(image_shape)
        columns, rows = np.clip(places.astype(int), 0, np.subtract(region.shape[::-1], 1)).T
        return float(region[rows, columns].mean())

    def cut_from(self, image: Picture, zoom: float) -> Picture:
        """Its pixels, turned level. Beyond the image, the edge's own values go on."""
        # Shrinking comes last, by averaging, or thin strokes would drop out.
        whole = zoom * min(math.ceil(1 / zoom), 4)
        size = np.maximum(np.rint(np.multiply((self.length, self.height), zoom)), 1).astype(int)
        turned_size = np.rint(size * whole / zoom).astype(int)
        origin, right, down = self.to_image((np.eye(3, 2, -1) - (turned_size - 1) / 2) / whole)
        turned = cv2.warpAffine(
            image,
            np.column_stack([right - origin, down - origin, origin]),
            turned_size.tolist(),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return cv2.resize(turned.astype(np.float32), size.tolist(), interpolation=cv2.INTER_AREA)


def raised(picture: Picture, cell: int) -> Picture:
    """Each pixel's height over its surroundings. Strokes up to two cells wide stay whole."""
    return np.asarray(picture - _median(picture, cell))


def relief(picture: Picture, span: float) -> Picture:
    """How far each pixel stands out, against the tissue's grain there. `span` is the image's range.

    That makes faint ink on smooth muscle as plain as white ink on dense tissue, at any window.
    """
    heights = raised(picture, cell=2)
    grain = _median(np.abs(heights), 16) + _FINEST_GRAIN * span
    return np.asarray(np.tanh(heights / (_GRAINS_TO_WHITE * grain)))


def _median(picture: Picture, cell: int) -> Picture:
    """Over five cells by five, each of this many pixels a side."""
    rows, columns = picture.shape
    size = math.ceil(columns / cell), math.ceil(rows / cell)
    cells = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.medianBlur(cells, 5), (columns, rows))
