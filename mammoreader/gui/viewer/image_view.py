"""The image widget that the viewer and the reading window share."""

from dataclasses import replace
from typing import Protocol

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from mammoreader.gui.viewer.camera import Camera, fit_scales, fitted_box, place, shown_size
from mammoreader.gui.viewer.canvas import Canvas
from mammoreader.gui.viewer.pyramid import Prepared, prepare
from mammoreader.imaging.display import UNADJUSTED, Adjustment

__all__ = ["ImageView", "PointerTool", "Prepared", "prepare"]

_LARGEST_SCALE = 32
_WHEEL_NOTCH = 120
_ZOOM_PER_NOTCH = 1.25
_WINDOW_DRAG = 300
_MM_PER_INCH = 25.4
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class PointerTool(Protocol):
    """Takes over the left button. Places are in stored pixels, and may lie outside the image."""

    def press(self, x: float, y: float) -> None: ...
    def drag(self, x: float, y: float) -> None: ...
    def release(self, x: float, y: float) -> None: ...


class ImageView(Canvas):
    """Left or middle drag pans, right drag windows, the wheel zooms. It takes no keys."""

    clicked = Signal(float, float)
    double_clicked = Signal()
    pressed = Signal()
    interacted = Signal(str)
    """The user changed the view: "zoom", "pan", "window" or "invert"."""
    frames_stepped = Signal(int)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.wheel_steps_frames = False
        """Emit `frames_stepped` for the wheel; it then zooms only with Ctrl."""
        self._tool: PointerTool | None = None
        self._magnifying = False
        self._button: Qt.MouseButton | None = None
        self._last = QPointF()
        self._dragging = False
        self._wheel_rest = 0
        self._known_viewport = self.viewport()

    def prefetch(self, prepared: Prepared) -> None:
        """Reduce a coming image to this view's size. Safe to call off the GUI thread."""
        (scale,) = fit_scales([(prepared.mammogram, prepared.pose)], self._known_viewport)
        prepared.reduce_for(
            place(prepared.mammogram, prepared.pose, scale, Camera(), self._known_viewport)
        )

    def set_tool(self, tool: PointerTool | None) -> None:
        self._tool = tool
        self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor)

    def set_magnifier(self, enabled: bool) -> None:
        """While on, a lens at full resolution or more follows the pointer."""
        self._magnifying = enabled
        over = enabled and self.underMouse()
        self.set_lens(QPointF(self.mapFromGlobal(self.cursor().pos())) if over else None)

    def set_adjustment(self, adjustment: Adjustment) -> None:
        self.adjustment = adjustment
        self._changed()

    def reset_view(self) -> None:
        """Back to how `show_image` showed it. Findings stay."""
        self.set_pose(self.first_pose)
        self.set_adjustment(UNADJUSTED)
        self.fit()

    def fit(self) -> None:
        self.jump(Camera())

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zoom, holding still a place in the widget (by default its centre)."""
        fit = self.fit_scale()
        before = self.camera.zoom
        zoom = min(max(before * factor, min(1, 1 / fit, before)), max(_LARGEST_SCALE / fit, 1))
        if about is None:
            # On a fitted image the centre of the viewport may be air; the image's own is not.
            left, top, width, height = self._fitted_box()
            held = (left + width / 2, top + height / 2) if self.camera == Camera() else (0.5, 0.5)
        else:
            held = about.x() / self.width(), about.y() / self.height()
        camera = self.camera.zoomed(zoom, held)
        self._move(camera.tidied(self.pose.wall) if zoom < before else camera, "zoom")

    def pan_by(self, right: float, down: float) -> None:
        """Move the image by this many of the widget's pixels."""
        zoom, x, y = self.camera.zoom, self.camera.x, self.camera.y
        self._move(
            Camera(zoom, x - right / self.width() / zoom, y - down / self.height() / zoom), "pan"
        )

    def zoom_to(self, box: tuple[float, float, float, float]) -> None:
        """Fill the view with (left, top, right, bottom) in stored pixels, with some room around."""
        left, top, right, bottom = box
        width, height = max(abs(right - left), 1), max(abs(bottom - top), 1)
        if self.pose.transposed:
            width, height = height, width
        across, down = self.viewport()
        fit = self.fit_scale()
        scale = max(min(0.7 * across / width, 0.7 * down / height, max(3, 2 * fit)), fit)
        self.look_at((left + right) / 2, (top + bottom) / 2, scale)

    def look_at(self, x: float, y: float, scale: float) -> None:
        """Centre a stored pixel at `scale` device pixels to an image pixel."""
        if self.mammogram is None:
            return
        fit, viewport = self.fit_scale(), self.viewport()
        here = place(self.mammogram, self.pose, scale, Camera(), viewport)
        across, down = here.to_viewport(x, y)
        left, top, width, height = self._fitted_box()
        x = left + width * (across - here.left) / here.width
        y = top + height * (down - here.top) / here.height
        self.jump(Camera(scale / fit, x, y), scale)

    def set_scale(self, scale: float) -> None:
        """Show `scale` device pixels to an image pixel; 1 is full resolution."""
        camera = self.camera
        if camera == Camera():
            left, _, width, _ = self._fitted_box()
            x = {"left": 0.0, "right": 1.0, None: left + width / 2}[self.pose.wall]
            camera = replace(camera, x=x)
        self.jump(replace(camera, zoom=scale / self.fit_scale()).tidied(self.pose.wall), scale)

    def true_scale(self) -> float | None:
        """The scale at which a millimetre is one, if the monitor reports its size truly."""
        if self.mammogram is None or not self.mammogram.spacing_mm:
            return None
        per_mm = self.screen().physicalDotsPerInch() * self.devicePixelRatioF() / _MM_PER_INCH
        return min(self.mammogram.spacing_mm) * per_mm

    def adjust_window(self, wider: float, darker: float) -> None:
        """Widen the window by a factor of 2**wider, and move its centre by `darker` widths."""
        self._adjust(self.adjustment.dragged(wider, darker), "window")

    def set_preset(self, index: int) -> None:
        """Apply one of the mammogram's transforms, unchanged."""
        self._adjust(Adjustment(index, inverted=self.adjustment.inverted), "window")

    def toggle_invert(self) -> None:
        self._adjust(replace(self.adjustment, inverted=not self.adjustment.inverted), "invert")

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._known_viewport = self.viewport()
            self._changed()
        elif event.type() == QEvent.Type.Leave and self._magnifying:
            self.set_lens(None)
        elif (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
        stored = self.to_stored(event.position())
        if self._button is not None or stored is None:
            return
        self._button, self._last, self._dragging = event.button(), event.position(), False
        if self._tool and self._button == _LEFT:
            self._tool.press(*stored)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._magnifying:
            self.set_lens(event.position())
        stored = self.to_stored(event.position())
        if self._button is None or stored is None:
            return
        if self._tool and self._button == _LEFT:
            self._tool.drag(*stored)
            return
        moved = event.position() - self._last
        if not self._dragging and moved.manhattanLength() < QApplication.startDragDistance() / 2:
            return
        self._last, self._dragging = event.position(), True
        if self._button == _RIGHT or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.adjust_window(moved.x() / _WINDOW_DRAG, moved.y() / _WINDOW_DRAG / 2)
        else:
            self.pan_by(moved.x(), moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != self._button:
            return
        self._button = None
        stored = self.to_stored(event.position())
        if stored is None or self.mammogram is None:
            return
        rows, columns = self.mammogram.shape
        inside = -0.5 <= stored[0] < columns - 0.5 and -0.5 <= stored[1] < rows - 0.5
        if self._tool and event.button() == _LEFT:
            self._tool.release(*stored)
        elif inside and not self._dragging and event.button() == _LEFT:
            self.clicked.emit(*stored)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == _LEFT and not self._tool:
            self.double_clicked.emit()
        else:
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned = event.angleDelta().y()
        if self.wheel_steps_frames and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            steps = int((self._wheel_rest + turned) / _WHEEL_NOTCH)
            self._wheel_rest += turned - steps * _WHEEL_NOTCH
            if steps:
                self.frames_stepped.emit(-steps)
        elif turned:
            self.zoom_by(_ZOOM_PER_NOTCH ** (turned / _WHEEL_NOTCH), event.position())

    def _fitted_box(self) -> tuple[float, float, float, float]:
        if self.mammogram is None:
            return 0, 0, 1, 1
        width, height = shown_size(self.mammogram, self.pose)
        fit = self.fit_scale()
        return fitted_box((width * fit, height * fit), self.pose.wall, self.viewport())

    def _move(self, camera: Camera, kind: str) -> None:
        """Take a camera from the user, but never one that loses the image from the viewport."""
        if self.prepared is None:
            return
        left, top, width, height = self._fitted_box()
        slack = 0.5 / camera.zoom - min(0.1 / camera.zoom, width / 2, height / 2)
        x = min(max(camera.x, left - slack), left + width + slack)
        y = min(max(camera.y, top - slack), top + height + slack)
        self.set_camera(Camera(camera.zoom, x, y))
        self.interacted.emit(kind)

    def _adjust(self, adjustment: Adjustment, kind: str) -> None:
        if self.prepared:
            self.set_adjustment(adjustment)
            self.interacted.emit(kind)
