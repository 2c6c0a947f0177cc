"""The strip above the images: clinical information, and in a round the earlier answers."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QScrollArea, QVBoxLayout, QWidget

from mammoreader.gui.widgets import label
from mammoreader.imaging.annotations import READER_COLOURS, Annotation
from mammoreader.study.answer_words import mark_words, response_words
from mammoreader.study.marks import marks_of
from mammoreader.study.sitting import VisibleCase

_TALLEST = 150


class Briefing(QScrollArea):
    """It takes no room when it has nothing to tell, and scrolls when it has a great deal."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[QLabel] = []
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def tell(self, case: VisibleCase, width: int) -> None:
        told = "  ·  ".join(f"{name}: {value}" for name, value in case.clinical.items())
        self.lines = [label(told, "heading")] if told else []
        for earlier, colour in zip(case.earlier, cycle(READER_COLOURS)):
            line = label(
                f"{earlier.pseudonym}:  {response_words(case.questions, earlier.response)}"
            )
            line.setStyleSheet(f"color: {colour}")
            self.lines.append(line)
        if self.lines:
            self.setWidget(content := _column_of(self.lines))
            self.setFixedHeight(
                min(content.heightForWidth(width) + 2 * self.frameWidth(), _TALLEST)
            )
        self.setVisible(bool(self.lines))


def earlier_marks(case: VisibleCase) -> Iterator[Annotation]:
    """In the colours of their readers' lines."""
    for question in (each for each in case.questions if each.kind == "marks"):
        for earlier, colour in zip(case.earlier, cycle(READER_COLOURS)):
            for mark in marks_of(earlier.response.answers.get(question.id)):
                words = filter(None, (earlier.pseudonym, mark_words(question, mark)))
                yield Annotation(mark.shape, ": ".join(words), colour)


def _column_of(lines: Sequence[QLabel]) -> QWidget:
    content = QWidget()
    column = QVBoxLayout(content)
    column.setContentsMargins(12, 6, 12, 6)
    column.setSpacing(2)
    for line in lines:
        column.addWidget(line)
    return content
