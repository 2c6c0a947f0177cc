"""Who is one patient: by the table, the header, a public set's names, the folder, then the name.

Whatever those say, the images of one DICOM study are one woman's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeVar

from mammoreader.collection.account import LeftOut
from mammoreader.collection.folders import Place, name_and_date
from mammoreader.collection.rows import LabelRow
from mammoreader.collection.shared_ids import two_women
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.names import NameFacts, known_patient, read_name
from mammoreader.imaging.sources import ImageSource
from mammoreader.phrases import listed
from mammoreader.tables.words import word_key

Item = TypeVar("Item")
Key = TypeVar("Key")

_MOST_IN_AN_EXAM = 16
_SHARED_BY_ALL = 3  # An id that so many patients share was put there by an anonymiser.


class Basis(IntEnum):
    """How a patient is known, the surest last."""

    NOTHING = 0
    LONE_FOLDER = 1
    """A small folder of images that name no side, in a set without classes."""
    NAME = 2
    PUBLIC_NAME = 3
    HEADER = 4
    TABLE = 5


@dataclass(eq=False)
class Sighting:
    """One image while its patient and exam are being worked out."""

    source: ImageSource
    parts: tuple[str, ...]
    place: Place
    set_name: str
    row: LabelRow | None = None
    left_out: LeftOut | None = None
    patient: str = ""
    basis: Basis = Basis.NOTHING
    public: bool = False
    """Whether a public set named it: its films have a class each, and its UIDs mean little."""
    name: NameFacts = field(init=False)

    def __post_init__(self) -> None:
        self.name = read_name(self.source.path.stem)

    @property
    def view(self) -> tuple[str, str] | None:
        """Of a routine view whose side and view are known."""
        side, view = self.source.laterality, self.source.view
        return (side, view) if side and view and not self.source.kinds else None

    @property
    def owner_in_name(self) -> str:
        sided = self.name.laterality and self.name.view
        return name_and_date(self.name.rest)[0] if sided else ""

    @property
    def where(self) -> str:
        return self.row.where if self.row else str(self.source.path)

    @property
    def own_place(self) -> str:
        """Its row only if that is its own, and not its patient's."""
        return self.row.where if self.row and self.row.path else str(self.source.path)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def joining_key(patient: str) -> str:
    """A spreadsheet drops the zeros that start an id, and may group its digits."""
    if re.fullmatch(r"\d{1,3}([\s,.']\d{3})+", patient):
        patient = re.sub(r"\D", "", patient)
    return word_key(patient).lstrip("0")


def identify(images: Sequence[Sighting]) -> None:
    """Each image's patient, as far as it is known without a table."""
    for image in images:
        header = image.source.patient_key or ""
        names = (header, *image.place.owners, image.source.path.stem)
        public = next(filter(None, (read_name(name).patient for name in names)), None)
        if public and (not header or read_name(header).patient or header in names[-1]):
            image.patient, image.basis, image.public = public, Basis.PUBLIC_NAME, True
        elif header:
            image.patient, image.basis = header, Basis.HEADER
    whole = [each for each in images if each.source.kind not in (ImageKind.MASK, ImageKind.CROP)]
    _by_folder(whole, 0)
    for image in whole:
        if not image.patient and (name := _own_name(image)):
            image.patient, image.basis = name, Basis.NAME


def _by_folder(images: Sequence[Sighting], depth: int) -> None:
    """The outermost folder that is not a batch of several women is one woman's."""
    inner = [image for image in images if len(image.place.owners) > depth]
    folders = grouped(inner, lambda image: (image.place.truth, image.place.owners[: depth + 1]))
    batches = {key for key, members in folders.items() if _is_batch(members)}
    recurring = Counter(
        name for members in folders.values() for name in {each.owner_in_name for each in members}
    )
    for (truth, owners), members in folders.items():
        if (truth, owners) in batches:
            _by_folder(members, depth + 1)
            continue
        named = next((each.patient for each in members if each.patient), None)
        for image in members:
            name = image.owner_in_name
            # Without classes the layout is not known, so a numbered name outranks its folder.
            if image.patient or (not truth and re.search(r"\d", name) and recurring[name] == 1):
                continue
            if truth or image.view:
                image.patient, image.basis = (truth and named) or "/".join(owners), Basis.NAME
            elif len(members) > 1 < len(folders) and not batches:
                image.patient, image.basis = "/".join(owners), Basis.LONE_FOLDER


