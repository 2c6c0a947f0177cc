"""The end of `bac run`: clinicians' results in the model's place, DICOM files, and the rows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from mammoreader.collection.assembly import Collection
from mammoreader.engines.bac.corrections import write_mask
from mammoreader.engines.cohort import Outcome
from mammoreader.engines.journal import ResultJournal
from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress, tracked
from mammoreader.worklist.cohort_table import COLUMNS, image_row
from mammoreader.worklist.measuring import Measured
from mammoreader.worklist.records import ExamResult, View
from mammoreader.worklist.results import exam_result, view_of
from mammoreader.worklist.views import exam_gaps, is_copy

Row = dict[str, Any]


class CohortFiles:
    """It notes what each file holds, so that a later run rewrites only those that are outdated."""

    def __init__(
        self,
        out: Path,
        stems: Mapping[ImageSource, str],
        dicom_seg: bool,
        dicom_sr: bool,
        model_only: bool,
    ) -> None:
        self._out, self._stems, self._model_only = out, stems, model_only
        self._wanted = {"segmentation": dicom_seg, "report": dicom_sr}
        self._written = ResultJournal(out / ".bac-files.jsonl", None, False, "other files")

    def finish(
        self, listing: Collection, outcomes: Mapping[ImageSource, Outcome], progress: Progress
    ) -> list[Row]:
        gaps, rows = exam_gaps(listing), {}
        exams = [exam for exam in listing.exams if any(each in outcomes for each in exam.sources)]
        order = {source: number for number, source in enumerate(outcomes)}
        exams.sort(key=lambda exam: min(order.get(each, len(order)) for each in exam.sources))
        for number, exam in enumerate(tracked(exams, "Writing results", progress), 1):
            own = {each: outcomes[each] for each in exam.sources if each in outcomes}
            known = {source: self._view(source, outcome) for source, outcome in own.items()}
            result = exam_result(exam, known, gaps.get(exam.key, ()), self._model_only)
            for source, outcome in own.items():
                told = result if result.view_of(source) else _with_copy(result, source)
                view = told.view_of(source) or known[source]
                files = self._write(told, view, outcome) if view.marks else _failure(view, outcome)
                rows[source] = image_row(told, number, source) | files
        unread = [{"file": str(it.path), "error": it.cause} for it in listing.unreadable]
        return [*(rows[each] for each in outcomes), *(dict.fromkeys(COLUMNS) | it for it in unread)]

    def _view(self, source: ImageSource, outcome: Outcome) -> View:
        if outcome.record is None:
            cause = outcome.failure.removeprefix(f"{outcome.source.path}: ")
            return View(source, refusal=cause.removesuffix("."))
        return view_of(source, _measured(outcome), self._model_only)

    def _write(self, result: ExamResult, view: View, outcome: Outcome) -> Row:
        assert view.marks
        stem, models = self._stems[view.source], _measured(outcome).mask
        mask = f"{stem}.png"
        held = self._written.results.get(mask, "")
        wanted = "" if view.marks.mask == models else result.fingerprint
        if wanted != (held if outcome.resumed else ""):
            write_mask(self._out / mask, view.marks.mask.pixels(view.source.shape))
        if wanted != held:
            self._written.add(mask, wanted)
        return {
            "mask": mask,
            **(self._dicom(result, view, stem) if view.source.instance_uid else {}),
        }

    def _dicom(self, result: ExamResult, view: View, stem: str) -> Row:
        names = {"segmentation": f"{stem}.seg.dcm", "report": f"{stem}.sr.dcm"}
        paths = {kind: self._out / name for kind, name in names.items()}
        asked = {kind: path for kind, path in paths.items() if self._wanted[kind]}
        if not asked and not any(path.exists() for path in paths.values()):
            return {}
        if self._written.results.get(names["report"]) != result.fingerprint:
            for path in paths.values():  # Asked for or not, an outdated result must not lie about.
                path.unlink(missing_ok=True)
        if not all(path.exists() for path in asked.values()):
            from mammoreader.worklist.dicom_files import write_view

            try:
                write_view(result, view, asked.get("segmentation"), asked.get("report"))
            except UserError as error:
                cause = str(error).replace(str(view.source.path), "it").removesuffix(".")
                return {"error": f"no {' or '.join(asked)} was written: {cause}"}
            self._written.add(names["report"], result.fingerprint)
        return {kind: names[kind] for kind in asked}


def _with_copy(result: ExamResult, copy: ImageSource) -> ExamResult:
    """A second file of one image stands in for the first."""
    views = (
        replace(view, source=copy) if is_copy(copy, view.source) else view for view in result.views
    )
    return replace(result, views=tuple(views))


def _failure(view: View, outcome: Outcome) -> Row:
    if outcome.record is None:
        return {"error": f"{view.refusal}."}
    return {"error": f"not measured, because {view.refusal_with_way_out}"}


def _measured(outcome: Outcome) -> Measured:
    assert outcome.record
    return msgspec.convert(outcome.record["measured"], Measured)
