"""The list of exams, which fills while folders are still being read."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from mammoreader.collection.account import LeftOut
from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import Exam, Role
from mammoreader.collection.reading import browse_as_found
from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.thumbnails import THUMBNAIL_SIZE, Thumbnails
from mammoreader.gui.widgets import label
from mammoreader.imaging.hanging import exam_pages
from mammoreader.imaging.sources import ImageSource
from mammoreader.phrases import counted
from mammoreader.progress import Progress

Entry = Exam | LeftOut
_ROLES = {Role.PRIOR: "prior", Role.WORK_UP: "work-up"}
_FILES_BETWEEN_CHECKS = 100
_ROW = QSize(240, 122)


class ExamList(QWidget):
    """A file that cannot be shown has a row too, so that none is skipped in silence."""

    chosen = Signal(object)
    """The selected `Entry`, when it changes or gains images."""
    grew = Signal(int, int)
    """The number of rows before and after a batch."""
    finished = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.scanning = False
        self.collection: Collection | None = None
        self._job: Job | None = None
        self.search = QLineEdit(placeholderText="Find a patient or file", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textChanged.connect(lambda: self._filter())
        self.rows = QListWidget()
        self.rows.setUniformItemSizes(True)
        self.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows.setFrameShape(QListWidget.Shape.NoFrame)
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.setItemDelegate(_RowPainter(self, thumbnails))
        self.rows.currentRowChanged.connect(self._announce)
        self.rows.verticalScrollBar().valueChanged.connect(thumbnails.skip_waiting)
        thumbnails.arrived.connect(self.rows.viewport().update)
        self.count = label(role="muted")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        for widget in (self.search, self.rows, self.count):
            layout.addWidget(widget)
        self.setMinimumWidth(_ROW.width() + 28)

    def open(self, paths: Sequence[Path]) -> None:
        """Replace the list with what is under these paths."""
        self.stop()
        self.rows.clear()
        self.search.clear()
        self.entries, self.collection = [], None
        self.scanning = True
        latest: deque[tuple[Collection, list[Entry]]] = deque(maxlen=1)

        def work(progress: Progress) -> None:
            ranks: dict[Path, int] = {}
            for number, found in enumerate(browse_as_found(paths)):
                if found:
                    latest.append((found, _in_rows(found, ranks)))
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

    def neighbour(self, step: int) -> int | None:
        """The next or previous row that the search leaves visible."""
        rows = range(self.rows.currentRow() + step, len(self.entries) if step > 0 else -1, step)
        return next((row for row in rows if not self.rows.isRowHidden(row)), None)

    def step(self, step: int) -> bool:
        row = self.neighbour(step)
        if row is not None:
            self.rows.setCurrentRow(row)
        return row is not None

    def _announce(self, row: int) -> None:
        if 0 <= row < self.rows.count():
            self.chosen.emit(self.entries[row])

    def _take(self, collection: Collection, entries: list[Entry]) -> None:
        """The row on screen keeps its file, though later files may regroup the rows around it."""
        before, current = len(self.entries), self.rows.currentRow()
        selected = self.entries[current] if current >= 0 else None
        self.collection, self.entries = collection, entries
        with QSignalBlocker(self.rows):
            self.rows.addItems([""] * (len(entries) - before))
            self.rows.model().removeRows(len(entries), before - len(entries))
            if selected is not None:
                path = _files(selected)[0]
                rows = (row for row, entry in enumerate(entries) if path in _files(entry))
                self.rows.setCurrentRow(current := next(rows, 0))
        if self.search.text():
            self._filter()
        self._show_count()
        self.grew.emit(before, len(entries))
        if selected is None and collection.exams:
            self.rows.setCurrentRow(next(n for n, e in enumerate(entries) if isinstance(e, Exam)))
        elif selected is not None and _shown(selected) != _shown(entries[current]):
            self._announce(current)
        self.rows.viewport().update()

    def _finish(self, latest: deque[tuple[Collection, list[Entry]]]) -> None:
        self.scanning = False
        if latest:
            self._take(*latest.pop())
        if self.rows.currentRow() < 0:
            self.rows.setCurrentRow(0)
        self._show_count()
        self.finished.emit()

    def _show_count(self) -> None:
        exams = [entry for entry in self.entries if isinstance(entry, Exam)]
        images = sum(len(exam.images) for exam in exams)
        text = f"{counted(len(exams), 'exam')}, {counted(images, 'image')}"
        if problems := len(self.entries) - len(exams):
            text += f"\n{counted(problems, 'file')} cannot be shown"
        self.count.setText(text + " so far…" if self.scanning else text)

    def _filter(self) -> None:
        wanted = self.search.text().casefold()
        for row, entry in enumerate(self.entries):
            names = [title(entry), *(path.name for path in _files(entry))]
            if isinstance(entry, Exam):
                names += [entry.sources[0].patient_name, entry.sources[0].accession]
            self.rows.setRowHidden(row, not any(wanted in name.casefold() for name in names))


def _in_rows(collection: Collection, ranks: dict[Path, int]) -> list[Entry]:
    """`ranks` remembers the order in which files turned up, so that new rows go at the end."""
    entries: list[Entry] = [*collection.exams, *collection.unreadable]
    for path in sorted(path for entry in entries for path in _files(entry) if path not in ranks):
        ranks.setdefault(path, len(ranks))
    return sorted(entries, key=lambda entry: min(ranks[path] for path in _files(entry)))


def _files(entry: Entry) -> list[Path]:
    return [image.path for image in entry.images] if isinstance(entry, Exam) else [entry.path]


def _shown(entry: Entry) -> object:
    return entry.sources if isinstance(entry, Exam) else entry


def title(entry: Entry) -> str:
    if isinstance(entry, LeftOut):
        return entry.path.name
    patient, path = entry.patient_key, entry.sources[0].path
    if patient and Path(patient) in (path.parent, path.parent / Path(patient).name):
        return Path(patient).name or path.name  # A folder stands for the patient.
    return patient or path.name


def opening_frame(source: ImageSource) -> ImageSource:
    """A stack opens at its middle, where the tissue is in focus."""
    return replace(source, frame=source.frames // 2)


class _RowPainter(QStyledItemDelegate):
    def __init__(self, exams: ExamList, thumbnails: Thumbnails) -> None:
        super().__init__(exams)
        self._exams, self._thumbnails = exams, thumbnails

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return _ROW

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        entry = self._exams.entries[index.row()]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor("#1d3847"))
        inner = option.rect.adjusted(8, 6, -8, -6)
        heading = painter.fontMetrics().elidedText(
            title(entry), Qt.TextElideMode.ElideMiddle, inner.width()
        )
        painter.setPen(QColor("#dde2e9"))
        painter.drawText(inner, 0, heading)
        font = painter.font()
        font.setPixelSize(12)
        painter.setFont(font)
        below = inner.adjusted(0, 20, 0, 0)
        if isinstance(entry, LeftOut):
            painter.setPen(QColor("#e8b765"))
            painter.drawText(below, Qt.TextFlag.TextWordWrap, f"Cannot be shown: {entry.cause}.")
        else:
            first = entry.sources[0]
            amount = counted(len(entry.sources), "image")
            holds = amount if len(entry.sources) > 1 else first.view_label or amount
            facts = first.date, _ROLES.get(entry.role), holds
            painter.setPen(QColor("#8d95a0"))
            painter.drawText(below, 0, " · ".join(filter(None, facts)))
            self._paint_thumbnails(painter, entry, below.adjusted(0, 21, 0, 0))
        painter.restore()

    def _paint_thumbnails(self, painter: QPainter, exam: Exam, strip: QRect) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        width, height = (side / 2 for side in THUMBNAIL_SIZE)
        for number, source in enumerate(exam_pages(exam)[0]):
            cell = QRectF(strip.left() + number * width, strip.top(), width, height)
            painter.fillRect(cell, Qt.GlobalColor.black)
            image = self._thumbnails.get(opening_frame(source))
            if image is not None and not image.isNull():
                painter.drawImage(cell, image)
