"""The page on which a case is read. It knows only what it is shown, never the study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.reading.answer_sheet import AnswerSheet, needed
from mammoreader.gui.reading.commands import answer_keys, reader_commands
from mammoreader.gui.reading.panel import AnswerPanel
from mammoreader.gui.workstation.shortcuts import shortcut_sheet
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.study.answer_checks import misplaced
from mammoreader.study.marks import marks_of
from mammoreader.study.pictures import CaseImage
from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.responses import Response
from mammoreader.study.sitting import VisibleCase
from mammoreader.workstation.controls import Control
from mammoreader.workstation.lightbox import Snapshot
from mammoreader.workstation.pictures import Picture

_TIME_IS_OVER = "Viewing time is over. Please answer."


class CasePage(QWidget):
    record_asked = Signal()
    back_asked = Signal()
    pause_asked = Signal()
    keep_asked = Signal()
    """To leave a reopened case as it was."""
    full_screen_asked = Signal()

    def __init__(self, script: ReaderProtocol) -> None:
        super().__init__()
        self.sheet = AnswerSheet(script.questions)
        self.workstation = Workstation("reader", answer_keys(script))
        self.panel = AnswerPanel(script, self.sheet, self.workstation.controls.run)
        self._marks = self.workstation.marks
        self._listening = False
        actions = self._actions()
        for command in reader_commands(script):
            self.workstation.add_command(command, Control(actions[command.id]))
        self.panel.form.edited.connect(self._follow_sheet)
        if mark_list := self.panel.form.mark_list:
            mark_list.selected.connect(self._select_mark)
            mark_list.removed.connect(self._marks.remove)
        self.workstation.marks_changed.connect(self._follow_marks)
        self.workstation.refused.connect(self.panel.alert.setText)
        KeyFilter(self, self._press)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.workstation, 1)
        row.addWidget(self.panel)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._listen(False)

    def make_ready(self, images: Sequence[CaseImage]) -> list[Picture]:
        """The costly part of showing a case. Safe to call off the GUI thread."""
        return self.workstation.make_ready(images)

    def show_case(
        self,
        case: VisibleCase,
        pictures: Sequence[Picture],
        start: Response,
        view: Snapshot | None = None,
    ) -> None:
        """Show a case with its form filled in from `start`, and as it was seen in `view`."""
        shown = [
            replace(picture, findings=image.findings)
            for picture, image in zip(pictures, case.images, strict=False)
        ]
        self.workstation.hang(shown, restore=view)
        if not shown:
            self.time_is_over()
        self.panel.note.setText(case.note)
        self.panel.note.setVisible(bool(case.note))
        marking = self.sheet.marks_question
        marks = marks_of(start.answers.get(marking.id)) if marking else []
        self._marks.objection = partial(misplaced, images=case.images)
        identities = self._marks.load(mark.shape for mark in marks)
        self.sheet.fill(start, dict(zip(identities, marks, strict=True)))
        self._listen(True)
        self._follow_sheet()

    def hide_case(self) -> None:
        self._listen(False)
        self._marks.objection = lambda shape: ""  # It held the images.
        self.workstation.clear()

    def time_is_over(self) -> None:
        self.workstation.drawing.keep_draft()
        self.workstation.clear(_TIME_IS_OVER)

    def point_to_missing(self) -> None:
        """Go to the first question that needs attention, and say what it needs."""
        entry = self.sheet.unsettled()[0]
        self.sheet.activate(entry)
        self._follow_sheet()
        self.panel.alert.setText(needed(entry))

    def preview(self, mammograms: Sequence[Mammogram], captions: Sequence[str] = ()) -> None:
        """Show how the protocol will look, with no study behind it."""
        labels = [*captions, *[""] * len(mammograms)]
        images = [CaseImage(slot, each, labels[slot]) for slot, each in enumerate(mammograms)]
        typing = self.window().focusWidget()
        self.panel.set_place("Case 1", 0, 1)
        self.show_case(VisibleCase(tuple(images)), self.make_ready(images), Response())
        if typing:
            typing.setFocus()

    def _actions(self) -> dict[str, Callable[[], object]]:
        return {
            "record": self.record_asked.emit,
            "next_question": partial(self._answer, "Tab"),
            "previous_question": partial(self._answer, "Shift+Tab"),
            "type": partial(self._answer, "T"),
            "cannot_assess": partial(self._toggle, "cannot_assess"),
            "recognised": partial(self._toggle, "recognised"),
            "back": self.back_asked.emit,
            "escape": self._escape,
            "pause": self.pause_asked.emit,
            "full_screen": self.full_screen_asked.emit,
            "shortcuts": lambda: shortcut_sheet(self, self.workstation.commands).open(),
        }

    def _listen(self, listening: bool) -> None:
        """While the page is not listening, no key or click changes an answer."""
        self._listening = listening
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not listening)
        if not listening:
            self.setFocus()

    def _press(self, key: str, repeated: bool) -> bool:
        if not self._listening:
            return True
        # A shape that is being drawn has the first claim to a key, and then the answers.
        if self.workstation.drawing.draft and self.workstation.press(key, repeated):
            return True
        if self.sheet.wants(key):
            return repeated or self._answer(key)
        if self.sheet.shares(key):
            self.panel.alert.setText("Press Tab until the question to be changed is blue.")
            return True
        return self.workstation.press(key, repeated)

    def _answer(self, key: str) -> bool:
        if used := self.sheet.press(key):
            self._follow_sheet()
        return used

    def _toggle(self, switch: str) -> None:
        setattr(self.sheet, switch, not getattr(self.sheet, switch))
        self._follow_sheet()

    def _escape(self) -> None:
        if not (self._answer("Esc") or self.workstation.controls.put_down()):
            self.keep_asked.emit()

    def _select_mark(self, identity: int) -> None:
        self._marks.select(identity)
        self.workstation.drawing.bring_into_view(self._marks.shapes[identity])
        self._follow_sheet()

    def _follow_marks(self) -> None:
        if self._listening:
            self.sheet.follow_drawing(self._marks.shapes, self._marks.selected)
            self._follow_sheet()

    def _follow_sheet(self) -> None:
        sheet = self.sheet
        self._marks.select(sheet.selected)
        self._marks.set_labels({mark: str(place) for place, mark in enumerate(sheet.shapes, 1)})
        marking = sheet.marks_question if sheet.takes_marks() else None
        self.workstation.offer_drawing(marking.drawn_as if marking else ())
        self.panel.draw()
        self.panel.form.follow_keyboard()
