"""Drawing and mending a case's lesions, and saying what its truth is."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QVBoxLayout, QWidget

from mammoreader.gui.coordinator.study_page import button_row
from mammoreader.gui.widgets import button, label
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.shapes import Shape
from mammoreader.study.answer_checks import misplaced
from mammoreader.study.drafts import Lesion
from mammoreader.study.pictures import CaseImage
from mammoreader.study.review import ReviewedCase
from mammoreader.workstation.reshaping import Tool

_HOW = (
    "Drag to draw a lesion; in a stack, on the frame where it is sharpest. Drag its edge to move "
    "it, or a handle to reshape it. Del removes it. One lesion has one number in every view."
)
_NOT_POSITIVE = "Only a positive case has lesions. Saved as negative, it loses any that it had."
_TOOLS: tuple[Tool, ...] = ("circle", "outline", "box")
_ROUGHNESS = 0.01  # Of a mask's edge: it leaves few enough handles to work with.


class TruthEditor(QWidget):
    save_asked = Signal()
    discard_asked = Signal()

    def __init__(self, workstation: Workstation) -> None:
        super().__init__()
        self._workstation, self._marks = workstation, workstation.marks
        self._case: ReviewedCase | None = None
        self._sides: dict[int, str | None] = {}
        self._numbers: dict[int, int] = {}
        self._stand_ins: dict[Shape, Shape] = {}
        self.verdict, self.number = QComboBox(), QSpinBox(minimum=1, maximum=99)
        self.note, self.alert = label("", "muted"), label("", "alert")
        self.save = button("Save", self.save_asked.emit, "primary")
        self.verdict.currentIndexChanged.connect(self._follow)
        self.number.valueChanged.connect(self._renumber)
        workstation.marks_changed.connect(self._follow)
        workstation.refused.connect(self.alert.setText)
        form = QFormLayout()
        form.addRow("Truth", self.verdict)
        form.addRow("Selected lesion", self.number)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(form)
        column.addWidget(self.note)
        column.addWidget(self.alert)
        column.addLayout(button_row(self.save, button("Discard", self.discard_asked.emit), None))

    @property
    def truth(self) -> int | None:
        truth: int | None = self.verdict.currentData()
        return truth

    @property
    def lesions(self) -> tuple[Lesion, ...]:
        drawn = self._marks.shapes.items() if self.truth == 1 else ()
        return tuple(Lesion(self._numbers[key], self._stand_ins.get(it, it)) for key, it in drawn)

    @property
    def has_changes(self) -> bool:
        case = self._case
        return case is not None and (self.truth, self.lesions) != (case.facts.truth, case.lesions)

    def begin(self, case: ReviewedCase, images: Sequence[CaseImage]) -> None:
        """A mask is edited as an outline, and stays the mask that it was unless that is changed."""
        shapes = [_editable(each.shape) for each in case.lesions]
        self._stand_ins = {it: own.shape for it, own in zip(shapes, case.lesions, strict=True)}
        self._sides = {image.slot: image.mammogram.laterality for image in images}
        self._marks.objection = partial(misplaced, images=images)
        numbers = (each.number for each in case.lesions)
        self._numbers = dict(zip(self._marks.load(shapes), numbers, strict=True))
        self.verdict.clear()
        options = {1: "Positive", 0: "Negative", case.facts.truth: case.truth_word.capitalize()}
        for truth, words in options.items():
            self.verdict.addItem(words, truth)
        self.verdict.setCurrentIndex(list(options).index(case.facts.truth))
        self._case = case
        self._follow()

    def end(self) -> None:
        self._case = None
        self._workstation.offer_drawing(())
        self._marks.load()

    def _follow(self) -> None:
        if self._case is None:
            return
        shapes, selected, positive = self._marks.shapes, self._marks.selected, self.truth == 1
        for key, shape in shapes.items():
            if key not in self._numbers:
                self._numbers[key] = self._likely_number(shape)
        self._marks.set_labels({key: f"Lesion {self._numbers[key]}" for key in shapes})
        self._workstation.offer_drawing(_TOOLS if positive else ())
        self.number.blockSignals(True)
        self.number.setValue(self._numbers[selected] if selected else 1)
        self.number.blockSignals(False)
        self.number.setEnabled(bool(selected) and positive)
        self.note.setText(_HOW if positive else _NOT_POSITIVE)
        self.alert.setText(objection := self._objection())
        self.save.setEnabled(self.has_changes and self.truth is not None and not objection)

    def _likely_number(self, shape: Shape) -> int:
        """That of a lesion in another view of this breast, as a case table has it; or a new one."""
        drawn = {key: it.slot for key, it in self._marks.shapes.items() if key in self._numbers}
        here = {self._numbers[key] for key, slot in drawn.items() if slot == shape.slot}
        side = self._sides[shape.slot]
        breast = {self._numbers[key] for key, slot in drawn.items() if self._sides[slot] == side}
        return min(breast - here, default=1 + max(map(self._numbers.__getitem__, drawn), default=0))

    def _objection(self) -> str:
        sides = {(each.number, self._sides[each.shape.slot]) for each in self.lesions}
        both = [number for number, side in sides if side == "L" and (number, "R") in sides]
        return f"Lesion {min(both)} is in both breasts. Give one another number." if both else ""

    def _renumber(self, number: int) -> None:
        if self._marks.selected:
            self._numbers[self._marks.selected] = number
            self._follow()


def _editable(shape: Shape) -> Shape:
    if shape.kind != "mask":
        return shape
    edge = max(shape.paths(), key=len).astype(np.float32)
    corners = cv2.approxPolyDP(edge, _ROUGHNESS * cv2.arcLength(edge, True), closed=True)
    return Shape.outline(corners[:, 0].tolist(), slot=shape.slot, frame=shape.frame)
