"""A table of reads from elsewhere: which column is which, and then its results."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from mammoreader.analysis.formats.any_table import TableHeaders, outline
from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.results_blocks import TableView
from mammoreader.gui.coordinator.results_page import ResultsPage
from mammoreader.gui.coordinator.settings_form import SettingsForm
from mammoreader.gui.help import HelpButton
from mammoreader.gui.jobs import run_job
from mammoreader.gui.widgets import button, label
from mammoreader.report.document import TableBlock
from mammoreader.workflows.analysis import load_reads

_ROLES = {
    "case": "Case",
    "reader": "Reader",
    "modality": "Modality",
    "truth": "Truth",
    "rating": "Rating",
    "answer": "Decision",
    "confidence": "Confidence",
    "patient": "Patient",
    "seconds": "Seconds",
    "model_score": "Model’s score",
}
_WORDS = {
    "reader_columns": ("Readers’ columns", "If each reader has one: A, B or Dr *"),
    "modality_columns": ("Modalities’ columns", "If each modality has one: unaided, aided"),
    "positive": ("Positive truth", "Unless it is 1"),
    "negative": ("Negative truth", "Beyond normal, benign and 0"),
    "by": ("Subgroups by", "Columns of cases or of readers"),
}
_OPTION = re.compile(r" \(--positive, --negative\)| Say which holds it with --column.*")
_ROWS_SHOWN = 14


class TableWindow(QTabWidget):
    """Opens on the results if the table needs no explaining."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.setWindowTitle(f"{path.name} – mammoreader")
        self.form, self.problem = SettingsForm(), label("Reading the table…", "alert")
        self.page: ResultsPage | None = None
        self._path, self._guessed = path, dict[str, str]()
        self._preview = QVBoxLayout()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.form)
        left = QVBoxLayout()
        left.addWidget(scroller, 1)
        left.addWidget(self.problem)
        left.addWidget(button("Analyse", self.analyse, "primary"))
        columns = QWidget()
        row = QHBoxLayout(columns)
        row.addLayout(left, 2)
        row.addLayout(self._preview, 3)
        self.addTab(columns, "Columns")
        self.setCornerWidget(HelpButton(self, "results#tables-in"))
        self.resize(1280, 820)
        self._run(lambda: outline(path), self._ask)

    def analyse(self) -> None:
        layout: dict[str, Any] = dict(self.form.settings)
        chosen = layout.get("columns", {}).items()
        layout["columns"] = {
            role: header for role, header in chosen if header != self._guessed.get(role, "")
        }
        self.problem.setText("")
        self._run(lambda: load_reads(self._path, **layout), lambda _: self._show(layout))

    def _ask(self, found: TableHeaders | None) -> None:
        settings: dict[str, Any] = {"columns": {}, "model": ""}
        if found:
            headers = list(found.table.columns)
            self._guessed = dict(found.roles)
            self.form.add_heading("Which column holds what")
            for role, title in _ROLES.items():
                choices = {"": "None", **{header: header for header in headers}}
                self.form.add(f"columns.{role}", title, editors.choice(choices))
                settings["columns"][role] = found.roles.get(role, "")
            for key, (title, hint) in _WORDS.items():
                self.form.add(key, title, editors.words(hint))
                settings[key] = list(found.reader_columns) if key == "reader_columns" else []
            rows = [list(row.values()) for row in islice(found.table.records(), _ROWS_SHOWN)]
            self._preview.addWidget(label(f"The first of {len(found.table):,} rows", "muted"))
            self._preview.addWidget(TableView(TableBlock("", headers, rows)))
        self._preview.addStretch()
        self.form.add("model", "Reader who is a model", editors.text("None"))
        self.form.load(settings)
        self.analyse()

    def _show(self, layout: dict[str, Any]) -> None:
        if self.page:
            self.removeTab(1)
            self.page.deleteLater()
        self.page = ResultsPage(self._path, None, layout=layout)
        self.setCurrentIndex(self.addTab(self.page, "Results"))

    def _run(self, work: Callable[[], object], done: Callable[[Any], None]) -> None:
        def failed(error: Exception) -> None:
            self.problem.setText(self._in_brief(str(error)))

        run_job(self, lambda _: work(), done, failed)

    def _in_brief(self, message: str) -> str:
        """Without the command's options, which are this form's rows."""
        message = _OPTION.sub("", message).replace("with --positive", "under “Positive truth”")
        return message.replace(str(self._path), self._path.name)
