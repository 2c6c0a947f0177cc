"""Asks before answers that were recorded in another copy of a file enter this one."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.widgets import button, label
from mammoreader.study.second_copy import Offer
from mammoreader.workflows.study.management import decline_answers, restore_answers


class OfferBar(QWidget):
    """Shows one offer at a time, and nothing when there is none."""

    settled = Signal()

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._offer = path, Path()
        self.words = label("", "alert")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 4, 0, 4)
        row.addWidget(self.words, 1)
        row.addWidget(button("Bring them in", lambda: self._settle(restore_answers)))
        row.addWidget(button("They were a trial", lambda: self._settle(decline_answers), "quiet"))
        self.hide()

    def offer(self, offers: Sequence[Offer]) -> None:
        if offers:
            self._offer = offers[0].path
            self.words.setText(offers[0].summary)
        self.setVisible(bool(offers))

    def _settle(self, act: Callable[[Path, Path], object]) -> None:
        path, offer = self._path, self._offer
        run_with_progress(
            self, "Second copy", lambda _: act(path, offer), lambda _: self.settled.emit()
        )
