"""The coordinator's window: one study, from its audit to its results."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.audit_page import AuditPage
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.images_page import ImagesPage
from mammoreader.gui.coordinator.protocol_page import ProtocolPage
from mammoreader.gui.coordinator.readers_page import ReadersPage
from mammoreader.gui.coordinator.record_page import RecordPage
from mammoreader.gui.coordinator.results_tab import ResultsTab
from mammoreader.gui.coordinator.review_tab import ReviewTab
from mammoreader.gui.coordinator.study_page import StudyPage
from mammoreader.gui.coordinator.text_page import TextQueuePage
from mammoreader.gui.help import HelpButton
from mammoreader.gui.jobs import LatestJob
from mammoreader.gui.recent import remember
from mammoreader.gui.widgets import dropped_files, label
from mammoreader.gui.windows import open_window
from mammoreader.phrases import counted
from mammoreader.report.document import TableBlock
from mammoreader.workflows.study.audit import audit_state
from mammoreader.workflows.study.management import StudyStatus, study_status

_REFRESH_MS = 30_000


class CoordinatorWindow(QWidget):
    refreshed = Signal()

    def __init__(self, path: str | Path) -> None:
        super().__init__()
        self.path = Path(path)
        has_audit = audit_state(self.path) is not None
        self.status = study_status(self.path)
        self.state, self.alert = label("", "muted"), label("", "alert")
        self.readers, self.images = ReadersPage(self.path), ImagesPage(self.path)
        self.audit = AuditPage(self.path) if has_audit else None
        self.text = TextQueuePage(self.path) if self.status.text_queue else None
        self.results, self.record = ResultsTab(self.path), RecordPage(self.path)
        self.protocol = ProtocolPage(self.path, lambda path: open_window(CoordinatorWindow(path)))
        self.review = ReviewTab(self.path)
        pages = {
            "Readers": self.readers,
            "Fairness": self.audit,
            "Text": self.text,
            "Images": self.images,
            "Review": self.review,
            "Results": self.results,
            "Protocol": self.protocol,
            "Record": self.record,
        }
        self._pages = [page for page in pages.values() if page]
        self._shown_for: dict[StudyPage, StudyStatus] = {}
        self._job = LatestJob(self)
        self._discarding = False
        self.tabs = QTabWidget()
        for title, page in pages.items():
            if page:
                self.tabs.addTab(page, title)
                page.changed.connect(self.refresh)
        self.readers.read_asked.connect(self.read_here)
        for drawing in (self.images, self.review):
            drawing.settled.connect(partial(self._allow_leaving, drawing))
        self.results.cases_asked.connect(self._review_cases)
        if self.audit:
            self.audit.case_asked.connect(self.show_case)
            if self.status.blocked_by:
                self.tabs.setCurrentWidget(self.audit)
        if self.text:
            self.tabs.setCurrentWidget(self.text)
        self.tabs.currentChanged.connect(self._update_page)
        self.tabs.setCornerWidget(HelpButton(self, self._help_topic))

        column = QVBoxLayout(self)
        column.setContentsMargins(18, 12, 18, 8)
        column.setSpacing(4)
        for widget in (label(self.status.title, "title"), self.state, self.alert):
            column.addWidget(widget)
        column.addWidget(self.tabs, 1)
        self._clock = QTimer(self, interval=_REFRESH_MS)
        self._clock.timeout.connect(self._refresh_if_active)
        self._clock.start()
        self._take(self.status)
        self.setWindowTitle(f"{self.path.name} – mammoreader")
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(QSize(1400, 880)))
        remember(self.path)

    def show_results(self) -> None:
        self.tabs.setCurrentWidget(self.results)

    def show_case(self, number: int) -> None:
        self.tabs.setCurrentWidget(self.images)
        self.images.show_case(number)

    def read_here(self, reader: str, trial: bool = False) -> None:
        from mammoreader.gui.reading.window import ReadingWindow

        # The reader takes this seat, so nothing unblinded may stay open behind their window.
        for page in self._pages:
            page.lock()
        self._shown_for.clear()
        path = self.path
        try:
            reading = open_window(ReadingWindow(path, reader, trial))
        except (UserError, OSError) as error:
            show_error(self, error)
        else:  # In a new window, as this one may have been closed by then.
            reading.results_asked.connect(
                lambda: open_window(CoordinatorWindow(path)).show_results()
            )

    def refresh(self) -> None:
        path = self.path
        self._job.start(lambda progress: study_status(path), self._take, self._complain)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self._refresh_if_active()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._discarding and (unsaved := [it.unsaved for it in self._pages if it.unsaved]):
            event.ignore()
            Prompt(self, "Discard and close", " ".join(unsaved), [], self._discard_and_close)
            return
        self._clock.stop()
        self._job.cancel()
        super().closeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_files(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.tabs.setCurrentWidget(self.readers)
        self.readers.merge(dropped_files(event))

    def _help_topic(self) -> str:
        return f"coordinators#{self.tabs.tabText(self.tabs.currentIndex()).lower()}"

    def _discard_and_close(self) -> None:
        self._discarding = True
        self.close()

    def _review_cases(self, table: TableBlock, row: int, column: int) -> None:
        self.review.follow((table, row, column), self.status)
        self.tabs.setCurrentWidget(self.review)

    def _allow_leaving(self, drawing: StudyPage, allowed: bool) -> None:
        """A packet written now would freeze the study without what is being drawn."""
        self.setAcceptDrops(allowed)
        for index, page in enumerate(self._pages):
            self.tabs.setTabEnabled(index, allowed or page is drawing)

    def _refresh_if_active(self) -> None:
        if self.isActiveWindow():
            self.refresh()

    def _take(self, status: StudyStatus) -> None:
        self.status = status
        self.state.setText(_state(status))
        self.alert.setText(_why_shut(status))
        self.alert.setVisible(status.is_shut)
        self._update_page()
        self.refreshed.emit()

    def _complain(self, error: Exception) -> None:
        self.alert.setText(str(error))
        self.alert.show()

    def _update_page(self) -> None:
        page = self._pages[self.tabs.currentIndex()]
        if self._shown_for.get(page) != self.status:
            try:
                page.show_status(self.status)
                self._shown_for[page] = self.status
            except (UserError, OSError) as error:
                self._complain(error)
        if page is self.text or (page in (self.images, self.review) and self.sender() is self.tabs):
            page.setFocus()


def _why_shut(status: StudyStatus) -> str:
    if status.text_queue:
        waiting = counted(status.text_queue, "item")
        return f"Nobody can read until the queue under Text is cleared: {waiting}."
    cues = ", ".join(status.blocked_by).lower()
    return f"Nobody can read until this is fixed or accepted under Fairness: {cues}."


def _state(status: StudyStatus) -> str:
    readers = [reader for reader in status.readers if not reader.withdrawn]
    finished = sum(reader.finished for reader in readers)
    facts = [
        "Practice, on phantoms" if status.practice else "",
        f"{status.cases - status.withdrawn_cases:,} cases",
        f"{status.withdrawn_cases} withdrawn" if status.withdrawn_cases else "",
        f"{finished} of {len(readers)} readers finished" if status.opened else "not yet opened",
        "blinded" if status.still_blind else "",
    ]
    return "  ·  ".join(filter(None, facts))
