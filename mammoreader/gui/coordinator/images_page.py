"""Looking through every image of a study, and blacking out what must not be seen."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout

from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.study_page import StudyPage, button_row
from mammoreader.gui.jobs import LatestJob
from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.widgets import button, label
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.hanging_steps import StepKind
from mammoreader.imaging.shapes import Shape
from mammoreader.workflows.study import management as study
from mammoreader.workstation.pictures import Picture

_HOW = "Up and Down step through the cases. The wheel zooms and a right drag windows. "
_OPEN = "Drag a box over anything that names a patient or gives the answer away."
_DRAWN = "Nothing is hidden yet. Black out or discard the boxes to go on."
_FROZEN = "The study has opened, so its images are frozen; a case can still be withdrawn."
_STEPS: tuple[StepKind, ...] = ("overview", "priors", "special", "stacks")


class ImagesPage(StudyPage):
    settled = Signal(bool)
    """False while boxes are drawn that are neither blacked out nor discarded."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.cases, self.note = QListWidget(), label("", "muted")
        self.workstation = Workstation("review")
        self.cases.setFixedWidth(130)
        self.cases.setUniformItemSizes(True)
        self.apply = button("Black out…", self.black_out, "primary")
        self.discard = button("Discard boxes", self.discard_boxes)
        self.shown: int | None = None
        self._numbers: list[int] = []
        self._frozen = True
        self._job = LatestJob(self)
        self.cases.currentRowChanged.connect(self._load)
        self.workstation.marks_changed.connect(self._follow_boxes)
        KeyFilter(self, self.workstation.press)
        self.setFocusProxy(self.cases)

        body = QHBoxLayout()
        body.addWidget(self.cases)
        body.addWidget(self.workstation, 1)
        column = QVBoxLayout(self)
        column.addLayout(body, 1)
        column.addWidget(self.note)
        withdraw = button("Withdraw case…", self.withdraw_case, "quiet")
        column.addLayout(button_row(self.apply, self.discard, None, withdraw))
        self._follow_boxes()

    @property
    def boxes(self) -> list[Shape]:
        return list(self.workstation.marks.shapes.values())

    @property
    def unsaved(self) -> str:
        return f"Your boxes on case {self.shown} are not blacked out." if self.boxes else ""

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
        number, boxes = self.shown, self.boxes

        def paint(path: Path) -> None:
            assert number is not None
            for slot in sorted({box.slot for box in boxes}):
                own = [box.pixel_box for box in boxes if box.slot == slot]
                study.black_out_regions(path, number, slot, own)

        words = (
            f"The boxes are painted black in case {number} for good, and that is logged. "
            "Your source files are not touched. A box over the breast is plain to readers; if it "
            "could give the answer away, withdraw the case instead."
        )
        Prompt(self, "Black out", words, [], partial(self.amend, "Blacking out", paint))

    def discard_boxes(self) -> None:
        self.workstation.marks.load()

    def withdraw_case(self) -> None:
        if self.shown is not None:
            self.ask_to_withdraw(self.shown)

    def _load(self, row: int) -> None:
        self.shown = None
        self.workstation.clear()
        self.discard_boxes()
        number, make_ready = self._numbers[row], self.workstation.make_ready
        self._job.start(
            lambda _: make_ready(study.images_of_case(self.path, number)),
            partial(self._show, number),
        )

    def _show(self, number: int, pictures: list[Picture]) -> None:
        self.shown = number
        self.workstation.hang(pictures, _STEPS)
        self.workstation.offer_drawing(() if self._frozen else ("box",))

    def _follow_boxes(self) -> None:
        drawn = bool(self.boxes)
        self.apply.setEnabled(drawn)
        self.discard.setEnabled(drawn)
        # Stepping on would drop the boxes, and leave the text in a study believed to be clean.
        self.cases.setEnabled(not drawn)
        self.settled.emit(not drawn)
        self.note.setText(_DRAWN if drawn else _HOW + (_FROZEN if self._frozen else _OPEN))
        if not drawn and self.isVisible():
            self.cases.setFocus()
