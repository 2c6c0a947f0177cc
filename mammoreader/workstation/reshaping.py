"""The geometry of drawing and editing: shapes from strokes, their handles, and what is near."""

import math
from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from msgspec.structs import replace

from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Point, Shape

Tool = Literal["point", "circle", "box", "outline", "line"]


def from_stroke(tool: Tool, stroke: Sequence[Point], tolerance: float) -> Shape:
    """What a drag draws. A circle grows from its centre; an outline keeps its bends."""
    start, end = stroke[0], stroke[-1]
    if tool == "point":
        return Shape.point(*end)
    if tool == "circle":
        return Shape("circle", (start,), math.dist(start, end))
    if tool == "outline":
        corners = cv2.approxPolyDP(np.array(stroke, np.float32), tolerance, closed=True)
        return Shape.outline(corners[:, 0].tolist())
    return Shape(tool, (start, end))


def handles(shape: Shape) -> list[Point]:
    """The places by which a shape is reshaped."""
    if shape.kind == "circle":
        x, y = shape.centre
        return [(x + shape.radius, y)]
    if shape.kind == "box":
        (x0, y0), (x1, y1) = shape.points
        return [(x1, y1), (x0, y1), (x0, y0), (x1, y0)]
    return [] if shape.kind == "point" else list(shape.points[::-1])


def with_handle(shape: Shape, handle: int, place: Point) -> Shape:
    if shape.kind == "circle":
        return replace(shape, radius=math.dist(shape.centre, place))
    if shape.kind == "box":
        (x0, y0), (x1, y1), (x, y) = *shape.points, place
        corners = [((x0, y0), place), ((x, y0), (x1, y)), (place, (x1, y1)), ((x0, y), (x, y1))]
        return replace(shape, points=corners[handle])
    points = list(shape.points)
    points[-1 - handle] = place
    return replace(shape, points=tuple(points))


def moved(shape: Shape, right: float, down: float, image_shape: tuple[int, int]) -> Shape:
    """As far as it can go without leaving the image."""
    points, last = np.array(shape.points), np.array(image_shape[::-1]) - 0.5
    shift = np.clip((right, down), -0.5 - points.min(axis=0), last - points.max(axis=0))
    shift = np.rint(shift) if shape.kind == "box" else shift
    return replace(shape, points=tuple(map(tuple, (points + shift).tolist())))


def scaled(shape: Shape, factor: float) -> Shape:
    points = (np.array(shape.points) - shape.centre) * factor + shape.centre
    return replace(shape, points=tuple(map(tuple, points.tolist())), radius=shape.radius * factor)


def within(shape: Shape, image_shape: tuple[int, int]) -> Shape:
    """Clipped to the image. A box takes in all of each pixel that it touches."""
    last = np.array(image_shape[::-1]) - 0.5
    if shape.kind == "box":
        left, top, width, height = shape.pixel_box
        points = np.clip(Shape.box(left, top, width, height).points, -0.5, last)
    else:
        points = np.clip(shape.points, -0.5, last - 0.1)
    return replace(shape, points=tuple(map(tuple, points.tolist())))


def rounded(shape: Shape) -> Shape:
    """To a tenth of a pixel, which is finer than anyone can point."""
    points = tuple((round(x, 1), round(y, 1)) for x, y in shape.points)
    return replace(shape, points=points, radius=round(shape.radius, 1))


def size(shape: Shape) -> float:
    """Of a box or an outline, its narrower way; of the others, their longer."""
    left, top, right, bottom = shape.extent
    return (min if shape.kind in ("box", "outline") else max)(right - left, bottom - top)


def distance_to_edge(shape: Shape, place: Point) -> float:
    if shape.kind in ("point", "circle"):
        return abs(math.dist(shape.centre, place) - shape.radius)
    corners = np.array(handles(shape), np.float32)
    return abs(cv2.pointPolygonTest(corners, place, measureDist=True))


def length_text(line: Shape, mammogram: Mammogram) -> str:
    """In millimetres only if the spacing is known."""
    length = line.length(mammogram.spacing_mm)
    return f"{length:.1f} mm" if mammogram.spacing_mm else f"{length:.0f} pixels"
