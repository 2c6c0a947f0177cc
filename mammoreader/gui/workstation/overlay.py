"""Drawing findings over an image. The painter works in device pixels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from mammoreader.imaging.annotations import Annotation, Drawable, HeatMap
from mammoreader.imaging.shapes import Point
from mammoreader.workstation.camera import Patch, Placement, overlap
from mammoreader.workstation.pyramid import halvings, resample, stretch

_BAND_ROWS = 96
_PAN_MARGIN = 160
_POINT_RADIUS = 9
_ELSEWHERE = 0.3
_SHADOW = QColor(0, 0, 0, 170)

_Bands = Iterable[tuple[int, NDArray[Any]]]
"""Premultiplied ARGB pixels, each with its first row."""


class Overlay:
    """A set of findings, with masks and heat maps made ready for any zoom."""

    def __init__(self, findings: Sequence[Drawable], earlier: "Overlay | None" = None) -> None:
        self.findings = findings
        kept = earlier._rasters if earlier else {}
        self._rasters: dict[Drawable, _Region | _Heat] = {
            each: kept[each] for each in findings if each in kept
        }

    def draw(
        self,
        painter: QPainter,
        placement: Placement,
        patch: Patch,
        ratio: float,
        frames: range | None = None,
    ) -> None:
        """Draw what falls in `patch`. `ratio` is device pixels to a logical one.

        In a stack, a shape on none of the `frames` shown is faint, and a mask is left out.
        """
        for finding in self.findings:
            if isinstance(finding, HeatMap):
                self._raster(finding).draw(painter, placement, patch, ratio)
                continue
            is_here = frames is None or finding.shape.frame in frames
            painter.setOpacity(1 if is_here else _ELSEWHERE)
            if finding.shape.kind in ("point", "circle"):
                _draw_mark(painter, finding, placement, ratio)
            elif finding.shape.kind != "mask":
                _draw_outline(painter, finding, placement, ratio)
            elif is_here:
                self._raster(finding).draw(painter, placement, patch, ratio)
            painter.setOpacity(1)

    def _raster(self, finding: Drawable) -> "_Region | _Heat":
        if finding not in self._rasters:
            self._rasters[finding] = (
                _Region(finding) if isinstance(finding, Annotation) else _Heat(finding)
            )
        return self._rasters[finding]


class _Region:
    def __init__(self, mask: Annotation) -> None:
        self._mask = mask
        self._origin = mask.shape.pixel_box[:2]
        self._corners = mask.shape.points
        crop = None if mask.shape.is_empty else _binary(mask.shape.crop().view(np.uint8))
        # A margin lets a sliver be halved as often as the image, and so survive at every zoom.
        self._levels = [] if crop is None else halvings(_at_least(crop, 1024), then=_binary)
        self._zoom: tuple[Placement, int] | None = None
        self._kept: tuple[Patch, _Bands] | None = None
        """What is coloured at that zoom, which a pan or a change of window only draws again."""

    def draw(self, painter: QPainter, placement: Placement, patch: Patch, ratio: float) -> None:
        if not self._levels:
            return
        line = max(round(1.2 * ratio), 1)
        # Panning moves the image by whole pixels, so all is counted from the image's corner.
        x, y, still = placement.left, placement.top, replace(placement, left=0, top=0)
        (x0, y0), (x1, y1) = (still.to_viewport(*corner) for corner in self._corners)
        reach = 2 * line + 3
        left, right = math.floor(min(x0, x1)) - reach, math.floor(max(x0, x1)) + reach
        top, bottom = math.floor(min(y0, y1)) - reach, math.floor(max(y0, y1)) + reach
        extent = left, top, right, bottom
        part = overlap((patch[0] - x, patch[1] - y, patch[2] - x, patch[3] - y), extent)
        if part is None:
            return
        if (still, line) != self._zoom:  # While zooming, keeping the pixels would only cost time.
            self._zoom, self._kept = (still, line), None
        elif self._kept is None or overlap(self._kept[0], part) != part:
            wider = overlap(_grown(part, _PAN_MARGIN), extent) or part
            self._kept = wider, list(self._coloured(still, wider, line))
        part, bands = self._kept or (part, self._coloured(still, part, line))
        _draw_bands(painter, bands, part[0] + x, part[1] + y)
        if self._mask.caption:
            draw_label(painter, QPointF(right + x, top + y), self._mask.caption, self._mask.colour)

    def _coloured(self, placement: Placement, part: Patch, line: int) -> _Bands:
        depth = min(max(int(-math.log2(placement.scale)), 0), len(self._levels) - 1)
        method = cv2.INTER_NEAREST if placement.scale >= 1 else cv2.INTER_LINEAR
        step = 2**depth, 2**depth
        level = self._levels[depth]
        shown = _binary(
            resample(level, self._origin, step, placement, part, method, cv2.BORDER_CONSTANT)
        )
        if not self._mask.filled:
            # A dark casing keeps the line in sight on dense tissue, which is as bright as it is.
            square = np.ones((2 * line + 1, 2 * line + 1), np.uint8)
            grown = cv2.dilate(shown, square)
            cased: NDArray[Any] = cv2.dilate(grown, square)
            cased &= 1  # In place, as fresh arrays of this size would slow the panning.
            cased |= grown
            shown ^= cased
        colours = np.zeros((256, 4), np.uint8)
        colours[1] = 0, 0, 0, _SHADOW.alpha()
        colour = QColor(self._mask.colour)
        colours[255] = colour.red(), colour.green(), colour.blue(), 255
        return _bands(shown, colours, self._mask.opacity)


class _Heat:
    def __init__(self, heat_map: HeatMap) -> None:
        self._opacity = heat_map.opacity
        values = np.asarray(heat_map.values)
        if values.dtype != np.uint8:
            values = np.rint(np.nan_to_num(values).clip(0, 1) * 255.0).astype(np.uint8)
        self._levels = halvings(np.ascontiguousarray(values))

    def draw(self, painter: QPainter, placement: Placement, patch: Patch, ratio: float) -> None:
        part = overlap(patch, placement.patch)
        if part is None:
            return
        width, _ = placement.stored_size
        fine_enough = (each for each in self._levels[::-1] if each.shape[1] >= 0.7 * width)
        values = stretch(next(fine_enough, self._levels[0]), placement, part, cv2.INTER_LINEAR)
        _draw_bands(painter, _bands(values, _heat_colours(), self._opacity), *part[:2])


def draw_label(painter: QPainter, baseline: QPointF, text: str, colour: str) -> None:
    """Text that can be read on black and on white."""
    metrics = painter.fontMetrics()
    plate = QRectF(-3, -metrics.ascent(), metrics.horizontalAdvance(text) + 6, metrics.height())
    if 0 < (overhang := baseline.x() + plate.right() - painter.viewport().width()) < plate.width():
        baseline = baseline - QPointF(overhang, 0)  # Cut off, a score of 10 would read as 1.
    painter.fillRect(plate.translated(baseline), _SHADOW)
    painter.setPen(QColor(colour))
    painter.drawText(baseline, text)


def draw_handles(
    painter: QPainter, handles: Sequence[Point], placement: Placement, ratio: float
) -> None:
    """The first, which the keys move, is the largest."""
    painter.setPen(QPen(_SHADOW, ratio))
    painter.setBrush(QColor("#fff3a8"))
    for number, handle in enumerate(handles):
        radius = (2.4 if number else 4) * ratio
        painter.drawEllipse(QPointF(*placement.to_viewport(*handle)), radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _draw_mark(painter: QPainter, mark: Annotation, placement: Placement, ratio: float) -> None:
    centre = QPointF(*placement.to_viewport(*mark.shape.centre))
    radius = (
        max(mark.shape.radius * placement.scale, 2) if mark.shape.radius else _POINT_RADIUS * ratio
    )
    for pen in _pens(mark.colour, ratio):
        painter.setPen(pen)
        if mark.shape.radius:
            painter.drawEllipse(centre, radius, radius)
            continue
        # An open cross leaves the marked spot itself in view.
        for direction in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
            painter.drawLine(centre + direction * radius * 0.5, centre + direction * radius * 1.4)
    if mark.caption:
        corner = centre + QPointF(1, -1) * (0.71 * radius + 4 * ratio)
        draw_label(painter, corner, mark.caption, mark.colour)


def _draw_outline(
    painter: QPainter, outline: Annotation, placement: Placement, ratio: float
) -> None:
    vertices = outline.shape.points
    if outline.shape.kind == "box":
        left, top, right, bottom = outline.shape.extent
        vertices = (left, top), (right, top), (right, bottom), (left, bottom)
    matrix = placement.matrix
    points = np.asarray(vertices, float) @ matrix[:2, :2].T + matrix[:2, 2]
    polygon = QPolygonF([QPointF(x, y) for x, y in points.tolist()])
    for pen in _pens(outline.colour, ratio):
        painter.setPen(pen)
        if outline.shape.kind != "line":
            painter.drawPolygon(polygon)
        else:
            painter.drawPolyline(polygon)
    if outline.caption:
        x, y = max(points.tolist())
        width = painter.fontMetrics().horizontalAdvance(outline.caption)
        if x + 7 * ratio + width > painter.viewport().width() >= x:
            x, y = painter.viewport().width() - width - 11 * ratio, points[:, 1].min() - 4 * ratio
        draw_label(painter, QPointF(x + 7 * ratio, y - 4 * ratio), outline.caption, outline.colour)


def _pens(colour: str, ratio: float) -> tuple[QPen, QPen]:
    """A dark line to go under a coloured one."""
    solid, round_cap = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap
    return (
        QPen(QColor(0, 0, 0, 110), 3.2 * ratio, solid, round_cap),
        QPen(QColor(colour), 1.5 * ratio, solid, round_cap),
    )


def _bands(values: NDArray[np.uint8], colours: NDArray[np.uint8], opacity: float) -> _Bands:
    """`values` through a table of 256 RGBA colours, of which the first is clear."""
    alpha = colours[:, 3:] * (min(max(opacity, 0), 1) / 255)
    red, green, blue = np.rint(colours[:, :3] * alpha).astype(np.uint32).T
    packed = np.rint(alpha[:, 0] * 255).astype(np.uint32) << 24 | red << 16 | green << 8 | blue
    # In bands, most of which a sparse mask leaves empty.
    bands = ((top, values[top : top + _BAND_ROWS]) for top in range(0, len(values), _BAND_ROWS))
    return ((top, cv2.LUT(band, packed.view(np.int32))) for top, band in bands if band.any())


def _draw_bands(painter: QPainter, bands: _Bands, left: int, top: int) -> None:
    for row, pixels in bands:
        height, width = pixels.shape
        image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
        painter.drawImage(left, top + row, image)


@cache
def _heat_colours() -> NDArray[np.uint8]:
    """Inferno's brighter part, fading out towards zero so that quiet tissue stays grey."""
    ramp = np.linspace(70, 255, 256).astype(np.uint8)
    colours = cv2.applyColorMap(ramp[:, None], cv2.COLORMAP_INFERNO)[:, 0, ::-1]
    return np.column_stack([colours, np.minimum(np.arange(256) * 2, 255)]).astype(np.uint8)


def _grown(patch: Patch, margin: int) -> Patch:
    left, top, right, bottom = patch
    return left - margin, top - margin, right + margin, bottom + margin


def _binary(values: NDArray[Any]) -> NDArray[Any]:
    return cv2.threshold(values, 0, 255, cv2.THRESH_BINARY)[1]


def _at_least(values: NDArray[Any], side: int) -> NDArray[Any]:
    rows, columns = values.shape
    return np.pad(values, ((0, max(side - rows, 0)), (0, max(side - columns, 0))))
