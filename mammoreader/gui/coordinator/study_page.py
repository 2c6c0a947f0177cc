"""What the pages of the coordinator's window share."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.jobs import run_with_progress
from mammoreader.workflows.study.management import StudyStatus, withdraw_case


class StudyPage(QWidget):
    changed = Signal()
    """The page has changed the study, so its status should be read again."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def show_status(self, status: StudyStatus) -> None:
        """Called when the page comes up, and whenever the study has changed while it is up."""
        raise NotImplementedError

    @property
    def unsaved(self) -> str:
        """A sentence on what closing the window would lose; nothing if it would lose nothing."""
        return ""

    def lock(self) -> None:
        """Put away whatever tells of the truth."""

    def amend(self, title: str, act: Callable[..., object], *arguments: object) -> None:
        """Run `act(path, *arguments)` off the GUI thread."""
        path = self.path
        run_with_progress(
            self, title, lambda _: act(path, *arguments), lambda _: self.changed.emit()
        )

    def ask_to_withdraw(self, case: int) -> None:
        words = f"Case {case} is no longer read or analysed. This appears in the report."
        act = partial(self.amend, "Withdrawing the case", withdraw_case, case)
        Prompt(self, "Withdraw case", words, ["Reason"], act)


class Listing(QTableWidget):
    """A read-only table of plain text, chosen by the row."""

    def __init__(self, headers: Sequence[str], stretch: int) -> None:
        super().__init__(0, len(headers))
        self.setHorizontalHeaderLabels(list(headers))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setStyleSheet("QTableWidget::item { padding: 0 8px; }")
        self.verticalHeader().hide()
        self._stretch = stretch
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(stretch, QHeaderView.ResizeMode.Stretch)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, words in enumerate(cells):
                self.setItem(row, column, QTableWidgetItem(words))
        for column in range(self.columnCount()):
            if column != self._stretch:
                self.resizeColumnToContents(column)

    def text(self, row: int, column: int) -> str:
        item = self.item(row, column)
        return item.text() if item else ""


def button_row(*widgets: QWidget | None) -> QHBoxLayout:
    """None stands for the stretch between the left and the right."""
    row = QHBoxLayout()
    for widget in widgets:
        if widget is None:
            row.addStretch()
        else:
            row.addWidget(widget)
    return row


def local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}" if stamp else ""
