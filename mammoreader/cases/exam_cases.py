"""Grouping a collection's images into the cases of a diagnostic study, each with one truth."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mammoreader.collection.account import Reason
from mammoreader.collection.patients import CollectedImage
from mammoreader.errors import UserError
from mammoreader.study.build_record import CaseUnit
from mammoreader.study.protocol import MAX_IMAGES_A_CASE, Protocol
from mammoreader.tables.words import truth_meanings, word_key

Meanings = Mapping[str, int]
"""1 for each truth word that means positive, and 0 for each that means negative."""


@dataclass(frozen=True)
class ExamCase:
    """`name` may be a patient's. An image's `modality` is empty, or spelt as in the protocol."""

    name: str
    images: Sequence[CollectedImage]
    truth: int | None
    warm_up: bool = False

    @property
    def key(self) -> str:
        return min(image.key for image in self.images)

    @property
    def patient(self) -> str | None:
        return next(filter(None, (image.patient for image in self.images)), None)

    @property
    def has_priors(self) -> bool:
        return any(image.prior for image in self.images)

    @property
    def is_located(self) -> bool:
        return any(image.lesions and not image.prior for image in self.images)


def read_truth(images: Sequence[CollectedImage], protocol: Protocol) -> Meanings:
    """Truth in words needs its positive named: a guess that is wrong reverses every result."""
    places: dict[str, str] = {}
    for image in images:
        if not image.prior:
            places.setdefault(image.truth, image.where)
            for lesion in image.lesions:
                places.setdefault(lesion.truth, lesion.where)
    places.pop("", None)
    cases, present = protocol.cases, ", ".join(sorted(places)[:8])
    positive = set(map(word_key, cases.positive))
    if not positive and not places.keys() <= {"0", "1"}:
        if not protocol.endpoint.needs_truth:
            return {}
        raise UserError(
            f"{cases.source}: truth is given in words ({present}). "
            "Name those that mean positive in cases.positive."
        )
    if unknown := positive - places.keys():
        raise UserError(
            f"{cases.source}: cases.positive names {min(unknown)!r}, but the truth there is "
            f"{present or 'not given'}."
        )
    return truth_meanings(places, positive or {"1"}, cases.negative)


def group_cases(
    images: Sequence[CollectedImage], meanings: Meanings, protocol: Protocol
) -> list[ExamCase]:
    groups = defaultdict(list)
    for image in _in_modalities(images, protocol):
        groups[_case_name(image, protocol)].append(image)
    cases = []
    for name, own in groups.items():
        _check_images(name, own, protocol)
        truth = _truth(name, own, meanings, protocol)
        cases.append(ExamCase(name, own, truth, any(image.warm_up for image in own)))
    return cases


def check_set_aside(
    images: Sequence[CollectedImage], cases: Sequence[ExamCase], protocol: Protocol
) -> None:
    """Leaving an image out must not turn a cancer into a negative, nor hide a row's mistake."""
    positive = set(map(word_key, protocol.cases.positive)) or {"1"}
    negatives = {case.name for case in cases if case.truth == 0}
    for image in images:
        assert image.left_out
        left_out = image.left_out
        if (
            left_out.row
            and left_out.reason is Reason.NOT_A_MAMMOGRAM
            and protocol.cases.remove_text
        ):
            raise UserError(f"{left_out}, and it may name the patient. Take it out.")
        placed = image.source.laterality or protocol.cases.unit != "breast"
        if image.truth in positive and not image.prior and placed:
            name = _case_name(image, protocol)
            if name in negatives:
                raise UserError(
                    f"{left_out}. Without it, case {name} would be negative. Name an image of that "
                    "breast that can be read, or take the case out."
                )


def covariates_of(case: ExamCase, meanings: Meanings) -> dict[str, str]:
    """Where its images differ, a current one outranks a prior, and a positive one a negative."""
    covariates: dict[str, str] = {}
    for image in sorted(
        case.images, key=lambda each: (not each.prior, meanings.get(each.truth, 0))
    ):
        covariates |= image.covariates
    return covariates


def unit_of(cases: Sequence[ExamCase]) -> CaseUnit:
    def is_one_a_case(facts: list[set[tuple[str | None, ...]]]) -> bool:
        distinct = set().union(*facts)
        return len(distinct) == len(cases) == sum(map(len, facts)) and all(map(all, distinct))

    if is_one_a_case([{(each.patient,) for each in case.images} for case in cases]):
        return "patient"
    if is_one_a_case(
        [{(each.patient, each.source.laterality) for each in case.images} for case in cases]
    ):
        return "breast"
    if is_one_a_case([{(each.key,) for each in case.images} for case in cases]):
        return "image"
    return "set of images"


def names_modalities(images: Sequence[CollectedImage], protocol: Protocol) -> bool:
    """One word throughout, in a study of one modality, is the machine's: MG, say."""
    return not len(protocol.modalities) == len({image.modality for image in images}) == 1


def _in_modalities(images: Sequence[CollectedImage], protocol: Protocol) -> list[CollectedImage]:
    if not names_modalities(images, protocol):
        return [replace(image, modality="") for image in images]
    names = {word_key(modality.name): modality.name for modality in protocol.modalities}
    for image in images:
        if image.modality and word_key(image.modality) not in names:
            raise UserError(
                f"{image.where}: modality is {image.modality!r}; write one of {', '.join(names)}."
            )
    return [replace(image, modality=names.get(word_key(image.modality), "")) for image in images]


def _case_name(image: CollectedImage, protocol: Protocol) -> str:
    if image.case:
        return image.case
    if protocol.cases.unit == "image" or not image.patient:
        return image.key
    if protocol.cases.unit == "patient":
        return image.patient
    if not image.source.laterality:
        raise UserError(f"{image.where}: a study by breast needs each image's side, L or R.")
    return f"{image.patient} {image.source.laterality}"


def _check_images(name: str, images: list[CollectedImage], protocol: Protocol) -> None:
    where = images[-1].where
    if len({image.patient for image in images if image.patient}) > 1:
        raise UserError(f"{where}: case {name} has images of more than one patient.")
    for modality in protocol.modalities:
        shown = {image.path for image in images if image.modality in ("", modality.name)}
        if not 0 < len(shown) <= MAX_IMAGES_A_CASE:
            raise UserError(
                f"{where}: case {name} has {len(shown)} images in modality {modality.name}, and "
                f"needs 1 to {MAX_IMAGES_A_CASE}. A case column, or cases.unit, says which images "
                "belong together."
            )


def _truth(
    name: str, images: list[CollectedImage], meanings: Meanings, protocol: Protocol
) -> int | None:
    """A case is positive if either breast is. One breast cannot be both."""
    by_side: dict[str | None, CollectedImage] = {}
    for image in images:
        if image.truth in meanings and not image.prior:
            first = by_side.setdefault(image.source.laterality, image)
            if meanings[first.truth] != meanings[image.truth]:
                raise UserError(
                    f"{image.where}: the truth of case {name} contradicts {first.where}."
                )
    if by_side or not protocol.endpoint.needs_truth:
        return max((meanings[image.truth] for image in by_side.values()), default=None)
    raise UserError(
        f"{images[0].where}: case {name} has no truth. Give the table a truth column, or sort the "
        "images into a folder for each class and name the positive ones in cases.positive."
    )
