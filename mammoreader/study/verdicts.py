"""What the readers together made of each case: by agreeing, or in a later round."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.protocol import Protocol
from mammoreader.study.questions import BREASTS
from mammoreader.study.results import Read, StudyResults

Stage = Literal["agreement", "arbitration", "consensus"]


@dataclass(frozen=True)
class CaseVerdict:
    """`value` is the decision, or the rating in a study without one; None while it is disputed.

    `stage` is the last that the case came to, and `reads` are those in it that gave the value.
    """

    stage: Stage
    value: float | None = None
    reads: tuple[Read, ...] = ()
    lesions: tuple[Shape, ...] = ()
    """The places on which most of those who drew agree, each as the first of them drew it."""
    drawings: tuple[tuple[Shape, ...], ...] = ()
    """All the areas of each of those who drew."""


def case_verdicts(
    results: StudyResults, modality: str | None = None, majority: bool = False
) -> dict[int, CaseVerdict]:
    """By case number, from the reads so far in one modality: by default the last.

    Readers and a consensus must all give one answer. Of several arbiters, more than half must;
    with `majority`, that is enough of the readers too.
    """
    modality = modality_named(results.protocol, modality)
    stages: list[tuple[Stage, Sequence[Read]]] = [("agreement", results.reads)]
    stages += [(each.purpose, each.reads) for each in results.rounds]
    verdicts, history = {}, defaultdict[int, list[Sequence[Read]]](list)
    for stage, reads in stages:
        for case, own in first_reads(reads, modality).items():
            by_most = stage == "arbitration" or (majority and stage == "agreement")
            needed = len(own) // 2 + 1 if by_most else len(own)
            verdicts[case] = _verdict(results.protocol, stage, own, needed, history[case])
            history[case].insert(0, own)
    return verdicts


def modality_named(protocol: Protocol, name: str | None) -> str:
    names = [modality.name for modality in protocol.modalities]
    if name is not None and name not in names:
        raise UserError(f"The study has no modality {name!r}. It has {', '.join(names)}.")
    return name or names[-1]


def first_reads(reads: Iterable[Read], modality: str) -> dict[int, list[Read]]:
    """By case, without the hidden repeats."""
    by_case = defaultdict(list)
    for read in reads:
        if read.modality == modality and not read.repeat:
            by_case[read.case].append(read)
    return dict(sorted(by_case.items()))


def _verdict(
    protocol: Protocol,
    stage: Stage,
    reads: Sequence[Read],
    needed: int,
    before: Sequence[Sequence[Read]],
) -> CaseVerdict:
    calls = [_call(protocol, read) for read in reads]
    ((call, votes),) = Counter(calls).most_common(1)
    if call[0] is None or votes < needed:
        return CaseVerdict(stage)
    winning = tuple(read for read, own in zip(reads, calls, strict=True) if own == call)
    # To say yes and draw nothing anew is to accept what was drawn before.
    drawings = (_drawings(protocol, each, call) for each in (reads, *before))
    drawn = next(filter(None, drawings), [])
    lesions = _drawn_by_most(drawn)
    if drawn and not lesions:
        return CaseVerdict(stage)  # They call it positive for different places.
    return CaseVerdict(stage, call[0], winning, lesions, tuple(map(tuple, drawn)))


def _call(protocol: Protocol, read: Read) -> tuple[float | None, ...]:
    """Of the case, and then of each breast if they are decided apart."""
    score = protocol.decision if protocol.endpoint.decision else protocol.rating
    breasts = ("", *BREASTS) if protocol.decides_breasts else ("",)
    return tuple(score(read.answers, breast) for breast in breasts)


def _drawings(protocol: Protocol, reads: Sequence[Read], call: object) -> list[list[Shape]]:
    # A study of grades has no decision, and there any read may draw.
    positive = (read for read in reads if read.decision != 0 and _call(protocol, read) == call)
    return [areas for read in positive if (areas := _areas(protocol, read))]


def _areas(protocol: Protocol, read: Read) -> list[Shape]:
    shapes = (mark.shape for mark in protocol.marks(read.answers))
    return [shape for shape in shapes if shape.kind not in ("point", "line")]


def _drawn_by_most(drawn: Sequence[Sequence[Shape]]) -> tuple[Shape, ...]:
    kept: list[Shape] = []
    for shape in (shape for own in drawn for shape in own):
        votes = sum(any(same_place(shape, other) for other in own) for own in drawn)
        if 2 * votes > len(drawn) and not any(same_place(shape, other) for other in kept):
            kept.append(shape)
    return tuple(kept)


def same_place(one: Shape, other: Shape) -> bool:
    """On any frame of a stack, as readers seldom choose the same one."""
    if one.slot != other.slot:
        return False
    if one == other or one.contains(*other.centre) or other.contains(*one.centre):
        return True
    # The centre of a curved outline, such as an artery's, lies outside it.
    (left, top, width, height), (x, y, across, down) = one.pixel_box, other.pixel_box
    if not (x < left + width and left < x + across and y < top + height and top < y + down):
        return False
    own, others = one.crop(), other.crop()
    shared = own & Shape.mask(others, x - left, y - top).pixels((height, width))
    return bool(2 * shared.sum() >= max(min(own.sum(), others.sum()), 1))
