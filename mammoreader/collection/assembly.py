"""From the files and rows of each set to patients, exams and the account."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

from mammoreader.collection import labelling
from mammoreader.collection.account import Account, LeftOut, Reason
from mammoreader.collection.files import parts_within
from mammoreader.collection.folders import Place, name_and_date, read_places
from mammoreader.collection.identity import Basis, Sighting, grouped, identify, reconcile
from mammoreader.collection.patient_labels import label_patients
from mammoreader.collection.patients import CollectedImage, Exam, Labels, Patient, Role
from mammoreader.collection.rows import Told, most_held_out
from mammoreader.collection.screening import why_left_out
from mammoreader.collection.series import with_screenshots_known, with_slices_stacked
from mammoreader.collection.timeline import Visit, contradictions_of, truth_of, visits_of
from mammoreader.errors import UserError
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.sources import ImageSource
from mammoreader.phrases import counted
from mammoreader.tables.words import word_key

HELD_OUT = "in more than one split; each is held out whole"

_LABELS = [each.name for each in fields(Labels)]
_ROW_FAULTS = {Reason.MISSING: "file", Reason.UNREADABLE: "file", Reason.CONTRADICTED: "truth"}


@dataclass
class ListedSet:
    """One folder or table, with the headers of its files."""

    told: Told
    sources: list[ImageSource] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class Collection:
    patients: tuple[Patient, ...]
    account: Account
    set_aside: tuple[CollectedImage, ...] = ()
    """The images that `usable` has taken out, with what was said of them."""

    @cached_property
    def exams(self) -> tuple[Exam, ...]:
        return tuple(exam for patient in self.patients for exam in patient.exams)

    @cached_property
    def images(self) -> tuple[CollectedImage, ...]:
        """In the order of the table's rows, or of the files' names."""
        images = (image for exam in self.exams for image in exam.images)
        return tuple(sorted(images, key=lambda image: image.number))

    @property
    def sources(self) -> list[ImageSource]:
        """Each file once."""
        return list({image.path: image.source for image in self.images}.values())

    @property
    def unreadable(self) -> list[LeftOut]:
        failed = (Reason.UNREADABLE, Reason.MISSING)
        return [each for each in self.account.left_out if each.reason in failed]

    def require(self, *columns: str) -> None:
        """Stop at a fault in one of these columns, for a job that cannot do without it."""
        for column in columns:
            if column in self.account.faults:
                raise UserError(self.account.faults[column])

    def usable(self) -> "Collection":
        """Without the images that are left out."""
        patients = []
        for patient in self.patients:
            kept = (
                Exam(exam.key, tuple(image for image in exam.images if not image.left_out))
                for exam in patient.exams
            )
            if exams := tuple(exam for exam in kept if exam.images):
                patients.append(replace(patient, exams=exams))
        set_aside = (*self.set_aside, *(image for image in self.images if image.left_out))
        return Collection(tuple(patients), self.account, set_aside)

    def routine(self, but_for: frozenset[ImageKind] = frozenset()) -> "Collection":
        """With the special views left out too, for an arm or a model of the whole breast."""
        special = {
            image.number: LeftOut(image.path, Reason.SPECIAL_VIEW, image.source.kind.cause)
            for image in self.images
            if not (image.left_out or but_for.issuperset(image.source.kinds))
        }

        def marked(exam: Exam) -> Exam:
            images = (replace(i, left_out=i.left_out or special.get(i.number)) for i in exam.images)
            return Exam(exam.key, tuple(images))

        if not special:
            return self
        patients = [replace(each, exams=tuple(map(marked, each.exams))) for each in self.patients]
        account = replace(self.account, left_out=(*self.account.left_out, *special.values()))
        return Collection(tuple(patients), _counted(account, patients), self.set_aside).usable()


def assemble(sets: Sequence[ListedSet], class_folders: bool) -> Collection:
    """Every image, those that are left out included. The same id in two sets is one patient."""
    images: list[Sighting] = []
    contradictions: list[str] = []
    for each in sets:
        images += _sightings(each, class_folders, contradictions)
    numbers = {image: number for number, image in enumerate(images)}
    patients, moved = [], 0
    for own in grouped(images, lambda image: word_key(image.patient) or image.source.path).values():
        patients.append(_patient(own, numbers, contradictions))
        moved += len({_split(image) for image in own if not image.left_out}) > 1
    collected = sorted((i for each in patients for i in each.images), key=lambda i: i.number)
    left_out = [
        *(item for each in sets for item in (*each.told.left_out, *each.left_out)),
        *dict.fromkeys(image.left_out for image in collected if image.left_out),
    ]
    faults = {name: fault for each in sets for name, fault in each.told.faults.items()}
    for item in left_out:
        if item.row and item.reason in _ROW_FAULTS:
            faults.setdefault(_ROW_FAULTS[item.reason], f"{item}.")
    account = Account(
        columns=tuple(dict.fromkeys(name for each in sets for name in each.told.columns)),
        unused_columns=tuple(dict.fromkeys(n for each in sets for n in each.told.unused_columns)),
        left_out=tuple(left_out),
        notes=(*(n for each in sets for n in each.told.notes), *_notes(images, patients, moved)),
        faults=faults,
        contradictions=tuple(contradictions),
    )
    return Collection(tuple(patients), _counted(account, patients))


def _sightings(listed: ListedSet, class_folders: bool, contradictions: list[str]) -> list[Sighting]:
    told = listed.told
    sources = listed.sources
    if not (told.columns and told.names_files):  # What a table names is taken as it is.
        sources = with_screenshots_known(with_slices_stacked(sources))
    pairs = [(source, parts_within(source.path, told.root)) for source in sources]
    drawn = (ImageKind.MASK, ImageKind.CROP)
    folders = {within[:-1] for source, within in pairs if source.kind not in drawn}
    places = read_places(folders, class_folders and not told.columns)
    name = told.root.absolute().name
    images = [_sighting(source, at, places.get(at[:-1], Place()), name) for source, at in pairs]
    identify(images)
    unlabelled: dict[Path, LeftOut] = {}
    if told.columns:
        if told.names_files:
            images, unlabelled = labelling.label_files(images, told)
        else:
            images, unlabelled = label_patients(images, told, contradictions)
        contradictions += labelling.apply_rows(images)
    contradictions += reconcile(images)
    if fault := labelling.unexplained_repeat(images, told):
        told.faults["prior"] = fault
    for image in images:
        if image.public and not (image.row and image.row.date):
            image.source = replace(image.source, date=None)  # It is the day of publication.
        row = image.row.where if image.row and image.row.path else ""
        image.left_out = why_left_out(image.source, row) or unlabelled.get(image.source.path)
    return images


def _sighting(source: ImageSource, parts: tuple[str, ...], place: Place, name: str) -> Sighting:
    image = Sighting(source, parts, place, name)
    date = source.date or place.date or name_and_date(image.name.rest)[1]
    filled = source.laterality or place.side, source.view or place.view, date
    if filled != (source.laterality, source.view, source.date):
        image.source = replace(source, laterality=filled[0], view=filled[1], date=filled[2])
    return image


def _patient(
    images: list[Sighting], numbers: dict[Sighting, int], contradictions: list[str]
) -> Patient:
    """Each of her cases has a current exam of its own."""
    name, exams, in_order = images[0].patient, [], True
    split = most_held_out({_split(image) for image in images if not image.left_out})
    for own in grouped(images, lambda image: image.row.case if image.row else "").values():
        visits, known = visits_of(own)
        in_order &= known
        contradictions += contradictions_of(name, visits) if len(own) > 1 else []
        _leave_out_copies(own)
        exams += [_exam(visit, name, split, numbers) for visit in reversed(visits)]
    return Patient(name or str(images[0].source.path), tuple(exams), in_order)


def _leave_out_copies(images: Sequence[Sighting]) -> None:
    first: dict[object, ImageSource] = {}
    for image in images:
        source = image.source
        if source.instance_uid and not image.left_out and not (image.row and image.row.path):
            key = source.instance_uid, source.view_label, source.shape, source.study_uid
            if (twin := first.setdefault(key, source)) is not source:
                image.left_out = LeftOut(
                    source.path, Reason.COPY, f"it is a duplicate of {twin.path}"
                )


def _exam(visit: Visit, patient: str, split: str | None, numbers: dict[Sighting, int]) -> Exam:
    first = visit.images[0]
    case = first.row.case if first.row else ""
    key = f"{first.source.path}{case and f' ({case})'}"
    images = []
    for image in visit.images:
        source = replace(image.source, patient_key=patient or None, exam_key=key)
        if image.row and image.row.spacing_mm:
            source = replace(source, table_spacing_mm=image.row.spacing_mm)
        labels = {name: getattr(image.row, name) for name in _LABELS} if image.row else {}
        labels |= {"where": image.where, "truth": truth_of(image), "split": split}
        row = image.row
        if visit.role is Role.PRIOR and row and not (row.path or row.date or row.exam):
            labels["truth"] = ""  # What is said of a patient is said of her current exam.
        work_up = LeftOut(source.path, Reason.WORK_UP, visit.cause) if visit.cause else None
        images.append(
            CollectedImage(
                source,
                key="/".join(image.parts),
                set_name=image.set_name,
                role=visit.role,
                left_out=image.left_out or work_up,
                number=numbers[image],
                public=image.public,
                **labels,
            )
        )
    return Exam(key, tuple(images))


def _split(image: Sighting) -> str | None:
    return (image.row.split if image.row else None) or image.place.split


def _notes(images: Sequence[Sighting], patients: Sequence[Patient], moved: int) -> list[str]:
    kept = [image for image in images if not image.left_out]
    lossy = sum(bool(image.source.lossy and image.source.instance_uid) for image in kept)
    by_folder = {image.patient for image in kept if image.basis is Basis.LONE_FOLDER}
    counts = [
        (moved, "patient", HELD_OUT),
        (len(by_folder), "folder", "taken to hold one patient each"),
        (sum(not each.in_order for each in patients), "patient", "with exams that have no dates"),
        (lossy, "DICOM image", "compressed with loss"),
        (sum(i.source.burned_in_text for i in kept), "image", "marked as having burned-in text"),
    ]
    return [f"{counted(count, noun)} {words}" for count, noun, words in counts if count]


def _counted(account: Account, patients: Sequence[Patient]) -> Account:
    kept = [[image for image in each.images if not image.left_out] for each in patients]
    images = [image for own in kept for image in own]
    return replace(
        account,
        patients=sum(map(bool, kept)),
        exams=len({image.source.exam_key for image in images}),
        patients_with_priors=sum(any(image.prior for image in own) for own in kept),
        nameless=sum(not image.patient for image in images),
        kinds=Counter(image.source.kind for image in images),
        truth_words=Counter(i.truth for i in images if i.truth and i.role is Role.CURRENT),
    )
