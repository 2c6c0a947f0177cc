"""A list of exams, each measured once, and the confirming of them."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import Exam, Role
from mammoreader.engines.bac import corrections
from mammoreader.engines.bac.finding import SPACINGS_MM
from mammoreader.engines.bac.grading import GRADES
from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.image_kinds import view_label
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource, read_source
from mammoreader.phrases import listed
from mammoreader.progress import Progress, silent, tracked
from mammoreader.worklist import store
from mammoreader.worklist.change import Prior
from mammoreader.worklist.measuring import Measured, measure_image, model_mark
from mammoreader.worklist.records import Confirmation, ExamResult, Gap, View
from mammoreader.worklist.results import exam_result, view_of
from mammoreader.worklist.sentences import confirmed_sentence
from mammoreader.worklist.views import exam_gaps, routine_views

_LONGEST_NAME = 60  # DICOM holds 64


class Worklist:
    """One thread may measure while another reads results and confirms them.

    `spacing_mm` serves the images that state none.
    """

    def __init__(self, model: str | Path | None = None, spacing_mm: float | None = None) -> None:
        check_spacing(spacing_mm)
        self.model, self.spacing_mm = Path(model) if model else None, spacing_mm
        self.exams: tuple[Exam, ...] = ()
        self._model_mark = model_mark(self.model)
        self._others: dict[str, tuple[Exam, ...]] = {}
        self._gaps: dict[str, list[Gap]] = {}
        self._measured: dict[Path, Measured] = {}
        self._stamps: dict[Path, Path | None] = {}
        self._views: dict[Path, View] = {}
        self._results: dict[str, ExamResult] = {}
        self._watches: dict[str, store.Watch] = {}
        self._lock = threading.RLock()

    def take(self, collection: Collection) -> None:
        """List these exams, in place of any others."""
        gaps = exam_gaps(collection)
        with self._lock:
            self.forget_changed(image.source for image in collection.images)
            self.exams, self._gaps, self._results = collection.exams, gaps, {}
            self._others = {e.key: each.exams for each in collection.patients for e in each.exams}

    def forget_changed(self, sources: Iterable[ImageSource]) -> bool:
        """Whether any file is no longer the one measured, as when the next disc reuses a name."""
        with self._lock:
            tried = (source for source in sources if source.path in self._views)
            changed = [each for each in tried if self._stamps.get(each.path) != self._stamp(each)]
            for source in changed:
                self._forget(source.path)
            return bool(changed)

    def result(self, exam: Exam) -> ExamResult:
        """As far as the exam has been measured, and as the record now stands: a second window or
        a command may have corrected, confirmed or withdrawn it."""
        with self._lock:
            if (watch := self._watches.get(exam.key)) and watch.has_changed:
                for source in filter(self.measured, exam.sources):
                    self.read_again(source)
            result = self._results.get(exam.key)
            if result is None or (result.exam is not exam and result.exam != exam):
                known = {each: view for each in exam.sources if (view := self._view(each))}
                result = exam_result(exam, known, self._gaps.get(exam.key, ()))
                keys = [marks.key for marks in result.marks]
                self._results[exam.key] = result
                self._watches[exam.key] = store.Watch(result.subject, keys)
            return result

    def measure(self, exam: Exam, progress: Progress = silent) -> ExamResult:
        for source in tracked(self.waiting(exam), "Finding arterial calcification", progress):
            self.measure_view(source)
        return self.result(exam)

    def waiting(self, exam: Exam) -> list[ImageSource]:
        return [source for source in routine_views(exam) if not self._view(source)]

    def measure_view(self, source: ImageSource) -> None:
        """The model runs only if its answer for this file is not in the store."""
        stamp = self._stamp(source)
        measured = store.kept_measurement(stamp, Measured) if stamp else None
        try:
            if not measured and read_source(source.path).instance_uid != source.instance_uid:
                raise ImageError(source.path, "its file was replaced after the folder was opened")
            while not (measured and measured.is_at_spacing(self.spacing_mm)):
                measured = measure_image(load(source), self.model, self.spacing_mm)
                if stamp:
                    store.keep_measurement(stamp, measured)
        except ImageError as error:
            self.refuse(source, error.cause)
            return
        with self._lock:
            self._measured[source.path], self._stamps[source.path] = measured, stamp
            self.read_again(source)

    def refuse(self, source: ImageSource, cause: str) -> None:
        with self._lock:
            self._measured.pop(source.path, None)
            self._views[source.path] = View(source, refusal=cause)
            self._stamps[source.path] = self._stamp(source)
            self._results.pop(source.exam_key, None)

    def measured(self, source: ImageSource) -> Measured | None:
        """The model's own answer."""
        return self._measured.get(source.path)

    def read_again(self, source: ImageSource) -> None:
        """Take in a change to what is stored of this image."""
        with self._lock:
            measured = self._measured[source.path]
            self._views[source.path] = view_of(source, measured)
            self._results.pop(source.exam_key, None)

    def set_spacing(self, exam: Exam, source: ImageSource, spacing_mm: float) -> None:
        """For an image that has been tried. It is kept, and the image is measured again."""
        measured, spacing = self._measured[source.path], (spacing_mm, spacing_mm)
        if measured.spacing_mm == spacing:
            return
        with self._lock:
            self.withdraw(exam)
            store.note(measured.key, spacing_mm=spacing)
            if (saved := corrections.saved_correction(measured.key)) is not None:
                corrections.save_correction(measured.key, source, saved, spacing)
            self._forget(source.path)

    def set_usual_spacing(self, spacing_mm: float) -> None:
        """Give it to every image that has none."""
        check_spacing(spacing_mm)
        with self._lock:
            self.spacing_mm = spacing_mm
            for path in [path for path, each in self._measured.items() if not each.spacing_mm]:
                self._forget(path)

    def confirm(self, exam: Exam, grade: int, by: str) -> ExamResult:
        """Record the outlines as they stand. `Review.confirm` is the whole of a clinician's act."""
        with self._lock:
            result = self.confirmable(exam, grade, by)
            for view in result.views:
                # So that the exam opens as confirmed without the spacing being given again.
                if view.marks and not self._measured[view.source.path].stated_mm:
                    store.note(view.marks.key, spacing_mm=view.marks.spacing_mm)
            plain = replace(result, confirmation=None)
            store.save_confirmation(
                Confirmation(
                    subject=result.subject,
                    grade=grade,
                    sentence=confirmed_sentence(plain, grade, self.prior(exam)),
                    views=tuple(result.marks),
                    by=" ".join(by.split()),
                    time=datetime.now().astimezone().replace(microsecond=0),
                )
            )
            self._results.pop(exam.key)
            return self.result(exam)

    def confirmable(self, exam: Exam, grade: int, by: str) -> ExamResult:
        if grade not in range(len(GRADES)):
            raise UserError(f"The grade must be 0, 1, 2 or 3, not {grade}.")
        if set(by) & set("\\="):
            raise UserError("DICOM cannot hold a name with = or \\ in it.")
        if not 0 < len(by.strip()) <= _LONGEST_NAME:
            raise UserError(
                f"Give the name of the clinician who confirms, in up to {_LONGEST_NAME} letters."
            )
        result = self.result(exam)
        if not result.whole:
            causes = "; ".join(gap.cause for gap in result.gaps) or "it is not yet measured"
            raise UserError(f"The exam of {result.subject.patient} cannot be graded: {causes}.")
        _refuse_a_part(result)
        return result

    def withdraw(self, exam: Exam) -> None:
        with self._lock:
            keys = [each.key for source in exam.sources if (each := self.measured(source))]
            corrections.discard_grades(keys)
            store.withdraw_confirmations(self.result(exam).subject, keys)
            self._results.pop(exam.key)

    def earlier_exams(self, exam: Exam) -> list[Exam]:
        """The same woman's listed screens before this one, the latest first."""
        earlier = [
            other
            for other in self._others.get(exam.key, ())
            if other.day and exam.day and other.day < exam.day and other.role is not Role.WORK_UP
        ]
        return sorted(earlier, key=lambda other: str(other.day), reverse=True)

    def prior(self, exam: Exam) -> Prior | None:
        """Her latest earlier exam with a grade: a listed one, or one confirmed on another day."""
        subject, found = self.result(exam).subject, []
        # A Patient ID alone, such as 1, may be another hospital's or another data set's.
        if subject.in_header and subject.date and (subject.name or subject.birth_date):
            for each in store.confirmations(subject):
                then = each.subject
                told = (then.name and subject.name) or (then.birth_date and subject.birth_date)
                if told and then.date and then.date < subject.date and then.is_same_woman(subject):
                    found.append(_confirmed_prior(then.date, each))
        for result in map(self.result, self.earlier_exams(exam)):
            if result.grade is not None and result.subject.is_same_woman(subject):
                date, confirmation = str(result.subject.date), result.confirmation
                unconfirmed = Prior(date, result.grade, result.breasts, False, len(result.marks))
                found.append(_confirmed_prior(date, confirmation) if confirmation else unconfirmed)
        return max(found, key=lambda it: (it.date, it.views, it.confirmed), default=None)

    def _stamp(self, source: ImageSource) -> Path | None:
        """Where the store keeps this file's measurement; None if the file is gone."""
        with suppress(OSError):
            return store.measurement_path(source, self._model_mark)
        return None

    def _forget(self, path: Path) -> None:
        self._measured.pop(path, None)
        self._results.pop(self._views.pop(path).source.exam_key, None)

    def _view(self, source: ImageSource) -> View | None:
        """A longer listing may have settled the image's side or patient since it was measured."""
        view = self._views.get(source.path)
        if view is None or view.source is source or view.source == source:
            return view
        with self._lock:
            if measured := self._measured.get(source.path):
                self._views[source.path] = view_of(source, measured)
            else:
                self._views[source.path] = replace(view, source=source)
            return self._views[source.path]


def check_spacing(spacing_mm: float | None) -> None:
    if spacing_mm is not None and not SPACINGS_MM[0] <= spacing_mm <= SPACINGS_MM[1]:
        raise UserError(f"The spacing must be {SPACINGS_MM[0]} to {SPACINGS_MM[1]} mm a pixel.")


def _refuse_a_part(result: ExamResult) -> None:
    """Some of its views must not stand in the record beside the whole exam, or in its place."""
    keys = [marks.key for marks in result.marks]
    for earlier in store.of_the_exam(result.subject, keys).values():
        if (
            earlier.time
            and not result.confirmation
            and (lost := earlier.views_beyond(result.marks))
        ):
            names = [view_label(each.laterality, each.view) or "another image" for each in lost]
            raise UserError(
                f"{earlier.by} has confirmed this exam as grade {earlier.grade} with "
                f"{listed(names)}, which these files lack. Open all its views together."
            )


def _confirmed_prior(date: str, confirmation: Confirmation) -> Prior:
    breasts = confirmation.breasts if confirmation.time else {}
    return Prior(date, confirmation.grade, breasts, True, len(confirmation.views))
