"""What the truth words mean, and the truth of each case and each of its breasts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mammoreader.cases.exam_cases import ExamCase, case_name
from mammoreader.collection.account import Reason
from mammoreader.collection.patients import CollectedImage
from mammoreader.errors import UserError
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import class_name, truth_meanings, word_key

Meanings = Mapping[str, int]
"""1 for each truth word that means positive, and 0 for each that means negative."""

_NO_TABLE = (
    " No table was read, so only the folders' names speak. If you have a table, name it in place "
    "of the folder."
)


def read_meanings(
    eligible: Sequence[ExamCase], pool: Sequence[ExamCase], protocol: Protocol
) -> Meanings:
    """Truth in words needs its positive named: a guess that is wrong reverses every result."""
    settings, in_pool = protocol.cases, {word for word, _ in _words(pool)}
    positive, present = set(map(word_key, settings.positive)), ", ".join(sorted(in_pool)[:8])
    places: dict[str, str] = {}
    for word, where in _words(eligible):
        places.setdefault(word, where)
    if not positive and not places.keys() <= {"0", "1"}:
        if not protocol.endpoint.needs_truth:
            return {}
        raise UserError(
            f"{settings.source}: truth is given in words ({present}). "
            "Name those that mean positive in cases.positive."
        )
    if unknown := positive - in_pool:
        from_folders = all(each.where == str(each.path) for case in pool for each in case.images)
        raise UserError(
            f"{settings.source}: cases.positive names {min(unknown)!r}, but the truth there is "
            f"{present or 'not given'}.{_NO_TABLE * from_folders}"
        )
    return truth_meanings(places, positive or {"1"}, settings.negative)


def _words(cases: Sequence[ExamCase]) -> Iterator[tuple[str, str]]:
    for image in (image for case in cases for image in case.current):
        told = [(image.truth, image.where), *((each.truth, each.where) for each in image.lesions)]
        yield from ((word, where) for word, where in told if word)


def with_truth(case: ExamCase, meanings: Meanings, protocol: Protocol) -> ExamCase:
    """A case is positive if either breast is. One breast cannot be both."""
    known = [image for image in case.current if image.truth in meanings]
    by_side: dict[str | None, CollectedImage] = {}
    for image in filter(_speaks_for_its_breast, known):
        side = image.source.laterality
        first = by_side.setdefault(side, image)
        if meanings[first.truth] != meanings[image.truth]:
            hint = "" if side else " If these are her two breasts, add a side column."
            raise UserError(
                f"{image.where}: the truth of case {case.name} contradicts {first.where}.{hint}"
            )
    if not known and protocol.endpoint.needs_truth:
        raise UserError(
            f"{case.images[0].where}: case {case.name} has no truth. Give the table a truth "
            "column, or sort the images into a folder for each class and name the positive ones "
            "in cases.positive."
        )
    truth = max((meanings[image.truth] for image in known), default=None)
    if truth is None:
        return case
    words = [image.truth for image in case.current if meanings.get(image.truth) == truth]
    return replace(case, truth=truth, word=case.word if case.word in words else words[0])


def _speaks_for_its_breast(image: CollectedImage) -> bool:
    """A view may show only the benign one of two lesions."""
    return not (image.public or (image.lesions and class_name(image.truth) == "benign"))


def breast_truths(cases: Sequence[ExamCase], meanings: Meanings) -> list[dict[str, int]]:
    """By side, for each case. A breast whose truth is not known is absent.

    Where no case's breasts differ, the truth was given for the patient, and only a lesion shows
    which breast has her cancer. Beside a cancer that has a side, a breast with no word is well.
    """
    told = [
        {
            image.source.laterality: meanings[image.truth]
            for image in sorted(case.current, key=lambda image: meanings.get(image.truth, 0))
            if image.source.laterality and image.truth in meanings
        }
        for case in cases
    ]
    by_breast = any(len(set(truths.values())) > 1 for truths in told)
    found = []
    for case, truths in zip(cases, told, strict=True):
        if case.truth and len(truths) > 1 and not by_breast:
            located = {image.source.laterality for image in case.current if image.lesions}
            truths = {side: int(side in located) for side in truths if located}
        if any(truths.values()):
            spoken = {image.source.laterality for image in case.current if image.truth}
            sides = (image.source.laterality for image in case.current)
            truths |= {side: 0 for side in sides if side and side not in spoken}
        found.append(truths)
    return found


def check_set_aside(
    images: Sequence[CollectedImage], cases: Sequence[ExamCase], protocol: Protocol
) -> None:
    """Leaving an image out must not turn a cancer into a negative, nor hide a row's mistake."""
    positive = set(map(word_key, protocol.cases.positive)) or {"1"}
    negatives = {case.name for case in cases if case.truth == 0}
    for image in images:
        assert image.left_out
        left_out = image.left_out
        foreign = left_out.row and left_out.reason is Reason.NOT_A_MAMMOGRAM
        if foreign and protocol.cases.remove_text:
            raise UserError(f"{left_out}, and it may name the patient. Take it out.")
        placed = image.source.laterality or protocol.cases.unit != "breast"
        if image.truth in positive and not image.prior and placed:
            name = case_name(image, protocol)
            if name in negatives:
                raise UserError(
                    f"{left_out}. Without it, case {name} would be negative. Name an image of that "
                    "breast that can be read, or take the case out."
                )