def _is_batch(images: Sequence[Sighting]) -> bool:
    if len({image.patient for image in images} - {""}) > 1:
        return True
    if len({image.source.birth_date for image in images} - {None}) > 1:
        return True
    names = Counter(image.owner_in_name for image in images if image.owner_in_name)
    if len(names) > 1 and (max(names.values()) > 1 or not images[0].place.truth):
        return True
    # Under a class the folder is meant as a patient's, so there the headers may tell exams apart.
    visits = grouped(
        images,
        lambda image: (
            image.place.visit or name_and_date(image.name.rest)[1],
            image.place.truth and (image.source.date or image.source.study_uid),
        ),
    )
    for visit in visits.values():
        views = [image.view for image in visit if image.view]
        retakes = len(names) <= 1 and len({image.place.owners for image in visit}) == 1
        repeated = len(set(views)) < len(views) and not (retakes and _one_study(visit))
        if repeated or sum(not image.source.kinds for image in visit) > _MOST_IN_AN_EXAM:
            return True
    return False


def _one_study(images: Sequence[Sighting]) -> bool:
    return len({image.source.study_uid or image.source.path for image in images}) == 1


def _own_name(image: Sighting) -> str:
    source = image.source
    if source.birth_date and known_patient(source.patient_name.replace(" ", "")):
        return f"{source.patient_name} {source.birth_date}"
    if not (image.name.laterality and image.name.view):
        return ""
    # Names that differ only in side and view are one woman's; if unnumbered, in one folder.
    name = image.owner_in_name
    in_layout = name and image.place.truth and not image.place.owners
    return name if in_layout or re.search(r"\d", name) else str(source.path.parent / name)


def reconcile(images: Sequence[Sighting]) -> list[str]:
    """Let the table and the studies have their say. Returns what contradicts what."""
    in_header = grouped((each for each in images if each.basis is Basis.HEADER), _patient)
    hers = grouped((each for each in images if each.patient), _patient)
    for image in images:
        if image.row and image.row.patient and image.row.path:
            image.patient, image.basis = image.row.patient, Basis.TABLE
    contradictions = []
    for header, own in in_header.items():
        told = {_patient(image): image for image in own if image.basis is Basis.TABLE}
        from_anonymiser = len(told) >= _SHARED_BY_ALL and len(in_header) == 1
        if len(told) > 1 and not (from_anonymiser or two_women([each.source for each in own])):
            contradictions.append(_two_patients(f"the Patient ID {header}", [*told.values()]))
    for own in hers.values():  # A row with no patient is hers whom her other rows name.
        names = {image.patient for image in own if image.basis is Basis.TABLE}
        for image in own if len(names) == 1 else ():
            image.patient = min(names)
    for own in grouped(filter(_goes_by_header, images), _patient).values():
        contradictions += _part_two_women(own)
    return contradictions + _join_studies(images)


def _goes_by_header(image: Sighting) -> bool:
    """A table that only repeats the Patient ID vouches for nothing."""
    header = image.source.patient_key
    if not header or image.public:
        return False
    return image.patient == header or joining_key(image.patient) == joining_key(header)


def _part_two_women(images: Sequence[Sighting]) -> list[str]:
    difference = two_women([image.source for image in images])
    if difference is None:
        return []
    marked = list(zip(difference.marks, images, strict=True))
    first, second, *_ = {mark: image for mark, image in marked if mark}.values()
    problem = (
        f"{first.own_place} and {second.own_place} have the Patient ID {first.patient}, but "
        f"{difference.words}. Take one exam out, or give each woman a new id in a table with "
        "file and patient columns"
    )
    for mark, image in marked if difference.is_sure else ():
        image.patient += f" ({mark or 'not known which'})"
    return [problem]


def _join_studies(images: Sequence[Sighting]) -> list[str]:
    contradictions = []
    same: dict[str, str] = {}

    def settled(patient: str) -> str:
        while patient in same:
            patient = same[patient]
        return patient

    studies = grouped((each for each in images if each.source.study_uid), _study)
    for uid, study in studies.items():
        named = {_patient(each): each for each in study if each.patient}
        sure = {key: each for key, each in named.items() if each.basis >= Basis.PUBLIC_NAME}
        views = Counter(image.view for image in study if image.view)
        if min(len(named), max(views.values(), default=len(named))) >= _SHARED_BY_ALL:
            continue
        if len(sure) > 1:
            contradictions.append(_two_patients("one exam", [*sure.values()]))
        elif len(study) > 1:
            best = max(study, key=lambda image: image.basis)
            patient = settled(best.patient or f"exam {uid}")
            for image in study:
                if image.patient and image.basis < Basis.PUBLIC_NAME:
                    same[settled(image.patient)] = patient
                    same.pop(patient, None)
                image.patient, image.basis = image.patient or patient, max(image.basis, Basis.NAME)
    for image in images:
        image.patient = settled(image.patient)
    return contradictions


def _two_patients(shared: str, images: Sequence[Sighting]) -> str:
    first, second = images[:2]
    return (
        f"{first.own_place} and {second.own_place} share {shared}, but are of the patients "
        f"{listed([first.patient, second.patient])}"
    )


def _patient(image: Sighting) -> str:
    return word_key(image.patient)


def _study(image: Sighting) -> str | None:
    return image.source.study_uid
