"""The one geometry, for a reader's mark, a lesion, a model's finding, a black-out or a measurement.

Coordinates are the stored pixels': x is the column, y the row, and (0, 0) is the centre of the
first pixel. Flips and zoom exist only in the view.
"""

import math
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from mammoreader.imaging.mammogram import MAX_PIXELS

Point = tuple[float, float]
Box = tuple[int, int, int, int]
"""Whole pixels: the left column, the top row, the width and the height."""
BooleanImage = NDArray[np.bool_]
ShapeKind = Literal["point", "circle", "box", "line", "outline", "mask"]

MAX_POINTS = 100_000
_CIRCLE_STEPS = 72
_POINT_COUNTS = {
    "point": (1, 1),
    "circle": (1, 1),
    "box": (2, 2),
    "mask": (2, 2),
    "line": (1, MAX_POINTS),
    "outline": (1, MAX_POINTS),
}


class Shape(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A place in the image numbered `slot` within its case, on `frame` of a stack (both from 0).

    `points` are a point's or circle's centre, the outer corners of a box or of a mask's crop, or
    the vertices of an open line or a closed outline.
    """

    kind: ShapeKind
    points: tuple[Point, ...]
    radius: float = 0.0
    bits: bytes = b""
    """A mask's crop, a bit a pixel, deflated."""
    slot: int = 0
    frame: int = 0

    def __post_init__(self) -> None:
        least, most = _POINT_COUNTS[self.kind]
        if not least <= len(self.points) <= most:
            raise ValueError(f"a {self.kind} cannot have {len(self.points)} points")
        numbers = (self.radius, *(number for point in self.points for number in point))
        if not all(map(math.isfinite, numbers)) or min(self.radius, self.slot, self.frame) < 0:
            raise ValueError(f"a {self.kind} has a number out of range")

    @classmethod
    def point(cls, x: float, y: float, **place: int) -> "Shape":
        return cls.circle(x, y, 0, **place)

    @classmethod
    def circle(cls, x: float, y: float, radius: float, **place: int) -> "Shape":
        return cls("circle" if radius else "point", _plain([(x, y)]), float(radius), b"", **place)

    @classmethod
    def box(cls, left: float, top: float, width: float, height: float, **place: int) -> "Shape":
        """Covers `width` by `height` pixels, starting with the one at (left, top)."""
        return cls("box", _outer_corners(left, top, width, height), 0, b"", **place)

    @classmethod
    def line(cls, points: Iterable[Sequence[float]], **place: int) -> "Shape":
        return cls("line", _plain(points), 0, b"", **place)

    @classmethod
    def outline(cls, points: Iterable[Sequence[float]], **place: int) -> "Shape":
        return cls("outline", _plain(points), 0, b"", **place)

    @classmethod
    def mask(cls, pixels: NDArray[Any], left: int = 0, top: int = 0, **place: int) -> "Shape":
        """The non-zero pixels of an array whose first pixel lies at (left, top)."""
        rows = np.flatnonzero(pixels.any(axis=1))
        if not rows.size:
            return cls("mask", _outer_corners(left, top, 0, 0), 0, b"", **place)
        band = pixels[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0))
        crop = band[:, columns[0] : columns[-1] + 1].astype(bool, copy=False)
        corners = _outer_corners(left + columns[0], top + rows[0], crop.shape[1], crop.shape[0])
        return cls("mask", corners, 0, zlib.compress(np.packbits(crop).tobytes(), 1), **place)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The least x and y, then the greatest."""
        xs, ys = zip(*self.points, strict=True)
        reach = self.radius
        return min(xs) - reach, min(ys) - reach, max(xs) + reach, max(ys) + reach

    @property
    def centre(self) -> Point:
        if len(self.points) == 1:
            return self.points[0]
        left, top, right, bottom = self.extent
        return (left + right) / 2, (top + bottom) / 2

    @property
    def pixel_box(self) -> Box:
        """The pixels that the shape reaches into."""
        left, top, right, bottom = self.extent
        column, row = math.floor(left + 0.5), math.floor(top + 0.5)
        return column, row, math.ceil(right + 0.5) - column, math.ceil(bottom + 0.5) - row

    @property
    def is_empty(self) -> bool:
        return self.kind == "mask" and not self.bits

    def length(self, spacing_mm: tuple[float, float] | None = None) -> float:
        """Along the points: in mm, given the spacing of rows and of columns; or else in pixels."""
        steps = np.diff(self.points, axis=0) * (spacing_mm or (1.0, 1.0))[::-1]
        return float(np.hypot(*steps.T).sum())

    def contains(self, x: float, y: float) -> bool:
        """Whether a place lies inside. A line has no inside."""
        left, top, right, bottom = self.extent
        if self.kind == "line" or not (left <= x <= right and top <= y <= bottom):
            return False
        if self.kind == "mask":
            crop, (column, row, width, height) = self.crop(), self.pixel_box
            column, row = round(x - column), round(y - row)
            return 0 <= row < height and 0 <= column < width and bool(crop[row, column])
        if self.kind == "outline":
            import cv2  # Slow to load, and seldom needed by an analysis.

            return cv2.pointPolygonTest(np.array(self.points, np.float32), (x, y), False) >= 0
        return self.kind == "box" or math.dist((x, y), self.centre) <= self.radius

    def crop(self) -> BooleanImage:
        """The pixels of `pixel_box` that the shape covers."""
        left, top, width, height = self.pixel_box
        if width * height > MAX_PIXELS:
            raise ValueError(f"a {self.kind} is larger than any image")
        if self.kind == "mask":
            packed = zlib.decompressobj().decompress(self.bits, width * height // 8 + 1)
            flat = np.unpackbits(np.frombuffer(packed, np.uint8), count=width * height)
            return flat.view(bool).reshape(height, width)
        if self.kind == "circle":
            (x, y), (rows, columns) = self.centre, np.ogrid[top : top + height, left : left + width]
            return np.asarray(np.hypot(columns - x, rows - y) <= self.radius)
        if self.kind in ("point", "box"):
            return np.ones((height, width), bool)
        import cv2

        drawn = np.zeros((height, width), np.uint8)
        vertices = np.rint(np.subtract(self.points, (left, top))).astype(np.int32)
        if self.kind == "outline":
            cv2.fillPoly(drawn, [vertices], (1,))
        else:
            cv2.polylines(drawn, [vertices], False, (1,))
        return drawn.view(bool)

    def pixels(self, image_shape: tuple[int, int]) -> BooleanImage:
        """The pixels covered in an image of these rows and columns."""
        whole = np.zeros(image_shape, bool)
        left, top, width, height = self.pixel_box
        part = whole[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        part[:] = self.crop()[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]]
        return whole

    def paths(self) -> list[NDArray[np.float64]]:
        """Its edge as lines of (x, y), without holes. Around an area each ends where it began."""
        if self.kind in ("point", "line"):
            return [np.array(self.points)]
        if self.kind == "circle":
            turn = np.linspace(0, 2 * math.pi, _CIRCLE_STEPS + 1)
            return [self.centre + self.radius * np.column_stack([np.cos(turn), np.sin(turn)])]
        left, top, right, bottom = self.extent
        edges: list[Any] = [self.points]
        if self.kind == "box":
            edges = [[(left, top), (right, top), (right, bottom), (left, bottom)]]
        elif self.kind == "mask":
            import cv2

            # Traced at twice the size, the line runs along the pixels' edges, not their centres.
            doubled = self.crop().view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
            found = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            corners = [(each[:, 0] + 1) // 2 for each in found]
            edges = [it[(it != np.roll(it, 1, axis=0)).any(axis=1)] + (left, top) for it in corners]
        return [np.array([*edge, edge[0]], float) for edge in edges]


def _plain(points: Iterable[Sequence[float]]) -> tuple[Point, ...]:
    return tuple((float(x), float(y)) for x, y in points)


def _outer_corners(left: float, top: float, width: float, height: float) -> tuple[Point, ...]:
    return _plain([(left - 0.5, top - 0.5), (left + width - 0.5, top + height - 0.5)])
