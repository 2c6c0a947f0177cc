"""Where each stored pixel lands on the screen. Lengths here are device pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.hanging import Pose, Side
from mammoreader.imaging.mammogram import Mammogram

Size = tuple[int, int]
"""Width and height."""
Point = tuple[float, float]
Box = tuple[int, int, int, int]
"""Left, top, right and bottom; the last two lie just outside."""

_TILE_STEP = 0.95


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
    def box(self) -> Box:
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


def overlap(first: Box, second: Box) -> Box | None:
    left, top = max(first[0], second[0]), max(first[1], second[1])
    right, bottom = min(first[2], second[2]), min(first[3], second[3])
    return (left, top, right, bottom) if left < right and top < bottom else None


def shown_size(mammogram: Mammogram, pose: Pose) -> Point:
    """Width and height at full resolution. Oblong pixels are stretched, never squeezed."""
    rows, columns = mammogram.shape
    row_mm, column_mm = mammogram.spacing_mm or (1.0, 1.0)
    finest = min(row_mm, column_mm)
    width, height = columns * column_mm / finest, rows * row_mm / finest
    return (height, width) if pose.transposed else (width, height)


def fit_scales(images: Sequence[tuple[Mammogram, Pose]], viewport: Size) -> list[float]:
    """The scale of each image such that all fit and a millimetre is the same length in all."""
    spacings = [min(image.spacing_mm) for image, _ in images if image.spacing_mm]
    units = spacings if len(spacings) == len(images) else [1.0] * len(images)
    sizes = [shown_size(image, pose) for image, pose in images]
    per_unit = min(
        min(viewport[0] / width, viewport[1] / height) / unit
        for (width, height), unit in zip(sizes, units, strict=True)
    )
    return [per_unit * unit for unit in units]


def fitted_box(size: Point, wall: Side | None, viewport: Size) -> tuple[float, float, float, float]:
    """Left, top, width and height of an image of this drawn size, as shares of the viewport."""
    width, height = size[0] / viewport[0], size[1] / viewport[1]
    left = {"left": 0.0, "right": 1 - width, None: (1 - width) / 2}[wall]
    return left, (1 - height) / 2, width, height


def place(
    mammogram: Mammogram, pose: Pose, fit_scale: float, camera: Camera, viewport: Size
) -> Placement:
    width, height = (side * fit_scale for side in shown_size(mammogram, pose))
    left, top, _, _ = fitted_box((width, height), pose.wall, viewport)
    across = ((left - camera.x) * camera.zoom + 0.5) * viewport[0]
    down = ((top - camera.y) * camera.zoom + 0.5) * viewport[1]
    drawn_width, drawn_height = (max(round(side * camera.zoom), 1) for side in (width, height))
    if pose.wall == "right":
        across = round(across + width * camera.zoom) - drawn_width
    return Placement(mammogram.shape, pose, round(across), round(down), drawn_width, drawn_height)


def tile_centres(
    mammogram: Mammogram, pose: Pose, region: tuple[float, float, float, float], viewport: Size
) -> list[Point]:
    """Where to look to see all of a region at full resolution: from the chest wall, top down."""
    full = place(mammogram, pose, 1, Camera(), viewport)
    (x0, y0), (x1, y1) = full.to_viewport(*region[:2]), full.to_viewport(*region[2:])
    near, far = sorted((x0, x1), reverse=pose.wall == "right")
    columns = _stops(near, far, viewport[0])
    rows = _stops(min(y0, y1), max(y0, y1), viewport[1])
    return [full.to_stored(across, down) for across in columns for down in rows]


def _stops(start: float, end: float, window: int) -> list[float]:
    """The centres of overlapping windows that cover a span, the first flush with its start."""
    half = math.copysign(window / 2, end - start)
    count = 1 + max(math.ceil((abs(end - start) - window) / (_TILE_STEP * window)), 0)
    return [float(stop) for stop in np.linspace(start + half, end - half, count)]
