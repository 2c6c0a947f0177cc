"""The page on which a case is read. It knows only what it is shown, never the study."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.reading.answer_sheet import AnswerSheet, needed
from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.reading.form import AnswerForm
from mammoreader.gui.widgets import label
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape
from mammoreader.study.marks import marks_of
from mammoreader.study.pictures import CaseImage
from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.responses import Response
from mammoreader.study.sitting import VisibleCase
from mammoreader.workstation.pictures import Picture

_PANEL_WIDTH = 320


@dataclass(frozen=True)
class ReadyCase:
    showing: VisibleCase
    pictures: Sequence[Picture]


class CasePage(QWidget):
    record_asked = Signal()
    back_asked = Signal()
    pause_asked = Signal()
    escaped = Signal()

    def __init__(self, script: ReaderProtocol, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        answer_keys = {key for question in script.questions for key in question.keys}
        self.workstation = Workstation("reader", answer_keys)
        self._marks = self.workstation.marks
        self.sheet = AnswerSheet(script.questions)
        self.form = AnswerForm(self.sheet)
        self.heading, self.stage, self.alert = label("", "heading"), label(), label("", "alert")
        self.note = label("", "heading")
        self.note.setStyleSheet("background: #3a3120; border-radius: 6px; padding: 7px")
        self.progress = QProgressBar()
        self.record = key_button("", "Record  (Enter)", self.record_asked.emit, "primary")
        self.back = key_button("", "Back", self.back_asked.emit, "quiet")
        self.pause = key_button("P", "Pause", self.pause_asked.emit, "quiet")
        self.cannot_assess = key_button("X", "Cannot assess", self._toggle_cannot_assess)
        self.recognised = key_button("K", "I recognise this image", self._toggle_recognised)
        self._buttons = {"X": self.cannot_assess, "P": self.pause}
        if script.reading.ask_recognised:
            self._buttons["K"] = self.recognised
        self._listening = False
        self._panel = self._make_panel(script)
        self.form.edited.connect(self._follow_sheet)
        if self.form.mark_list:
            self.form.mark_list.selected.connect(self._marks.select)
            self.form.mark_list.removed.connect(self._marks.remove)
        KeyFilter(self, self._press)
        self._marks.objection = self._objection
        self.workstation.refused.connect(self.alert.setText)
        self.workstation.marks_changed.connect(self._follow_drawing)

        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.workstation, 1)
        row.addWidget(self._panel)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.set_listening(False)

    def make_ready(self, showing: VisibleCase) -> ReadyCase:
        """The costly part of showing a case. Safe to call off the GUI thread."""
        return ReadyCase(showing, self.workstation.make_ready(showing.images))

    def show_case(self, case: ReadyCase) -> None:
        self.workstation.hang(case.pictures)
        self.note.setText(case.showing.note)
        self.note.setVisible(bool(case.showing.note))
        self.set_listening(True)

    def fill(self, response: Response) -> None:
        marking = self.sheet.marks_question
        marks = marks_of(response.answers.get(marking.id)) if marking else []
        identities = self._marks.load(mark.shape for mark in marks)
        self.sheet.fill(response, dict(zip(identities, marks, strict=True)))
        self._follow_sheet()

    def point_to_missing(self) -> None:
        """Go to the first question that needs attention, and say what it needs."""
        entry = self.sheet.unsettled()[0]
        self.sheet.activate(entry)
        self._follow_sheet()
        self.alert.setText(needed(entry))

    def hide_images(self, message: str = "") -> None:
        self.workstation.clear(message)

    def set_listening(self, listening: bool) -> None:
        """While the page is not listening, no key or click changes an answer."""
        self._listening = listening
        self._panel.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not listening)
        if not listening:
            self.workstation.offer_drawing(())
            self.setFocus()

    def set_place(self, heading: str, done: int, total: int, stage: str = "") -> None:
        self.heading.setText(heading)
        self.progress.setRange(0, total)
        self.progress.setValue(done)
        self.stage.setText(stage)
        self.stage.setVisible(bool(stage))

    def preview(self, mammograms: Sequence[Mammogram], captions: Sequence[str] = ()) -> None:
        """Show how the protocol will look, with no study behind it."""
        labels = [*captions, *[""] * len(mammograms)]
        images = [CaseImage(slot, each, labels[slot]) for slot, each in enumerate(mammograms)]
        self.set_place("Case 1", 0, 1)
        self.show_case(self.make_ready(VisibleCase(tuple(images))))

    def _press(self, key: str, repeated: bool) -> bool:
        if not self._listening:
            return False
        actions = {"Return": self.record_asked, "Backspace": self.back_asked, "Esc": self.escaped}
        if self.workstation.drawing.draft and self.workstation.press(key, repeated):
            return True
        if repeated:
            self.workstation.press(key, repeated)
        elif key in self._buttons:
            self._buttons[key].click()
        elif self.sheet.press(key):
            self._follow_sheet()
        elif key in actions:
            actions[key].emit()
        elif self.sheet.shares(key):
            self.alert.setText("Press Tab until the question that you want to change is blue.")
        else:
            return self.workstation.press(key, repeated)
        return True

    def _toggle_cannot_assess(self) -> None:
        self.sheet.cannot_assess = not self.sheet.cannot_assess
        self._follow_sheet()

    def _toggle_recognised(self) -> None:
        self.sheet.recognised = not self.sheet.recognised
        self._follow_sheet()

    def _make_panel(self, script: ReaderProtocol) -> QWidget:
        panel = QWidget()
        panel.setFixedWidth(_PANEL_WIDTH)
        self.progress.setTextVisible(False)
        self.progress.setFixedHeight(6)
        self.back.setToolTip("Reopen the last case (Backspace)")
        self.back.setVisible(script.reading.go_back != "no")
        foot = QHBoxLayout()
        foot.addWidget(self.back)
        foot.addStretch()
        foot.addWidget(self.pause)
        column = QVBoxLayout(panel)
        column.setContentsMargins(16, 14, 16, 4)
        column.setSpacing(8)
        column.addWidget(self.heading)
        column.addWidget(self.progress)
        if script.practice:
            column.addWidget(label("Practice: phantoms stand in for real images.", "alert"))
        column.addWidget(self.stage)
        column.addWidget(self.note)
        self.note.hide()
        column.addWidget(self.form, 1)
        for switch in (self.cannot_assess, self.recognised):
            switch.setCheckable(True)
            column.addWidget(switch)
        self.recognised.setVisible(script.reading.ask_recognised)
        self.record.setEnabled(False)
        column.addWidget(self.alert)
        column.addWidget(self.record)
        column.addLayout(foot)
        return panel

    def _objection(self, shape: Shape) -> str:
        # No lesion is outlined on a prior, so even a right mark would count as a false one.
        priors = {picture.slot for picture in self.workstation.lightbox.pictures if picture.prior}
        on_prior = shape.slot in priors
        return "Mark the lesion on the current exam, not on a prior." if on_prior else ""

    def _follow_drawing(self) -> None:
        self.sheet.follow_drawing(self._marks.shapes, self._marks.selected)
        self._follow_sheet()

    def _follow_sheet(self) -> None:
        self.alert.clear()
        self.form.draw()
        self.form.follow_keyboard()
        self.cannot_assess.setChecked(self.sheet.cannot_assess)
        self.recognised.setChecked(self.sheet.recognised)
        self.record.setEnabled(not self.sheet.unsettled())
        takes_marks = self._listening and self.sheet.takes_marks()
        self.workstation.offer_drawing(("point",) if takes_marks else ())
        numbers = enumerate(self.sheet.shapes, 1)
        self._marks.set_labels({identity: str(number) for number, identity in numbers})
