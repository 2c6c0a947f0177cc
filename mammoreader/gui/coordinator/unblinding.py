"""The passphrase step, in front of whatever shows truth or results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import LatestJob
from mammoreader.gui.widgets import button, label
from mammoreader.study.blinding import listed
from mammoreader.workflows.study.management import StudyStatus
from mammoreader.workflows.study.results import has_passphrase

_READING = "Reading the study…"


class Gate(QWidget):
    """Calls `fetch(unblind=, passphrase=)`, which checks and logs, and passes on what it gives."""

    passed = Signal(object)

    def __init__(self, path: Path, what: str, fetch: Callable[..., Any], *options: QWidget) -> None:
        super().__init__()
        self._what, self._fetch, self._guarded = what, fetch, has_passphrase(path)
        self._job = LatestJob(self)
        self.heading, self.explanation = label("", "heading"), label()
        self.alert = label("", "alert")
        self.passphrase = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.passphrase.setPlaceholderText("The coordinator's passphrase")
        self.passphrase.returnPressed.connect(self.unblind)
        self.confirm = button(f"Unblind and show the {what}", self.unblind)
        self._asking = self.passphrase, self.confirm

        card = QWidget()
        card.setMaximumWidth(480)
        column = QVBoxLayout(card)
        column.setSpacing(12)
        column.addStretch()
        for widget in (self.heading, self.explanation, *options, *self._asking, self.alert):
            column.addWidget(widget)
        column.addStretch()
        QHBoxLayout(self).addWidget(card)

    def show_status(self, status: StudyStatus) -> None:
        """Ask, or pass at once if nobody is left to blind."""
        waiting, names = status.still_blind, listed(status.still_blind)
        self.heading.setText("The study is blinded" if waiting else _READING)
        self.explanation.setText(
            f"Not finished: {names}. Seeing the {self._what} now is logged and appears in the "
            "report. If you are one of the readers, leave it until you have read."
        )
        self.alert.clear()
        for widget in (self.explanation, self.confirm):
            widget.setVisible(bool(waiting))
        self.passphrase.setVisible(bool(waiting) and self._guarded)
        if not waiting:
            self._start()

    def unblind(self) -> None:
        typed = self.passphrase.text()
        self.passphrase.clear()
        if self._guarded:
            self._start(passphrase=typed)
        else:
            self._start(unblind=True)

    def stop(self) -> None:
        self.confirm.setEnabled(True)
        self._job.cancel()

    def pass_with(self, fetch: Callable[[], object]) -> None:
        """Ask nothing, of someone who has just passed another gate to the same secrets."""
        self.heading.setText(_READING)
        for widget in (self.explanation, *self._asking):
            widget.hide()
        self._run(fetch)

    def _start(self, **credentials: object) -> None:
        self._run(partial(self._fetch, **credentials))

    def _run(self, fetch: Callable[[], object]) -> None:
        self.alert.clear()
        self.confirm.setEnabled(False)
        self._job.start(lambda progress: fetch(), self.passed.emit, self._refused)

    def _refused(self, error: Exception) -> None:
        self.confirm.setEnabled(True)
        if isinstance(error, UserError):
            self.alert.setText(str(error))
        else:
            show_error(self, error)
