"""Looking through every image of a study, and blacking out what must not be seen."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout

from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.study_page import StudyPage, button_row
from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.image_grid import ImageGrid
from mammoreader.gui.viewer.image_view import ImageView, Prepared, prepare
from mammoreader.gui.widgets import button, label
from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.shapes import Box, Shape
from mammoreader.progress import Progress
from mammoreader.study.pictures import CaseImage
from mammoreader.workflows.study import management as study

_HOW = "Up and Down step through the cases. The wheel zooms and a right drag windows. "
_OPEN = "Drag a box over anything that names a patient or gives the answer away."
_DRAWN = "Nothing is hidden yet. Black out or discard the boxes to go on."
_FROZEN = "The study has opened, so its images are frozen; a case can still be withdrawn."


class BoxTool:
    """Draws boxes on one view, clipped to its image."""

    def __init__(self, view: ImageView, image: CaseImage, changed: Callable[[], None]) -> None:
        self.boxes: list[Box] = []
        self.slot = image.slot
        self._view, self._shape, self._changed = view, image.mammogram.shape, changed
        self._start = (0.0, 0.0)

    def press(self, x: float, y: float) -> None:
        self._start = x, y

    def drag(self, x: float, y: float) -> None:
        self._draw([*self.boxes, self._box_to(x, y)])

    def release(self, x: float, y: float) -> None:
        box = self._box_to(x, y)
        self.set_boxes([*self.boxes, box] if min(box[2:]) > 2 else self.boxes)

    def set_boxes(self, boxes: list[Box]) -> None:
        self.boxes = boxes
        self._draw(boxes)
        self._changed()

    def _box_to(self, x: float, y: float) -> Box:
        rows, columns = self._shape
        left, right = _span(self._start[0], x, columns)
        top, bottom = _span(self._start[1], y, rows)
        return left, top, right - left, bottom - top

    def _draw(self, boxes: list[Box]) -> None:
        outlines = []
        for x, y, width, height in boxes:
            outlines.append(Annotation(Shape.box(x, y, width, height)))
        self._view.set_findings(outlines, "boxes")


class ImagesPage(StudyPage):
    settled = Signal(bool)
    """False while boxes are drawn that are neither blacked out nor discarded."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.cases, self.grid, self.note = QListWidget(), ImageGrid(), label("", "muted")
        self.cases.setFixedWidth(130)
        self.cases.setUniformItemSizes(True)
        self.apply = button("Black out…", self.black_out, "primary")
        self.discard = button("Discard boxes", self.discard_boxes)
        self.tools: list[BoxTool] = []
        self.shown: int | None = None
        self._numbers: list[int] = []
        self._frozen = True
        self._job: Job | None = None
        self.cases.currentRowChanged.connect(self._load)
        self.setFocusProxy(self.cases)

        body = QHBoxLayout()
        body.addWidget(self.cases)
        body.addWidget(self.grid, 1)
        column = QVBoxLayout(self)
        column.addLayout(body, 1)
        column.addWidget(self.note)
        withdraw = button("Withdraw case…", self.withdraw_case, "quiet")
        column.addLayout(button_row(self.apply, self.discard, None, withdraw))
        self._follow_boxes()

    def show_status(self, status: study.StudyStatus) -> None:
        self._frozen = status.opened
        row, self._numbers = max(self.cases.currentRow(), 0), study.case_numbers(self.path)
        self.cases.blockSignals(True)
        self.cases.clear()
        self.cases.addItems([f"Case {number}" for number in self._numbers])
        self.cases.blockSignals(False)
        self.cases.setCurrentRow(min(row, len(self._numbers) - 1))

    def show_case(self, number: int) -> None:
        if number in self._numbers:
            self.cases.setCurrentRow(self._numbers.index(number))

    def black_out(self) -> None:
        number, boxes = self.shown, {tool.slot: tool.boxes for tool in self.tools if tool.boxes}

        def paint(path: Path) -> None:
            assert number is not None
            for slot, own in boxes.items():
                study.black_out_regions(path, number, slot, own)

        words = (
            f"The boxes are painted black in case {number} for good, and that is logged. "
            "Your source files are not touched. A box over the breast is plain to readers; if it "
            "could give the answer away, withdraw the case instead."
        )
        Prompt(self, "Black out", words, [], partial(self.amend, "Blacking out", paint))

    def discard_boxes(self) -> None:
        for tool in self.tools:
            tool.set_boxes([])

    def withdraw_case(self) -> None:
        if self.shown is not None:
            words = f"Case {self.shown} is no longer read or analysed. This appears in the report."
            act = partial(self.amend, "Withdrawing the case", study.withdraw_case, self.shown)
            Prompt(self, "Withdraw case", words, ["Reason"], act)

    def _load(self, row: int) -> None:
        if self._job:
            self._job.cancel()
            self._job.deleteLater()
        self.shown, self.tools = None, []
        self.grid.clear()
        self._follow_boxes()
        number = self._numbers[row]
        job = self._job = Job(partial(_read_case, self.path, number), self)
        job.succeeded.connect(partial(self._show, number))
        job.failed.connect(partial(show_error, self))
        job.start()

    def _show(self, number: int, images: list[tuple[CaseImage, Prepared]]) -> None:
        self.shown = number
        self.grid.show_images([prepared for _, prepared in images])
        for view, (image, _) in zip(self.grid.views, images, strict=True):
            facts = (image.caption, image.mammogram.laterality, image.mammogram.view)
            view.set_captions([" ".join(filter(None, facts))])
            self.tools.append(BoxTool(view, image, self._follow_boxes))
            view.set_tool(None if self._frozen else self.tools[-1])

    def _follow_boxes(self) -> None:
        drawn = any(tool.boxes for tool in self.tools)
        self.apply.setEnabled(drawn)
        self.discard.setEnabled(drawn)
        # Stepping on would drop the boxes, and leave the text in a study believed to be clean.
        self.cases.setEnabled(not drawn)
        self.settled.emit(not drawn)
        self.note.setText(_DRAWN if drawn else _HOW + (_FROZEN if self._frozen else _OPEN))
        if not drawn and self.isVisible():
            self.cases.setFocus()


def _read_case(path: Path, number: int, progress: Progress) -> list[tuple[CaseImage, Prepared]]:
    return [(image, prepare(image.mammogram)) for image in study.images_of_case(path, number)]


def _span(first: float, second: float, length: int) -> tuple[int, int]:
    """The pixels that a drag touches. A pixel's centre has whole coordinates."""
    low, high = math.floor(min(first, second) + 0.5), math.floor(max(first, second) + 1.5)
    return min(max(low, 0), length), min(max(high, 0), length)
