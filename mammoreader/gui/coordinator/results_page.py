"""A study's results in the window, with export and the report one click away."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QHBoxLayout,
    QListWidget,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from mammoreader.analysis.formats.exporting import SUFFIXES
from mammoreader.analysis.results import Analysis
from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.options_panel import OptionsPanel
from mammoreader.gui.coordinator.results_blocks import SectionView
from mammoreader.gui.jobs import Job, run_with_progress
from mammoreader.gui.saving import choose_output
from mammoreader.gui.widgets import button, label
from mammoreader.progress import Progress
from mammoreader.report.content.framing import size_line
from mammoreader.report.content.outline import window_sections
from mammoreader.report.document import Document
from mammoreader.report.writing import FORMATS, save_figures, write_document
from mammoreader.study.results import StudyResults
from mammoreader.workflows.analysis import analyze, check_output
from mammoreader.workflows.export import export
from mammoreader.workflows.report import report_document, share_data

_EXPORTS = {
    "CSV, one row a read (*.csv)": "csv",
    "CSV, one row a mark (*.csv)": "marks",
    "CSV, one row a breast (*.csv)": "breasts",
    "Excel workbook with a data dictionary (*.xlsx)": "xlsx",
    "JSON (*.json)": "json",
    "iMRMC (*.imrmc)": "imrmc",
    "RJafroc ROC workbook (*.xlsx)": "rjafroc",
    "RJafroc FROC workbook (*.xlsx)": "rjafroc-froc",
}


class ResultsPage(QWidget):
    """Shows results that are already past the unblinding step."""

    ready = Signal()
    saved = Signal(object)
    cases_asked = Signal(object, int, int)

    def __init__(
        self, path: Path, results: StudyResults | None, layout: Mapping[str, Any] | None = None
    ) -> None:
        """Without `results`, the path is a table's, and `layout` says how to read it."""
        super().__init__()
        self._path, self._results = Path(path), results or Path(path)
        self._layout, self._options = layout or {}, dict[str, Any]()
        self._job: Job | None = None
        self.options: OptionsPanel | None = None
        self.post_hoc = label()
        self.post_hoc.hide()
        self.options_button = button("Options", self._toggle_options)
        self.options_button.setCheckable(True)
        self.options_button.setEnabled(False)
        self.analysis: Analysis | None = None
        self.conclusion = label("Analysing…", "heading")
        self.status = label("", "muted")
        self.names = QCheckBox("Readers’ names in saved files")
        self.names.setToolTip("Otherwise readers are called R1, R2 and so on")
        self.contents = QListWidget()
        self.contents.setFixedWidth(215)
        self.contents.setWordWrap(True)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.setStyleSheet(
            "QListWidget { border: none; background: transparent; outline: none; }"
            "QListWidget::item { padding: 6px 8px; border-radius: 5px; }"
            "QListWidget::item:selected { background: #2b6485; color: #f2f5f8; }"
        )
        self.sections = QStackedWidget()
        self.contents.currentRowChanged.connect(self.sections.setCurrentIndex)

        body = self._body = QHBoxLayout()
        body.addWidget(self.contents)
        body.addWidget(self.sections, 1)
        actions = QHBoxLayout()
        actions.addWidget(self.status, 1)
        actions.addWidget(self.options_button)
        actions.addWidget(self.names)
        actions.addWidget(button("Export reads…", self._choose_export))
        if results:
            actions.addWidget(button("Share the data…", self._choose_bundle))
        actions.addWidget(button("Save figures…", self._choose_figures))
        actions.addWidget(button("Report…", self._choose_report, "primary"))
        column = QVBoxLayout(self)
        column.setSpacing(14)
        column.addWidget(self.conclusion)
        column.addWidget(self.post_hoc)
        column.addLayout(body, 1)
        column.addLayout(actions)
        self.analyse({})

    def analyse(self, options: dict[str, Any]) -> None:
        """Options that fail leave the results on show, and in saved files, as they were."""
        if self._job:
            self._job.cancel()

        def take(outcome: tuple[Analysis, Document]) -> None:
            self._options, row = options, self.contents.currentRow()
            self._clear(outcome[0])
            self._show(outcome)
            self.contents.setCurrentRow(min(max(row, 0), self.contents.count() - 1))

        self._job = Job(lambda progress: self._analysed(False, options), self)
        self._job.succeeded.connect(take)
        self._job.failed.connect(self._show_failure)
        self._job.start()

    def save_export(self, out: Path, kind: str | None = None, force: bool = False) -> None:
        names = self.names.isChecked()

        def work(progress: Progress) -> str:
            check_output(self._path, out, force)
            done = export(self._results, out, format=kind, names=names, force=force, **self._layout)
            key = [f"{old} is {new}" for old, new in done.key.items()]
            shown = f"In the file, {', '.join(key)}." if 0 < len(key) <= 8 else ""
            return " ".join(
                [f"Saved {done.reads:,} {done.noun}s as {out.name}.", shown, *done.notes]
            )

        self._save("Exporting", out, work)

    def save_report(self, out: Path, force: bool = False) -> None:
        pseudonyms = not self.names.isChecked()

        def work(progress: Progress) -> str:
            check_output(self._path, out, force)
            write_document(self._analysed(pseudonyms)[1], out, force, progress)
            return f"Saved the report as {out.name}."

        self._save("Writing the report", out, work)

    def save_figures(self, folder: Path) -> None:
        pseudonyms = not self.names.isChecked()

        def work(progress: Progress) -> str:
            document = self._analysed(pseudonyms)[1]
            if any(any(folder.glob(f"{picture.name}.*")) for picture in document.pictures()):
                raise UserError(f"{folder} already holds such figures. Choose another folder.")
            files = save_figures(document, folder, progress=progress)
            return f"Saved {len(files) // 2} figures, each as SVG and PNG, in {folder.name}."

        self._save("Saving figures", folder, work)

    def _toggle_options(self) -> None:
        assert self.analysis
        if self.options is None:
            self.options = OptionsPanel(self.analysis)
            self.options.applied.connect(self.analyse)
            self._body.addWidget(self.options)
        self.options.setVisible(self.options_button.isChecked())

    def _clear(self, coming: Analysis) -> None:
        self.contents.clear()
        while section := self.sections.widget(0):
            self.sections.removeWidget(section)
            section.deleteLater()
        self.post_hoc.setText(coming.post_hoc.statement if coming.post_hoc else "")
        self.post_hoc.setVisible(bool(coming.post_hoc))
        self.options_button.setEnabled(bool(coming.endpoints))
        if self.options:
            self.options.problem.setText("")

    def _analysed(
        self, pseudonyms: bool, options: Mapping[str, Any] | None = None
    ) -> tuple[Analysis, Document]:
        options = self._options if options is None else options
        analysis = analyze(self._results, pseudonyms=pseudonyms, **self._layout, **options)
        return analysis, report_document(analysis, self._path)

    def _show(self, outcome: tuple[Analysis, Document]) -> None:
        self.analysis, document = outcome
        self.conclusion.setText(self.analysis.conclusion)
        self.status.setText(size_line(self.analysis))
        for section in window_sections(document):
            self.contents.addItem(section.title)
            view = SectionView(section, has_cases=isinstance(self._results, StudyResults))
            view.cases_asked.connect(self.cases_asked)
            self.sections.addWidget(view)
        self.contents.setCurrentRow(0)
        self.ready.emit()

    def _show_failure(self, error: Exception) -> None:
        if isinstance(error, UserError) and self.options:
            self.options.show_problem(str(error))
        elif isinstance(error, UserError):
            self.conclusion.setText(f"There is no result. {error}")
        else:
            self.conclusion.setText("The analysis failed. The reads can still be exported.")
            show_error(self, error)

    def _save(self, title: str, target: Path, work: Callable[[Progress], str]) -> None:
        def done(message: str) -> None:
            self.status.setText(message)
            self.saved.emit(target)

        run_with_progress(self, title, work, done)

    def _choose_export(self) -> None:
        suffixes = {name: SUFFIXES[kind] for name, kind in _EXPORTS.items()}
        if choice := choose_output(self, "Export reads", self._path, "reads", suffixes):
            out, chosen, confirmed = choice
            fits = out.suffix.lower() == suffixes[chosen]
            self.save_export(out, _EXPORTS[chosen] if fits else None, confirmed)

    def _choose_report(self) -> None:
        if choice := choose_output(self, "Save the report", self._path, "report", FORMATS):
            self.save_report(choice[0], choice[2])

    def _choose_bundle(self) -> None:
        kinds = {"Reads under pseudonyms, dictionary and protocol (*.zip)": ".zip"}
        if choice := choose_output(self, "Share the data", self._path, "data", kinds):
            out, _, confirmed = choice

            def work(progress: Progress) -> str:
                return (
                    f"Saved the bundle as {share_data(self._results, out, force=confirmed).name}."
                )

            self._save("Writing the bundle", out, work)

    def _choose_figures(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Save figures in", str(self._path.parent))
        if folder:
            self.save_figures(Path(folder))
