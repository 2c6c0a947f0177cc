"""A patient's exams in time: which is current, which are priors, and which is a work-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mammoreader.collection.identity import Basis, Sighting, grouped
from mammoreader.collection.patients import Role
from mammoreader.collection.rows import GRAVE, severity
from mammoreader.imaging.image_kinds import WHOLE_BREAST
from mammoreader.phrases import counted, listed

_RECALL_DAYS = 90
_FOLLOW_UP_DAYS = 300  # Short of a yearly screen that comes early.


@dataclass(eq=False)
class Visit:
    images: list[Sighting]
    prior: bool | None
    """As the table or a folder's name says."""
    role: Role = Role.CURRENT
    cause: str = ""

    @property
    def date(self) -> str:
        return self.images[0].source.date or ""

    @cached_property
    def whole(self) -> list[Sighting]:
        usable = (image for image in self.images if not image.left_out)
        return [image for image in usable if WHOLE_BREAST.issuperset(image.source.kinds)]

    @cached_property
    def views(self) -> set[tuple[object, ...]]:
        """Each known view of a whole breast, with its kinds."""
        sources = (image.source for image in self.whole)
        return {(each.laterality, each.view, each.kinds) for each in sources if each.laterality}

    @property
    def coverage(self) -> int:
        """How many of the four screening views it has."""
        known = {view[:2] for view in self.views if view[1] in ("CC", "MLO")}
        return len(known) or min(len(self.whole), 4)

    @property
    def truths(self) -> set[str]:
        return {truth_of(image) for image in self.images} - {""}

    def days_after(self, other: "Visit") -> int | None:
        later, earlier = self.images[0].source.day, other.images[0].source.day
        return (later - earlier).days if later and earlier else None


def truth_of(image: Sighting) -> str:
    return image.row.truth if image.row and image.row.truth else image.place.truth


def visits_of(images: Sequence[Sighting]) -> tuple[list[Visit], bool]:
    """Her exams with their roles, the earliest first, and whether their order is known."""
    if len(images) == 1:
        prior = _told_prior(images[0])
        return [Visit(list(images), prior, Role.PRIOR if prior else Role.CURRENT)], True
    visits: list[Visit] = []
    studies = grouped(images, _study_key)
    for study in sorted(studies.values(), key=_when):
        visit = Visit(study, _told_prior(study[0]))
        if visits and _continues(visits[-1], visit):
            visits[-1] = Visit(visits[-1].images + study, visit.prior)
        else:
            visits.append(visit)
    visits.sort(key=lambda visit: not visit.prior)
    return visits, _assign_roles(visits)


def _when(study: Sequence[Sighting]) -> tuple[str, str, int]:
    """Of two studies at one time, the larger is taken to be the screen."""
    return study[0].source.date or "", study[0].source.time, -len(study)


def _told_prior(image: Sighting) -> bool | None:
    return image.row.prior if image.row and image.row.prior is not None else image.place.prior


def _named_exam(image: Sighting) -> str:
    return (image.row.exam if image.row and image.row.path else "") or image.place.visit


def _study_key(image: Sighting) -> tuple[object, ...]:
    source = image.source
    alone = source.path if image.basis is Basis.LONE_FOLDER else None
    study = None if image.public else source.study_uid
    return _told_prior(image), study or (_named_exam(image), source.date, alone)


def _continues(first: Visit, second: Visit) -> bool:
    """Some archives give each image, or each kind of image, a study of its own."""
    one, other = first.images[0], second.images[0]
    if (first.date, first.prior, _named_exam(one)) != (
        second.date,
        second.prior,
        _named_exam(other),
    ):
        return False
    both_breasts = len({view[0] for view in second.views}) == 2
    adds = second.whole and not first.views & second.views and (first.coverage < 4 or both_breasts)
    unknown = not (first.views and second.views)
    return bool(adds) and other.basis is not Basis.LONE_FOLDER and not (unknown and not first.date)


