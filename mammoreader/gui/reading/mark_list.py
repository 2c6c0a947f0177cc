"""A row for each mark. The selected one's questions stand below the list."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from mammoreader.gui.reading.answer_sheet import AnswerSheet
from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.widgets import label
from mammoreader.study.answer_words import mark_words
from mammoreader.study.questions import Question


class MarkList(QWidget):
    selected = Signal(int)
    removed = Signal(int)
    link_asked = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._question = question
        self.titles: Mapping[int, str] = {}
        """What each image is called, by its slot."""
        self._hint = label(_how_to_mark(question), "muted")
        self._marks: list[int] = []
        self.rows: list[tuple[QPushButton, QPushButton]] = []
        """The buttons that select and that remove each mark. Rows are reused."""
        self.link = key_button("F7", "Same lesion as another mark", self.link_asked.emit)
        self.link.setCheckable(True)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._column.addWidget(label(f"{question.text} (optional)", "heading"))
        self._column.addWidget(self._hint)
        self._column.addWidget(self.link)

    def draw(self, sheet: AnswerSheet) -> None:
        self.setVisible(sheet.takes_marks())
        self._marks = list(sheet.shapes)
        self._hint.setVisible(not self._marks)
        self.link.setVisible(bool(sheet.linkable()))
        self.link.setChecked(bool(sheet.selected and sheet.mark(sheet.selected).link))
        while len(self.rows) < len(self._marks):
            self._add_row()
        for place, row in enumerate(self.rows):
            for widget in row:
                widget.setVisible(place < len(self._marks))
        unfinished = {entry.mark for entry in sheet.unsettled()}
        for (select, _), (mark, number) in zip(self.rows, sheet.numbers().items(), strict=False):
            words = (
                "to answer" if mark in unfinished else mark_words(self._question, sheet.mark(mark))
            )
            parts = filter(None, (self.titles.get(sheet.shapes[mark].slot), words))
            select.setText(f"#{number}  {' · '.join(parts)}".replace("&", "&&"))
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
        self._column.insertLayout(self._column.indexOf(self.link), row)
        self.rows.append((select, remove))


def _how_to_mark(question: Question) -> str:
    first, *others = question.drawn_as
    ways = {"point": "Click a lesion to mark it.", "line": "Drag along a lesion to measure it."}
    way = ways.get(
        first, f"Drag to draw {'an' if first == 'outline' else 'a'} {first} on a lesion."
    )
    return f"{way} The toolbar has the other shapes." if others else way
