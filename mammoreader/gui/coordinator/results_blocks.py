"""One section of the results document as widgets: paragraphs, tables and figures."""

import csv
import html
import io

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import Job
from mammoreader.gui.widgets import button, label
from mammoreader.progress import Progress
from mammoreader.report.document import Block, FigureBlock, Paragraph, Section, TableBlock, runs
from mammoreader.report.style import figure_bytes
from mammoreader.tables.writing import csv_cell

_FIGURE_DPI = 115
_WIDEST_COLUMN = 440
_NARROWEST = 100
_PADDING = 5
_ROW_HEIGHT = 27
_NOT_OF_CASES = ("audit", "log", "versions", "questions", "flow-numbers", "components")


class SectionView(QScrollArea):
    """Built when first shown, so that a large study's results open at once."""

    cases_asked = Signal(object, int, int)
    """A table, and the row and column whose cases are wanted; a row of -1 for all of it."""

    def __init__(self, section: Section, has_cases: bool = False) -> None:
        super().__init__()
        self.section, self._has_cases = section, has_cases
        self.setWidgetResizable(True)
        # Heights follow the width here, so a bar that came and went could do so without end.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.widget() is not None:
            return
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setContentsMargins(12, 0, 12, 12)
        for level, section in self.section.walk():
            if level > 1:
                layout.addWidget(label(section.title, "heading"))
            for block in section.blocks:
                self._add(layout, block)
                layout.addSpacing(4 if isinstance(block, Paragraph) else 14)
        layout.addStretch()
        self.setWidget(page)

    def _add(self, layout: QVBoxLayout, block: Block) -> None:
        if isinstance(block, Paragraph):
            layout.addWidget(_prose(block))
        elif isinstance(block, FigureBlock):
            layout.addWidget(FigureView(block, self.devicePixelRatioF()))
            layout.addWidget(_text(_captioned(block), "muted"))
        else:
            self._add_table(layout, block)

    def _add_table(self, layout: QVBoxLayout, table: TableBlock) -> None:
        view, heading = TableView(table), QHBoxLayout()

        def ask() -> None:
            self.cases_asked.emit(table, view.currentRow(), view.currentColumn())

        heading.addWidget(label(_captioned(table)), 1)
        if self._has_cases and table.name not in _NOT_OF_CASES:
            heading.addWidget(see := button("See the cases", ask, "quiet"))
            see.setToolTip("Those behind the selected cell. A double click on it does the same.")
            view.doubleClicked.connect(ask)
        heading.addWidget(button("Copy", lambda: copy_table(table), "quiet"))
        layout.addLayout(heading)
        layout.addWidget(view)
        if table.note:
            layout.addWidget(_text(table.note, "muted"))


class FigureView(QLabel):
    """Shrinks to fit a narrow page."""

    def __init__(self, picture: FigureBlock, pixel_ratio: float) -> None:
        super().__init__("Drawing…")
        self._whole = QPixmap()
        self.setMinimumWidth(1)

        def draw(progress: Progress) -> QImage:
            image = QImage.fromData(figure_bytes(picture.draw(), "png", _FIGURE_DPI * pixel_ratio))
            image.setDevicePixelRatio(pixel_ratio)
            return image

        job = Job(draw, self)
        job.succeeded.connect(self._take)
        job.failed.connect(lambda error: show_error(self, error))
        job.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _take(self, image: QImage) -> None:
        self._whole = QPixmap.fromImage(image)
        self._fit()

    def _fit(self) -> None:
        width = min(self._whole.width(), round(self.width() * self._whole.devicePixelRatio()))
        if width and width != self.pixmap().width():
            smooth = Qt.TransformationMode.SmoothTransformation
            self.setPixmap(self._whole.scaledToWidth(width, smooth))


class TableView(QTableWidget):
    """As tall as its rows, so that the page scrolls and the table does not."""

    def __init__(self, table: TableBlock) -> None:
        super().__init__(len(table.rows), len(table.header))
        self.setHorizontalHeaderLabels(list(table.header))
        for row, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                self.setItem(row, column, QTableWidgetItem(cell))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setFrameShape(QTableWidget.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setStyleSheet(f"QTableView::item {{ padding: 0 {_PADDING}px; }}")
        columns, rows = self.horizontalHeader(), self.verticalHeader()
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        columns.setHighlightSections(False)
        rows.hide()
        rows.setMinimumSectionSize(_ROW_HEIGHT)
        self.ensurePolished()
        self.resizeColumnsToContents()
        self.resizeRowsToContents()
        self._natural = [
            min(self.columnWidth(at), _WIDEST_COLUMN) for at in range(len(table.header))
        ]
        self._fit_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()
        self._fit_height()

    def _fit_columns(self) -> None:
        """On a narrow page the widest columns give way and wrap, if that saves scrolling."""
        limits = range(_WIDEST_COLUMN, _NARROWEST - 1, -4)
        choices = ([min(each, limit) for each in self._natural] for limit in limits)
        widths = next((each for each in choices if sum(each) <= self.width()), self._natural)
        # Qt leaves the cells' padding out when it wraps them, and would then cut their ends off.
        for column, (width, natural) in enumerate(zip(widths, self._natural, strict=True)):
            self.setColumnWidth(column, width - _PADDING * 2 * (width < natural))
        self.resizeRowsToContents()
        spare = max(self.width() - sum(widths), 0)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + spare * (column == len(widths) - 1))

    def _fit_height(self) -> None:
        scrolls = self.horizontalHeader().length() > self.width()
        bar = self.horizontalScrollBar().sizeHint().height() if scrolls else 0
        header = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header + self.verticalHeader().length() + bar)


def copy_table(table: TableBlock) -> None:
    """As tab-separated text, which pastes into a spreadsheet or a word processor."""
    text = io.StringIO()
    csv.writer(text, "excel-tab").writerows(
        map(csv_cell, row) for row in (table.header, *table.rows)
    )
    QGuiApplication.clipboard().setText(text.getvalue())


def _captioned(block: TableBlock | FigureBlock) -> str:
    return f"{block.label}. {block.caption}" if block.label else block.caption


def _prose(paragraph: Paragraph) -> QLabel:
    pieces = [f"<b>{html.escape(paragraph.lead)}.</b> "] if paragraph.lead else []
    for kind, piece in runs(paragraph.text, set()):
        around = '<i style="color: #e6b85c">{}</i>' if kind == "gap" else "{}"
        pieces.append(around.format(html.escape(piece).replace("\n", "<br>")))
    widget = _text("".join(pieces), "alert" if paragraph.role == "note" else "")
    widget.setTextFormat(Qt.TextFormat.RichText)
    return widget


def _text(text: str, role: str) -> QLabel:
    widget = label(text, role)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget
