"""The rows of `bac.csv`: each image's figures, and the grades over its breast and exam."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from mammoreader.collection.account import LeftOut
from mammoreader.engines.bac.grading import Burden, greatest
from mammoreader.engines.cohort import Outcome
from mammoreader.imaging.file_kinds import ImageError, file_kind, reading
from mammoreader.imaging.names import read_name

_FIGURES = ("present", "area_mm2", "length_mm", "vessels", "grade")
COLUMNS = (
    "file",
    *_FIGURES,
    "breast_grade",
    "exam_grade",
    "exam",
    "laterality",
    "view",
    "spacing_mm",
    "mask",
    "segmentation",
    "error",
)


def table_rows(outcomes: list[Outcome], problems: list[LeftOut]) -> list[dict[str, Any]]:
    """A grade over views is left empty if one that might have raised it could not be measured."""
    exams: dict[str, list[tuple[str | None, Burden]]] = {}
    for outcome in outcomes:
        views = exams.setdefault(outcome.source.exam_key, [])
        if outcome.record and "burden" in outcome.record:
            views.append((outcome.source.laterality, Burden(**outcome.record["burden"])))
    missing = _missing_sides(outcomes, problems)
    numbers = {key: number for number, key in enumerate(exams, 1)}
    rows = []
    for outcome in outcomes:
        source = outcome.source
        row: dict[str, Any] = {
            "file": str(source.path),
            "exam": numbers[source.exam_key],
            "laterality": source.laterality,
            "view": source.view,
            "error": outcome.failure or None,
            **(outcome.record or {}),
        }
        if "burden" in row:
            burden, views = Burden(**row["burden"]), exams[source.exam_key]
            row |= {name: getattr(burden, name) for name in _FIGURES}
            lost = missing.get(source.exam_key, set())
            if not lost:
                row["exam_grade"] = greatest(each for _, each in views).grade
            if source.laterality and not lost & {source.laterality, None}:
                same_side = (each for side, each in views if side == source.laterality)
                row["breast_grade"] = greatest(same_side).grade
        rows.append(row)
    rows += [{"file": str(each.path), "error": each.cause} for each in problems]
    return [{column: row.get(column) for column in COLUMNS} for row in rows]


def _missing_sides(outcomes: list[Outcome], problems: list[LeftOut]) -> dict[str, set[str | None]]:
    """For each exam, the sides of its unmeasured views; None may be either."""
    damaged = {_study_of(each.path) or _named_exam(each.path) for each in problems} - {None}
    missing: dict[str, set[str | None]] = {}
    sources = (outcome.source for outcome in outcomes)
    routine = {(source.exam_key, source.laterality) for source in sources if not source.kinds}
    for outcome in outcomes:
        source = outcome.source
        # A special view is no loss beside a routine one of the same breast.
        spare = source.kinds and (source.exam_key, source.laterality) in routine
        if outcome.failure and source.frames == 1 and source.kind.is_for_reading and not spare:
            missing.setdefault(source.exam_key, set()).add(source.laterality)
        if damaged and (source.study_uid or _named_exam(source.path)) in damaged:
            missing.setdefault(source.exam_key, set()).add(None)
    return missing


def _study_of(path: Path) -> str | None:
    """The study of a damaged mammogram, if that much of its header is left."""
    from pydicom import dcmread

    from mammoreader.imaging.dicom_facts import is_for_processing, text

    with suppress(ImageError), reading(path):
        if file_kind(path) == "DICOM":
            header = dcmread(path, stop_before_pixels=True, force=True)
            if text(header, "Modality") == "MG" and not is_for_processing(header):
                return text(header, "StudyInstanceUID")
    return None


def _named_exam(path: Path) -> Path | None:
    name = read_name(path.stem)
    return path.parent / (name.patient or name.rest) if name.laterality and name.view else None
