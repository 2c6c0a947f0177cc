"""A patient's files, as the workstation takes them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mammoreader.collection.patients import Exam, Patient, Role
from mammoreader.imaging.hanging_steps import DEFAULT_STEPS, StepKind, hanging_steps
from mammoreader.imaging.loading import load, load_preview
from mammoreader.imaging.sources import ImageSource
from mammoreader.workstation.pictures import Picture, age_words
from mammoreader.workstation.pyramid import Prepared, prepare

_WORTH_A_PREVIEW = 2_000_000


def patient_pictures(patient: Patient, exam: Exam) -> list[Picture]:
    """That exam's images, then those of all her others, each labelled with its age."""
    place = next(number for number, each in enumerate(patient.exams) if each is exam)
    own_images = {image.source.instance_uid for image in patient.images}
    pictures: list[Picture] = []
    for number, other in sorted(enumerate(patient.exams), key=lambda each: each[0] != place):
        caption, age = ("", "") if other is exam else _relation(other, exam)
        for source in other.sources:
            if own_images.isdisjoint(source.segments_of or ()):  # The others are overlays.
                picture = replace(_picture(source), slot=len(pictures), prior=number - place)
                pictures.append(replace(picture, caption=caption, age=age))
    return pictures


def opening_pictures(
    pictures: Sequence[Picture], steps: Sequence[StepKind] = DEFAULT_STEPS
) -> list[Picture]:
    first = hanging_steps(pictures, steps, paged=True)[:1]
    return [pictures[index] for step in first for index in step.images]


def opening_sources(exam: Exam) -> list[ImageSource]:
    """The frames that an exam opens on."""
    pictures = opening_pictures([_picture(source) for source in exam.sources])
    return [replace(source_of(each), frame=each.opening_frame) for each in pictures]


def source_of(picture: Picture) -> ImageSource:
    assert isinstance(picture.key, ImageSource)
    return picture.key


def _relation(other: Exam, exam: Exam) -> tuple[str, str]:
    """What another exam is called beside this one, and its age."""
    days = (exam.day - other.day).days if exam.day and other.day else None
    if other.role is Role.WORK_UP:
        return "Work-up", age_words(days)
    if days:
        return "Prior" if days > 0 else "Later exam", age_words(days)
    if other.role is Role.PRIOR and exam.role is not Role.PRIOR:
        return "Prior", age_words(days)
    return "Other exam", age_words(days)


def _picture(source: ImageSource) -> Picture:
    is_large = source.shape[0] * source.shape[1] > _WORTH_A_PREVIEW
    return Picture(
        read=lambda frame: load(replace(source, frame=frame)),
        preview=partial(_preview, source) if source.has_preview and is_large else None,
        key=source,
        laterality=source.laterality,
        view=source.view,
        kinds=source.kinds,
        frames=source.frames,
        frame_mm=source.frame_mm,
    )


def _preview(source: ImageSource, frame: int) -> Prepared | None:
    reduced = load_preview(replace(source, frame=frame))
    return prepare(reduced, preview_of=source.shape) if reduced else None
