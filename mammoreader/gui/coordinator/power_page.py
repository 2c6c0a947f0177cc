"""What the study in the wizard could show: one sentence and a plot, perhaps from a pilot."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QVBoxLayout, QWidget

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.study_size import SizePlan, size_protocol
from mammoreader.errors import UserError
from mammoreader.gui.coordinator.question_form import optional
from mammoreader.gui.coordinator.results_blocks import FigureView
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.widgets import button, label
from mammoreader.report.document import FigureBlock
from mammoreader.report.power_figure import power_figure
from mammoreader.study.protocol import Protocol
from mammoreader.workflows.analysis import load_reads

_PILOTS = "Studies and tables (*.mrstudy *.csv *.xlsx *.imrmc *.lrc);;All files (*)"


class PowerPage(QWidget):
    """Works only while it is on show."""

    def __init__(self) -> None:
        super().__init__()
        self.sentence, self.basis = label("", "heading"), label("", "muted")
        self.effect = optional(0, 0.5, 3, "The usual")
        self.plan: SizePlan | None = None
        self.figure: FigureView | None = None
        self._study: tuple[Protocol, int | None, int] | None = None
        self._pilot: ReaderData | None = None
        self.effect.edited.connect(self._refresh)
        controls = QHBoxLayout()
        controls.addWidget(label("True effect"))
        controls.addWidget(self.effect.widget)
        controls.addStretch()
        controls.addWidget(button("Use a pilot…", self._choose_pilot))
        self._column = QVBoxLayout(self)
        self._column.addLayout(controls)
        self._column.addWidget(self.sentence)
        self._column.addWidget(self.basis)
        self._column.addStretch()

    def show_study(self, protocol: Protocol, cases: int | None = None, positives: int = 0) -> None:
        self._study = protocol, cases, positives
        self._refresh()

    def use_pilot(self, path: Path) -> None:
        def take(pilot: ReaderData) -> None:
            self._pilot = pilot
            self._refresh()

        run_with_progress(self, "Reading the pilot", lambda progress: load_reads(path), take)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not (self._study and self.isVisible()):
            return
        try:
            plan = size_protocol(*self._study, self._pilot, effect=self.effect.value())
        except UserError as error:
            plan, words = None, str(error)
        self.sentence.setText(plan.sentence if plan else words)
        self.basis.setText(plan.basis if plan else "")
        if plan != self.plan:
            self._draw(plan)

    def _draw(self, plan: SizePlan | None) -> None:
        if self.figure:
            self.figure.hide()
            self.figure.deleteLater()
        self.plan, self.figure = plan, None
        if plan:
            picture = FigureBlock("power", plan.sentence, partial(power_figure, plan))
            self.figure = FigureView(picture, self.devicePixelRatioF())
            self._column.insertWidget(2, self.figure)

    def _choose_pilot(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, "Use a pilot", "", _PILOTS)[0]:
            self.use_pilot(Path(chosen))
