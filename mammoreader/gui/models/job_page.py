"""One kind of training or assessment: its form, its progress, and what came of it."""

import re
import threading
from pathlib import Path

from msgspec.structs import asdict
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QWidget

from mammoreader.errors import Cancelled, UserError, plain_message
from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.editors import Choice
from mammoreader.gui.coordinator.results_blocks import SectionView
from mammoreader.gui.coordinator.settings_form import SettingsForm
from mammoreader.gui.jobs import LatestJob
from mammoreader.gui.models.forms import JobKind
from mammoreader.gui.models.picture_browser import PictureBrowser
from mammoreader.gui.models.progress_line import ProgressLine
from mammoreader.gui.saving import documents_folder, free_path
from mammoreader.gui.widgets import button, label, stacked
from mammoreader.progress import Progress
from mammoreader.report.document import Block, Section, prose
from mammoreader.workflows.models import running
from mammoreader.workflows.models.requests import Request, Training, unfinished_training

_FORM_WIDTH = 520
_LOOK_EVERY_MS = 2000
_PLACES = ("data", "real", "generator", "model", "training", "out")
_COMMAND_LINE_ADVICE = {
    ", or replace it with --force": "",
    "Repeat its command, or start again with --force": "Put that back, or discard the run",
    "--target": "“Class to detect”",
}


