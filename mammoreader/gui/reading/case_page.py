"""The page on which a case is read. It knows only what it is shown, never the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QScrollArea, QVBoxLayout, QWidget

from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.reading.form import AnswerForm
from mammoreader.gui.reading.view_tools import ViewTools
from mammoreader.gui.viewer.image_grid import ImageGrid
from mammoreader.gui.viewer.image_view import Prepared, prepare
from mammoreader.gui.widgets import label
from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape
from mammoreader.study.pictures import PRIOR, CaseImage
from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.sitting import VisibleCase

_PANEL_WIDTH = 320
_MARK_COLOUR = "#6cd4ff"


@dataclass(frozen=True)
class ReadyCase:
    showing: VisibleCase
    prepared: Sequence[Prepared]


class CasePage(QWidget):
    record_asked = Signal()
    back_asked = Signal()
    pause_asked = Signal()
    escaped = Signal()

    def __init__(self, script: ReaderProtocol, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.grid = ImageGrid()
        self.form = AnswerForm(script)
        self.tools = ViewTools(self.grid)
        self.heading, self.stage, self.alert = label("", "heading"), label(), label("", "alert")
        self.note = label("", "heading")
        self.note.setStyleSheet("background: #3a3120; border-radius: 6px; padding: 7px")
        self.progress = QProgressBar()
        self.record = key_button("", "Record  (Enter)", self.record_asked.emit, "primary")
        self.back = key_button("", "Back", self.back_asked.emit, "quiet")
        self.pause = key_button("P", "Pause", self.pause_asked.emit, "quiet")
        self._images: Sequence[CaseImage] = ()
        self._listening = False
        self._panel = self._make_panel(script)
        self.form.edited.connect(self._follow_form)
        self.grid.clicked.connect(self._place_mark)
        self.grid.double_clicked.connect(self._drop_unrated_mark)

        picture = QVBoxLayout()
        picture.setSpacing(0)
        picture.addWidget(self.grid, 1)
        picture.addWidget(self.tools)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addLayout(picture, 1)
        row.addWidget(self._panel)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.set_listening(False)

    def make_ready(self, showing: VisibleCase) -> ReadyCase:
        """The costly part of showing a case. Safe to call off the GUI thread."""
        prepared = [prepare(image.mammogram) for image in showing.images]
        self.grid.prefetch(prepared)
        return ReadyCase(showing, prepared)

    def show_case(self, case: ReadyCase) -> None:
        self._images = case.showing.images
        self.grid.show_images(case.prepared)
        for view, image in zip(self.grid.views, self._images, strict=True):
            facts = (image.caption, image.mammogram.laterality, image.mammogram.view)
            view.set_captions([" ".join(filter(None, facts))] if any(facts) else [])
            view.set_findings(list(image.findings), "model")
        self.tools.offer_for(self._images)
        self.note.setText(case.showing.note)
        self.note.setVisible(bool(case.showing.note))
        self._follow_form()
        self.set_listening(True)

    def hide_images(self, message: str = "") -> None:
        self._images = ()
        for view in self.grid.views:
            view.clear(message)

    def set_listening(self, listening: bool) -> None:
        """While the page is not listening, no key or click changes an answer."""
        self._listening = listening
        self._panel.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not listening)
        if not listening:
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

    def focusNextPrevChild(self, forward: bool) -> bool:
        if self._listening:
            self.form.step(1 if forward else -1)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._listening or self.tools.press(event) or event.isAutoRepeat():
            return
        actions = {
            Qt.Key.Key_Return: self.record_asked.emit,
            Qt.Key.Key_Enter: self.record_asked.emit,
            Qt.Key.Key_Backspace: self.back_asked.emit,
            Qt.Key.Key_P: self.pause_asked.emit,
            Qt.Key.Key_Escape: self._escape,
        }
        shortcuts = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        typed = chr(event.key()) if event.key() < 128 else ""
        if event.key() in actions:
            actions[Qt.Key(event.key())]()
        elif event.modifiers() & shortcuts or not self.form.press(typed):
            event.ignore()

    def _escape(self) -> None:
        if self.focusWidget() in (self, self.form):
            self.escaped.emit()
        self.setFocus()

    def _make_panel(self, script: ReaderProtocol) -> QWidget:
        panel = QWidget()
        panel.setFixedWidth(_PANEL_WIDTH)
        self.progress.setTextVisible(False)
        self.progress.setFixedHeight(6)
        self.back.setToolTip("Reopen the last case (Backspace)")
        self.back.setVisible(script.reading.go_back != "no")
        scroll = QScrollArea()
        scroll.setWidget(self.form)
        scroll.setWidgetResizable(True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.form.moved_to.connect(partial(scroll.ensureWidgetVisible, xmargin=0, ymargin=8))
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
        column.addWidget(scroll, 1)
        column.addWidget(self.alert)
        column.addWidget(self.record)
        column.addLayout(foot)
        return panel

    def _place_mark(self, index: int, x: float, y: float) -> None:
        if self._listening and self.form.marks and self.form.marks.isVisible() and self._images:
            rows, columns = self._images[index].mammogram.shape
            if self._images[index].caption == PRIOR:
                # No lesion is outlined there, so even a right mark would count as a false one.
                self.alert.setText("Mark the lesion on the current exam, not on a prior.")
            elif -0.5 <= x < columns - 0.5 and -0.5 <= y < rows - 0.5:
                self.form.marks.add(self._images[index].slot, x, y)

    def _drop_unrated_mark(self) -> None:
        """A double click enlarges a view, and its first half was not meant as a mark."""
        marks = self.form.marks
        if marks and marks.rows and marks.value()[-1]["rating"] is None:
            marks.remove(len(marks.rows) - 1)

    def _follow_form(self) -> None:
        self.alert.clear()
        self.record.setEnabled(self.form.is_complete())
        if self.form.marks:
            marks = list(enumerate(self.form.marks.value(), 1))
            for view, image in zip(self.grid.views, self._images, strict=False):
                own = [(number, mark) for number, mark in marks if mark["slot"] == image.slot]
                drawn = [
                    Annotation(Shape.point(at["x"], at["y"]), str(number), _MARK_COLOUR)
                    for number, at in own
                ]
                view.set_findings(drawn, "marks")
