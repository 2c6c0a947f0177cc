"""Putting an exam's result together: the model's answers, under all that clinicians have said."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec
import numpy as np

from mammoreader.collection.patients import Exam
from mammoreader.engines.bac import corrections
from mammoreader.engines.bac.finding import measure_bac
from mammoreader.engines.bac.grading import Burden
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.loading import load
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import ImageSource
from mammoreader.worklist import store
from mammoreader.worklist.measuring import NOTHING, Measured
from mammoreader.worklist.records import Confirmation, ExamResult, Gap, ImageOutlines, View
from mammoreader.worklist.views import routine_views, special_views, subject_of


def view_of(source: ImageSource, measured: Measured, model_only: bool = False) -> View:
    if measured.refusal or not measured.spacing_mm:
        # Only DICOM can tell us that an image is no view: a picture in colour may be a poor copy.
        is_a_view = measured.is_a_view or not source.instance_uid
        lacking = measured.is_a_view and not measured.spacing_mm
        return View(source, refusal=measured.refusal, needs_spacing=lacking, counts=is_a_view)
    mask, burden, doubts = measured.mask, measured.burden, measured.doubts
    saved = None if model_only else corrections.saved_correction(measured.key)
    if saved is not None:
        mask = Shape.mask(saved)
        burden = burden_in(mask, measured.spacing_mm)
    if doubts and not model_only:
        settled = (mask, *store.image_notes(measured.key).decided)
        doubts = tuple(it for it in doubts if not any(_covers(each, it) for each in settled))
    marks = ImageOutlines(
        key=measured.key,
        laterality=source.laterality,
        view=source.view,
        spacing_mm=measured.spacing_mm,
        mask=mask,
        burden=burden,
        corrected=saved is not None,
    )
    return View(source, marks, doubts)


def burden_in(mask: Shape, spacing_mm: tuple[float, float]) -> Burden:
    return Burden() if mask.is_empty else measure_bac(mask.crop(), spacing_mm).burden


def exam_result(
    exam: Exam, known: Mapping[ImageSource, View], gaps: Sequence[Gap], model_only: bool = False
) -> ExamResult:
    """`known` has the views that are no longer waiting, and `gaps` those of the listing."""
    views = [known.get(source) or View(source) for source in routine_views(exam)]
    views += [
        View(source, refusal=source.unsuitable or source.kind.cause)
        for source in special_views(exam)
    ]
    lost = [
        Gap(view.source.laterality, f"{view.name} was not measured, as {view.refusal}")
        for view in views
        if view.refusal and view.counts
    ]
    result = ExamResult(exam, subject_of(exam), tuple(views), (*gaps, *lost))
    if model_only or not result.whole:
        return result
    keys = [marks.key for marks in result.marks]
    confirmation = store.confirmation_of(result.subject, keys) or _of_first_release(result)
    return as_confirmed(result, confirmation) if confirmation else result


def as_confirmed(result: ExamResult, confirmation: Confirmation) -> ExamResult:
    """With the outlines that were confirmed; as it is, if they were for another woman or side."""
    if not confirmation.subject.is_same_woman(result.subject):
        return result
    views, unused = [], list(confirmation.views)
    for view in result.views:
        if view.marks:
            key, side = view.marks.key, view.marks.laterality
            same = [each for each in unused if each.key == key]
            match = next((each for each in same if each.laterality == side), None) or next(
                (each for each in same if None in (each.laterality, side)), None
            )
            if match is None:
                return result
            unused.remove(match)
            view = View(view.source, match)
        views.append(view)
    return replace(result, views=tuple(views), confirmation=confirmation)


def _of_first_release(result: ExamResult) -> Confirmation | None:
    """Release 0.1.0 kept a grade under its images' hashes alone. It now gets its patient."""
    if not corrections.has_grades():
        return None
    keys = [marks.key for marks in result.marks]
    grade, sentence = corrections.saved_grade(keys)
    if grade is None:  # That release measured spot and other special views too.
        for source in result.exam.sources:
            if source.kinds and source.kind.is_for_reading and source.frames == 1:
                with suppress(ImageError):
                    keys.append(corrections.image_key(load(source)))
        grade, sentence = corrections.saved_grade(keys)
    if grade is None:
        return None
    views = tuple(
        marks if grade else msgspec.structs.replace(marks, mask=NOTHING, burden=Burden())
        for marks in result.marks
    )
    confirmation = Confirmation(subject=result.subject, grade=grade, sentence=sentence, views=views)
    with suppress(OSError):
        store.save_confirmation(confirmation)
    return confirmation


def _covers(mask: Shape, doubt: Shape) -> bool:
    """Whether half of the doubtful segment lies in the mask."""
    if mask.is_empty:
        return False
    left, top, width, height = doubt.pixel_box
    moved = tuple((x - left, y - top) for x, y in mask.points)
    within = msgspec.structs.replace(mask, points=moved).pixels((height, width))
    return bool(np.mean(within[doubt.crop()]) >= 0.5)
