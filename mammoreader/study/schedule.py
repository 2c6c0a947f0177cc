"""Who reads which case, in which modality and in what order.

Every order is a sort by hashes of the seed, so it is the same on any machine and library version.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mammoreader.seeded_order import draw
from mammoreader.study.events import new_identifier
from mammoreader.study.protocol import Protocol


class Presentation(NamedTuple):
    """A row of the presentations table: one reader meeting one case in one modality."""

    id: str
    reader: str
    position: int
    case_id: str
    modality: str
    period: int
    stage: int
    repeat: int
    warm_up: int
    feedback: str
    round: int = 0
    """0 in the main reading; from 1 in the rounds of arbitration or consensus added later."""


@dataclass(frozen=True)
class ScheduledCase:
    id: str
    number: int
    truth: int | None
    patient: int
    warm_up: bool
    feedback: str


def deal(cases: Sequence[ScheduledCase], hands: int) -> list[list[ScheduledCase]]:
    """Split cases evenly within each truth, keeping each patient's cases together."""
    patients = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.number):
        patients[case.patient].append(case)
    dealt: list[list[ScheduledCase]] = [[] for _ in range(hands)]
    ordered = sorted(patients.values(), key=lambda own: max(case.truth or 0 for case in own))
    for turn, own in enumerate(ordered):
        dealt[turn % hands] += own
    return dealt


def make_schedule(
    protocol: Protocol, cases: Sequence[ScheduledCase], reader: str, reader_index: int
) -> list[Presentation]:
    rules = protocol.reading
    turn, group = divmod(reader_index, rules.groups)
    scored = deal([case for case in cases if not case.warm_up], rules.groups)[group]
    sequences = _modality_sequences(protocol)
    schedule: list[Presentation] = []

    def shuffled(some: Sequence[ScheduledCase], purpose: object) -> list[ScheduledCase]:
        return sorted(some, key=lambda case: draw(protocol.seed, reader, purpose, case.number))

    def present(case: ScheduledCase, sequence: list[str], period: int, repeat: int) -> None:
        for stage, modality in enumerate(sequence):
            tell = case.warm_up and rules.warm_up_feedback and stage == len(sequence) - 1
            schedule.append(
                Presentation(
                    *(new_identifier(), reader, len(schedule), case.id, modality, period, stage),
                    *(repeat, int(case.warm_up), case.feedback if tell else ""),
                )
            )

    for index, case in enumerate(shuffled([case for case in cases if case.warm_up], "warm-up")):
        present(case, sequences[index % len(sequences)], period=0, repeat=0)

    # A crossover has as many periods and case sets as modalities. In each period every modality
    # gets one set, and both the pairing and the order rotate from reader to reader.
    count = len(sequences)
    case_sets = deal(scored, count)
    for period in range(count):
        for block in range(count):
            modality_index = (block + turn + period) % count
            case_set = case_sets[(block + turn // count) % count]
            first_showings = shuffled(case_set, period)
            repeats = (rules.repeats + block) // count if period == 0 else 0
            for case, repeat in _with_repeats(first_showings, repeats, (protocol.seed, reader)):
                present(case, sequences[modality_index], period, repeat)
    return schedule


def _modality_sequences(protocol: Protocol) -> list[list[str]]:
    """Modalities that are read one straight after the other, on the same case."""
    sequences: list[list[str]] = []
    for modality in protocol.modalities:
        if not modality.follows:
            sequences.append([])
        sequences[-1].append(modality.name)
    return sequences


def _with_repeats(
    cases: list[ScheduledCase], repeats: int, salt: object
) -> list[tuple[ScheduledCase, int]]:
    """Show some cases of the first half again, half the list later, when memory has faded."""
    gap = len(cases) // 2
    early = sorted(range(max(len(cases) - gap, repeats)), key=lambda index: draw(salt, index))
    places = [(index, 0, case) for index, case in enumerate(cases)]
    places += [(index + gap, 1, cases[index]) for index in early[:repeats] if index < len(cases)]
    return [(case, repeat) for _, repeat, case in sorted(places, key=lambda place: place[:2])]