def _assign_roles(visits: Sequence[Visit]) -> bool:
    screens: list[Visit] = []
    has_screen = any(visit.whole for visit in visits)
    for visit in visits:
        if visit.prior:
            visit.role = Role.PRIOR
        elif has_screen and all(image.left_out for image in visit.images):
            visit.role = Role.OTHER
        elif has_screen and (cause := _why_work_up(visit, screens[-1] if screens else None)):
            visit.role, visit.cause = Role.WORK_UP, cause
        else:
            screens.append(visit)
    in_order = True
    for visit in screens[:-1]:
        days = screens[-1].days_after(visit)
        if visit.prior is None and days and not _in_modalities(screens[-1], days):
            visit.role = Role.PRIOR
        elif (
            visit.prior is None
            and (days is None or _ties(screens[-1], visit))
            and visit.views & screens[-1].views
        ):
            in_order = False
    return in_order


def _why_work_up(visit: Visit, screen: Visit | None) -> str | None:
    """What follows a screen closely, or shows less than it did, gives its result away."""
    if not visit.whole:
        return "its exam has no view of a whole breast, so it is taken for a work-up"
    days = visit.days_after(screen) if screen else None
    if screen is None or days is None or _ties(visit, screen) or _in_modalities(visit, days):
        return None
    fewer = screen.coverage - visit.coverage
    if (days <= _RECALL_DAYS and fewer >= 0) or (days < _FOLLOW_UP_DAYS and fewer > 0):
        return f"it is a work-up, made {counted(days, 'day')} after the screen"
    return None


def _ties(visit: Visit, other: Visit) -> bool:
    """Two whole exams at one moment have had their dates wiped."""
    same_moment = _when(visit.images)[:2] == _when(other.images)[:2]
    return same_moment and visit.coverage == other.coverage == 4


def _in_modalities(visit: Visit, days: int) -> bool:
    """A study that compares two ways of imaging may have made them on different days."""
    return days <= _RECALL_DAYS and any(image.row and image.row.modality for image in visit.images)


def contradictions_of(patient: str, visits: Sequence[Visit]) -> list[str]:
    """Where her classes, or the prior column and her dates, cannot all be true."""
    current = next((visit for visit in reversed(visits) if visit.role is Role.CURRENT), None)
    found = _in_two_classes(patient, visits)
    if current is None:
        return found
    for visit in visits:
        where = visit.images[0].where
        if visit.prior and (visit.days_after(current) or 0) > 0:
            found.append(f"{where}: this prior of the patient {patient} is later than her exam")
        hidden = _grave_words(visit) if not _grave_words(current) else []
        if hidden and not found and not visit.prior and visit.role in (Role.PRIOR, Role.WORK_UP):
            found.append(
                f"{where}: the patient {patient} is {hidden[0]} here, but not in her current exam "
                f"({current.images[0].own_place}). Keep one exam, name the screen in her row, "
                "or give each exam its own case in a table"
            )
    return found


def _grave_words(visit: Visit) -> list[str]:
    return sorted(word for word in visit.truths if severity(word) == GRAVE)


def _in_two_classes(patient: str, visits: Sequence[Visit]) -> list[str]:
    """Only the two breasts of one exam may lie in the folders of two classes."""
    placed = [
        (visit, image)
        for visit in visits
        for image in visit.images
        if image.place.truth and image.source.kind.is_for_reading
        if not (image.public or (image.row and image.row.truth))
    ]
    classes = {image.place.truth: image for _, image in placed}
    breasts = {(visit, image.source.laterality, image.place.truth) for visit, image in placed}
    by_breast = len({each[0] for each in breasts}) == 1 and sorted(
        str(each[1]) for each in breasts
    ) == ["L", "R"]
    if len(classes) < 2 or by_breast:
        return []
    places = listed([f"{truth} ({image.where})" for truth, image in classes.items()])
    return [
        f"The patient {patient} is in two classes: {places}. Keep her in one; if these are two "
        "women, give them different names"
    ]
