"""Finding lines of text that a computer wrote over a picture, in any grey."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.breast import Picture, enlarge_mask
from mammoreader.imaging.shapes import BooleanImage, Box

"""(x, y, width, height) in stored pixels."""

Greys = NDArray[np.uint8]

_LONGEST_SIDE = 2560
_HEIGHTS = (4, 26)  # Of a letter, in pixels. Larger ones are found in the picture halved.
_EDGES = (14, 28, 56)  # Steps between neighbours, of 255. Higher ones ignore coarse tissue.
_BETWEEN_LETTERS = np.ones((1, 13), np.uint8)
_SHORTEST_LINE = np.ones((3, 19), np.uint8)
_FEWEST_EDGES = 10
_EDGES_A_SQUARE = 2.4  # In a length of line equal to its height.
_STANDING_OUT = 3.0
_LEAST_OVERLAP = 0.1


def find_lettering(display: Picture) -> list[Box]:
    """Boxes around lines of about five letters or more, level or upright. They may overlap."""
    greys = np.asarray(cv2.convertScaleAbs(display, alpha=255), np.uint8)
    boxes: list[Box] = []
    zoom = 1
    while min(greys.shape) >= 2 * _HEIGHTS[0] and (zoom == 1 or max(greys.shape) >= 200):
        if max(greys.shape) <= _LONGEST_SIDE:
            upright = [(y, x, h, w) for x, y, w, h in _lines(np.ascontiguousarray(greys.T))]
            found = [*_lines(greys), *upright]
            boxes += [(x * zoom, y * zoom, w * zoom, h * zoom) for x, y, w, h in found]
        halved = cv2.resize(greys, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        greys, zoom = np.asarray(halved, np.uint8), 2 * zoom
    return boxes


def lettering_over(display: Picture, region: BooleanImage) -> list[Box]:
    """The lines that lie at least partly on a region, whose mask may be of any scale."""
    lines = find_lettering(display)
    if lines and region.shape != display.shape:
        region = enlarge_mask(region, display.shape)
    return [
        (x, y, width, height)
        for x, y, width, height in lines
        if region[y : y + height, x : x + width].mean() > _LEAST_OVERLAP
    ]


def _lines(greys: Greys) -> Iterator[Box]:
    """Level lines, light or dark."""
    edges = np.asarray(cv2.absdiff(greys[:, 1:], greys[:, :-1]), np.uint8)
    for least in _EDGES:
        sharp = (edges > least).view(np.uint8)
        # Closing joins the strokes of a line; opening then drops the strands that touch it.
        joined = cv2.morphologyEx(sharp, cv2.MORPH_CLOSE, _BETWEEN_LETTERS)
        joined = cv2.morphologyEx(joined, cv2.MORPH_OPEN, _SHORTEST_LINE)
        for outline in cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(outline)
            shaped = _HEIGHTS[0] <= height <= _HEIGHTS[1] and width >= 3.5 * height
            if shaped and _is_line(edges[:, x : x + width], y, y + height, least):
                yield x, y, width + 1, height


def _is_line(edges: Greys, top: int, bottom: int, least: int) -> bool:
    """Letters are many sharp strokes, which stop at a common top and base line."""
    inside = edges[top:bottom]
    strokes = (np.diff((inside > least).astype(np.int8), axis=1, prepend=0) == 1).sum(axis=1)
    # Muscle fibres are sparser than strokes, but the strokes of small letters run together.
    density = min(_EDGES_A_SQUARE, 0.3 * (len(inside) - 4))
    if np.median(strokes) < max(_FEWEST_EDGES, density * inside.shape[1] / len(inside)):
        return False
    reach = max((bottom - top) // 2, 3)
    beside = edges[max(top - reach, 0) : top], edges[bottom : bottom + reach]
    quiet = [rows.mean(axis=1).min() for rows in beside if len(rows) > 1]
    return bool(quiet and np.median(inside.mean(axis=1)) > _STANDING_OUT * (max(quiet) + 1))
