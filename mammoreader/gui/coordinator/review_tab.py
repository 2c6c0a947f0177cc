"""The cases with their truth, behind the passphrase step."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QStackedLayout

from mammoreader.gui.coordinator.study_page import StudyPage
from mammoreader.gui.coordinator.unblinding import Gate
from mammoreader.report.document import TableBlock
from mammoreader.study.acts import Amendment, BlackedOut, LesionsMended, RoundAdded
from mammoreader.study.recording import open_restored
from mammoreader.study.review import StudyReview, review_of
from mammoreader.workflows.study.management import StudyStatus
from mammoreader.workflows.study.review import review_cases

if TYPE_CHECKING:
    from mammoreader.gui.coordinator.review_page import ReviewPage

_Cell = tuple[TableBlock, int, int]
_Change = Amendment | BlackedOut | LesionsMended | RoundAdded


class ReviewTab(StudyPage):
    settled = Signal(bool)
    """False while the truth is being edited."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # A truth is best corrected in ignorance of what the readers made of it.
        self.with_answers = QCheckBox("Show the readers’ answers too")
        self.gate = Gate(path, "truth", self._fetch, self.with_answers)
        self.page: ReviewPage | None = None
        self._status: StudyStatus | None = None
        self._waiting: StudyStatus | None = None
        self._cell: _Cell | None = None
        self._answers = False
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.gate)
        self.setFocusProxy(self.gate.passphrase)
        self.gate.passed.connect(self._show)
        self.with_answers.toggled.connect(self._want_answers)

    @property
    def unsaved(self) -> str:
        changed = self.page and self.page.editor.has_changes
        return "Your changes to the truth are not saved." if changed else ""

    def show_status(self, status: StudyStatus) -> None:
        if self.page and self.page.is_editing:
            self._waiting = status
            return
        if self._is_stale(status):
            self.lock()
            self.with_answers.setVisible(bool(status.still_blind) and status.opened)
            self._answers = not status.still_blind
            self.gate.show_status(status)
        elif self.page and self._status and _changes(self._status) != _changes(status):
            self.page.reload()
        self._status = status

    def follow(self, cell: _Cell, status: StudyStatus) -> None:
        """Show the cases behind a result. Whoever sees that has passed the unblinding step."""
        self._cell = cell
        if self.page and self.page.review.answers and not self._is_stale(status):
            self._go_to_cell()
        else:
            self.lock()
            self._cell, self._status = cell, status
            self.with_answers.hide()
            self.gate.pass_with(lambda: review_of(open_restored(self.path, "study")))

    def lock(self) -> None:
        self.gate.stop()
        self.with_answers.setChecked(False)
        self._status = self._cell = None
        if self.page:
            self.setFocusProxy(self.gate.passphrase)
            self._stack.removeWidget(self.page)
            self.page.deleteLater()
            self.page = None

    def _is_stale(self, status: StudyStatus) -> bool:
        """Whoever has read in the meantime may be sitting here, so each look is asked for anew."""
        return self._status is None or _progress(self._status) != _progress(status)

    def _want_answers(self, wanted: bool) -> None:
        self._answers = wanted

    def _fetch(self, **credentials: Any) -> StudyReview:
        return review_cases(self.path, answers=self._answers, **credentials)

    def _show(self, review: StudyReview) -> None:
        from mammoreader.gui.coordinator.review_page import ReviewPage

        self.page = ReviewPage(review)
        self.page.changed.connect(self.changed)
        self.page.settled.connect(self._settle)
        self._stack.setCurrentIndex(self._stack.addWidget(self.page))
        self._go_to_cell()
        self.setFocusProxy(self.page)
        self.setFocus()
        self.changed.emit()

    def _go_to_cell(self) -> None:
        from mammoreader.gui.coordinator.result_links import selection_for

        if self.page and self._cell:
            self.page.cases.choose(selection_for(*self._cell))
            self._cell = None

    def _settle(self, settled: bool) -> None:
        self.settled.emit(settled)
        if settled and (status := self._waiting):
            self._waiting = None
            self.show_status(status)


def _changes(status: StudyStatus) -> int:
    return sum(isinstance(entry.act, _Change) for entry in status.log)


def _progress(status: StudyStatus) -> object:
    return status.readers, status.still_blind, status.opened
