"""The viewer's arterial calcification panel (key B), which makes its list a worklist."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication, QHideEvent
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QScrollArea, QWidget

from mammoreader.collection.patients import Exam, Role
from mammoreader.engines.bac.model import model_folder
from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.keys import is_text_box
from mammoreader.gui.viewer.bac_cells import TITLES, exam_cells
from mammoreader.gui.viewer.bac_figures import FigureTable, GradeBox
from mammoreader.gui.viewer.bac_filing import FilingMenu
from mammoreader.gui.viewer.bac_outlines import Outlines
from mammoreader.gui.viewer.bac_queue import ExamQueue
from mammoreader.gui.viewer.window import Shown, ViewerWindow
from mammoreader.gui.widgets import button, label, stacked
from mammoreader.phrases import capital, counted, listed
from mammoreader.worklist.records import ExamResult
from mammoreader.worklist.views import absent_views
from mammoreader.workstation.keys import Command

_DOUBLE_TAP_S = 0.4
# The name, the keys and the id. A star marks those that repeat.
_KEYS = (
    ("Confirm, and go to the next exam", "Return", "go on"),
    ("Confirm, and stay", "Shift+Return", "confirm"),
    *((f"Confirm grade {grade}", f"Ctrl+{grade}", f"grade {grade}") for grade in range(4)),
    ("Next vessel or doubt", "Tab", "next"),
    ("Previous vessel or doubt", "Shift+Tab", "previous"),
    ("Accept the doubt", "Y", "accept"),
    ("Delete or dismiss", "Backspace", "delete"),
    ("Paint", "D", "paint"),
    ("Erase", "E", "erase"),
    ("Narrower brush", "[", "narrower*"),
    ("Wider brush", "]", "wider*"),
    ("Undo", "Ctrl+Z", "undo"),
    ("Copy the sentence", "Ctrl+C", "copy"),
    ("Save the page", "Ctrl+P", "page"),
)


class BacPanel(QScrollArea):
    commands = tuple(
        Command(identity.rstrip("*"), name, "Arterial calcification", (key,), "*" in identity)
        for name, key, identity in _KEYS
    )

    def __init__(self, window: ViewerWindow) -> None:
        super().__init__()
        self._window = window
        self.result: ExamResult | None = None
        """As last drawn. The worklist may be ahead, and only what is drawn is confirmed."""
        self._seen: set[Path] = set()
        self._may_ask_spacing, self._closed = True, False
        self._entered_mm = 0.0
        self._went_on_at = self._chosen_at = 0.0
        self.queue = ExamQueue(window, self)
        self._make_controls()
        self._lay_out()
        window.exams.add_columns(TITLES, lambda exam: exam_cells(self.queue.worklist, exam))
        self._actions = self._key_actions()
        for signal in (window.shown_changed, window.exams.chosen, window.exams.finished):
            signal.connect(self._follow)
        for changed in (self.queue.changed, self.outlines.edited, window.flow.details_toggled):
            changed.connect(self._refresh)

    @property
    def settled(self) -> bool:
        """Whether the exam on screen can be graded. Until the listing ends, it may gain a view."""
        return bool(self.result and self.result.whole and not self._window.exams.scanning)

    def activate(self) -> None:
        """The first press starts the measuring; each later one hides or shows the outlines."""
        self.outlines.on, self._closed = not self.outlines.on, False
        self._follow()

    def use_model(self, folder: Path) -> None:
        try:
            self.about.setText(model_folder(folder).card.summary)
        except UserError as error:
            show_error(self, error)
            return
        self.outlines.on = True
        self.queue.use_model(folder)

    def press(self, key: str, repeated: bool) -> bool:
        """While the panel is in sight, its keys go before the viewer's."""
        command = next((each for each in self.commands if key in each.keys), None)
        # Qt does not hide a dock that lies behind another's tab, but moves it out of the window.
        corner = self.mapTo(self._window, self.rect().topLeft())
        in_sight = self.isVisible() and self._window.rect().contains(corner)
        if not (command and in_sight) or self._window.stage.drawing.draft:
            return False
        if is_text_box(self._window.focusWidget()):  # Enter only ends the typing.
            self._window.stage.setFocus()
        elif command.repeats or not repeated:
            self._actions[command.id]()
        return True

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate and self.result:
            self._refresh()  # The record may have been changed from another window meanwhile.
        return super().event(event)

    def hideEvent(self, event: QHideEvent) -> None:
        """With the panel closed a drag must pan: nothing shows the brush, and undo is gone."""
        if not event.spontaneous():
            self.outlines.drop_brush()
            self.outlines.on, self._closed = False, True
            self.queue.stop()
            self.outlines.refresh()
        super().hideEvent(event)

    def _make_controls(self) -> None:
        self.table = FigureTable(self._window.flow.discreet)
        self.outlines = Outlines(self._window, self.queue)
        self.grade = GradeBox(self._choose, self._go_on, self._copy)
        self.absent, self.notice, self.change = label(role="alert"), label(role="alert"), label()
        self.about = label(model_folder().card.summary, "muted")
        self.spacing = button("Set the pixel spacing…", self._ask_spacing, "primary")
        self.usual_spacing = button("", self._use_spacing_for_all)
        self.filing = FilingMenu(self._window, self.queue)
        self.file = button("Into the record", lambda: None)
        self.file.setMenu(self.filing)

    def _lay_out(self) -> None:
        page = QWidget()
        # What a confirmation changes lies below the grades, so that they stay under the pointer.
        figures = self.table, self.absent, self.change
        spacings = self.spacing, self.usual_spacing
        alone: list[QWidget] = [*figures, self.grade, self.notice, *spacings, self.outlines]
        rows: tuple[list[QWidget], ...] = (
            *([each] for each in alone),
            [self.grade.copy, self.file],
            [self.grade.sentence],
            [self.about],
            [button("Use another model…", self._choose_model, "quiet")],
        )
        page.setLayout(stacked(rows, stretching=self.outlines, margin=9))
        # Keys stay with the images: Space, Tab and the arrows all mean something there.
        outlines = self.outlines
        others = self, outlines.look, outlines.opacity, outlines.findings
        for control in (*page.findChildren(QAbstractButton), *others):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setMinimumWidth(390)

    def _key_actions(self) -> dict[str, Callable[[], object]]:
        outlines = self.outlines
        clicked = ("accept", "delete", "paint", "erase", "undo")
        return {
            "go on": self._go_on,
            "confirm": self._confirm,
            **{f"grade {grade}": partial(self._confirm, grade) for grade in range(4)},
            "next": partial(outlines.step, 1),
            "previous": partial(outlines.step, -1),
            **{name: getattr(outlines, name).click for name in clicked},
            "narrower": outlines.brush.stepDown,
            "wider": outlines.brush.stepUp,
            "copy": self._copy,
            "page": self.filing.page.trigger,
        }

    def _follow(self) -> None:
        if not self.outlines.on:
            self.outlines.drop_brush()
        exam = self._window.exam
        self._seen &= {source.path for source in exam.sources} if exam else set()
        self._seen |= {shown.source.path for shown in self._window.shown}
        if not self._closed:
            self.queue.follow()

    def _refresh(self) -> None:
        result = self.result = self.queue.review.result if self.queue.review else None
        settled = self.settled
        self.table.show_exam(result, with_totals=not self._window.exams.scanning)
        self.grade.show_exam(result if settled else None)
        prior = self.queue.worklist.prior(result.exam) if result and settled else None
        lines = prior.lines(result.breasts, result.grade) if result and prior else []
        lines += self._ungraded_prior(result) if result and settled else []
        absent = absent_views(result.exam) if result and settled else []
        self._show(self.grade.sentence, self._sentence())
        self._show(self.absent, f"Not in this exam: {listed(absent)}." if absent else "")
        self._show(self.change, "\n".join(lines))
        self._show(self.notice, "\n".join(self._notices(result)) if result else "")
        self._offer_spacing(result)
        self.outlines.refresh()
        self.filing.refresh()
        self._window.exams.refresh_cells()

    def _sentence(self) -> str:
        confirmation = self.result.confirmation if self.result and self.settled else None
        return confirmation.sentence if confirmation else ""

    def _show(self, widget: QLabel, text: str) -> None:
        widget.setText(self._window.flow.discreet(text))
        widget.setVisible(bool(text))

    def _ungraded_prior(self, result: ExamResult) -> list[str]:
        """Silence, or an older exam's figures alone, would pass for the change since her last."""
        worklist = self.queue.worklist
        latest = map(worklist.result, worklist.earlier_exams(result.exam)[:1])
        return [
            f"Prior {prior.subject.date} has no grade: {gap.cause}."
            for prior in latest
            for gap in prior.gaps[:1]
        ]

    def _notices(self, result: ExamResult) -> list[str]:
        lines = [f"{capital(gap.cause)}." for gap in result.gaps]
        if result.gaps and result.marks:
            lines.append("So this exam gets no grade.")
        shown = {each.source.path for each in self._window.shown}
        lacking = {view.source.path for view in result.views if view.needs_spacing}
        if lacking and not lacking & shown:
            lines.append("Turn to its page (Left, Right) to set the spacing.")
        if result.doubts:
            doubts = counted(result.doubts, "doubtful segment")
            lines.append(f"Not counted: {doubts}. Tab shows one, Y accepts, Backspace dismisses.")
        return lines

    def _offer_spacing(self, result: ExamResult | None) -> None:
        views = [result.view_of(shown.source) for shown in self._window.shown] if result else []
        lacking = any(view and view.needs_spacing for view in views)
        self.spacing.setVisible(bool(self._without_usable_spacing()))
        entered = self._window.stage.lightbox.feed.spacings
        self._entered_mm = next(reversed(entered.values()), 0.0)
        self.usual_spacing.setText(f"Use {self._entered_mm:g} mm wherever none is stated")
        self.usual_spacing.setVisible(lacking and bool(self._entered_mm))
        if lacking and self._may_ask_spacing and not entered:
            self._may_ask_spacing = False
            self._window.ask_spacing()

    def _without_usable_spacing(self) -> list[Shown]:
        """The images on screen that state none, and have been given none that the model takes."""
        tried = (
            (shown, self.queue.worklist.measured(shown.source)) for shown in self._window.shown
        )
        return [
            shown for shown, it in tried if it and it.refusal and it.is_a_view and not it.stated_mm
        ]

    def _ask_spacing(self) -> None:
        self._window.ask_spacing(self._without_usable_spacing())

    def _use_spacing_for_all(self) -> None:
        self.queue.worklist.set_usual_spacing(self._entered_mm)
        self.queue.follow()

    def _choose(self, grade: int) -> None:
        """A click on the confirmed grade withdraws it; the second of a double click does not."""
        result = self.result
        is_current = self.queue.review and self.queue.review.result == result
        if result and is_current and result.status == "confirmed" and result.grade == grade:
            try:
                if time.monotonic() - self._chosen_at >= _DOUBLE_TAP_S:
                    self.queue.worklist.withdraw(result.exam)
            finally:
                self._refresh()
        else:
            self._confirm(grade)
            self._chosen_at = time.monotonic()

    def _confirm(self, grade: int | None = None) -> bool:
        """Whether the exam is now confirmed. No grade means the one that the panel shows."""
        review = self.queue.review
        try:
            if (
                review
                and review.result.confirmation
                and review.result == self.result
                and grade is None
            ):
                return True
            if objection := self._objection(grade):
                self._tell(objection)
                return False
            assert review
            if not self.grade.name.text().strip():
                self.grade.name.setFocus()  # The refusal below asks for it.
            had_outlines = bool(review.result.suggested)
            result = review.confirm(self.grade.name.text(), grade)
            self._tell(self._confirmed_words(result, had_outlines))
            return True
        finally:  # A grade that could not be saved must not look confirmed.
            self._refresh()

    def _confirmed_words(self, result: ExamResult, had_outlines: bool) -> str:
        words = f"Grade {result.grade} confirmed"
        if not self._window.flow.hides_details:
            words += f" for {result.subject.name or result.subject.patient}"
        if had_outlines and result.grade == 0:
            words += ". Its outlines are deleted; Ctrl+Z brings them back"
        return words

    def _objection(self, grade: int | None) -> str:
        """Why not yet. Whatever has still to be looked at is brought on screen."""
        review = self.queue.review
        if review is None or review.result.gaps:
            return "This exam cannot be graded. Page Down skips it"
        if not self.settled:
            return "Measuring…"
        if review.result != self.result:
            return "This result has just changed. Check it again"
        if self._window.stage.loading:
            return "The images are still loading"
        if not (self.outlines.on and self._window.stage.controls.shows_findings):
            self._show_outlines()
            return "Check the outlines first"
        for view in review.result.views:
            if view.marks and view.source.path not in self._seen:
                self.outlines.reveal(view.source)
                return f"Check {view.name} first"
        if grade is None and review.doubts_could_raise_the_grade():
            self.outlines.select(0)
            return "This could raise the grade: Y accepts it, Backspace dismisses it"
        return ""

    def _show_outlines(self) -> None:
        if not self.outlines.on:
            self.activate()
        if not self._window.stage.controls.shows_findings:
            self._window.stage.controls.run("findings")

    def _go_on(self) -> None:
        """The second of a double tap or click would confirm a woman whom nobody has looked at."""
        result = self.result
        is_too_soon = time.monotonic() - self._went_on_at < _DOUBLE_TAP_S
        if is_too_soon and not (result and result.confirmation):
            self._tell("Not confirmed yet: this is the next patient")
            return
        if not (self._confirm() and (here := self._window.exam)):
            return
        exams = self._window.exams.in_order()
        place = next((n for n, exam in enumerate(exams) if exam.key == here.key), -1)
        later = (*exams[place + 1 :], *exams[: max(place, 0)])
        if coming := next(filter(self._is_to_do, later), None):
            self._window.exams.select(coming)
            self._went_on_at = time.monotonic()
        else:
            self._tell("That was the last unconfirmed exam")

    def _is_to_do(self, exam: Exam) -> bool:
        worklist = self.queue.worklist
        if exam.role is Role.PRIOR or not any(each.kind.is_for_reading for each in exam.sources):
            return False
        return bool(worklist.waiting(exam)) or not worklist.result(exam).confirmation

    def _copy(self) -> None:
        """With nothing to copy the clipboard is emptied, as it may hold the last patient's."""
        self._refresh()
        sentence = self._sentence()
        QGuiApplication.clipboard().setText(sentence)
        self._tell("Copied the sentence" if sentence else "Nothing to copy: confirm a grade first")

    def _tell(self, text: str) -> None:
        self._window.stage.steps.tell(self._window.flow.discreet(text))

    def _choose_model(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a model folder"):
            self.use_model(Path(name))
