"""The panel's read-outs: the table of figures, and the grade with its sentence."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from mammoreader.engines.bac.grading import GRADES
from mammoreader.gui.widgets import button, label
from mammoreader.worklist import store
from mammoreader.worklist.figures import HEADINGS
from mammoreader.worklist.records import ExamResult

_HEADINGS = ("", *(heading.replace(", ", "\n") for heading in HEADINGS))


class FigureTable(QWidget):
    """A row for each view, breast and the patient. `rows` holds what is shown."""

    def __init__(self, discreet: Callable[[str], str]) -> None:
        super().__init__()
        self._discreet = discreet
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(0, 1)
        self.setToolTip("A breast has the largest of its views, and the patient the sum of both.")
        self.rows: list[tuple[str, ...]] = []

    def show_exam(self, result: ExamResult | None, with_totals: bool) -> None:
        rows: list[tuple[tuple[str, ...], str]] = [(_HEADINGS, "muted")]
        for view in result.views if result else ():
            if result and view.marks:
                name = self._discreet(view.name) + (" (edited)" if view.marks.corrected else "")
                rows.append(((name, *result.figures[view.source].cells()), ""))
            else:
                state = "not measured" if view.refusal else "…"
                rows.append(((self._discreet(view.name), state), "muted"))
        if result and with_totals and len(result.marks) > 1:
            rows += [((name, *it.cells()), "heading") for name, it in result.totals().items()]
        if self.rows != (cells := [cells for cells, _ in rows]):
            self.rows = cells
            self._fill(rows)

    def _fill(self, rows: list[tuple[tuple[str, ...], str]]) -> None:
        for old in self.findChildren(QLabel):
            old.setParent(None)
        for row, (cells, role) in enumerate(rows):
            for column, text in enumerate(cells):
                cell = label(text, role)
                cell.setWordWrap(False)
                cell.setMinimumWidth(1 if column == 0 else 54)
                span = len(_HEADINGS) - column if column == len(cells) - 1 else 1
                if column:
                    cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self._grid.addWidget(cell, row, column, 1, span)


class GradeBox(QWidget):
    """The suggested grade. There is no sentence until a clinician has confirmed one."""

    def __init__(
        self, choose: Callable[[int], None], go_on: Callable[[], None], copy: Callable[[], None]
    ) -> None:
        super().__init__()
        self.suggestion, self.sentence = label(), label()
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy = button("Copy", copy)
        self.copy.setToolTip("Copy the sentence (Ctrl+C)")
        self.next = button("", go_on, "primary")
        self.name = QLineEdit(store.clinician(), placeholderText="Your name", maxLength=60)
        self.name.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.name.setToolTip("Who confirms. This name goes into the record.")
        self.name.editingFinished.connect(lambda: store.remember_clinician(self.name.text()))
        self.grades = QButtonGroup(self)
        self.grades.setExclusive(False)
        self.grades.idClicked.connect(choose)
        choices = QHBoxLayout()
        choices.setSpacing(4)
        for grade, meaning in enumerate(GRADES):
            choice = button(str(grade), lambda: None)
            choice.setCheckable(True)
            choice.setToolTip(f"Confirm grade {grade}: {meaning} (Ctrl+{grade})")
            self.grades.addButton(choice, grade)
            choices.addWidget(choice)
        choices.addWidget(label("by", "muted"))
        choices.addWidget(self.name, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(choices)
        column.addWidget(self.next)
        column.addWidget(self.suggestion)

    def show_exam(self, result: ExamResult | None) -> None:
        """None while there is no exam that can be graded."""
        confirmation = result.confirmation if result else None
        self.setVisible(result is not None)
        for choice in self.grades.buttons():
            choice.setChecked(bool(confirmation and confirmation.grade == self.grades.id(choice)))
        self.copy.setEnabled(bool(confirmation))
        if result is None:
            return
        burdens = (marks.burden for marks in result.marks)
        worst = max(burdens, key=lambda burden: (burden.grade, burden.coarse_vessels))
        suggestion = f"Suggested grade {worst.grade}: {worst.reason}."
        self.suggestion.setText(f"{confirmation.statement}." if confirmation else suggestion)
        self.suggestion.setStyleSheet("color: #7fd69a" if confirmation else "")
        step = "Next exam" if confirmation else f"Confirm grade {worst.grade} and go on"
        self.next.setText(f"{step}  (Enter)")
