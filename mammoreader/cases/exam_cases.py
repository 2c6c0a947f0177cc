"""Grouping a collection's images into the cases of a diagnostic study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from mammoreader.collection.identity import grouped
from mammoreader.collection.patients import CollectedImage
from mammoreader.collection.rows import severity
from mammoreader.errors import UserError
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.study.build_record import CaseUnit
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import word_key

MAX_IMAGES_AN_EXAM = 32


@dataclass(frozen=True)
class ExamCase:
    """`name` may be a patient's. An image's `modality` is empty, or spelt as in the protocol."""

    name: str
    images: Sequence[CollectedImage]
    word: str
    """The gravest truth word of its current images."""
    truth: int | None = None
    warm_up: bool = False

    @property
    def key(self) -> str:
        return min(image.key for image in self.images)

    @property
    def patient(self) -> str | None:
        return next(filter(None, (image.patient for image in self.images)), None)

    @property
    def current(self) -> list[CollectedImage]:
        return [image for image in self.images if not image.prior]

    @property
    def has_priors(self) -> bool:
        return any(image.prior for image in self.images)

    @property
    def is_located(self) -> bool:
        return any(image.lesions for image in self.current)


def group_cases(images: Sequence[CollectedImage], protocol: Protocol) -> list[ExamCase]:
    positive = set(map(word_key, protocol.cases.positive))
    groups = grouped(_in_modalities(images, protocol), lambda image: case_name(image, protocol))
    cases = []
    for name, own in groups.items():
        words = sorted({image.truth for image in own if not image.prior})
        if words:  # A prior of a breast that has since been removed is no case.
            word = max(words, key=lambda each: (each in positive, severity(each)))
            cases.append(ExamCase(name, own, word, warm_up=any(each.warm_up for each in own)))
    return cases


def with_stacks_placed(case: ExamCase, protocol: Protocol) -> ExamCase:
    """Keep tomosynthesis from the modalities that are without it.

    A generated 2D view goes with its stack, unless it is the exam's only 2D picture of that view.
    """
    showing = [each.name for each in protocol.modalities if each.tomosynthesis]
    if len(showing) == len(protocol.modalities):
        return case
    if showing and not any(image.source.frames > 1 for image in case.current):
        raise UserError(
            f"{case.images[0].where}: case {case.name} has no tomosynthesis, which the modality "
            f"{showing[0]} shows. To pass over such cases, add the rule 'tomosynthesis = yes' to "
            "cases.include."
        )
    exposed = {_view_of(image) for image in case.images if not image.source.kinds}
    images = []
    for image in case.images:
        kinds = image.source.kinds
        generated = ImageKind.GENERATED_2D in kinds and _view_of(image) in exposed
        if generated or ImageKind.TOMOSYNTHESIS in kinds:
            images += [replace(image, modality=n) for n in showing if image.modality in ("", n)]
        else:
            images.append(image)
    return replace(case, images=images)


def _view_of(image: CollectedImage) -> tuple[str | None, ...]:
    return image.source.exam_key, image.source.laterality, image.source.view


def with_latest_priors(case: ExamCase, most: int | None) -> ExamCase:
    priors = sorted((each for each in case.images if each.prior), key=place_in_case)
    dropped = [*dict.fromkeys(image.source.exam_key for image in priors)][most:]
    if most is None or not dropped:
        return case
    return replace(case, images=[i for i in case.images if i.source.exam_key not in dropped])


def place_in_case(image: CollectedImage) -> tuple[object, ...]:
    """A fixed order, since a table often lists the diseased breast first."""
    source = image.source
    age = (-(source.day or date.min).toordinal(), source.exam_key) if image.prior else ()
    return image.prior, age, source.kinds, source.view or "", source.laterality != "R", image.key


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


def case_name(image: CollectedImage, protocol: Protocol) -> str:
    if image.case:
        return image.case
    if protocol.cases.unit == "image" or not image.patient:
        return image.key
    if protocol.cases.unit == "patient":
        return image.patient
    if not image.source.laterality:
        raise UserError(f"{image.where}: a study by breast needs each image's side, L or R.")
    return f"{image.patient} {image.source.laterality}"


def check_images(case: ExamCase, protocol: Protocol) -> None:
    name, where = case.name, case.images[-1].where
    if len({image.patient for image in case.images if image.patient}) > 1:
        raise UserError(f"{where}: case {name} has images of more than one patient.")
    for modality in protocol.modalities:
        shown = [image for image in case.images if image.modality in ("", modality.name)]
        exams = grouped(shown, lambda image: image.prior and image.source.exam_key)
        most = max(len({image.path for image in own}) for own in exams.values() or [[]])
        if False not in exams or most > MAX_IMAGES_AN_EXAM:
            raise UserError(
                f"{where}: case {name} has {most if False in exams else 0} images in modality "
                f"{modality.name}, and needs 1 to {MAX_IMAGES_AN_EXAM} an exam. A case column, or "
                "cases.unit, says which images belong together."
            )
