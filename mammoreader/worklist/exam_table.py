"""Exams as the rows of a table: those of a worklist, or all that were ever confirmed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mammoreader.collection.account import LeftOut
from mammoreader.worklist import store
from mammoreader.worklist.figures import Figures, of_patient
from mammoreader.worklist.records import Confirmation, ExamResult, Subject
from mammoreader.worklist.sentences import summary

_FIGURES = ("area_mm2", "length_mm", "vessels")
COLUMNS = (
    *("patient", "name", "birth_date", "date", "accession", "study_uid"),
    *("grade", "status", "confirmed_by", "confirmed_at"),
    *_FIGURES,
    *(f"{side}_{name}" for side in ("right", "left") for name in ("grade", *_FIGURES)),
    *("views", "corrected", "sentence"),
)
Row = dict[str, Any]


def confirmed_rows() -> list[Row]:
    """In the order of the exams' dates."""
    rows = map(_confirmed_row, store.confirmations())
    return sorted(rows, key=lambda row: (row["date"] or "", row["confirmed_at"] or ""))


def exam_row(result: ExamResult) -> Row:
    """With `doubtful`, the number of segments that await a decision, and the exam's `files`."""
    if result.confirmation:
        row = _confirmed_row(result.confirmation)
    else:
        row = _row(result.subject, result.breasts, result.total) | {
            "grade": result.grade,
            "status": result.status,
            "views": len(result.marks),
            "corrected": any(marks.corrected for marks in result.marks),
            "sentence": summary(result),
        }
    files = [str(source.path) for source in result.exam.sources]
    return row | {"doubtful": result.doubts, "files": files}


def damaged_row(damaged: LeftOut) -> Row:
    """For a file that can be given to no exam."""
    return dict.fromkeys(COLUMNS) | {
        "patient": damaged.path.name,
        "status": "not measured",
        "views": 0,
        "sentence": f"{damaged.path} is of no exam in the list, and {damaged.cause}.",
        "doubtful": 0,
        "files": [str(damaged.path)],
    }


def _confirmed_row(confirmation: Confirmation) -> Row:
    breasts = confirmation.breasts if confirmation.time else {}
    total = replace(of_patient(breasts), grade=confirmation.grade) if breasts else None
    return _row(confirmation.subject, breasts, total) | {
        "grade": confirmation.grade,
        "status": confirmation.status,
        "confirmed_by": confirmation.by or None,
        "confirmed_at": confirmation.time.isoformat() if confirmation.time else None,
        "views": len(confirmation.views),
        "corrected": any(marks.corrected for marks in confirmation.views),
        "sentence": confirmation.sentence,
    }


def _row(subject: Subject, breasts: Mapping[str | None, Figures], total: Figures | None) -> Row:
    row: Row = {name: getattr(subject, name, None) or None for name in COLUMNS}
    for prefix, figures in (("", total), ("right_", breasts.get("R")), ("left_", breasts.get("L"))):
        if figures:
            row[f"{prefix}grade"] = figures.grade
        if figures and figures.is_outlined:
            row |= {prefix + name: round(getattr(figures, name), 2) for name in _FIGURES}
    return row
