"""The rows of `bac.csv`: each image's figures, and those of its breast and exam."""

from typing import Any

from mammoreader.imaging.sources import ImageSource
from mammoreader.worklist.records import ExamResult

COLUMNS = (
    *("file", "present", "area_mm2", "length_mm", "vessels", "grade", "breast_grade", "exam_grade"),
    *("exam", "laterality", "view", "spacing_mm", "mask", "segmentation", "error", "report"),
    *("status", "confirmed_by", "corrected", "doubtful", "breast_area_mm2", "exam_area_mm2"),
)


def image_row(result: ExamResult, number: int, source: ImageSource) -> dict[str, Any]:
    """All but the files written and the error. `number` is the exam's."""
    row: dict[str, Any] = dict.fromkeys(COLUMNS)
    row |= {"file": str(source.path), "exam": number}
    row |= {"laterality": source.laterality, "view": source.view}
    view = result.view_of(source)
    if not (view and view.marks):
        return row
    figures = result.figures[view.source]
    row |= {
        "present": figures.present if figures.is_outlined else None,
        "grade": figures.grade,
        "spacing_mm": max(view.marks.spacing_mm),
        "status": result.confirmation.status if result.confirmation else "unconfirmed",
        "confirmed_by": (result.confirmation and result.confirmation.by) or None,
        "corrected": view.marks.corrected,
        "doubtful": len(view.doubts),
    }
    if figures.is_outlined:
        row |= {name: getattr(figures, name) for name in ("area_mm2", "length_mm", "vessels")}
    side = view.marks.laterality
    for name, part in (
        ("breast", result.breasts.get(side) if side else None),
        ("exam", result.total),
    ):
        if part:
            row[f"{name}_grade"] = part.grade
            row[f"{name}_area_mm2"] = part.area_mm2 if part.is_outlined else None
    return row
