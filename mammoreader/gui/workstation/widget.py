"""The workstation: a toolbar, the images, and the hanging steps."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mammoreader.gui.workstation.image_area import ImageArea
from mammoreader.gui.workstation.image_view import ImageView
from mammoreader.gui.workstation.monitors import Spread, monitor_pair
from mammoreader.gui.workstation.step_bar import StepBar
from mammoreader.gui.workstation.toolbar import ToolBar
from mammoreader.imaging.hanging_steps import DEFAULT_STEPS, StepKind, hanging_steps
from mammoreader.workstation.controls import Control, Controls
from mammoreader.workstation.keys import Command, User
from mammoreader.workstation.lightbox import Snapshot
from mammoreader.workstation.pictures import Picture
from mammoreader.workstation.reshaping import Tool

if TYPE_CHECKING:
    from mammoreader.study.pictures import CaseImage


class Workstation(QWidget):
    """It takes no key events. Its window offers each key to `press` first."""

    interacted = Signal(str)
    """The user changed the view: "zoom", "pan", "window", "invert" or "frame"."""
    step_changed = Signal()
    """Another step is on screen, or one more has been seen."""
    marks_changed = Signal()
    refused = Signal(str)
    """Why a mark was not taken."""

    def __init__(self, role: User, taken_keys: Collection[str] = ()) -> None:
        super().__init__()
        controls = self.controls = Controls(role, taken_keys)
        self.lightbox, self.drawing = controls.lightbox, controls.drawing
        self.marks = self.drawing.marks
        self.press = controls.press
        self.area = ImageArea(controls)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        spread = self.spread = Spread(self.area, column)
        controls.provide("monitors", Control(spread.toggle, monitor_pair, lambda: spread.is_on))
        self.toolbar = ToolBar(controls)
        self.buttons = self.toolbar.buttons
        self.steps = StepBar(controls, self.buttons["previous_step"], self.buttons["next_step"])
        column.addWidget(self.toolbar)
        column.addWidget(self.area, 1)
        column.addWidget(self.steps)
        self._connect()
        self._refresh()

    @property
    def commands(self) -> list[Command]:
        return self.controls.commands

    @property
    def views(self) -> list[ImageView]:
        """One for each picture, in the order given; those of other steps are hidden."""
        return [self.area.views[pane] for pane in self.lightbox.panes]

    @property
    def active(self) -> ImageView:
        return self.area.views[self.lightbox.active]

    def make_ready(
        self, images: Sequence["CaseImage"], steps: Sequence[StepKind] = DEFAULT_STEPS
    ) -> list[Picture]:
        """The costly part of showing a study's case. Safe to call off the GUI thread."""
        from mammoreader.gui.workstation.case_pictures import case_picture  # Not for the viewer.

        pictures = [case_picture(image) for image in images]
        for step in hanging_steps(pictures, steps)[:1]:
            self.lightbox.reduce_ahead(pictures, step)
        return pictures

    def hang(
        self,
        pictures: Sequence[Picture],
        steps: Sequence[StepKind] = DEFAULT_STEPS,
        restore: Snapshot | None = None,
    ) -> None:
        self.lightbox.hang(pictures, steps, restore)

    def clear(self, message: str = "") -> None:
        self.lightbox.clear(message)

    def offer_drawing(self, tools: Sequence[Tool]) -> None:
        """Let these kinds of mark be drawn, the first being in hand. None locks the marks."""
        self.drawing.offer(tools)

    def set_lean(self, lean: bool) -> None:
        """Give the images the whole height: the toolbar at their side, and no step bar."""
        if lean != self.steps.isHidden():
            ways, column = QVBoxLayout.Direction, self.layout()
            assert isinstance(column, QVBoxLayout)
            column.setDirection(ways.LeftToRight if lean else ways.TopToBottom)
            self.toolbar.setOrientation(
                Qt.Orientation.Vertical if lean else Qt.Orientation.Horizontal
            )
            self.steps.setHidden(lean)

    def add_command(self, command: Command, control: Control) -> QAction:
        """One of the window's own, which gets its key, button and menu as the others do."""
        self.controls.add(command, control)
        return self.toolbar.list_command(command)

    def showEvent(self, event: QShowEvent) -> None:
        self.area.show()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.area.isWindow():  # A pause must hide the images wherever they are.
            self.area.hide()

    def _connect(self) -> None:
        lightbox = self.lightbox
        lightbox.interacted.connect(self.interacted.emit)
        lightbox.interacted.connect(lambda kind: self._refresh() if kind == "invert" else None)
        self.marks.changed.connect(self.marks_changed.emit)
        self.marks.refused.connect(self.refused.emit)
        self.controls.told.connect(self.steps.tell)
        for notice in (lightbox.arranged, self.controls.switched, self.drawing.changed):
            notice.connect(self._refresh)
        lightbox.arranged.connect(self.step_changed.emit)
        # A step becomes seen in the middle of a paint, when no widget may be changed.
        lightbox.step_seen.connect(lambda: QTimer.singleShot(0, self, self._announce_seen))

    def _announce_seen(self) -> None:
        self.steps.refresh()
        self.step_changed.emit()

    def _refresh(self) -> None:
        self.toolbar.refresh()
        self.steps.refresh()
