"""Rounds after the main reading, in which an arbiter or a consensus sees the earlier answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import msgspec

from mammoreader.errors import UserError
from mammoreader.seeded_order import draw
from mammoreader.study.acts import EarlierAnswer, FeedbackWritten, Purpose, RoundAdded, acts_of
from mammoreader.study.amendments import new_reader_name
from mammoreader.study.blinding import listed, unfinished_readers
from mammoreader.study.enrolment import identified
from mammoreader.study.journal import require_active, schedule_of
from mammoreader.study.pictures import case_numbered
from mammoreader.study.recording import log
from mammoreader.study.responses import Response
from mammoreader.study.results import Read, StudyResults
from mammoreader.study.schedule import Presentation
from mammoreader.study.study_file import StudyFile
from mammoreader.study.verdicts import case_verdicts, first_reads, modality_named


class ShownAnswer(NamedTuple):
    """Pseudonyms are dealt anew for each case, so that no reader is known by their habits."""

    pseudonym: str
    response: Response


def require_finished(study: StudyFile, step: str) -> None:
    """A case looks agreed until its last reader has answered, who must not hear of the others."""
    if unfinished := unfinished_readers(study):
        raise UserError(
            f"{step} needs every answer, and these readers have not finished: "
            f"{listed(unfinished)}. Merge their answers, or withdraw them."
        )


def disputed_cases(results: StudyResults, modality: str | None = None) -> list[int]:
    verdicts = case_verdicts(results, modality)
    return [number for number, verdict in verdicts.items() if verdict.value is None]


def add_round(
    study: StudyFile,
    results: StudyResults,
    purpose: Purpose,
    readers: Sequence[str],
    cases: Sequence[int] | None = None,
    modality: str | None = None,
) -> RoundAdded:
    """By default it has the cases still in dispute, in the last modality.

    A name that the study does not know becomes a reader who has this round alone. A planned round
    is logged even with no case, as that ends the wait for it.
    """
    if purpose not in get_args(Purpose):
        raise UserError(f"A round is for {' or '.join(get_args(Purpose))}, not {purpose!r}.")
    protocol, names = results.protocol, _round_readers(study, readers)
    modality = modality_named(protocol, modality)
    numbers = set(disputed_cases(results, modality) if cases is None else map(int, cases))
    case_ids = {number: case_numbered(study, number) for number in numbers}
    stages = {"Reader": first_reads(results.reads, modality)}
    for each in results.rounds:
        stages[f"Round {each.number}, reader"] = first_reads(each.reads, modality)
    if not numbers and (results.rounds or protocol.disputes == "stand"):
        raise UserError("There is no case for this round: none is in dispute.")
    if numbers and not names:
        raise UserError("Name who is to read this round.")
    if unread := numbers - stages["Reader"].keys():
        raise UserError(f"Case {min(unread)} has no earlier answer to show, or has been withdrawn.")
    this_round = 1 + max((each.number for each in results.rounds), default=0)

    schedule, earlier = list[Presentation](), list[EarlierAnswer]()
    for name in names:
        period = max((each.period for each in schedule_of(study, name)), default=0)
        order = sorted(numbers, key=lambda number: draw(protocol.seed, name, this_round, number))
        own = identified(
            Presentation("", name, 0, case_ids[number], modality, period, 0, 0, 0, "", this_round)
            for number in order
        )
        schedule += own
        for number, presentation in zip(order, own, strict=True):
            for title, reads in stages.items():
                earlier += _under_pseudonyms(presentation, title, reads.get(number, ()), results)
    names = names if numbers else ()
    act = RoundAdded(this_round, purpose, names, len(numbers), (*schedule,), (*earlier,))
    log(study, act)
    return act


def earlier_answers(study: StudyFile, presentation: Presentation) -> list[ShownAnswer]:
    """What a reader is shown of the reading before. Outside a round that is nothing."""
    query = """
        SELECT pseudonym, response FROM earlier_answers WHERE presentation_id = ?
        ORDER BY length(pseudonym), pseudonym
    """
    try:
        return [
            ShownAnswer(pseudonym, msgspec.json.decode(response, type=Response))
            for pseudonym, response in study.rows(query, presentation.id)
        ]
    except msgspec.DecodeError as error:
        raise UserError(f"An earlier answer in {study.path} is damaged ({error}).") from error


def _round_readers(study: StudyFile, given: Sequence[str]) -> tuple[str, ...]:
    known = {name.casefold(): name for name in study.readers()}
    names = [known.get(name.strip().casefold()) or new_reader_name(study, name) for name in given]
    told = {act.reader for act in acts_of(study, FeedbackWritten)}
    for name in names:
        require_active(study, name)
        if name in told:
            raise UserError(
                f"The feedback for {name} shows the truth. Name another for this round."
            )
    return tuple({name.casefold(): name for name in names}.values())


def _under_pseudonyms(
    presentation: Presentation, title: str, reads: Sequence[Read], results: StudyResults
) -> Iterator[EarlierAnswer]:
    seed = results.protocol.seed
    dealt = sorted(reads, key=lambda read: draw(seed, presentation.case_id, title, read.reader))
    for place, read in enumerate(dealt, 1):
        bare = Response(answers=dict(read.answers), cannot_assess=read.cannot_assess)
        yield EarlierAnswer(presentation.id, f"{title} {place}", msgspec.json.encode(bare).decode())
