"""The results, behind the passphrase step."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout

from mammoreader.gui.coordinator.study_page import StudyPage
from mammoreader.gui.coordinator.unblinding import Gate
from mammoreader.study.acts import Amendment, Described
from mammoreader.study.results import StudyResults
from mammoreader.workflows.study.management import StudyStatus
from mammoreader.workflows.study.results import study_results

if TYPE_CHECKING:
    from mammoreader.gui.coordinator.results_page import ResultsPage


class ResultsTab(StudyPage):
    cases_asked = Signal(object, int, int)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.gate = Gate(path, "results", partial(study_results, path))
        self.page: ResultsPage | None = None
        self._basis: object = None
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.gate)
        self.gate.passed.connect(self._show)

    def show_status(self, status: StudyStatus) -> None:
        amendments = sum(isinstance(entry.act, Amendment | Described) for entry in status.log)
        basis = status.readers, status.still_blind, amendments
        if basis != self._basis:  # results on show would be out of date
            self.lock()
            self._basis = basis
            self.gate.show_status(status)

    def lock(self) -> None:
        self.gate.stop()
        self._basis = None
        if self.page:
            self._stack.removeWidget(self.page)
            self.page.deleteLater()
            self.page = None

    def _show(self, results: StudyResults) -> None:
        from mammoreader.gui.coordinator.results_page import ResultsPage

        self.page = ResultsPage(self.path, results)
        self.page.cases_asked.connect(self.cases_asked)
        self._stack.setCurrentIndex(self._stack.addWidget(self.page))
        self.changed.emit()
