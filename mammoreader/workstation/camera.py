"""Where each stored pixel lands on the screen. Lengths here are device pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.hanging import Pose, Side
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Point

Size = tuple[int, int]
"""Width and height."""
Patch = tuple[int, int, int, int]
"""Of the viewport: left, top, right and bottom. The last two lie just outside."""
Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of an image or of the viewport."""

WHOLE: Region = (0.0, 0.0, 1.0, 1.0)
_TILE_STEP = 0.95
_LIKE_HEIGHT = 0.05


@dataclass(frozen=True)
class Camera:
    """A magnified part of the fitted picture. Being relative, one camera suits linked views."""

    zoom: float = 1.0
    x: float = 0.5
    """With `y`, the place in the fitted viewport, in 0..1, that is brought to the centre."""
    y: float = 0.5

    def zoomed(self, zoom: float, about: Point) -> "Camera":
        """Change the zoom and hold one place in the viewport (in 0..1) still."""
        change = 1 / self.zoom - 1 / zoom
        return Camera(zoom, self.x + (about[0] - 0.5) * change, self.y + (about[1] - 0.5) * change)

    def tidied(self, wall: Side | None) -> "Camera":
        """Pulled back so that no gap opens between the chest wall and the viewport's edge."""
        half = 0.5 / self.zoom
        if self.zoom < 1:
            return Camera(self.zoom, {"left": half, "right": 1 - half, None: 0.5}[wall])
        return Camera(self.zoom, min(max(self.x, half), 1 - half), min(max(self.y, half), 1 - half))

    def mirrored(self) -> "Camera":
        return replace(self, x=1 - self.x)


@dataclass(frozen=True)
class Placement:
    """The image's rectangle in the viewport, on whole pixels so that a reduced copy fits it."""

    shape: tuple[int, int]
    pose: Pose
    left: int
    top: int
    width: int
    height: int

    @property
    def stored_size(self) -> Size:
        """The drawn width and height before any transposing."""
        return (self.height, self.width) if self.pose.transposed else (self.width, self.height)

    @property
    def scale(self) -> float:
        """Device pixels to one image pixel."""
        width, height = self.stored_size
        return min(width / self.shape[1], height / self.shape[0])

    @property
    def matrix(self) -> NDArray[np.float64]:
        """From stored (x, y, 1) to the viewport, whose first pixel spans 0 to 1."""
        rows, columns = self.shape
        unit = np.array([[1 / columns, 0, 0.5 / columns], [0, 1 / rows, 0.5 / rows], [0, 0, 1]])
        if self.pose.transposed:
            unit = unit[[1, 0, 2]]
        for axis, reverse in enumerate((self.pose.mirrored, self.pose.upended)):
            if reverse:
                unit[axis] = unit[2] - unit[axis]
        drawn = np.array([[self.width, 0, self.left], [0, self.height, self.top], [0, 0, 1]])
        return np.asarray(drawn @ unit)

    def to_viewport(self, x: float, y: float) -> Point:
        across, down, _ = self.matrix @ (x, y, 1)
        return float(across), float(down)

    def to_stored(self, across: float, down: float) -> Point:
        x, y, _ = np.linalg.solve(self.matrix, (across, down, 1))
        return float(x), float(y)

    @property
    def patch(self) -> Patch:
        return self.left, self.top, self.left + self.width, self.top + self.height

    def magnified(self, scale: int, about: Point) -> "Placement":
        """At a whole number of device pixels to an image pixel, with one place held still."""
        factor = scale / self.scale
        return replace(
            self,
            left=round(about[0] - (about[0] - self.left) * factor),
            top=round(about[1] - (about[1] - self.top) * factor),
            width=round(self.width * factor),
            height=round(self.height * factor),
        )


def overlap(first: Patch, second: Patch) -> Patch | None:
    left, top = max(first[0], second[0]), max(first[1], second[1])
    right, bottom = min(first[2], second[2]), min(first[3], second[3])
    return (left, top, right, bottom) if left < right and top < bottom else None


def posed(region: Region, pose: Pose) -> Region:
    """A region of the stored image, as shares of the image as it is shown."""
    left, top, right, bottom = region
    if pose.transposed:
        left, top, right, bottom = top, left, bottom, right
    if pose.mirrored:
        left, right = 1 - right, 1 - left
    return (left, 1 - bottom, right, 1 - top) if pose.upended else (left, top, right, bottom)


