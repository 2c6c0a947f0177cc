"""What readers are told of each case, and what else might tell them its truth."""

import re
from collections.abc import Iterator, Sequence

from mammoreader.cases.case_facts import fact_of, require_fact
from mammoreader.cases.exam_cases import ExamCase
from mammoreader.collection.label_tables import known_column
from mammoreader.errors import UserError
from mammoreader.imaging.image_kinds import WHOLE_BREAST
from mammoreader.phrases import capital
from mammoreader.study.inclusion import number_in
from mammoreader.study.protocol import Protocol
from mammoreader.tables.reading import header_key
from mammoreader.tables.words import word_key

_PERSONAL = re.compile(
    r"(patients?|first|last|sur|full|family|given)?name|.*birth.*|dob|address|phone.*|nhs.*|ssn"
)
_MOST_CHARACTERS = 2_000
_SHORTEST_NAME = 3
_SHORTEST_ID = 4
_FEWEST_TO_TELL = 3


def check_clinical(cases: Sequence[ExamCase], protocol: Protocol) -> None:
    for name in protocol.cases.clinical:
        if known_column(name) or _PERSONAL.fullmatch(header_key(name)):
            raise UserError(
                f"cases.clinical: {name!r} would tell readers who the patient is, or her truth."
            )
        require_fact(cases, name, "cases.clinical")
        for case in cases:
            cell, where = fact_of(case, name), case.current[0].where
            if len(cell) > _MOST_CHARACTERS:
                raise UserError(f"{where}: {name} is longer than {_MOST_CHARACTERS:,} characters.")
            if named := _identifiers(case).intersection(re.findall(r"\w+", cell.casefold())):
                raise UserError(f"{where}: {name} holds {min(named)!r}, which names the patient.")


def clinical_of(case: ExamCase, protocol: Protocol) -> dict[str, str]:
    """By label. Numbers are spelt one way, since cancers and controls come from different lists."""
    told = {}
    for name in protocol.cases.clinical:
        cell = fact_of(case, name)
        if header_key(name) == "age" and (age := number_in(cell)) is not None:
            cell = str(int(age))
        told[capital(name.replace("_", " "))] = cell or "Not given"
    return told


def giveaways(cases: Sequence[ExamCase], protocol: Protocol) -> Iterator[str]:
    """Whatever readers see that is one way in all positive cases, or seen in them alone."""
    positive = [case for case in cases if case.truth == 1]
    negative = [case for case in cases if case.truth == 0]
    if min(len(positive), len(negative)) < _FEWEST_TO_TELL:
        return
    for name in protocol.cases.clinical:
        ill, well = ({word_key(fact_of(c, name)) for c in own} for own in (positive, negative))
        if ill.isdisjoint(well) and 2 * min(len(ill), len(well)) < min(
            map(len, (positive, negative))
        ):
            yield f"No positive case has the {name} of any negative one, so it tells the truth."
    traits = {
        "have priors": lambda case: case.has_priors,
        "show one breast only": lambda case: len({i.source.laterality for i in case.current}) == 1,
    }
    for words, holds in traits.items():
        for kind, own, others in (
            ("positive", positive, negative),
            ("negative", negative, positive),
        ):
            if all(map(holds, own)) and not any(map(holds, others)):
                yield f"The {kind} cases, and no others, {words}, which tells readers the truth."
    if sum(map(_has_work_up_view, positive)) > 1 and not any(map(_has_work_up_view, negative)):
        yield (
            "Only positive cases have spot, magnified or other added views, which tells readers "
            "the truth. Set cases.special_views to false to leave them out."
        )


def _has_work_up_view(case: ExamCase) -> bool:
    return any(not WHOLE_BREAST.issuperset(image.source.kinds) for image in case.current)


def _identifiers(case: ExamCase) -> set[str]:
    source = case.current[0].source
    names = [word for word in source.patient_name.split() if len(word) >= _SHORTEST_NAME]
    ids = [word for word in (case.patient or "", source.accession) if len(word) >= _SHORTEST_ID]
    return {word.casefold() for word in (*names, *ids)}
