"""Several linked views, hung as a radiologist expects."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoreader.gui.viewer.camera import Camera, Size, fit_scales, place, tile_centres
from mammoreader.gui.viewer.image_view import ImageView, Prepared
from mammoreader.imaging.hanging import Labelled, hanging_slots

_GAP = 2
_USUAL_ASPECT = 0.75


class ImageGrid(QWidget):
    """Zoom, pan and window follow across the views, mirrored about the chest wall."""

    clicked = Signal(int, float, float)
    """Which of the images given to `show_images`, and where in its stored pixels."""
    double_clicked = Signal(int)
    interacted = Signal(str)
    active_changed = Signal()
    view_added = Signal(object)
    """A new `ImageView`. Views are reused from case to case, so connect to each only once."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.views: list[ImageView] = []
        """One for each image, in the order given, wherever it hangs."""
        self.linked = True
        self.tile: tuple[int, int] | None = None
        """While stepping at full resolution: the part shown, from 0, and the number of parts."""
        self._pool: list[ImageView] = []
        self._slots: list[int | None] = []
        self._active = 0
        self._solo = False
        self._magnifying = False
        self._room = self.width(), self.height(), self.devicePixelRatioF()

    @property
    def active(self) -> ImageView | None:
        """The view last touched."""
        return self.views[self._active] if self.views else None

    @property
    def is_solo(self) -> bool:
        return self._solo

    def show_images(self, images: Sequence[Prepared], hang: bool = True) -> None:
        """Show the images afresh; without `hang`, or with no laterality, in the order given."""
        self.lay_out(images, hang)
        for view, image in zip(self.views, images, strict=True):
            view.show_image(image)

    def lay_out(self, images: Sequence[Labelled], hang: bool = True) -> None:
        """Make an empty view for each image, to be filled as it loads."""
        while len(self._pool) < len(images):
            self._add_view()
        for view in self._pool:
            view.clear()
        self.views = self._pool[: len(images)]
        self._slots = _slots(images, hang)
        self._active = next((slot for slot in self._slots if slot is not None), 0)
        self._solo, self.tile = False, None
        self._arrange()
        self.active_changed.emit()

    def clear(self) -> None:
        """Go black and let go of the images."""
        for view in self.views:
            view.clear()

    def prefetch(self, images: Sequence[Prepared], hang: bool = True) -> None:
        """Reduce coming images to the size they will have. Safe to call off the GUI thread."""
        width, height, ratio = self._room
        _, cell = _cells(len(_slots(images, hang)), (width, height))
        viewport = max(round(cell[0] * ratio), 1), max(round(cell[1] * ratio), 1)
        scales = fit_scales([(image.mammogram, image.pose) for image in images], viewport)
        for image, scale in zip(images, scales, strict=True):
            image.reduce_for(place(image.mammogram, image.pose, scale, Camera(), viewport))

    def activate(self, index: int) -> None:
        if index != self._active:
            self._active, self.tile = index, None
            self._arrange()
            self.active_changed.emit()

    def step_active(self, step: int = 1) -> None:
        order = [slot for slot in self._slots if slot is not None]
        if order:
            self.activate(order[(order.index(self._active) + step) % len(order)])

    def toggle_solo(self) -> None:
        """Give the whole widget to the active view, or go back to all."""
        self._solo = not self._solo and len(self.views) > 1
        self._arrange()
        self.fit()

    def set_magnifier(self, enabled: bool) -> None:
        self._magnifying = enabled
        for view in self._pool:
            view.set_magnifier(enabled)

    def zoom_by(self, factor: float) -> None:
        if self.active:
            self.active.zoom_by(factor)

    def pan_by(self, right: float, down: float) -> None:
        if self.active:
            self.active.pan_by(right, down)

    def adjust_window(self, wider: float, darker: float) -> None:
        if self.active:
            self.active.adjust_window(wider, darker)

    def toggle_invert(self) -> None:
        if self.active:
            self.active.toggle_invert()

    def flip(self) -> None:
        if self.active:
            self.active.set_pose(self.active.pose.flipped())

    def turn(self) -> None:
        if self.active:
            self.active.set_pose(self.active.pose.turned())

    def reset_view(self) -> None:
        self.tile = None
        for view in self.views:
            view.reset_view()

    def fit(self) -> None:
        self.tile = None
        for view in self.views:
            view.fit()

    def actual_pixels(self) -> None:
        """One image pixel to one device pixel."""
        self.tile = None
        for view in self.views:
            view.set_scale(1)
        self.interacted.emit("zoom")

    def true_size(self) -> bool:
        """Life size. False, and no change, unless every image's spacing is known."""
        scales = {view: view.true_scale() for view in self._visible() if view.prepared}
        if not scales or not all(scales.values()):
            return False
        self.tile = None
        for view, scale in scales.items():
            view.set_scale(scale or 1)
        self.interacted.emit("zoom")
        return True

    def step_tile(self, step: int = 1) -> None:
        """Step through each view in turn, alone and at full resolution; after the last, fit."""
        order = [slot for slot in self._slots if slot is not None and self.views[slot].prepared]
        if self._active not in order:
            return
        if self.tile and 0 <= self.tile[0] + step < self.tile[1]:
            self._show_tile(self.tile[0] + step)
            return
        place_in_order = order.index(self._active) + (step if self.tile else 0)
        self._solo = len(self.views) > 1 and 0 <= place_in_order < len(order)
        self.activate(order[place_in_order % len(order)])
        self._arrange()
        self.fit()
        if 0 <= place_in_order < len(order):
            self._show_tile(0 if step > 0 else -1)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._room = self.width(), self.height(), self.devicePixelRatioF()
            self._arrange()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), Qt.GlobalColor.black)

    def _show_tile(self, index: int) -> None:
        view = self.views[self._active]
        assert view.prepared
        centres = tile_centres(
            view.prepared.mammogram, view.pose, view.prepared.tissue_box(), view.viewport()
        )
        self.tile = index % len(centres), len(centres)
        view.look_at(*centres[self.tile[0]], scale=1)
        self.interacted.emit("zoom")

    def _visible(self) -> list[ImageView]:
        return [self.views[self._active]] if self._solo else self.views

    def _add_view(self) -> None:
        view, index = ImageView(self), len(self._pool)
        view.set_magnifier(self._magnifying)
        view.clicked.connect(partial(self.clicked.emit, index))
        view.double_clicked.connect(partial(self.double_clicked.emit, index))
        view.pressed.connect(partial(self.activate, index))
        view.interacted.connect(partial(self._follow, index))
        self._pool.append(view)
        self.view_added.emit(view)

    def _arrange(self) -> None:
        slots = [self._active] if self._solo else self._slots
        columns, (width, height) = _cells(len(slots), (self.width(), self.height()))
        for position, slot in enumerate(slots):
            if slot is not None:
                row, column = divmod(position, columns)
                cell = QRect(column * (width + _GAP), row * (height + _GAP), width, height)
                self._pool[slot].setGeometry(cell)
        visible = self._visible()
        for view in self._pool:
            view.companions = visible if view in visible else ()
            view.setVisible(view in visible)

    def _follow(self, index: int, kind: str) -> None:
        leader = self.views[index]
        self.activate(index)
        if kind in ("zoom", "pan"):
            self.tile = None
        for view in self.views if self.linked else ():
            if view is leader:
                continue
            if kind in ("window", "invert"):
                view.set_adjustment(leader.adjustment)
                continue
            opposite = {view.pose.wall, leader.pose.wall} == {"left", "right"}
            camera = leader.camera.mirrored() if opposite else leader.camera
            view.set_camera(camera if kind == "zoom" else replace(camera, zoom=view.camera.zoom))
        self.interacted.emit(kind)


def _slots(images: Sequence[Labelled], hang: bool) -> list[int | None]:
    return hanging_slots(images) if hang else list(range(len(images)))


def _cells(count: int, room: Size) -> tuple[int, Size]:
    """The number of columns that shows the images largest without parting a pair, and the cell."""

    def cell(columns: int) -> Size:
        rows = math.ceil(max(count, 1) / columns)
        return (room[0] + _GAP) // columns - _GAP, (room[1] + _GAP) // rows - _GAP

    choices = [max(count, 1), *range(2, count, 2)]
    best = max(choices, key=lambda each: min(cell(each)[0] / _USUAL_ASPECT, cell(each)[1]))
    return best, cell(best)
