"""The page on which a case is read. It knows only what it is shown, never the study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.reading.answer_sheet import AnswerSheet, needed
from mammoreader.gui.reading.briefing import Briefing, earlier_marks
from mammoreader.gui.reading.commands import answer_keys, of_use, reader_commands
from mammoreader.gui.reading.panel import AnswerPanel
from mammoreader.gui.workstation.shortcuts import shortcut_sheet
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.hanging_steps import hanging_steps
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.study.answer_checks import can_be_one_lesion, misplaced
from mammoreader.study.marks import marks_of
from mammoreader.study.pictures import CaseImage
from mammoreader.study.protocol import ReaderProtocol
from mammoreader.study.responses import Response
from mammoreader.study.sitting import VisibleCase
from mammoreader.workstation.controls import Control
from mammoreader.workstation.lightbox import Snapshot
from mammoreader.workstation.pictures import Picture

_TIME_IS_OVER = "Viewing time is over. Please answer."
_SEE_EVERY_STEP = "This study asks you to see every step."


class CasePage(QWidget):
    record_asked = Signal()
    back_asked = Signal()
    pause_asked = Signal()
    keep_asked = Signal()
    """To leave a reopened case as it was."""
    full_screen_asked = Signal()
    help_asked = Signal()

    def __init__(self, script: ReaderProtocol) -> None:
        super().__init__()
        self.sheet = AnswerSheet(script.questions)
        self.workstation = Workstation("reader", answer_keys(script))
        self.panel = AnswerPanel(script, self.sheet, self.workstation.controls.run)
        self.briefing = Briefing()
        self._steps = script.reading.steps
        self._unseen: tuple[str, ...] = ()
        self._marks = self.workstation.marks
        self._listening = False
        self._refusal = ""
        """Why the last mark was not taken, until the reader does something else."""
        self._reminder = ""
        actions = self._actions()
        for command in reader_commands(script):
            self.workstation.add_command(command, Control(actions[command.id]))
        self.panel.form.edited.connect(self._follow_sheet)
        if mark_list := self.panel.form.mark_list:
            mark_list.selected.connect(self._select_mark)
            mark_list.link_asked.connect(self._link_marks)
            mark_list.removed.connect(self._marks.remove)
            drawing = self.workstation.drawing
            drawing.changed.connect(lambda: mark_list.explain(drawing.tool))
        self.workstation.marks_changed.connect(self._follow_marks)
        self.workstation.refused.connect(self._refuse_mark)
        self.workstation.step_changed.connect(self._drop_reminder)
        KeyFilter(self, self._press)
        self.workstation.controls.told.connect(self._tell_if_lean)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.briefing, 0, 0)
        grid.addWidget(self.workstation, 1, 0)
        grid.addWidget(self.panel, 0, 1, 2, 1)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 1)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._listen(False)

    def make_ready(self, images: Sequence[CaseImage]) -> list[Picture]:
        """The costly part of showing a case. Safe to call off the GUI thread."""
        return self.workstation.make_ready(images, self._steps)

    def show_case(
        self,
        case: VisibleCase,
        pictures: Sequence[Picture],
        start: Response,
        view: Snapshot | None = None,
    ) -> None:
        """Show a case with its form filled in from `start`, and as it was seen in `view`."""
        self.briefing.tell(case, self.workstation.width())
        self._unseen = start.unseen_steps
        if case.images:
            self._hang(case, pictures, view)
        else:
            self.time_is_over()
        self.panel.note.setText(case.note)
        self.panel.note.setVisible(bool(case.note))
        marking = self.sheet.marks_question
        marks = marks_of(start.answers.get(marking.id)) if marking else []
        self._marks.objection = partial(misplaced, images=case.images)
        identities = self._marks.load(mark.shape for mark in marks)
        self.sheet.may_link = partial(can_be_one_lesion, images=case.images)
        self.sheet.questions = case.questions or self.sheet.questions
        self.sheet.fill(start, dict(zip(identities, marks, strict=True)))
        self._listen(True)
        self._follow_sheet()

    def hide_case(self) -> None:
        self._listen(False)
        self._marks.objection, self.sheet.may_link = lambda shape: "", bool  # They held the images.
        self.workstation.clear()

    def time_is_over(self) -> None:
        self.workstation.drawing.keep_draft()
        self._unseen = self.response().unseen_steps
        self.workstation.clear(_TIME_IS_OVER)

    def response(self) -> Response:
        lightbox = self.workstation.lightbox
        unseen = tuple(step.name for step in lightbox.unseen()) if lightbox.steps else self._unseen
        return structs.replace(self.sheet.response(), unseen_steps=unseen)

    def point_to_unseen(self, owed: Sequence[str]) -> None:
        """Bring up a step that must still be seen, and say what it needs."""
        lightbox = self.workstation.lightbox
        if lightbox.step.name not in owed:
            lightbox.go_to(lightbox.unseen()[0])
        if lightbox.step.in_parts:
            need = "Step through every part with Page Down."
        elif short := [each for each in lightbox.cells if lightbox.lacks_frames(each)]:
            names = " and ".join(pane.picture.title for pane in short if pane.picture)
            need = f"Scroll through every frame of {names}."
            lightbox.activate(short[0])
        else:
            need = _SEE_EVERY_STEP
        more = f" Still to see: {len(owed) - 1} more." if len(owed) > 1 else ""
        self.panel.alert.setText(f"{lightbox.step.name}: {need}{more}")
        self._reminder = "" if need == _SEE_EVERY_STEP else self.panel.alert.text()

    def point_to_missing(self) -> None:
        """Go to the first question that needs attention, and say what it needs."""
        entry = self.sheet.unsettled()[0]
        self.sheet.activate(entry)
        self._follow_sheet()
        self.panel.alert.setText(needed(entry))

    def preview(
        self,
        mammograms: Sequence[Mammogram],
        captions: Sequence[str] = (),
        clinical: Mapping[str, str] | None = None,
    ) -> None:
        """Show how the protocol will look, with no study behind it."""
        labels = [*captions, *[""] * len(mammograms)]
        images = [CaseImage(slot, each, labels[slot]) for slot, each in enumerate(mammograms)]
        typing = self.window().focusWidget()
        self.panel.set_place("Case 1", 0, 1)
        case = VisibleCase(tuple(images), clinical=clinical or {})
        self.show_case(case, self.make_ready(images), Response())
        if typing:
            typing.setFocus()

    def _hang(self, case: VisibleCase, pictures: Sequence[Picture], view: Snapshot | None) -> None:
        marks = list(earlier_marks(case))
        shown = [
            replace(
                picture,
                findings=(*image.findings, *(it for it in marks if it.shape.slot == image.slot)),
            )
            for picture, image in zip(pictures, case.images, strict=True)
        ]
        has_steps = len(hanging_steps(shown, self._steps)) > 1
        self.workstation.set_lean(not (has_steps or self.sheet.marks_question))
        self.workstation.hang(shown, self._steps, view)
        if mark_list := self.panel.form.mark_list:
            mark_list.titles = {picture.slot: picture.title for picture in shown}
            mark_list.stacks = {picture.slot for picture in shown if picture.frames > 1}

    def _drop_reminder(self) -> None:
        lightbox = self.workstation.lightbox
        is_reminding = self._reminder and self.panel.alert.text() == self._reminder
        if is_reminding and lightbox.steps and lightbox.step not in lightbox.unseen():
            self.panel.alert.clear()

    def _refuse_mark(self, why: str) -> None:
        self._refusal = why
        self.panel.alert.setText(why)

    def _tell_if_lean(self, words: str) -> None:
        if self.workstation.steps.isHidden():
            self.panel.alert.setText(words)

    def _link_marks(self) -> None:
        if self.sheet.linkable():
            self._marks.note(self.sheet.link_on())
        else:
            self.panel.alert.setText("Select a mark whose breast has a mark in another view.")

    def _actions(self) -> dict[str, Callable[[], object]]:
        return {
            "record": self.record_asked.emit,
            "next_question": partial(self._answer, "Tab"),
            "previous_question": partial(self._answer, "Shift+Tab"),
            "type": partial(self._answer, "T"),
            "link_marks": self._link_marks,
            "cannot_assess": partial(self._toggle, "cannot_assess"),
            "recognised": partial(self._toggle, "recognised"),
            "back": self.back_asked.emit,
            "escape": self._escape,
            "pause": self.pause_asked.emit,
            "full_screen": self.full_screen_asked.emit,
            "help": self.help_asked.emit,
            "shortcuts": self._list_keys,
        }

    def _list_keys(self) -> None:
        marking, lightbox = self.sheet.marks_question, self.workstation.lightbox
        tools = marking.drawn_as if marking else ()
        shortcut_sheet(self, of_use(self.workstation.commands, lightbox, tools)).open()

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
        if self._refusal and self.sheet.would_alter(key):  # It was meant for the refused mark.
            self.panel.alert.setText(f"{self._refusal} To change an answer, click it or press Tab.")
            return True
        if self.sheet.wants(key):
            return repeated or self._answer(key)
        if self.sheet.refuses(key):
            self.panel.alert.setText(f"{self.sheet.active.question.text} has no answer {key}.")
            return True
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
        sheet, self._refusal = self.sheet, ""
        self._marks.select(sheet.selected)
        self._marks.set_labels({mark: str(number) for mark, number in sheet.numbers().items()})
        marking = sheet.marks_question if sheet.takes_marks() else None
        self.workstation.offer_drawing(marking.drawn_as if marking else ())
        self.panel.draw()
        self.panel.form.follow_keyboard()
