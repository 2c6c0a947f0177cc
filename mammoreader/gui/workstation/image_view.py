"""One pane under the mouse."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from mammoreader.gui.workstation.canvas import Canvas
from mammoreader.workstation.pane import Pane, PointerTool

_WHEEL_NOTCH = 120
_ZOOM_PER_NOTCH = 1.25
_WINDOW_DRAG = 300
_DRAG_PER_FRAME = 6
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class ImageView(Canvas):
    """Does what `keys.MOUSE` says. It takes no keys."""

    def __init__(self, pane: Pane, parent: QWidget | None = None) -> None:
        super().__init__(pane, parent)
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._magnifying = False
        self._button: Qt.MouseButton | None = None
        self._tool: PointerTool | None = None
        self._last = QPointF()
        self._dragging = False
        self._part_of_a_frame = 0.0
        pane.changed.connect(self._choose_cursor)

    def set_magnifier(self, enabled: bool) -> None:
        """While on, a lens at full resolution or more follows the pointer."""
        if enabled != self._magnifying:
            self._magnifying = enabled
            over = enabled and self.underMouse()
            self._put_lens(QPointF(self.mapFromGlobal(self.cursor().pos())) if over else None)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave and self._magnifying:
            self._put_lens(None)
        elif (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.pane.zoom_by(1 + event.value(), self.to_device(event.position()))
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pane.pressed()
        stored = self.to_stored(event.position())
        if self._button is not None or stored is None:
            return
        self._button, self._last, self._dragging = event.button(), event.position(), False
        plain = self._button == _LEFT and not event.modifiers() & (_SHIFT | _CONTROL)
        self._tool = (self.pane.tool or self.pane.grasp(*stored)) if plain else None
        if self._tool:
            self._tool.press(*stored)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._magnifying:
            self._put_lens(event.position())
        stored, moved = self.to_stored(event.position()), event.position() - self._last
        if self._button is None or stored is None:
            return
        if not (self._dragging or _is_a_drag(moved)):
            return
        self._last, self._dragging = event.position(), True
        through_frames = self._button != _LEFT or event.modifiers() & _CONTROL
        if self._tool:
            self._tool.drag(*stored)
        elif self._button == _RIGHT or event.modifiers() & _SHIFT:
            self.pane.adjust_window(moved.x() / _WINDOW_DRAG, moved.y() / _WINDOW_DRAG / 2)
        elif through_frames and self.pane.depth.frames > 1:
            self._scroll(moved.y() / _DRAG_PER_FRAME)
        else:
            self.pane.pan_by(*self.to_device(moved))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != self._button:
            return
        self._button = None
        self._dragging = self._dragging or _is_a_drag(event.position() - self._last)
        stored = self.to_stored(event.position() if self._dragging else self._last)
        if stored is None or self.pane.mammogram is None:
            return
        rows, columns = self.pane.mammogram.shape
        inside = -0.5 <= stored[0] < columns - 0.5 and -0.5 <= stored[1] < rows - 0.5
        if self._tool:
            self._tool.release(*stored)
        elif inside and not self._dragging and event.button() == _LEFT:
            self.pane.clicked(*stored)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == _LEFT and not self.pane.tool:
            self.pane.double_clicked()
        else:
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / _WHEEL_NOTCH
        if self.pane.depth.frames > 1 and not event.modifiers() & _CONTROL:
            self._scroll(-notches)
        elif notches:
            self.pane.zoom_by(_ZOOM_PER_NOTCH**notches, self.to_device(event.position()))

    def _scroll(self, frames: float) -> None:
        whole = int(self._part_of_a_frame + frames)
        self._part_of_a_frame += frames - whole
        if whole:
            self.pane.scroll(whole)

    def _put_lens(self, position: QPointF | None) -> None:
        self.pane.lens = None if position is None else self.to_device(position)
        self.update()

    def _choose_cursor(self) -> None:
        drawing = self.pane.tool or self.pane.draws
        self.setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)


def _is_a_drag(moved: QPointF) -> bool:
    return moved.manhattanLength() >= QApplication.startDragDistance() / 2
