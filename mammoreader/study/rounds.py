"""Rounds after the main reading, in which an arbiter or a consensus sees the earlier answers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, get_args

import msgspec

from mammoreader.errors import UserError
from mammoreader.study.acts import EarlierAnswer, Purpose, RoundAdded, acts_of
from mammoreader.study.amendments import new_reader_name
from mammoreader.study.enrolment import identified
from mammoreader.study.events import read_events
from mammoreader.study.journal import require_active, schedule_of
from mammoreader.study.pictures import case_numbered
from mammoreader.study.recording import log
from mammoreader.study.responses import Response, final_answers
from mammoreader.study.schedule import Presentation, draw
from mammoreader.study.status import reader_statuses
from mammoreader.study.study_file import StudyFile

_FIRST_SHOWINGS = """
SELECT id, number, reader FROM kept_presentations AS shown JOIN truth USING (case_id)
WHERE NOT (round OR repeat OR shown.warm_up) AND modality = ?
  AND reader NOT IN (SELECT reader FROM withdrawn_readers)
"""


class ShownAnswer(NamedTuple):
    """Pseudonyms are dealt anew for each case, so that no reader is known by their habits."""

    pseudonym: str
    response: Response


def disputed_cases(study: StudyFile, modality: str | None = None) -> list[int]:
    """The cases on which readers' decisions differ, or their ratings if there is no decision."""
    protocol = study.protocol()
    verdict = protocol.decision if protocol.endpoint.decision else protocol.rating
    return sorted(
        number
        for number, responses in _main_answers(study, _modality(study, modality)).items()
        if len({verdict(response.answers) for response in responses.values()}) > 1
    )


def add_round(
    study: StudyFile,
    purpose: Purpose,
    readers: Sequence[str],
    cases: Sequence[int] | None = None,
    modality: str | None = None,
) -> int:
    """Gives the round's number. By default it has the disputed cases, in the last modality.

    A name that the study does not know becomes a reader who has this round alone.
    """
    if purpose not in get_args(Purpose):
        raise UserError(f"A round is for {' or '.join(get_args(Purpose))}, not {purpose!r}.")
    modality, names = _modality(study, modality), _round_readers(study, readers)
    numbers = sorted(set(disputed_cases(study, modality) if cases is None else map(int, cases)))
    answers, seed = _main_answers(study, modality), study.protocol().seed
    case_ids = {number: case_numbered(study, number) for number in numbers}
    if not numbers:
        raise UserError("There is no case for this round: the readers have not disagreed on any.")
    if unread := [number for number in numbers if number not in answers]:
        raise UserError(f"Case {unread[0]} has no earlier answer to show, or has been withdrawn.")
    this_round = 1 + max((act.round for act in acts_of(study, RoundAdded)), default=0)

    schedule, earlier = list[Presentation](), list[EarlierAnswer]()
    for name in names:
        period = max((each.period for each in schedule_of(study, name)), default=0)
        order = sorted(numbers, key=lambda number: draw(seed, name, this_round, number))
        own = identified(
            Presentation("", name, 0, case_ids[number], modality, period, 0, 0, 0, "", this_round)
            for number in order
        )
        schedule += own
        for number, presentation in zip(order, own, strict=True):
            earlier += _under_pseudonyms(presentation, answers[number], seed)
    log(study, RoundAdded(this_round, purpose, names, len(numbers), (*schedule,), (*earlier,)))
    return this_round


def earlier_answers(study: StudyFile, presentation: Presentation) -> list[ShownAnswer]:
    """What a reader is shown of the main reading. Outside a round that is nothing."""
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
    known = {status.name.casefold(): status for status in reader_statuses(study, main_only=True)}
    names = {}
    for name in given:
        status = known.get(name.strip().casefold())
        if status and not (status.finished or status.withdrawn):
            raise UserError(f"{status.name} has not finished, so may not see others' answers yet.")
        names[name.strip().casefold()] = status.name if status else new_reader_name(study, name)
        require_active(study, status.name if status else name)
    if not names:
        raise UserError("Name who is to read this round.")
    return tuple(names.values())


def _under_pseudonyms(
    presentation: Presentation, responses: dict[str, Response], seed: int | None
) -> list[EarlierAnswer]:
    shown = []
    dealt = sorted(responses, key=lambda reader: draw(seed, presentation.case_id, reader))
    for place, reader in enumerate(dealt, 1):
        given = responses[reader]
        bare = Response(answers=given.answers, cannot_assess=given.cannot_assess)
        encoded = msgspec.json.encode(bare).decode()
        shown.append(EarlierAnswer(presentation.id, f"Reader {place}", encoded))
    return shown


def _main_answers(study: StudyFile, modality: str) -> dict[int, dict[str, Response]]:
    standing = final_answers(read_events(study, "kind = 'answer'"))
    answers: dict[int, dict[str, Response]] = defaultdict(dict)
    for presentation_id, number, reader in study.rows(_FIRST_SHOWINGS, modality):
        if presentation_id in standing:
            answers[number][reader] = standing[presentation_id].response
    return answers


def _modality(study: StudyFile, name: str | None) -> str:
    names = [modality.name for modality in study.protocol().modalities]
    if name is not None and name not in names:
        raise UserError(f"The study has no modality {name!r}. It has {', '.join(names)}.")
    return name or names[-1]
