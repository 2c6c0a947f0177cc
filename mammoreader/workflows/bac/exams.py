"""`bac list`, `confirm`, `report` and `table`: the worklist without its window."""

from pathlib import Path
from typing import Any

from mammoreader.collection.assembly import Collection
from mammoreader.collection.files import Paths, as_paths
from mammoreader.collection.patients import Exam
from mammoreader.collection.reading import browse_collection
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.writing import write_csv, write_workbook
from mammoreader.worklist.exam_choice import one_exam
from mammoreader.worklist.exam_table import COLUMNS, confirmed_rows, damaged_row, exam_row
from mammoreader.worklist.records import ExamResult
from mammoreader.worklist.review import Review
from mammoreader.worklist.views import unclaimed_damage
from mammoreader.worklist.worklist import Worklist


def bac_worklist(
    paths: Paths,
    *,
    spacing_mm: float | None = None,
    model: str | Path | None = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """A row for each exam, and for each damaged file of none of them.

    Images are measured once, and the window then has them at hand.
    """
    worklist = Worklist(model, spacing_mm)
    worklist.take(listing := _listing(paths, progress))
    _measure(worklist, list(worklist.exams), progress)
    rows = [exam_row(worklist.result(exam)) for exam in worklist.exams]
    return [*rows, *map(damaged_row, unclaimed_damage(listing))]


def confirm_bac(
    exam: Paths,
    grade: int,
    by: str,
    *,
    patient: str | None = None,
    date: str | None = None,
    spacing_mm: float | None = None,
    model: str | Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Record that the clinician `by` confirms this grade and the outlines as they stand."""
    worklist = Worklist(model, spacing_mm)
    worklist.take(_listing(exam, progress))
    result = _one_result(worklist, patient, date, progress)
    return exam_row(Review(worklist, result.exam).confirm(by, grade))


def write_bac_report(
    exam: Paths,
    out: str | Path,
    *,
    dicom: str | Path | None = None,
    patient: str | None = None,
    date: str | None = None,
    spacing_mm: float | None = None,
    model: str | Path | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write one exam's page as PDF, and into the folder `dicom` its report and Segmentations.

    Of several exams, `patient` (an ID or accession number) and `date` choose one; without a date
    it is her current exam. Returns its row.
    """
    from mammoreader.worklist.page import write_page

    out = Path(out)
    if out.suffix.lower() != ".pdf":
        raise UserError(f"{out}: the page is written as PDF, so end its name in .pdf.")
    refuse_existing(out, force)
    worklist = Worklist(model, spacing_mm)
    worklist.take(_listing(exam, progress))
    result = _one_result(worklist, patient, date, progress)
    if dicom:
        from mammoreader.worklist.dicom_files import write_exam

        write_exam(result, Path(dicom))
    write_page(result, worklist.prior(result.exam), out, force)
    return exam_row(result)


def write_bac_table(
    out: str | Path, *, force: bool = False, progress: Progress = silent
) -> list[dict[str, Any]]:
    """Write every exam that was confirmed with this data folder, as CSV or xlsx. Returns them."""
    out = Path(out)
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"{out}: end the table's name in .csv or .xlsx.")
    progress("Reading confirmed exams", 0, 0)
    rows = confirmed_rows()
    cells = [[row[column] for column in COLUMNS] for row in rows]
    with new_file(out, force) as scratch:
        if out.suffix.lower() == ".csv":
            write_csv(scratch, COLUMNS, cells)
        else:
            write_workbook(scratch, {"Confirmed exams": (COLUMNS, cells)})
    return rows


def _listing(paths: Paths, progress: Progress) -> Collection:
    given = as_paths(paths)
    if missing := [path for path in given if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist.")
    listing = browse_collection(given, progress)
    if not listing.exams:
        cause = f" {listing.unreadable[0]}." if listing.unreadable else ""
        raise UserError(f"There are no images in {', '.join(map(str, given))}.{cause}")
    return listing


def _measure(worklist: Worklist, exams: list[Exam], progress: Progress) -> None:
    waiting = [source for exam in exams for source in worklist.waiting(exam)]
    list(in_parallel(worklist.measure_view, waiting, "Finding arterial calcification", progress))


def _one_result(
    worklist: Worklist, patient: str | None, date: str | None, progress: Progress
) -> ExamResult:
    exam = one_exam(worklist, patient, date)
    _measure(worklist, [exam, *worklist.earlier_exams(exam)[:1]], progress)
    result = worklist.result(exam)
    if not result.marks:
        view = result.views[0]
        raise UserError(f"{view.source.path} is not measured, because {view.refusal_with_way_out}.")
    return result
