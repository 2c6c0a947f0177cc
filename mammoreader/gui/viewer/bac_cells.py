"""What the list of patients shows of each exam's arterial calcification."""

from mammoreader.collection.patients import Exam
from mammoreader.gui.viewer.patient_rows import Cell
from mammoreader.worklist.worklist import Worklist

TITLES = ("Arterial grade", "Confirmation")


def exam_cells(worklist: Worklist, exam: Exam) -> tuple[Cell, Cell]:
    """In order, the worst grade comes first, and the exams that are still to be confirmed."""
    if worklist.waiting(exam):
        return Cell("Measuring…", (1, 0)), Cell("", 1)
    result = worklist.result(exam)
    if result.total is None:
        return Cell("No arterial grade", (2, 0)), Cell(result.status, 2, "alert")
    order = -(result.grade or 0), -result.total.area_mm2 - 0.001 * result.doubts
    grade = Cell(f"Arterial grade {result.grade}{'?' if result.doubts else ''}", order)
    return grade, Cell("confirmed", 3, "done") if result.confirmation else Cell("unconfirmed", 0)
