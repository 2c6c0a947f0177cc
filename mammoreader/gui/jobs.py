"""Long work off the GUI thread, with progress and cancel."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from mammoreader.errors import Cancelled
from mammoreader.gui.application import show_error
from mammoreader.progress import Progress

Work = Callable[[Progress], Any]
Then = Callable[[Any], object]


class Job(QObject):
    """Runs `work(progress)` on a thread. Its signals arrive on the GUI thread.

    After `cancel`, or once the parent is gone, nothing more is delivered: a late result is dropped.
    """

    progressed = Signal(str, int, int)
    succeeded = Signal(object)
    failed = Signal(object)
    _posted = Signal(object)

    def __init__(self, work: Work, parent: QObject) -> None:
        super().__init__(parent)
        self._work = work
        cancelled = self._cancelled = threading.Event()
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.destroyed.connect(lambda: cancelled.set())

    def start(self) -> None:
        threading.Thread(target=self._run, name="mammoreader job").start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self) -> None:
        try:
            result = self._work(self._report)
        except Cancelled:
            return
        except Exception as error:
            failure = error
            self._post(lambda: self.failed.emit(failure))
        else:
            self._post(lambda: self.succeeded.emit(result))

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        self._post(lambda: self.progressed.emit(stage, done, total))

    def _post(self, emit: Callable[[], None]) -> None:
        if not self._cancelled.is_set():
            self._posted.emit(emit)

    def _deliver(self, emit: Callable[[], None]) -> None:
        if not self._cancelled.is_set():
            emit()


def run_job(parent: QObject, work: Work, succeeded: Then, failed: Then) -> Job:
    """Run a job that is deleted when it ends."""
    job = Job(work, parent)
    for ending, then in ((job.succeeded, succeeded), (job.failed, failed)):
        ending.connect(then)
        ending.connect(job.deleteLater)
    job.start()
    return job


class LatestJob:
    """One job at a time for a widget: starting another drops the result of the one before."""

    def __init__(self, parent: QWidget) -> None:
        self._parent = parent
        self._job: Job | None = None

    def start(self, work: Work, succeeded: Then, failed: Then | None = None) -> Job:
        """By default a failure is shown to the user."""
        self.cancel()
        job = self._job = Job(work, self._parent)
        job.succeeded.connect(succeeded)
        job.failed.connect(failed or partial(show_error, self._parent))
        job.start()
        return job

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job.deleteLater()
            self._job = None


def run_with_progress(parent: QWidget, title: str, work: Work, on_success: Then) -> Job:
    """Run a job behind a progress dialog with Cancel; a failure is shown to the user."""
    dialog = QProgressDialog(title, "Cancel", 0, 0, parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(420)
    dialog.setAutoReset(False)
    job = Job(work, dialog)

    def advance(stage: str, done: int, total: int) -> None:
        dialog.setLabelText(stage)
        dialog.setMaximum(total)
        dialog.setValue(done)

    def dismiss() -> None:
        job.cancel()
        dialog.hide()
        dialog.deleteLater()

    job.progressed.connect(advance)
    for ending in (job.succeeded, job.failed, dialog.canceled):
        ending.connect(dismiss)
    job.succeeded.connect(on_success)
    job.failed.connect(lambda error: show_error(parent, error))
    dialog.open()
    job.start()
    return job
