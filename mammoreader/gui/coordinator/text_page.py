"""Clearing the queue of what may be burned-in text."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout

from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.study_page import StudyPage, button_row
from mammoreader.gui.jobs import LatestJob
from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.widgets import button, label
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.shapes import Box
from mammoreader.progress import Progress
from mammoreader.study.text_queue import QueuedText
from mammoreader.workflows.study import text
from mammoreader.workflows.study.management import StudyStatus
from mammoreader.workstation.pictures import Picture

_PLACE = "If the outline holds text, black it out. To cover another area instead, drag a box."
_WHOLE = "Look over the whole image. Drag a box over anything that names a patient."
_DRAWN = "Black out covers the boxes that you drew. Del removes the last."


class TextQueuePage(StudyPage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.items, self.workstation = QListWidget(), Workstation("review")
        self.items.setFixedWidth(170)
        self.items.setUniformItemSizes(True)
        self.question, self.note = label("", "heading"), label("", "muted")
        self.hide_it = button("Black out… (B)", self.black_out, "primary")
        self.keep_it = button("It names nobody (C)", self.keep)
        self.withdraw = button("Withdraw case…", self.withdraw_case, "quiet")
        self.shown: QueuedText | None = None
        self._waiting: list[QueuedText] = []
        self._job = LatestJob(self)
        self.items.currentRowChanged.connect(self._load)
        self.workstation.marks_changed.connect(self._follow)
        KeyFilter(self, self._press)
        self.setFocusProxy(self.items)

        body = QHBoxLayout()
        body.addWidget(self.items)
        body.addWidget(self.workstation, 1)
        column = QVBoxLayout(self)
        column.addWidget(self.question)
        column.addLayout(body, 1)
        column.addWidget(self.note)
        column.addLayout(button_row(self.hide_it, self.keep_it, None, self.withdraw))
        self._follow()

    @property
    def boxes(self) -> list[Box]:
        return [shape.pixel_box for shape in self.workstation.marks.shapes.values()]

    def show_status(self, status: StudyStatus) -> None:
        row, self._waiting = max(self.items.currentRow(), 0), text.text_queue(self.path)
        self.items.blockSignals(True)
        self.items.clear()
        self.items.addItems([f"{item.number}.  Case {item.case}" for item in self._waiting])
        self.items.setCurrentRow(min(row, len(self._waiting) - 1))
        self.items.blockSignals(False)
        self._load(self.items.currentRow())

    def black_out(self) -> None:
        if item := self.shown:
            words = (
                f"This is painted black in case {item.case} for good, and that is logged. Your "
                "source files are not touched. If the black could hide a finding or give the "
                "answer away, withdraw the case instead."
            )
            act = (text.black_out_queued, item.number, self.boxes)
            Prompt(self, "Black out", words, [], partial(self.amend, "Blacking out", *act))

    def keep(self) -> None:
        if item := self.shown:
            self.shown = None  # A second press must not clear an item that nobody has seen.
            self._follow()
            self.amend("Clearing", text.keep_queued, item.number)

    def withdraw_case(self) -> None:
        if item := self.shown:
            self.ask_to_withdraw(item.case)

    def _press(self, name: str, repeated: bool) -> bool:
        if target := {"B": self.hide_it, "C": self.keep_it}.get(name):
            if not repeated:
                target.click()
            return True
        return self.workstation.press(name, repeated)

    def _load(self, row: int) -> None:
        self._job.cancel()
        self.shown = None
        self.workstation.clear("" if self._waiting else "The queue is clear.")
        self.workstation.marks.load()
        self._follow()
        if row >= 0:
            self._job.start(
                partial(self._read, self._waiting[row]), partial(self._show, self._waiting[row])
            )

    def _read(self, item: QueuedText, progress: Progress) -> list[Picture]:
        findings = (Annotation(item.shape),) if item.shape else ()
        image = replace(text.queued_image(self.path, item), findings=findings)
        return self.workstation.make_ready([image])

    def _show(self, item: QueuedText, pictures: list[Picture]) -> None:
        self.shown = item
        self.workstation.hang(pictures, ("overview", "priors", "special", "stacks"))
        self.workstation.offer_drawing(("box",))
        if item.shape:
            pane = self.workstation.lightbox.active
            pane.show_frame(item.shape.frame)
            pane.zoom_to(item.shape.extent)
        self._follow()

    def _follow(self) -> None:
        item, drawn = self.shown, bool(self.boxes)
        self.hide_it.setEnabled(bool(item and (drawn or item.shape)))
        self.keep_it.setEnabled(bool(item) and not drawn)
        self.withdraw.setEnabled(bool(item))
        self.question.setText(f"Case {item.case}. {item.question}." if item else "")
        self.note.setText(_DRAWN if drawn else "" if not item else _PLACE if item.shape else _WHOLE)
