"""The images of a diagnostic study, one row each, from a case table or from folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mammoreader.collection.account import Reason
from mammoreader.collection.patients import TruthLesion
from mammoreader.collection.reading import read_collection
from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import truth_word_fault, word_key


@dataclass(frozen=True)
class CaseRow:
    """`where` names the row or the file, for messages."""

    source: ImageSource
    where: str
    key: str
    truth: int | None = None
    truth_word: str = ""
    case: str = ""
    patient: str | None = None
    side: str | None = None
    view: str | None = None
    prior: bool = False
    modality: str | None = None
    spacing_mm: float | None = None
    lesion: str = ""
    mask: Path | None = None
    circle: tuple[float, float, float] | None = None
    findings: Path | None = None
    score: float | None = None
    warm_up: bool = False
    covariates: Mapping[str, str] = field(default_factory=dict)


def read_case_rows(protocol: Protocol, progress: Progress) -> tuple[list[CaseRow], list[str]]:
    """The rows, and the files of a folder that were left out. A table's files must all open."""
    if not protocol.cases.source:
        raise UserError("cases.source: name a case table, or a folder of images.")
    collection = read_collection(
        protocol.cases.source,
        class_folders=bool(protocol.cases.positive),
        covariates=protocol.cases.covariates,
        progress=progress,
    )
    collection.require("file", "truth", "mask", "x", "spacing")
    for each in collection.account.left_out:
        if each.row and each.reason is Reason.NOT_A_MAMMOGRAM and protocol.cases.remove_text:
            raise UserError(f"{each}, and it may name the patient. Take it out.")
    images = collection.images
    words = ["" if image.prior else image.truth for image in images]
    truths = _truths(words, protocol, [image.where for image in images])
    modalities = {each.name.casefold(): each.name for each in protocol.modalities}
    rows = [
        CaseRow(
            image.source,
            image.where,
            image.key,
            truth,
            image.truth,
            image.case,
            image.patient,
            image.source.laterality,
            image.source.view,
            image.prior,
            modalities.get(image.modality.casefold()),
            image.spacing_mm,
            lesion.name,
            lesion.mask,
            (*lesion.shape.centre, lesion.shape.radius) if lesion.shape else None,
            image.findings,
            image.score,
            image.warm_up,
            image.covariates,
        )
        for image, truth in zip(images, truths, strict=True)
        for lesion in image.lesions or [TruthLesion()]
    ]
    return rows, [str(each) for each in collection.account.left_out]


def _truths(cells: Sequence[str], protocol: Protocol, places: Sequence[str]) -> list[int | None]:
    """Truth in words needs its positive named: a guess that is wrong reverses every result."""
    words = [word_key(cell) for cell in cells]
    present = sorted(set(words) - {""})
    positive = set(map(word_key, protocol.cases.positive))
    if not positive:
        if not set(present) <= {"0", "1"}:
            if not protocol.endpoint.needs_truth:
                return [None] * len(words)
            raise UserError(
                f"{protocol.cases.source}: truth is given in words ({', '.join(present[:8])}). "
                "Name those that mean positive in cases.positive."
            )
        positive = {"1"}
    elif unknown := positive - set(present):
        raise UserError(
            f"{protocol.cases.source}: cases.positive names {min(unknown)!r}, but the truth there "
            f"is {', '.join(present[:8]) or 'not given'}."
        )
    for word in present:
        if doubt := truth_word_fault(word, positive):
            raise UserError(f"{places[words.index(word)]}: {doubt}.")
    return [int(word in positive) if word else None for word in words]
