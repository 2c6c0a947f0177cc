"""Writing an exam's result as DICOM files."""

import threading
import warnings
from collections.abc import Callable
from pathlib import Path

from pydicom.dataset import Dataset

from mammoreader.errors import UserError
from mammoreader.imaging.dicom_derived import save_derived, steady_uid
from mammoreader.worklist.dicom_report import structured_report
from mammoreader.worklist.dicom_segmentation import segmentation
from mammoreader.worklist.records import ExamResult, View

_ONE_AT_A_TIME = threading.Lock()  # The warnings' filters are the whole process's.


def write_exam(result: ExamResult, folder: Path) -> list[Path]:
    """A Segmentation for each view, and one report of them all.

    The files are named after the image and the study, so that a changed result takes the place of
    the outdated one, which would else be sent along with it.
    """
    views = [view for view in result.views if view.marks]
    if picture := next((view for view in views if not view.source.instance_uid), None):
        raise UserError(f"{picture.source.path} is not DICOM, so no DICOM object can refer to it.")
    drawn = {view.source: _made(view, segmentation, result, view) for view in views}
    report = _made(views[0], structured_report, result, views, drawn)
    exam = result.subject.patient, report.StudyInstanceUID, result.subject.date
    files = {
        folder / f"{steady_uid(exam, source.instance_uid, source.view_label)}.seg.dcm": dataset
        for source, dataset in drawn.items()
    }
    files[folder / f"{steady_uid(exam)}.sr.dcm"] = report
    for path, dataset in files.items():
        save_derived(dataset, path)
    return list(files)


def write_view(result: ExamResult, view: View, outlines: Path | None, report: Path | None) -> None:
    """One image's Segmentation, its report, or both."""
    drawn = {view.source: _made(view, segmentation, result, view)} if outlines else {}
    told = _made(view, structured_report, result, [view], drawn) if report else None
    if outlines:
        save_derived(drawn[view.source], outlines)
    if report and told:
        save_derived(told, report)


def _made(view: View, make: Callable[..., Dataset], *arguments: object) -> Dataset:
    with _ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # highdicom quotes patient names that it finds odd.
        try:
            return make(*arguments)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"has a header that no DICOM object can be made from ({error})"
            raise UserError(f"{view.source.path} {cause}.") from error
