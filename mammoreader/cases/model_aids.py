"""Model findings, fixed into a study when it is built so that every reader sees the same."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mammoreader.cases.case_rows import CaseRow
from mammoreader.errors import UserError
from mammoreader.imaging.annotations import (
    Annotation,
    require_size,
)
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Aid
from mammoreader.study.protocol import Modality, Protocol


class Aided(NamedTuple):
    aids: list[Aid]
    score: float | None
    seen_in_training: bool = False


Shown = Sequence[tuple[int, CaseRow, Mammogram]]
AidMaker = Callable[[Shown], Aided]
"""From a case's (slot, row, image) entries to what a model makes of the case."""


def aid_makers(protocol: Protocol, rows: Sequence[CaseRow]) -> dict[str, AidMaker]:
    makers = {"table": _from_table, "classifier": _from_classifier, "bac": _from_bac}
    aided = [modality for modality in protocol.modalities if modality.findings != "none"]
    if any(modality.findings == "table" for modality in aided) and not any(
        row.findings or row.score is not None for row in rows
    ):
        raise UserError(f"{protocol.cases.source} needs a findings or a score column, with values.")
    return {modality.name: partial(makers[modality.findings], modality) for modality in aided}


def read_mask(path: Path, mammogram: Mammogram, where: str) -> Pixels:
    pixels = load(path).pixels
    # Half of the highest value, so that a mask saved as JPEG keeps its shape.
    mask = pixels > pixels.max() / 2 if pixels.max() > 127 else pixels > 0
    try:
        require_size("mask", mask.shape, mammogram.shape)
    except UserError as error:
        raise UserError(f"{where}: {error}") from None
    return mask


def _from_table(modality: Modality, shown: Shown) -> Aided:
    aids = [
        Aid(
            modality.name,
            slot=slot,
            finding=Annotation(Shape.mask(read_mask(row.findings, mammogram, row.where))),
        )
        for slot, row, mammogram in shown
        if row.findings
    ]
    score = max((row.score for _, row, _ in shown if row.score is not None), default=None)
    note = "" if aids else "The model marks nothing."
    if score is not None:
        note = f"Model score: {score:g}"
    return Aided([*aids, Aid(modality.name, note)], score)


def _from_classifier(modality: Modality, shown: Shown) -> Aided:
    from mammoreader.engines.breast_view import breast_view
    from mammoreader.engines.classify.classifier import open_classifier

    classifier = open_classifier(modality.model or None)
    images = {slot: mammogram for slot, _, mammogram in shown}
    opinions = {slot: classifier.examine(mammogram) for slot, mammogram in images.items()}
    aids = [
        Aid(modality.name, slot=slot, finding=finding)
        for slot, opinion in opinions.items()
        if opinion.score is not None
        for finding in opinion.steps.findings
    ]
    score = max((each.score for each in opinions.values() if each.score is not None), default=None)
    if score is None:
        note = f"The model gives no score: {next(iter(opinions.values())).reason}"
    else:
        note = f"Model's suspicion of malignancy: {100 * score:.0f} of 100"
    views = [breast_view(display_bytes(mammogram)) for mammogram in images.values()]
    return Aided([*aids, Aid(modality.name, note)], score, any(classifier.has_seen(views)))


def _from_bac(modality: Modality, shown: Shown) -> Aided:
    """The overlay alone: a suggested grade would be copied, and the study would measure that."""
    from mammoreader.engines.bac.finding import Declined, find_bac

    aids, grades = [], []
    for slot, row, mammogram in shown:
        try:
            found = find_bac(mammogram, model=modality.model or None)
        except Declined as declined:
            hint = "" if mammogram.spacing_mm else " The case table can have a spacing column (mm)."
            raise UserError(f"{row.where}: no overlay, as {declined.reason}.{hint}") from None
        grades.append(found.burden.grade)
        if found.burden.present:
            aids.append(Aid(modality.name, slot=slot, finding=Annotation(Shape.mask(found.mask))))
    note = "The model's findings are outlined." if aids else "The model marks nothing."
    return Aided([*aids, Aid(modality.name, note)], float(max(grades)))
