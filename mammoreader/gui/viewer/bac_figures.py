"""The panel's read-outs: the table of figures, and the grade with its sentence."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from mammoreader.engines.bac.corrections import save_grade, saved_grade
from mammoreader.engines.bac.grading import GRADES, Burden, greatest, report_sentence
from mammoreader.gui.viewer.bac_exam import ExamReviews
from mammoreader.gui.widgets import button, label

_HEADINGS = ("", "Area\nmm²", "Length\nmm", "Vessels", "Grade")
_BREASTS = {"R": "Right breast", "L": "Left breast"}


class FigureTable(QWidget):
    """A row for each view, breast and the patient. `rows` holds what is shown."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(0, 1)
        self.setToolTip("Area and length. A breast or patient shows the largest of its views.")
        self.rows: list[tuple[str, ...]] = []

    def show_exam(self, exam: ExamReviews) -> None:
        rows: list[tuple[tuple[str, ...], str]] = [(_HEADINGS, "muted")]
        for entry in exam.entries:
            if entry.review:
                name = entry.name + (" (edited)" if entry.review.corrected else "")
                rows.append(((name, *_figures(entry.review.current.burden)), ""))
            else:
                rows.append(((entry.name, "not measured" if entry.refusal else "…"), "muted"))
        if exam.settled and len(exam.reviews) > 1:
            sides = exam.by_breast()
            rows += [((_BREASTS[s], *_figures(sides[s])), "heading") for s in "RL" if s in sides]
            rows.append((("Patient", *_figures(greatest(sides.values()))), "heading"))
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


def _figures(burden: Burden) -> tuple[str, ...]:
    if not burden.present:
        return "none", "–", "0", "0"
    area, length = f"{burden.area_mm2:.1f}", f"{burden.length_mm:.0f}"
    return area, length, str(burden.vessels), str(burden.grade)


class GradeBox(QWidget):
    """The suggested grade. There is no sentence until a clinician has chosen one."""

    def __init__(self, exam: ExamReviews) -> None:
        super().__init__()
        self._exam = exam
        self.suggestion = label()
        self.sentence = label()
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy = button("Copy the sentence", self._copy)
        self.grades = QButtonGroup(self)
        self.grades.setExclusive(False)
        self.grades.idClicked.connect(self._choose)
        choices = QHBoxLayout()
        choices.addWidget(label("Confirm", "muted"))
        for grade, meaning in enumerate(GRADES):
            choice = button(str(grade), lambda: None)
            choice.setCheckable(True)
            choice.setToolTip(meaning.capitalize())
            self.grades.addButton(choice, grade)
            choices.addWidget(choice, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.suggestion)
        column.addLayout(choices)
        column.addWidget(self.sentence)
        column.addWidget(self.copy)

    def withdraw(self) -> None:
        """A confirmation does not outlive the marks that it was given for."""
        save_grade(self._keys(), None)

    def refresh(self) -> None:
        self.setVisible(self._exam.settled)
        patient = greatest(self._exam.by_breast().values())
        self.suggestion.setText(f"Suggested grade {patient.grade}: {patient.reason}.")
        grade, sentence = saved_grade(self._keys()) if self._exam.settled else (None, "")
        for choice in self.grades.buttons():
            choice.setChecked(self.grades.id(choice) == grade)
        self.sentence.setText(sentence)
        for widget in (self.sentence, self.copy):
            widget.setVisible(grade is not None)

    def _keys(self) -> list[str]:
        return [review.key for review in self._exam.reviews]

    def _choose(self, grade: int) -> None:
        confirmed = grade if self.grades.button(grade).isChecked() else None
        try:
            save_grade(self._keys(), confirmed, report_sentence(grade, self._exam.by_breast()))
        finally:  # A grade that could not be saved must not look confirmed.
            self.refresh()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.sentence.text())
