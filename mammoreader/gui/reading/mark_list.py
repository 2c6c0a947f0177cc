"""A row for each mark. The selected one's questions stand below the list."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from mammoreader.gui.reading.answer_sheet import AnswerSheet
from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.reading.option_button import OptionButton
from mammoreader.gui.widgets import label
from mammoreader.imaging.shapes import Shape
from mammoreader.study.answer_words import mark_words
from mammoreader.study.questions import Question
from mammoreader.workstation.reshaping import Tool

_HOW_TO_MARK: dict[Tool | None, str] = {
    "point": "Click a lesion to mark it.",
    "circle": "Drag from the middle of a lesion to draw a circle.",
    "box": "Drag to draw a box on a lesion.",
    "outline": "Drag around a lesion to outline it.",
    "line": "Drag along a lesion to measure it.",
    None: "To mark a lesion, take a shape from the toolbar.",
}


class MarkList(QWidget):
    selected = Signal(int)
    removed = Signal(int)
    link_asked = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._question = question
        self.titles: Mapping[int, str] = {}
        """What each image is called, by its slot."""
        self.stacks: Collection[int] = ()
        self._hint = label("", "muted")
        self.explain(question.drawn_as[0])
        self._marks: list[int] = []
        self.rows: list[tuple[OptionButton, QPushButton]] = []
        """The buttons that select and that remove each mark. Rows are reused."""
        self.link = key_button("F7", "Same lesion as another mark", self.link_asked.emit)
        self.link.setCheckable(True)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._column.addWidget(label(f"{question.text} (optional)", "heading"))
        self._column.addWidget(self._hint)
        self._column.addWidget(self.link)

    def explain(self, in_hand: Tool | None) -> None:
        way = _HOW_TO_MARK[in_hand]
        has_others = in_hand and len(self._question.drawn_as) > 1
        self._hint.setText(f"{way} The toolbar has the other shapes." if has_others else way)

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
            parts = filter(None, (self._place_of(sheet.shapes[mark]), words))
            select.set_words(f"#{number}  {' · '.join(parts)}")
            select.setChecked(mark == sheet.selected)

    def _place_of(self, shape: Shape) -> str:
        title = self.titles.get(shape.slot, "")
        return f"{title} frame {shape.frame + 1}" if shape.slot in self.stacks else title

    def _add_row(self) -> None:
        place = len(self.rows)
        select = OptionButton("", "")
        select.clicked.connect(lambda: self.selected.emit(self._marks[place]))
        remove = key_button("", "Remove", lambda: self.removed.emit(self._marks[place]), "quiet")
        row = QHBoxLayout()
        row.addWidget(select, 1)
        row.addWidget(remove)
        self._column.insertLayout(self._column.indexOf(self.link), row)
        self.rows.append((select, remove))
