"""How a patient's row looks: her first pair of views, who she is, and what she has."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mammoreader.collection.patients import Patient
from mammoreader.gui.viewer.exam_pictures import opening_sources
from mammoreader.gui.viewer.patient_rows import Cell, Cells, PatientRow
from mammoreader.gui.viewer.thumbnails import THUMBNAIL_SIZE, Thumbnails
from mammoreader.phrases import counted

ROW_WIDTH = 244
_HEIGHT = 72
_LINE = 18
_MUTED = "#8d95a0"
_TONES = {"": "#c9ced6", "done": "#7ee0a0", "alert": "#e8b765"}
_Index = QModelIndex | QPersistentModelIndex


class RowPainter(QStyledItemDelegate):
    def __init__(
        self, parent: QObject, row_at: Callable[[int], PatientRow], thumbnails: Thumbnails
    ):
        super().__init__(parent)
        self.cells: Cells | None = None
        self.hides_details = False
        self._row_at, self._thumbnails = row_at, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(ROW_WIDTH, _HEIGHT + (_LINE if self.cells else 0))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        row, inner = self._row_at(index.row()), option.rect.adjusted(8, 6, -6, -6)
        painter.save()
        painter.fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), QColor("#1c1f24"))
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor("#1d3847"))
        unnamed = f"Patient {index.row() + 1}" if row.patient else "A file"
        title = unnamed if self.hides_details else row.title
        if row.patient:
            words = inner.adjusted(THUMBNAIL_SIZE[0] + 8, 0, 0, 0)
            self._paint_pair(painter, row.patient, inner)
            _write(painter, words, title, "#e4e8ee", size=14)
            for number, line in enumerate(self._lines(row, row.patient), 1):
                _write(painter, words.adjusted(0, 3 + number * _LINE, 0, 0), line, _MUTED)
            if self.cells:
                below = inner.adjusted(0, _HEIGHT - 10, 0, 0)
                _paint_cells(painter, below, self.cells(row.patient.current))
        elif row.failure:
            _write(painter, inner, title, "#e4e8ee", size=14)
            cause = f"Cannot be shown: {row.failure.cause}."
            _write(painter, inner.adjusted(0, _LINE, 0, 4), cause, _TONES["alert"], wraps=True)
        painter.restore()

    def _lines(self, row: PatientRow, patient: Patient) -> list[str]:
        files = patient.current.sources
        sources = [each for each in files if not each.segments_of] or files
        exams = len(patient.exams)
        images = sources[0].view_label if len(sources) == 1 else ""
        holds = counted(exams, "exam") if exams > 1 else images or counted(len(sources), "image")
        if self.hides_details:
            return [holds]
        who = row.identifier if row.identifier != row.title else ""
        lines = (who, row.birth_date and f"born {row.birth_date[:4]}"), (row.date, holds)
        return [line for facts in lines if (line := " · ".join(filter(None, facts)))]

    def _paint_pair(self, painter: QPainter, patient: Patient, inner: QRect) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        width, height = (side / 2 for side in THUMBNAIL_SIZE)
        painter.fillRect(QRectF(inner.left(), inner.top(), 2 * width, height), Qt.GlobalColor.black)
        pair = opening_sources(patient.current)[:2]
        left = inner.left() + width * (2 - len(pair)) / 2
        for number, source in enumerate(pair):
            image = self._thumbnails.get(source)
            if image is not None and not image.isNull():
                painter.drawImage(QRectF(left + number * width, inner.top(), width, height), image)


def _paint_cells(painter: QPainter, room: QRect, cells: Sequence[Cell]) -> None:
    for cell in cells:
        if cell.text:
            _write(painter, room, cell.text, _TONES[cell.tone])
            room = room.adjusted(painter.fontMetrics().horizontalAdvance(cell.text) + 12, 0, 0, 0)


def _write(
    painter: QPainter, room: QRect, text: str, colour: str, size: int = 12, wraps: bool = False
) -> None:
    font = painter.font()
    font.setPixelSize(size)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    if wraps:
        painter.drawText(room, Qt.TextFlag.TextWordWrap, text)
    else:
        middle = Qt.TextElideMode.ElideMiddle
        painter.drawText(room, 0, painter.fontMetrics().elidedText(text, middle, room.width()))
