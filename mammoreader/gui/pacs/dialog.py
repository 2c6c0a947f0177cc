"""What both PACS dialogs share: the server, one job at a time, and a place for its outcome."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from mammoreader.collection.pacs.server import Server
from mammoreader.errors import UserError, plain_message
from mammoreader.gui.application import show_error
from mammoreader.gui.help import HelpButton
from mammoreader.gui.jobs import Job
from mammoreader.gui.pacs.server_form import ServerForm
from mammoreader.gui.widgets import button
from mammoreader.progress import Progress

_OUTCOME_LINES, _MOST_OUTCOME_LINES = 4, 11


class PacsDialog(QDialog):
    """Opening one contacts nothing. Closing it stops its job."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.server_form = ServerForm()
        self.outcome = QPlainTextEdit(readOnly=True)
        self.outcome.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.form = QFormLayout()
        self.form.addRow("Server", self.server_form)
        self.body = QWidget()
        self.column = QVBoxLayout(self.body)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.addLayout(self.form)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedHeight(6)
        self._close = button("Close", self.reject)
        self._close.setAutoDefault(False)
        self._actions: list[QPushButton] = []
        self._job: Job | None = None
        self._typing: QWidget | None = None
        self._foot = QHBoxLayout()
        self._foot.addWidget(HelpButton(self, "pacs#in-the-window"))
        self._foot.addStretch()
        self._foot.addWidget(self._close)
        whole = QVBoxLayout(self)
        for widget in (self.body, self._bar, self.outcome):
            whole.addWidget(widget, widget is self.body)
        whole.addLayout(self._foot)
        self.finished.connect(self._stop)
        self.say("")

    @property
    def busy(self) -> bool:
        return self._job is not None

    def add_action(self, text: str, act: Callable[[], object], role: str = "") -> QPushButton:
        self._actions.append(action := button(text, act, role))
        action.setAutoDefault(False)
        self._foot.addWidget(action)
        self.setTabOrder(action, self._close)
        return action

    def say(self, words: str, is_problem: bool = False) -> None:
        self.outcome.setPlainText(words)
        lines = min(_OUTCOME_LINES + words.count("\n"), _MOST_OUTCOME_LINES)
        self.outcome.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 16)
        colour = "color: #e8b765;" if is_problem else ""
        self.outcome.setStyleSheet(f"background: transparent; border: none; {colour}")

    def run(
        self, doing: str, work: Callable[[Server, Progress], Any], done: Callable[[Any], object]
    ) -> None:
        try:
            server = self.server_form.server()
        except UserError as error:
            self.say(str(error), is_problem=True)
            return
        job = self._job = Job(lambda progress: work(server, progress), self)
        job.progressed.connect(self._advance)
        job.succeeded.connect(self.server_form.remember)
        for ending, then in ((job.succeeded, done), (job.failed, self.show_failure)):
            ending.connect(self._stop)
            ending.connect(then)
        self.say(f"{doing}…")
        self._typing = self.focusWidget()
        self._show_busy()
        job.start()

    def show_failure(self, error: Exception) -> None:
        if words := plain_message(error):
            self.say(words, is_problem=True)
        else:
            show_error(self, error)

    def _advance(self, stage: str, done: int, total: int) -> None:
        self._bar.setRange(0, total if total > 1 else 0)
        self._bar.setValue(done)
        self.say(f"{stage}: {done:,} of {total:,} done…")

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None
            self._show_busy()
            if self._typing:
                self._typing.setFocus()

    def _show_busy(self) -> None:
        for widget in (self.body, *self._actions):
            widget.setEnabled(not self.busy)
        self._close.setText("Stop" if self.busy else "Close")
        self._bar.setRange(0, 0 if self.busy else 1)
        self._bar.reset()