class JobPage(QWidget):
    ended = Signal()
    next_asked = Signal(object)
    """To go on from this finished training to its assessment."""
    _told = Signal(object)

    def __init__(self, kind: JobKind) -> None:
        super().__init__()
        self.kind = kind
        self.running: Request | None = None
        self.finished: Request | None = None
        self._made_up_out = ""
        """The last run's folder, if nobody named it and no stopped run waits for it."""
        self._job, self._stop = LatestJob(self), threading.Event()
        self.form, self.unfinished = SettingsForm(), Choice({})
        self.unfinished.setPlaceholderText("Choose a run to resume")
        self.form.add_widget(self.unfinished, "Unfinished", lambda _: self.unfinished.count())
        kind.add_rows(self.form)
        self.progress, self.problem = ProgressLine(), label("", "alert")
        self.start_button = button("Start", self.start, "primary")
        self.stop_button = button("Stop", self.stop)
        self.discard_button = button("Discard this run…", self._ask_to_discard)
        self.next_button = button("Assess this model…", lambda: self.next_asked.emit(self.finished))
        self.pictures, self.output = PictureBrowser(), QTabWidget(tabBarAutoHide=True)
        self.output.setStyleSheet("QTabWidget::pane { border: none; padding-top: 10px }")
        self.results = SectionView(Section("", prose(kind.advice)))
        self.output.addTab(self.results, "Results")
        self._clock = QTimer(self, interval=_LOOK_EVERY_MS)
        self._lay_out()

        self._clock.timeout.connect(lambda: self._show_pictures(self.running))
        self._told.connect(self._show_results)
        self.form.edited.connect(self._show_state)
        self.unfinished.activated.connect(lambda: self.fill(self.unfinished.currentData()))
        self._list_unfinished()
        self.fill(self.unfinished.itemData(0) or kind.request())

    def fill(self, request: Request) -> None:
        self.form.load(asdict(request))
        self._show_pictures(request if getattr(request, "out", "") else None)
        self._show_state()

    def start(self) -> None:
        try:
            request = self._request()
        except UserError as error:
            self.problem.setText(str(error))
            return
        self.running, self.finished = request, None
        stop, tell = self._stop, self._told.emit
        stop.clear()

        def work(progress: Progress) -> list[Block] | None:
            # A cancelled job tells nothing more, and here we must hear when it has saved its work.
            def unless_stopped(stage: str, done: int, total: int) -> None:
                if stop.is_set():
                    raise Cancelled
                progress(stage, done, total)

            try:
                return running.carry_out(request, tell, unless_stopped)
            except Cancelled:
                return None

        self._show_results(prose(self.kind.advice))
        self.fill(request)
        self.progress.advance("Preparing", 0, 0)
        self._job.start(work, self._end, self._fail).progressed.connect(self._advance)
        self._clock.start()

    def stop(self) -> None:
        self._stop.set()
        self.progress.advance("Stopping", 0, 0)
        self._show_state()

    def abandon(self) -> None:
        """The run saves its work and ends, unseen."""
        self._job.cancel()
        self._clock.stop()

    def _lay_out(self) -> None:
        buttons = [self.discard_button, self.next_button, self.stop_button, self.start_button]
        left = QWidget()
        left.setFixedWidth(_FORM_WIDTH)
        left.setLayout(stacked([[self.form], [self.problem], [self.progress], buttons], self.form))
        row = QHBoxLayout(self)
        row.addWidget(left)
        row.addWidget(self.output, 1)

    def _request(self) -> Request:
        values, rows = dict(self.form.settings), self.form.rows
        for key in self.kind.needed:
            if rows[key].applies(values) and not values[key]:
                raise UserError(f"Fill in “{rows[key].title}” first.")
        documents = documents_folder()
        if "out" in values:
            if values["out"] in ("", self._made_up_out):
                values["out"] = self._made_up_out = str(self._usual_name(documents))
            values["out"] = str(documents / values["out"])
        # A run may be resumed from a program that was started in another folder.
        values |= {key: str(Path(values[key]).absolute()) for key in _PLACES if values.get(key)}
        return self.kind.request(**values)

    def _usual_name(self, folder: Path) -> Path:
        source = Path(self.form.settings[self.kind.needed[0]]).stem
        what = "assessment" if "real" in self.form.settings else self.kind.tab.lower()
        return free_path(folder, f"{source} {what}", "")

    def _advance(self, stage: str, done: int, total: int) -> None:
        if not self._stop.is_set():
            self.progress.advance(stage, done, total)

    def _end(self, results: list[Block] | None) -> None:
        if results is None:
            self._made_up_out = ""
            goes_on = isinstance(self.running, Training)
            self._rest("Stopped." + " Resume goes on from here, now or on another day." * goes_on)
            return
        self.finished = self.running
        self._rest("Finished.")
        self._show_results(results)

    def _fail(self, error: Exception) -> None:
        if self._made_up_out and running.has_stopped_run(self._made_up_out):
            self._made_up_out = ""
        self._rest("")
        if words := plain_message(error):
            pattern = "|".join(map(re.escape, _COMMAND_LINE_ADVICE))
            self.problem.setText(re.sub(pattern, lambda it: _COMMAND_LINE_ADVICE[it[0]], words))
        else:
            show_error(self, error)

    def _rest(self, words: str) -> None:
        self._clock.stop()
        self._show_pictures(self.running)
        self.running = None
        self.progress.rest(words)
        self._list_unfinished()
        self._show_state()
        self.ended.emit()

    def _list_unfinished(self) -> None:
        runs = [run for run in unfinished_training() if isinstance(run, self.kind.request)]
        self.unfinished.offer({run: Path(run.out).name for run in runs})

    def _show_state(self) -> None:
        busy, out = self.running is not None, self.form.settings.get("out")
        outs = [self.unfinished.itemData(row).out for row in range(self.unfinished.count())]
        trains = issubclass(self.kind.request, Training)
        stopped = bool(
            trains and out and not busy and (out in outs or running.has_stopped_run(out))
        )
        self.unfinished.setCurrentIndex(outs.index(out) if out in outs else -1)
        self.form.show_what_applies()
        self.form.setEnabled(not busy)
        self.problem.clear()
        self.start_button.setText("Resume" if stopped else "Start")
        self.start_button.setVisible(not busy)
        self.stop_button.setVisible(busy)
        self.stop_button.setEnabled(not self._stop.is_set())
        self.discard_button.setVisible(stopped)
        self.next_button.setVisible(trains and self.finished is not None)

    def _show_pictures(self, request: Request | None) -> None:
        files, place = running.pictures_of(request) if request else [], 1
        if files and self.output.count() == place:
            self.output.setCurrentIndex(self.output.addTab(self.pictures, "Pictures"))
        elif not files:
            self.output.removeTab(place)
        self.pictures.offer(files)

    def _show_results(self, blocks: list[Block]) -> None:
        old, self.results = self.results, SectionView(Section("", blocks))
        self.output.removeTab(0)
        self.output.setCurrentIndex(self.output.insertTab(0, self.results, "Results"))
        old.deleteLater()
        if self.running and self.output.count() > 1:
            self.output.setCurrentWidget(self.pictures)

    def _ask_to_discard(self) -> None:
        words = "What this run has learnt is deleted. Your images are not touched."
        Prompt(self, "Discard this run", words, [], self._discard)

    def _discard(self) -> None:
        try:
            running.discard_training(self.form.settings["out"])
        except (UserError, OSError) as error:
            show_error(self, error)
        else:
            self._rest("The run was discarded.")
