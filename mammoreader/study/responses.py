"""What a reader gave for one presentation, and which of its versions is analysed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from mammoreader.errors import UserError
from mammoreader.study.events import Event


class Response(msgspec.Struct, frozen=True, kw_only=True):
    """The detail of an answer event. A correction names the hash of the version it `replaces`."""

    answers: dict[str, Any] = {}
    cannot_assess: bool = False
    recognised: bool = False
    seconds: float = 0.0
    interactions: dict[str, int] = {}
    unseen_steps: tuple[str, ...] = ()
    """The hanging steps that a window had not shown in full."""
    version: int = 1
    replaces: str | None = None


@dataclass(frozen=True, slots=True)
class FinalAnswer:
    """The version that counts, with the time spent on it and on the versions it corrected."""

    event: Event
    response: Response
    first_at: str
    seconds: float
    versions: int
    conflicting: bool
    revised: bool


_DECODER = msgspec.json.Decoder(Response)


def response_of(event: Event) -> Response:
    try:
        return _DECODER.decode(event.detail)
    except msgspec.DecodeError as error:
        raise UserError(f"{event.reader}'s answer of {event.at} is damaged ({error}).") from error


def final_answers(events: Iterable[Event]) -> dict[str, FinalAnswer]:
    """By presentation. The order of the events never matters.

    Two answers conflict when neither corrects the other, as when one packet was read on two
    machines. The earlier wins, since only it was a first look; its own corrections then apply.
    """
    versions: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        if event.kind == "answer" and event.presentation_id:
            versions[event.presentation_id].append(event)
    return {presentation: _standing(found) for presentation, found in versions.items()}


def _standing(events: list[Event]) -> FinalAnswer:
    known = {event.hash for event in events}
    earliest: dict[str | None, tuple[Event, Response]] = {}
    for event in sorted(events, key=lambda event: (event.at, event.hash)):
        response = response_of(event)
        corrected = response.replaces if response.replaces in known else None
        earliest.setdefault(corrected, (event, response))
    if None not in earliest:
        raise UserError(f"{events[0].reader}'s answer of {events[0].at} is damaged.")
    line = [earliest.pop(None)]
    while line[-1][0].hash in earliest:
        line.append(earliest.pop(line[-1][0].hash))
    return FinalAnswer(
        *line[-1],
        first_at=line[0][0].at,
        seconds=sum(response.seconds for _, response in line),
        versions=len(events),
        conflicting=len(events) > len(line),
        revised=len(line) > 1,
    )
