"""Finding exams on a PACS, and retrieving them into a folder."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from mammoreader.collection.pacs.queries import RemoteExam
from mammoreader.gui.pacs.dialog import PacsDialog
from mammoreader.gui.pacs.server_form import file_row
from mammoreader.gui.widgets import button
from mammoreader.locations import user_data_folder
from mammoreader.phrases import counted
from mammoreader.workflows.pacs import IncompleteRetrieval, Retrieval, pacs_find, pacs_get

_SEARCH = {
    "patient": "Patient id",
    "name": "Family name, given name",
    "accession": "Accession number",
    "date": "2024-01-31, or 2024-01..2024-03",
}
_COLUMNS = ("Date", "Patient id", "Name", "Born", "Accession", "Images", "Exam")
_PRIORS = {"None": 0, "The latest": 1, "The latest two": 2, "All": None}
_EXAM = Qt.ItemDataRole.UserRole


def retrievals_folder() -> Path:
    """Not among the documents, which are often copied to a cloud."""
    return user_data_folder(writable=False) / "From PACS"


class FindDialog(PacsDialog):
    retrieved = Signal(object)
    """With the `Retrieval`, once all of it is whole or the user goes on without the rest."""

    def __init__(self, parent: QWidget, folder: Path | None = None) -> None:
        super().__init__(parent, "Exams from a PACS")
        self.search = {name: QLineEdit(placeholderText=hint) for name, hint in _SEARCH.items()}
        self.find_button = button("Find", self.find_exams)
        self.find_button.setDefault(True)
        self.results = QTreeWidget()
        self.results.setRootIsDecorated(False)
        self.results.setUniformRowHeights(True)
        self.results.setHeaderLabels(_COLUMNS)
        self.results.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.results.setStyleSheet("QTreeView::item { padding: 4px 14px 4px 4px; }")
        self.results.setSortingEnabled(True)
        self.results.sortByColumn(0, Qt.SortOrder.DescendingOrder)
        self.results.itemDoubleClicked.connect(self.retrieve_chosen)
        self.priors = QComboBox()
        for words, count in _PRIORS.items():
            self.priors.addItem(words, count)
        self.priors.setCurrentIndex(1)
        self.folder = QLineEdit(str(folder or retrievals_folder() / "Viewed"))
        self._exams: Sequence[RemoteExam] = ()
        self._table: Path | None = None
        self._arrived: Retrieval | None = None
        self._lay_out()
        self.go_on_button = self.add_action("", self._go_on)
        self.go_on_button.hide()
        self.add_action("A table of accession numbers…", self._choose_table)
        self.retrieve_button = self.add_action("Retrieve", self.retrieve_chosen, "primary")
        self.resize(self.screen().availableSize().boundedTo(QSize(980, 620)))
        known = self.server_form.address.text()
        (self.search["patient"] if known else self.server_form.address).setFocus()
        self.open()

    def find_exams(self) -> None:
        search = {name: line.text() for name, line in self.search.items()}
        self.results.clear()
        self._table = None
        self.run("Looking", lambda server, _: pacs_find(server, **search), self._show_exams)

    def retrieve_chosen(self) -> None:
        if chosen := [self._exams[item.data(0, _EXAM)] for item in self.results.selectedItems()]:
            self.retrieve(chosen)
        elif self._table:
            self.retrieve(self._table)
        else:
            self.say("Find exams, and choose those to retrieve. Ctrl+A chooses all.")

    def retrieve(self, wanted: Sequence[RemoteExam] | Path) -> None:
        folder, priors = self.folder.text().strip(), self.priors.currentData()
        if not folder:
            self.say("Choose a folder to keep the exams in.", is_problem=True)
            return
        self._table = wanted if isinstance(wanted, Path) else None
        if self._table:
            self.results.clear()  # So that Retrieve resumes the table.
        self.go_on_button.hide()
        self.run(
            "Retrieving",
            lambda server, progress: pacs_get(
                server, Path(folder).expanduser(), wanted, priors=priors, progress=progress
            ),
            self._finish,
        )

    def show_failure(self, error: Exception) -> None:
        if isinstance(error, IncompleteRetrieval):
            self.server_form.remember()
            # One mistyped number must not keep the user from all the others.
            self._arrived, whole = error.retrieval, len(error.retrieval.exams)
            self.go_on_button.setText(f"Go on with {counted(whole, 'whole exam')}")
            self.go_on_button.setVisible(whole > 0)
        super().show_failure(error)

    def _lay_out(self) -> None:
        row = QHBoxLayout()
        for name, line in self.search.items():
            line.setAccessibleName(_SEARCH[name])
            row.addWidget(line, len(_SEARCH[name]) + 8)
        row.addWidget(self.find_button)
        self.form.addRow("Search", row)
        self.column.addWidget(self.results, 1)
        below = QFormLayout()
        below.addRow("Priors", self.priors)
        self.priors.setFixedWidth(180)
        chooser = file_row(self.folder, lambda: QFileDialog.getExistingDirectory(self, "Keep in"))
        below.addRow("Keep in", chooser)
        self.column.addLayout(below)

    def _show_exams(self, exams: Sequence[RemoteExam]) -> None:
        self._exams, items = exams, []
        for index, exam in enumerate(exams):
            cells = exam.date, exam.patient, exam.name, exam.birth_date, exam.accession
            items.append(QTreeWidgetItem([*cells, str(exam.images or ""), exam.description]))
            items[-1].setData(0, _EXAM, index)
        self.results.addTopLevelItems(items)
        for column in range(len(_COLUMNS)):
            self.results.resizeColumnToContents(column)
        # With several patients in the list, the choice must be the user's.
        if len({exam.patient for exam in exams}) == 1:
            self.results.setCurrentItem(items[0])
        self.results.setFocus()
        self.say(f"Found {counted(len(exams), 'exam')}." if exams else "No mammogram matches.")

    def _choose_table(self) -> None:
        tables = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self, "Accession numbers", "", tables)[0]:
            self.retrieve(Path(chosen))

    def _go_on(self) -> None:
        if self._arrived:
            self._finish(self._arrived)

    def _finish(self, retrieval: Retrieval) -> None:
        self.retrieved.emit(retrieval)
        self.accept()
