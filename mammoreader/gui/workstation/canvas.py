"""The widget that paints one pane. `ImageView` adds the mouse to it."""

import math
import textwrap
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPointF, QRect, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QImage,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPolygonF,
    QRegion,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoreader.gui.workstation.overlay import Overlay, draw_handles, draw_label
from mammoreader.imaging.display import byte_table, look_up
from mammoreader.imaging.mammogram import Pixels
from mammoreader.imaging.shapes import Point
from mammoreader.workstation.camera import Patch, Placement, overlap
from mammoreader.workstation.captions import Captions, scale_bar
from mammoreader.workstation.drawing import DRAWN_LAYERS
from mammoreader.workstation.pane import Pane

_SETTLE_MS = 120
_LENS_SIDE = 340
_MM_PER_INCH = 25.4
_TEXT = "#aab2bd"
_TITLE = "#e4e8ee"
_WARNING = "#e8b765"
_LENS_EDGE = "#6cb4dc"
_TEXT_SIZE = 12
_MARGIN = 10


class Canvas(QWidget):
    """Windows only the visible pixels, at the screen's own resolution."""

    def __init__(self, pane: Pane, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.pane = pane
        self.captions: Callable[[], Captions] = Captions
        self.shows_findings = True
        self.is_underlined = False
        self._overlays: dict[str, Overlay] = {}
        self._sampled: tuple[object, Pixels] | None = None
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(pane.settle)
        pane.changed.connect(self._follow)

    def to_stored(self, position: QPointF) -> Point | None:
        """The stored pixel coordinates at a place in the widget; None if there is no image."""
        placement = self.pane.placement()
        return placement.to_stored(*self.to_device(position)) if placement else None

    def to_device(self, position: QPointF) -> Point:
        return position.x() * self.devicePixelRatioF(), position.y() * self.devicePixelRatioF()

    def to_widget(self, x: float, y: float) -> QPointF:
        placement = self.pane.placement()
        across, down = placement.to_viewport(x, y) if placement else (0.0, 0.0)
        return QPointF(across, down) / self.devicePixelRatioF()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            ratio = self.devicePixelRatioF()
            self.pane.pixels_per_mm = self.screen().physicalDotsPerInch() * ratio / _MM_PER_INCH
            width, height = (max(round(side * ratio), 1) for side in (self.width(), self.height()))
            self.pane.resize((width, height))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            placement, bare = self.pane.placement(), QRegion(self.rect())
            if placement and self.pane.prepared and not self.pane.prepared.source.shutters:
                ratio = self.devicePixelRatioF()
                left, top, right, bottom = (round(edge / ratio) for edge in placement.patch)
                bare -= QRegion(left + 1, top + 1, right - left - 2, bottom - top - 2)
            painter.setClipRegion(bare)
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            painter.setClipping(False)
            if placement:
                self._paint_picture(painter, placement)
            self._paint_text(painter)
        self.pane.drawn()

    def _follow(self) -> None:
        if self.pane.in_motion:
            self._settling.start()
        if self.pane.prepared is None:
            self._sampled, self._overlays = None, {}
        self.update()

    def _paint_picture(self, painter: QPainter, placement: Placement) -> None:
        pane, ratio = self.pane, self.devicePixelRatioF()
        painter.save()
        painter.scale(1 / ratio, 1 / ratio)
        font = painter.font()
        font.setPixelSize(round(13 * ratio))
        painter.setFont(font)
        self._paint_part(painter, placement, (0, 0, *pane.viewport), pane.in_motion)
        if pane.lens:
            (x, y), side = pane.lens, round(_LENS_SIDE * ratio)
            left, top = round(x - side / 2), round(y - side / 2)
            lens = QRect(left, top, side, side)
            painter.setClipRect(lens)
            painter.fillRect(lens, Qt.GlobalColor.black)
            scale = math.ceil(2 * placement.scale)
            enlarged = placement.magnified(scale, (x, y))
            self._paint_part(painter, enlarged, (left, top, left + side, top + side), draft=True)
            bottom = min(top + side, pane.viewport[1])
            corner = QPointF(max(left, 0) + 7 * ratio, bottom - 7 * ratio)
            draw_label(painter, corner, f"{scale}:1", _TEXT)
            painter.setPen(QColor(_LENS_EDGE))
            painter.drawRect(lens.adjusted(0, 0, -1, -1))
        painter.restore()

    def _paint_part(
        self, painter: QPainter, placement: Placement, patch: Patch, draft: bool
    ) -> None:
        pane, prepared = self.pane, self.pane.prepared
        assert prepared
        if part := overlap(patch, placement.patch):
            key = prepared, placement, part, draft
            if self._sampled is None or self._sampled[0] != key:
                self._sampled = key, prepared.sample(placement, part, draft)
            table = byte_table(prepared.source, pane.adjustment, prepared.span)
            grey = look_up(self._sampled[1], table)
            height, width = grey.shape
            image = QImage(grey.data, width, height, width, QImage.Format.Format_Grayscale8)
            painter.save()
            for shutter in prepared.source.shutters:
                opening = QPainterPath()
                opening.addPolygon(
                    QPolygonF([QPointF(*placement.to_viewport(*p)) for p in shutter])
                )
                painter.setClipPath(opening, Qt.ClipOperation.IntersectClip)
            painter.drawImage(part[0], part[1], image)
            painter.restore()
        ratio = self.devicePixelRatioF()
        frames = pane.depth.shown if pane.depth.frames > 1 else None
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for layer, findings in pane.layers.items():
            if self.shows_findings or layer in DRAWN_LAYERS:
                overlay = self._overlays.get(layer)
                if overlay is None or overlay.findings is not findings:
                    overlay = self._overlays[layer] = Overlay(findings, overlay)
                overlay.draw(painter, placement, patch, ratio, frames)
        draw_handles(painter, pane.handles, placement, ratio)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_text(self, painter: QPainter) -> None:
        if self.pane.message:
            painter.setPen(QColor(_TEXT))
            flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
            painter.drawText(self.rect().adjusted(24, 24, -24, -24), flags, self.pane.message)
        if self.is_underlined:
            painter.fillRect(0, self.height() - 2, self.width(), 2, self.palette().highlight())
        top, bottom, warnings = (self._narrowed(painter, lines) for lines in self.captions())
        is_prior = bool(self.pane.picture and self.pane.picture.prior)
        y = _MARGIN
        for line in top[:1]:
            y += self._paint_line(painter, line, y, _WARNING if is_prior else _TITLE, size=17)
        for line in top[1:]:
            y += self._paint_line(painter, line, y, _WARNING if is_prior else _TEXT)
        for line in warnings:
            y += self._paint_line(painter, line, y, _WARNING)
        y = self.height() - _MARGIN - 17 * len(bottom)
        if bottom and (bar := scale_bar(self.pane)):
            self._paint_bar(painter, bar[0] / self.devicePixelRatioF(), bar[1], y - 6)
        for line in bottom:
            y += self._paint_line(painter, line, y, _TEXT)

    def _narrowed(self, painter: QPainter, lines: Sequence[str]) -> list[str]:
        """Wrapped, as a number that is cut short reads as another."""
        font = painter.font()
        font.setPixelSize(_TEXT_SIZE)
        width, room = QFontMetrics(font).horizontalAdvance, self.width() - 2 * _MARGIN
        rows = []
        for line in lines:
            if width(line) <= room:
                rows.append(line)
                continue
            for part in line.split(" · "):
                rows += textwrap.wrap(part, max(len(part) * room // max(width(part), 1), 12))
        return rows

    def _paint_bar(self, painter: QPainter, length: float, words: str, y: int) -> None:
        self._paint_line(painter, words, y - 22, _TEXT)
        left = self.width() - _MARGIN - length if self.pane.pose.wall == "left" else _MARGIN
        corners = [(left, y - 4), (left, y), (left + length, y), (left + length, y - 4)]
        painter.drawPolyline([QPointF(*corner) for corner in corners])

    def _paint_line(
        self, painter: QPainter, line: str, y: int, colour: str, size: int = _TEXT_SIZE
    ) -> int:
        font = painter.font()
        font.setPixelSize(size)
        painter.setFont(font)
        metrics = painter.fontMetrics()
        line = metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, self.width() - 2 * _MARGIN)
        far_right = self.width() - _MARGIN - metrics.horizontalAdvance(line)
        x = far_right if self.pane.pose.wall == "left" else _MARGIN
        draw_label(painter, QPointF(x, y + size), line, colour)
        return size + 5
