"""The widget that paints one image. `ImageView` adds the mouse to it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QPointF, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoreader.gui.viewer.camera import (
    Box,
    Camera,
    Placement,
    Point,
    Size,
    fit_scales,
    overlap,
    place,
)
from mammoreader.gui.viewer.overlay import Overlay, draw_label
from mammoreader.gui.viewer.pyramid import Prepared
from mammoreader.imaging.annotations import (
    Drawable,
    check_fit,
)
from mammoreader.imaging.display import UNADJUSTED, byte_table, look_up
from mammoreader.imaging.hanging import Pose
from mammoreader.imaging.mammogram import Mammogram, Pixels

_SETTLE_MS = 120
_LENS_SIDE = 340
_TEXT = "#aab2bd"
_WARNING = "#e8b765"
_MARGIN = 10


class Canvas(QWidget):
    """Windows only the visible pixels, at the screen's own resolution."""

    changed = Signal()
    """The image, its place or its window is different."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.prepared: Prepared | None = None
        self.pose = self.first_pose = Pose()
        self.camera = Camera()
        self.adjustment = UNADJUSTED
        self.companions: Sequence[Canvas] = ()
        """The views, this one among them, that are fitted at one scale."""
        self._layers: dict[str, Overlay] = {}
        self._findings_visible = True
        self.captions: tuple[Sequence[str], ...] = ((), (), ())
        """The lines at the top, the lines at the bottom, and the warnings."""
        self.message = ""
        self._highlighted = False
        self._pinned_scale: float | None = None
        self._lens: QPointF | None = None
        self._sampled: tuple[object, Pixels] | None = None
        self._zooming = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._zooming.timeout.connect(self.update)

    @property
    def mammogram(self) -> Mammogram | None:
        return self.prepared.mammogram if self.prepared else None

    def show_image(self, prepared: Prepared) -> None:
        """Show an image fitted, with its default window, and without findings or text."""
        self._start(prepared)

    def clear(self, message: str = "") -> None:
        """Go black, or show a message in place of the image."""
        self._start(None, message)

    def swap_image(self, prepared: Prepared) -> None:
        """Show other pixels, such as the next frame, through the same zoom, pan and window."""
        self.prepared = prepared
        self._refit()

    def set_findings(self, findings: Sequence[Drawable], layer: str = "") -> None:
        """Replace one layer's findings. All layers go when the image does."""
        if self.mammogram is None:
            return
        for finding in findings:
            check_fit(finding, self.mammogram.shape)
        self._layers[layer] = Overlay(findings, self._layers.get(layer))
        self.update()

    def findings(self, layer: str = "") -> tuple[Drawable, ...]:
        return self._layers[layer].findings if layer in self._layers else ()

    def set_findings_visible(self, visible: bool) -> None:
        self._findings_visible = visible
        self.update()

    def set_captions(
        self, top: Sequence[str] = (), bottom: Sequence[str] = (), warnings: Sequence[str] = ()
    ) -> None:
        """Lines of text for the corners away from the chest wall."""
        if self.captions != (top, bottom, warnings):
            self.captions = top, bottom, warnings
            self.update()

    def set_highlighted(self, highlighted: bool) -> None:
        """Underline the view that keys act on."""
        if highlighted != self._highlighted:
            self._highlighted = highlighted
            self.update()

    def set_pose(self, pose: Pose) -> None:
        if replace(pose, wall=self.first_pose.wall) == self.first_pose:
            pose = self.first_pose  # Turning forgets where the chest wall is.
        if pose.wall != self.pose.wall:
            self.camera = self.camera.mirrored()
        self.pose = pose
        self._refit()

    def set_camera(self, camera: Camera) -> None:
        if camera.zoom != self.camera.zoom:
            self._pinned_scale = None
            self._zooming.start()
        self.camera = camera
        self._changed()

    def jump(self, camera: Camera, pinned_scale: float | None = None) -> None:
        """Go to a camera at full quality. A pinned scale, such as 1:1, outlasts resizing."""
        self.camera, self._pinned_scale = camera, pinned_scale
        self._zooming.stop()
        self._changed()

    def settle(self) -> None:
        """Draw at full quality now, not a moment after the last change of zoom."""
        self._zooming.stop()
        self.update()

    def set_lens(self, position: QPointF | None) -> None:
        """Put the magnifier at a place in the widget, or take it away."""
        self._lens = position
        self.update()

    def viewport(self) -> Size:
        ratio = self.devicePixelRatioF()
        return max(round(self.width() * ratio), 1), max(round(self.height() * ratio), 1)

    def fit_scale(self) -> float:
        """Device pixels to an image pixel when the zoom is 1."""
        group = self.companions or (self,)
        images = {each: (each.mammogram, each.pose) for each in group if each.mammogram}
        scales = fit_scales(list(images.values()), self.viewport()) if images else []
        return dict(zip(images, scales, strict=True)).get(self, 1.0)

    def placement(self) -> Placement | None:
        if self.mammogram is None:
            return None
        return place(self.mammogram, self.pose, self.fit_scale(), self.camera, self.viewport())

    def to_stored(self, position: QPointF) -> Point | None:
        """The stored pixel coordinates at a place in the widget; None if there is no image."""
        placement, ratio = self.placement(), self.devicePixelRatioF()
        return (
            placement.to_stored(position.x() * ratio, position.y() * ratio) if placement else None
        )

    def to_widget(self, x: float, y: float) -> QPointF:
        placement = self.placement()
        across, down = placement.to_viewport(x, y) if placement else (0.0, 0.0)
        return QPointF(across, down) / self.devicePixelRatioF()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if placement := self.placement():
                self._paint_picture(painter, placement)
            self._paint_text(painter)

    def _start(self, prepared: Prepared | None, message: str = "") -> None:
        self.prepared, self.message = prepared, message
        self.pose = self.first_pose = prepared.pose if prepared else Pose()
        self.camera, self.adjustment = Camera(), UNADJUSTED
        self._layers, self.captions = {}, ((), (), ())
        self._sampled = self._lens = self._pinned_scale = None
        self._zooming.stop()
        self._refit()

    def _refit(self) -> None:
        """This view's size counts towards its companions' scale."""
        for canvas in self.companions or (self,):
            canvas._changed()

    def _changed(self) -> None:
        if self._pinned_scale:
            self.camera = replace(self.camera, zoom=self._pinned_scale / self.fit_scale())
        self.update()
        self.changed.emit()

    def _paint_picture(self, painter: QPainter, placement: Placement) -> None:
        ratio = self.devicePixelRatioF()
        painter.save()
        painter.scale(1 / ratio, 1 / ratio)
        font = painter.font()
        font.setPixelSize(round(13 * ratio))
        painter.setFont(font)
        self._paint_part(painter, placement, (0, 0, *self.viewport()), self._zooming.isActive())
        if self._lens is not None:
            x, y = self._lens.x() * ratio, self._lens.y() * ratio
            side = round(_LENS_SIDE * ratio)
            left, top = round(x - side / 2), round(y - side / 2)
            lens = QRect(left, top, side, side)
            painter.setClipRect(lens)
            painter.fillRect(lens, Qt.GlobalColor.black)
            enlarged = placement.magnified(math.ceil(2 * placement.scale), (x, y))
            self._paint_part(painter, enlarged, (left, top, left + side, top + side), draft=True)
            painter.setPen(QColor(_TEXT))
            painter.drawRect(lens.adjusted(0, 0, -1, -1))
        painter.restore()

    def _paint_part(self, painter: QPainter, placement: Placement, box: Box, draft: bool) -> None:
        assert self.prepared
        if part := overlap(box, placement.box):
            key = self.prepared, placement, part, draft
            if self._sampled is None or self._sampled[0] != key:
                self._sampled = key, self.prepared.sample(placement, part, draft)
            table = byte_table(self.prepared.source, self.adjustment, self.prepared.span)
            grey = look_up(self._sampled[1], table)
            height, width = grey.shape
            image = QImage(grey.data, width, height, width, QImage.Format.Format_Grayscale8)
            painter.save()
            for shutter in self.prepared.source.shutters:
                opening = QPainterPath()
                opening.addPolygon(
                    QPolygonF([QPointF(*placement.to_viewport(*p)) for p in shutter])
                )
                painter.setClipPath(opening, Qt.ClipOperation.IntersectClip)
            painter.drawImage(part[0], part[1], image)
            painter.restore()
        if self._findings_visible:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for overlay in self._layers.values():
                overlay.draw(painter, placement, box, self.devicePixelRatioF())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_text(self, painter: QPainter) -> None:
        if self.message:
            painter.setPen(QColor(_TEXT))
            flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
            painter.drawText(self.rect().adjusted(24, 24, -24, -24), flags, self.message)
        if self._highlighted:
            painter.fillRect(0, self.height() - 2, self.width(), 2, self.palette().highlight())
        top, bottom, warnings = self.captions
        y = _MARGIN
        for number, line in enumerate(top):
            y += self._paint_line(painter, line, y, _TEXT, size=12 if number else 17)
        for line in warnings:
            y += self._paint_line(painter, line, y, _WARNING)
        y = self.height() - _MARGIN - 17 * len(bottom)
        for line in bottom:
            y += self._paint_line(painter, line, y, _TEXT)

    def _paint_line(self, painter: QPainter, line: str, y: int, colour: str, size: int = 12) -> int:
        font = painter.font()
        font.setPixelSize(size)
        painter.setFont(font)
        metrics = painter.fontMetrics()
        line = metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, self.width() - 2 * _MARGIN)
        far_right = self.width() - _MARGIN - metrics.horizontalAdvance(line)
        x = far_right if self.pose.wall == "left" else _MARGIN
        draw_label(painter, QPointF(x, y + size), line, colour)
        return size + 5
