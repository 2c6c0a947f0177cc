"""The list of exams, which fills while folders are still being read."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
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

from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.loader import THUMBNAIL_SIZE, Loader
from mammoreader.gui.widgets import label
from mammoreader.imaging.hanging import exam_pages
from mammoreader.imaging.sources import Exam, ImageSource, Problem, scan
from mammoreader.progress import Progress

Entry = Exam | Problem
_BATCH_SECONDS = 0.15
_ROW = QSize(240, 122)


class ExamList(QWidget):
    """A file that cannot be shown has a row too, so that none is skipped in silence."""

    chosen = Signal(object)
    """The selected `Entry`, when it changes or gains images."""
    grew = Signal(int, int)
    """The number of rows before and after a batch."""
    finished = Signal()

    def __init__(self, loader: Loader) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.scanning = False
        self._row_of: dict[str, int] = {}
        self._images = self._problems = 0
        self._job: Job | None = None
        self.search = QLineEdit(placeholderText="Find a patient or file", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textChanged.connect(lambda: self._filter(0))
        self.rows = QListWidget()
        self.rows.setUniformItemSizes(True)
        self.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows.setFrameShape(QListWidget.Shape.NoFrame)
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.setItemDelegate(_RowPainter(self, loader))
        self.rows.currentRowChanged.connect(self._announce)
        self.rows.verticalScrollBar().valueChanged.connect(loader.skip_waiting_thumbnails)
        loader.thumbnail_arrived.connect(self.rows.viewport().update)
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
        self.entries, self._row_of = [], {}
        self._images = self._problems = 0
        self.scanning = True
        found: deque[ImageSource | Problem] = deque()

        def work(progress: Progress) -> None:
            due = None
            for item in scan(paths):
                if item:
                    found.append(item)
                # The first batch waits a moment, so that an exam's views hang together.
                due = due or time.monotonic() + _BATCH_SECONDS
                if time.monotonic() > due:
                    progress("Finding images", 0, 0)
                    due = None

        job = self._job = Job(work, self)
        job.progressed.connect(lambda: self._take(found, finished=False))
        job.succeeded.connect(lambda: self._take(found, finished=True))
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

    def _take(self, found: deque[ImageSource | Problem], finished: bool) -> None:
        before, current = len(self.entries), self.rows.currentRow()
        selected = self.entries[current] if current >= 0 else None
        grown: dict[str, list[ImageSource]] = {}
        for item in [found.popleft() for _ in range(len(found))]:
            if isinstance(item, Problem):
                self._problems += 1
                self.entries.append(item)
                continue
            self._images += 1
            grown.setdefault(item.exam_key, []).append(item)
            if item.exam_key not in self._row_of:
                self._row_of[item.exam_key] = len(self.entries)
                self.entries.append(Exam(item.exam_key, ()))
        for key, sources in grown.items():
            exam = self.entries[self._row_of[key]]
            assert isinstance(exam, Exam)
            self.entries[self._row_of[key]] = Exam(key, (*exam.sources, *sources))
        self.rows.addItems([""] * (len(self.entries) - before))
        if self.search.text():
            self._filter(before)
        self.scanning = not finished
        self._show_count()
        self.grew.emit(before, len(self.entries))
        if selected is None and (self._row_of or finished):
            self.rows.setCurrentRow(next(iter(self._row_of.values()), 0))
        elif selected is not None and selected is not self.entries[current]:
            self._announce(current)
        self.rows.viewport().update()
        if finished:
            self.finished.emit()

    def _show_count(self) -> None:
        text = f"{_counted(len(self._row_of), 'exam')}, {_counted(self._images, 'image')}"
        if self._problems:
            text += f"\n{_counted(self._problems, 'file')} cannot be shown"
        self.count.setText(text + " so far…" if self.scanning else text)

    def _filter(self, first_row: int) -> None:
        wanted = self.search.text().casefold()
        for row, entry in enumerate(self.entries[first_row:], first_row):
            files = entry.sources if isinstance(entry, Exam) else (entry,)
            names = [title(entry), *(each.path.name for each in files)]
            self.rows.setRowHidden(row, not any(wanted in name.casefold() for name in names))


def title(entry: Entry) -> str:
    if isinstance(entry, Problem):
        return entry.path.name
    if entry.patient_key == entry.key and Path(entry.key).name:
        return Path(entry.key).name  # A folder stands for the patient.
    return entry.patient_key or entry.sources[0].path.name


def opening_frame(source: ImageSource) -> ImageSource:
    """A stack opens at its middle, where the tissue is in focus."""
    return replace(source, frame=source.frames // 2)


class _RowPainter(QStyledItemDelegate):
    def __init__(self, exams: ExamList, loader: Loader) -> None:
        super().__init__(exams)
        self._exams, self._loader = exams, loader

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
        if isinstance(entry, Problem):
            painter.setPen(QColor("#e8b765"))
            painter.drawText(below, Qt.TextFlag.TextWordWrap, f"Cannot be shown: {entry.cause}.")
        else:
            first = entry.sources[0]
            amount = _counted(len(entry.sources), "image")
            facts = first.date, amount if len(entry.sources) > 1 else first.view_label or amount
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
            image = self._loader.thumbnail(opening_frame(source))
            if image is not None and not image.isNull():
                painter.drawImage(cell, image)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
