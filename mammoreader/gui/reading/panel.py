"""What stands beside the images: the place in the study, the form, and the reader's buttons."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from mammoreader.gui.reading.answer_sheet import AnswerSheet, needed
from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.reading.form import AnswerForm
from mammoreader.gui.widgets import label
from mammoreader.study.protocol import ReaderProtocol

_WIDTH = 312


class AnswerPanel(QWidget):
    """Its buttons call `run` with the id of a command."""

    def __init__(
        self, script: ReaderProtocol, sheet: AnswerSheet, run: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._sheet = sheet
        self.form = AnswerForm(sheet)
        self.heading, self.stage, self.alert = label("", "heading"), label(), label("", "alert")
        self.note = label("", "heading")
        self.note.setStyleSheet("background: #3a3120; border-radius: 6px; padding: 7px")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedHeight(6)
        self.cannot_assess = key_button("X", "Cannot assess", partial(run, "cannot_assess"))
        self.recognised = key_button("K", "I recognise this image", partial(run, "recognised"))
        self.record = key_button("", "Record  (Enter)", partial(run, "record"), "primary")
        self.keep = key_button("", "Leave it as it was  (Esc)", partial(run, "escape"), "")
        self.back = key_button("", "Back", partial(run, "back"), "quiet")
        self.back.setToolTip("Reopen the last case (Backspace)")
        self.pause = key_button("P", "Pause", partial(run, "pause"), "quiet")
        self.keys = key_button("", "Keys", partial(run, "shortcuts"), "quiet")
        self.keys.setToolTip("List all keys (?)")
        self.help = key_button("", "Help", partial(run, "help"), "quiet")
        self.help.setToolTip("Pause, and open the manual (F1)")
        self._lay_out(script)
        for switch in (self.cannot_assess, self.recognised):
            switch.setCheckable(True)
        for unused in (self.note, self.keep, self.stage):
            unused.hide()
        self.back.setVisible(script.reading.go_back != "no")
        self.recognised.setVisible(script.reading.ask_recognised)
        self.draw()

    def set_place(self, heading: str, done: int, total: int, stage: str = "") -> None:
        self.heading.setText(heading)
        self.progress.setRange(0, total)
        self.progress.setValue(done)
        self.stage.setText(stage)
        self.stage.setVisible(bool(stage))

    def draw(self) -> None:
        self.alert.setText(next(map(needed, self._sheet.too_large()), ""))
        self.form.draw()
        self.cannot_assess.setChecked(self._sheet.cannot_assess)
        self.recognised.setChecked(self._sheet.recognised)
        self.record.setEnabled(not self._sheet.unsettled())

    def _lay_out(self, script: ReaderProtocol) -> None:
        self.setFixedWidth(_WIDTH)
        foot = QHBoxLayout()
        foot.setSpacing(0)
        for widget in (self.back, self.keys, self.help, self.pause):
            foot.addWidget(widget)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 10, 12, 2)
        column.setSpacing(6)
        column.addWidget(self.heading)
        column.addWidget(self.progress)
        if script.practice:
            column.addWidget(label("Practice: phantoms stand in for real images.", "alert"))
        column.addWidget(self.stage)
        column.addWidget(self.note)
        column.addWidget(self.form, 1)
        for part in (self.alert, self.cannot_assess, self.recognised, self.keep, self.record):
            column.addWidget(part)
        column.addLayout(foot)
