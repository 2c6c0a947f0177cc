"""The list of patients, which fills while folders are still being read."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QListWidget, QVBoxLayout, QWidget

from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import Exam
from mammoreader.collection.reading import browse_as_found
from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.patient_rows import (
    Cells,
    PatientRow,
    by_cell,
    by_date,
    by_name,
    rows_of,
)
from mammoreader.gui.viewer.row_painter import ROW_WIDTH, RowPainter
from mammoreader.gui.viewer.thumbnails import Thumbnails
from mammoreader.gui.widgets import label
from mammoreader.phrases import counted
from mammoreader.progress import Progress

_FILES_BETWEEN_CHECKS = 100
_Order = Callable[[Sequence[PatientRow]], list[PatientRow]]
_ORDERS: dict[str, _Order] = {"As found": list, "By name": by_name, "Latest exam first": by_date}


class PatientList(QWidget):
    chosen = Signal()
    """`row` or `exam` is another, or has gained images."""
    grew = Signal(int, int)
    """The number of rows before and after a batch."""
    finished = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.setObjectName("patients")
        self.entries: list[PatientRow] = []
        self.listed: list[PatientRow] = []
        """Those that the search leaves, in the chosen order."""
        self.row: PatientRow | None = None
        self.exam: Exam | None = None
        self.scanning = False
        self.collection: Collection | None = None
        self._job: Job | None = None
        self._orders = dict(_ORDERS)
        self.search = QLineEdit(placeholderText="Name, id or accession", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textChanged.connect(lambda: self._list())
        self.order = QComboBox()
        self.order.setToolTip("The order of the list")
        self.order.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.order.addItems(list(self._orders))
        self.order.textActivated.connect(lambda: self._list())
        self.rows = QListWidget()
        self.rows.setUniformItemSizes(True)
        self.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows.setFrameShape(QListWidget.Shape.NoFrame)
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.painter = RowPainter(self.rows, lambda place: self.listed[place], thumbnails)
        self.rows.setItemDelegate(self.painter)
        self.rows.currentRowChanged.connect(self._follow_rows)
        self.rows.verticalScrollBar().valueChanged.connect(thumbnails.skip_waiting)
        thumbnails.arrived.connect(self.refresh_cells)
        self.count = label(role="muted")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        for widget in (self.search, self.order, self.rows, self.count):
            layout.addWidget(widget)
        self.setMinimumWidth(ROW_WIDTH + 28)

    def open(self, paths: Sequence[Path]) -> None:
        """Replace the list with what is under these paths."""
        self.stop()
        self.entries, self.collection, self.row, self.exam = [], None, None, None
        self.scanning = True
        self.search.clear()
        self._list()
        latest: deque[tuple[Collection, list[PatientRow]]] = deque(maxlen=1)

        def work(progress: Progress) -> None:
            ranks: dict[Path, int] = {}
            for number, found in enumerate(browse_as_found(paths)):
                if found:
                    latest.append((found, rows_of(found, ranks)))
                if found or number % _FILES_BETWEEN_CHECKS == 0:
                    progress("Finding images", 0, 0)

        job = self._job = Job(work, self)
        job.progressed.connect(lambda: self._take(*latest.pop()) if latest else None)
        job.succeeded.connect(lambda: self._finish(latest))
        job.failed.connect(lambda error: show_error(self, error))
        job.start()

    def stop(self) -> None:
        if self._job:
            self._job.cancel()

    def neighbour(self, step: int) -> PatientRow | None:
        """The next or previous row of the list as it stands."""
        place = self.rows.currentRow() + step
        return self.listed[place] if 0 <= place < len(self.listed) else None

    def step(self, step: int) -> bool:
        if row := self.neighbour(step):
            self.choose(row)
        return row is not None

    def choose(self, row: PatientRow, exam: Exam | None = None) -> None:
        """Open a patient, on her current exam unless another is given."""
        self.row, self.exam = row, exam or (row.patient.current if row.patient else None)
        self._mark_chosen()
        self.chosen.emit()

    def select(self, exam: Exam) -> None:
        self.choose(*self._holding(exam.images[0].path))

    def in_order(self) -> list[Exam]:
        """The listed patients' exams, each one's current exam first."""
        return [
            exam
            for row in self.listed
            if (patient := row.patient)
            for exam in sorted(patient.exams, key=lambda each: each is not patient.current)
        ]

    def add_columns(self, titles: Sequence[str], cells: Cells) -> None:
        """Show a cell for each title in every patient's row, and offer to sort by them."""
        self.painter.cells = cells
        for column, title in enumerate(titles):
            self._orders[f"By {title.lower()}"] = partial(by_cell, cells, column)
        self.order.addItems(list(self._orders)[self.order.count() :])
        self.rows.doItemsLayout()

    def refresh_cells(self) -> None:
        """Draw the rows again. They keep their places until an order is chosen."""
        self.rows.viewport().update()

    def hide_details(self, hidden: bool) -> None:
        self.painter.hides_details = hidden
        modes = QLineEdit.EchoMode
        self.search.setEchoMode(modes.Password if hidden else modes.Normal)
        self.refresh_cells()

    def _holding(self, path: Path) -> tuple[PatientRow, Exam | None]:
        row = next((row for row in self.entries if path in row.files), self.entries[0])
        exams = row.patient.exams if row.patient else ()
        return row, next((it for it in exams if any(i.path == path for i in it.images)), None)

    def _follow_rows(self, place: int) -> None:
        if 0 <= place < len(self.listed) and self.listed[place] is not self.row:
            self.choose(self.listed[place])

    def _mark_chosen(self) -> None:
        place = self.listed.index(self.row) if self.row in self.listed else -1
        with QSignalBlocker(self.rows):
            self.rows.setCurrentRow(place)

    def _list(self) -> None:
        search = self.search.text()
        found = [row for row in self.entries if row.matches(search)] if search else self.entries
        self.listed = list(self._orders.values())[self.order.currentIndex()](found)
        with QSignalBlocker(self.rows):
            self.rows.addItems([""] * (len(self.listed) - self.rows.count()))
            self.rows.model().removeRows(len(self.listed), self.rows.count() - len(self.listed))
        self._mark_chosen()
        self._show_count()
        self.refresh_cells()

    def _take(self, collection: Collection, entries: list[PatientRow]) -> None:
        """The row on screen keeps its file, though later files may regroup the rows around it."""
        before, was, exam = len(self.entries), self.row, self.exam
        self.collection, self.entries = collection, entries
        if was and entries:
            self.row, self.exam = self._holding(exam.images[0].path if exam else was.files[0])
            if was.patient and self.row.patient and exam is was.patient.current:
                self.exam = self.row.patient.current
        self._list()
        self.grew.emit(before, len(entries))
        if was is None and (first := next((row for row in self.listed if row.patient), None)):
            self.choose(first)
        elif was and self.row and _sources(was) != _sources(self.row):
            self.chosen.emit()

    def _finish(self, latest: deque[tuple[Collection, list[PatientRow]]]) -> None:
        self.scanning = False
        if latest:
            self._take(*latest.pop())
        if self.row is None and self.listed:
            self.choose(self.listed[0])
        self._show_count()
        self.finished.emit()

    def _show_count(self) -> None:
        patients = [row.patient for row in self.listed if row.patient]
        counts = {
            "patient": len(patients),
            "exam": sum(len(patient.exams) for patient in patients),
            "image": sum(len(row.files) for row in self.listed if row.patient),
        }
        text = ", ".join(counted(number, noun) for noun, number in counts.items())
        if problems := len(self.listed) - len(patients):
            text += f"\n{counted(problems, 'file')} cannot be shown"
        if self.entries and not self.listed:
            text = "No patient matches"
        self.count.setText(text + " so far…" if self.scanning else text)


def _sources(row: PatientRow) -> object:
    return [exam.sources for exam in row.patient.exams] if row.patient else row.failure
