"""A row for each mark. The selected one's questions stand below the list."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from mammoreader.gui.reading.answer_sheet import AnswerSheet
from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.widgets import label
from mammoreader.study.marks import Mark
from mammoreader.study.questions import Question


class MarkList(QWidget):
    selected = Signal(int)
    removed = Signal(int)

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._hint = label("Click a lesion to mark it, then rate the mark.", "muted")
        self._marks: list[int] = []
        self.rows: list[tuple[QPushButton, QPushButton]] = []
        """The buttons that select and that remove each mark. Rows are reused."""
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._column.addWidget(label(f"{question.text} (optional)", "heading"))
        self._column.addWidget(self._hint)

    def draw(self, sheet: AnswerSheet) -> None:
        self.setVisible(sheet.takes_marks())
        self._marks = list(sheet.shapes)
        self._hint.setVisible(not self._marks)
        while len(self.rows) < len(self._marks):
            self._add_row()
        for place, row in enumerate(self.rows):
            for widget in row:
                widget.setVisible(place < len(self._marks))
        for place, mark in enumerate(self._marks):
            select, _ = self.rows[place]
            select.setText(f"{place + 1}   {_summary(sheet.mark(mark))}")
            select.setChecked(mark == sheet.selected)

    def _add_row(self) -> None:
        place = len(self.rows)
        select = key_button("", "", lambda: self.selected.emit(self._marks[place]))
        select.setCheckable(True)
        select.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        remove = key_button("", "Remove", lambda: self.removed.emit(self._marks[place]), "quiet")
        row = QHBoxLayout()
        row.addWidget(select, 1)
        row.addWidget(remove)
        self._column.addLayout(row)
        self.rows.append((select, remove))


def _summary(mark: Mark) -> str:
    return "Not rated yet" if mark.rating is None else f"Rated {mark.rating:g}"