@dataclass(frozen=True)
class Framing:
    """An image, which way up it is shown, and the part of it that fitting brings into view."""

    mammogram: Mammogram
    pose: Pose
    region: Region = WHOLE
    """Of the stored image."""

    @property
    def size(self) -> Point:
        """Width and height at full resolution. Oblong pixels are stretched, never squeezed."""
        rows, columns = self.mammogram.shape
        row_mm, column_mm = self.mammogram.spacing_mm or (1.0, 1.0)
        finest = min(row_mm, column_mm)
        width, height = columns * column_mm / finest, rows * row_mm / finest
        return (height, width) if self.pose.transposed else (width, height)

    def largest_scale(self, viewport: Size) -> float:
        left, top, right, bottom = posed(self.region, self.pose)
        width, height = self.size
        return min(viewport[0] / width / (right - left), viewport[1] / height / (bottom - top))

    def fitted(self, scale: float, viewport: Size, part: Region = WHOLE) -> Region:
        """Where a part of the stored image lies in the viewport before any zoom."""
        width, height = self.size[0] * scale / viewport[0], self.size[1] * scale / viewport[1]
        left, top, right, bottom = posed(self.region, self.pose)
        centred = 0.5 - width * (left + right) / 2
        x = {"left": -width * left, "right": 1 - width * right, None: centred}[self.pose.wall]
        y = 0.5 - height * (top + bottom) / 2
        left, top, right, bottom = posed(part, self.pose)
        return x + width * left, y + height * top, x + width * right, y + height * bottom

    def placed(self, scale: float, camera: Camera, viewport: Size) -> Placement:
        left, top, right, _ = self.fitted(scale, viewport)
        width, height = (max(round(side * scale * camera.zoom), 1) for side in self.size)
        edge = right if self.pose.wall == "right" else left
        across = round(((edge - camera.x) * camera.zoom + 0.5) * viewport[0])
        down = round(((top - camera.y) * camera.zoom + 0.5) * viewport[1])
        across -= width if self.pose.wall == "right" else 0
        return Placement(self.mammogram.shape, self.pose, across, down, width, height)


def levelled(framing: Framing, beside: Sequence[Framing]) -> Region:
    """Its region, as tall as those of the like oblique views beside it, which then hang level."""

    def height_mm(each: Framing) -> float:
        return each.mammogram.shape[0] * (each.mammogram.spacing_mm or (1,))[0]

    alike = [
        each.region
        for each in (framing, *beside)
        if each.mammogram.view == framing.mammogram.view == "MLO"
        and not (each.pose.transposed or framing.pose.transposed)
        and each.pose.upended == framing.pose.upended
        and math.isclose(height_mm(each), height_mm(framing), rel_tol=_LIKE_HEIGHT)
    ] or [framing.region]
    left, _, right, _ = framing.region
    return left, min(each[1] for each in alike), right, max(each[3] for each in alike)


def fit_scales(framings: Sequence[Framing], viewport: Size) -> list[float]:
    """The scale of each image such that all fit and a millimetre is the same length in all."""
    spacings = [min(mm) for each in framings if (mm := each.mammogram.spacing_mm)]
    units = spacings if len(spacings) == len(framings) else [1.0] * len(framings)
    pairs = zip(framings, units, strict=True)
    per_unit = min(each.largest_scale(viewport) / unit for each, unit in pairs)
    return [per_unit * unit for unit in units]


def covering_cameras(regions: Sequence[Region], zoom: float) -> list[Camera]:
    """Where to look to see all of these parts of the viewport: from the left edge, top down."""
    lefts, tops, rights, bottoms = zip(*regions, strict=True)
    columns = _stops(min(lefts), max(rights), 1 / zoom)
    rows = _stops(min(tops), max(bottoms), 1 / zoom)
    rows = rows if len(rows) > 1 else [(min(tops) + max(bottoms)) / 2]
    return [Camera(zoom, x, y) for x in columns for y in rows]


def _stops(start: float, end: float, window: float) -> list[float]:
    """The centres of overlapping windows that cover a span, the first flush with its start."""
    count = 1 + max(math.ceil((end - start - window) / (_TILE_STEP * window) - 1e-9), 0)
    return [float(stop) for stop in np.linspace(start + window / 2, end - window / 2, count)]
