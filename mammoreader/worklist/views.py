"""Which images of an exam its grade rests on, and whether any of them is missing."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import Exam
from mammoreader.imaging.file_kinds import ImageError, file_kind, reading
from mammoreader.imaging.hanging import hanging_slots
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.names import read_name
from mammoreader.imaging.sources import ImageSource, read_source
from mammoreader.worklist.records import Gap, Subject

STANDARD_VIEWS = frozenset((side, view) for side in "RL" for view in ("CC", "MLO"))


def routine_views(exam: Exam) -> list[ImageSource]:
    """In hanging order, each once."""
    kept = [
        image.source
        for image in exam.images
        if not image.source.kinds and not (image.left_out and image.left_out.reason is Reason.COPY)
    ]
    return [kept[slot] for slot in hanging_slots(kept) if slot is not None]


def is_copy(source: ImageSource, other: ImageSource) -> bool:
    facts = {(each.instance_uid, each.view_label, each.shape) for each in (source, other)}
    return bool(source.instance_uid) and len(facts) == 1


def special_views(exam: Exam) -> list[ImageSource]:
    """What the model cannot measure. Such an image is no loss beside a routine view of its breast,
    so they are given only if the breast has none."""
    sides = {source.laterality for source in routine_views(exam)}
    if not sides:
        return list(exam.sources)
    return [
        source
        for source in exam.sources
        if source.kinds and (source.kind.is_for_reading or source.kind is ImageKind.RAW)
        if source.laterality and source.laterality not in sides
    ]


def absent_views(exam: Exam) -> list[str]:
    """The standard views that it lacks. An image of unknown side or view may be any of them."""
    views = {(source.laterality, source.view) for source in routine_views(exam)}
    absent = STANDARD_VIEWS - views if all(map(all, views)) else ()
    return sorted(f"{side} {view}" for side, view in absent)


def subject_of(exam: Exam) -> Subject:
    first, stated = next(iter(routine_views(exam)), exam.sources[0]), None
    if first.instance_uid:
        with suppress(ImageError):  # The collection's key may be a table's or a folder's instead.
            stated = read_source(first.path).patient_key
    called = stated or first.patient_key or first.path.name
    return Subject(
        patient=called.encode(errors="replace").decode(),
        in_header=bool(stated),
        name=first.patient_name,
        birth_date=first.birth_date,
        date=first.date,
        accession=first.accession,
        study_uid=first.study_uid,
    )


def exam_gaps(collection: Collection) -> dict[str, list[Gap]]:
    """By exam key, what the listing alone shows to be wrong with an exam."""
    gaps: dict[str, list[Gap]] = defaultdict(list)
    for exam in collection.exams:
        names = {each.patient_name.casefold() for each in exam.sources} - {""}
        births = {each.birth_date for each in exam.sources} - {None}
        if len(names) > 1 or len(births) > 1:
            gaps[exam.key].append(Gap(None, "its images differ in the patient's name or birth"))
    for key, causes in damaged_views(collection).items():
        gaps[key] += [Gap(None, cause) for cause in causes]
    return gaps


def damaged_views(collection: Collection) -> dict[str, list[str]]:
    """By exam key, a clause for each unreadable file that may be one of its routine views."""
    causes: dict[str, list[str]] = defaultdict(list)
    owners = _Owners(collection.exams if collection.unreadable else ())
    for damaged in collection.unreadable:
        cause = f"{damaged.path.name} cannot be read, and may be one of its views"
        for exam in owners.of(damaged.path):
            causes[exam.key].append(cause)
    return dict(causes)


def unclaimed_damage(collection: Collection) -> list[LeftOut]:
    """The damaged files of no listed exam: all that may be left of another woman's."""
    owners = _Owners(collection.exams if collection.unreadable else ())
    unclaimed = (damaged for damaged in collection.unreadable if not owners.of(damaged.path))
    return [damaged for damaged in unclaimed if _header_signs(damaged.path) != []]


class _Owners:
    """The exams that a damaged file may belong to: by its header, its name, or else its place."""

    def __init__(self, exams: Sequence[Exam]) -> None:
        self._told: dict[object, dict[str, Exam]] = defaultdict(dict)
        self._beside: dict[Path, dict[str, Exam]] = defaultdict(dict)
        self._below: dict[Path, dict[str, Exam]] = defaultdict(dict)
        for exam in exams:
            for each in exam.sources:
                for sign in (each.study_uid, (each.patient_key, each.date), _named(each.path)):
                    self._told[sign][exam.key] = exam
            for each in routine_views(exam):
                self._beside[each.path.parent][exam.key] = exam
                for folder in each.path.parents:
                    self._below[folder][exam.key] = exam

    def of(self, path: Path) -> list[Exam]:
        if (signs := _header_signs(path)) is not None:
            return list({k: exam for s in signs for k, exam in self._told[s].items()}.values())
        name = _named(path)
        if name and self._told[name]:
            return list(self._told[name].values())
        beside = list(self._beside[path.parent].values())
        if len(beside) == 1 and len(beside[0].images) > 1:
            return beside
        # Archives often give each image a folder of its own.
        around = next(filter(None, (self._below[folder] for folder in path.parents)), {})
        short = [exam for exam in beside or around.values() if _lacks_a_view(exam)]
        # Pictures are grouped by their names, so one of another name is none of theirs.
        return [exam for exam in short if exam.sources[0].instance_uid or not name]


def _lacks_a_view(exam: Exam) -> bool:
    views = {(source.laterality, source.view) for source in routine_views(exam)}
    return bool(views & STANDARD_VIEWS) and not views >= STANDARD_VIEWS


def _header_signs(path: Path) -> list[object] | None:
    """None if too little of a header is left. There are no signs if it was no view to measure."""
    from pydicom import dcmread

    from mammoreader.imaging.dicom_facts import day, has_private_frames, side_and_view, text
    from mammoreader.imaging.dicom_kinds import kinds_of

    with suppress(ImageError), reading(path):
        if file_kind(path) == "DICOM":
            header = dcmread(path, stop_before_pixels=True, force=True)
            # An element that follows the study's UID shows that the UID itself was not cut short.
            if "SeriesInstanceUID" in header and (study := text(header, "StudyInstanceUID")):
                special, _ = kinds_of(header, 1, side_and_view(header, path.stem)[1], path.stem)
                visit = text(header, "PatientID"), day(header, "StudyDate")
                return (
                    [] if special or has_private_frames(header) else [study, *[visit] * all(visit)]
                )
    return None


def _named(path: Path) -> Path | str | None:
    name = read_name(path.stem)
    sided = name.laterality and name.view and name.rest
    return name.patient or (path.parent / name.rest if sided else None)
