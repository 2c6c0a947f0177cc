"""A seeded sample of cases: so many of each truth word, stratified or matched."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from mammoreader.cases.case_facts import fact_of
from mammoreader.cases.exam_cases import ExamCase
from mammoreader.collection.identity import grouped
from mammoreader.errors import UserError
from mammoreader.phrases import counted, listed
from mammoreader.seeded_order import draw
from mammoreader.study.inclusion import comparable
from mammoreader.study.protocol import Protocol
from mammoreader.tables.reading import header_key
from mammoreader.tables.words import class_name

_BY_MEANING = {1: "positive", 0: "negative"}
_EVERY_CASE = "all"

Stratum = tuple[float | str, ...]


@dataclass(frozen=True)
class CaseSample:
    drawn: list[ExamCase]
    other_words: list[ExamCase]
    unmatched: list[ExamCase]
    spare: list[ExamCase]


def draw_sample(pool: Sequence[ExamCase], protocol: Protocol) -> CaseSample:
    settings = protocol.cases
    counts = {class_name(word): count for word, count in settings.sample.items()}
    groups = grouped(pool, lambda case: _group_of(case, counts))
    other_words = groups.pop(None, [])
    for word, count in counts.items():
        if len(groups[word]) < count:
            tally = grouped(pool, lambda case: case.word or "without truth")
            held = listed([f"{len(own):,} {name}" for name, own in sorted(tally.items())[:8]])
            raise UserError(
                f"cases.sample asks for {counted(count, f'{word} case')}, but the eligible cases "
                f"are {held or 'none'}."
            )
    in_turn = {word: _in_turn(groups[word], protocol) for word in counts if counts[word]}
    unmatched: list[ExamCase] = []
    if settings.match_by:
        drawn, unmatched = _matched(in_turn, counts, protocol)
    else:
        drawn = [case for word, cases in in_turn.items() for case in cases[: counts[word]]]
    used = {case.name for case in (*drawn, *unmatched, *other_words)}
    return CaseSample(
        drawn, other_words, unmatched, [case for case in pool if case.name not in used]
    )


def _group_of(case: ExamCase, counts: dict[str, int]) -> str | None:
    meaning = None if case.truth is None else _BY_MEANING[case.truth]
    names = (class_name(case.word), meaning, _EVERY_CASE)
    return next((name for name in names if name in counts), None)


def _stratum(case: ExamCase, names: Sequence[str], protocol: Protocol) -> Stratum:
    banded = set(map(header_key, protocol.cases.bands))
    stratum = []
    for name in names:
        value, key = comparable(fact_of(case, name)), header_key(name)
        width = protocol.cases.band(name)
        if key in banded and value != "" and isinstance(value, str):
            problem = f"{name} is {value!r}, but cases.bands takes it for a number"
            raise UserError(f"{case.images[0].where}: {problem}.")
        stratum.append(value // width if width and isinstance(value, float) else value)
    return tuple(stratum)


def _in_turn(cases: Sequence[ExamCase], protocol: Protocol) -> list[ExamCase]:
    """A random order whose every beginning holds each stratum in proportion to its size."""
    seed, names = protocol.seed, protocol.cases.stratify
    shuffled = sorted(cases, key=lambda case: draw(seed, "sample", case.key, case.name))
    places: dict[str, float] = {}
    for stratum, own in grouped(shuffled, lambda case: _stratum(case, names, protocol)).items():
        # Each stratum starts at a random offset, or a small one would never be reached.
        offset = int.from_bytes(draw(seed, "stratum", stratum, own[0].key)[:6]) / 2**48
        places |= {case.name: (rank + offset) / len(own) for rank, case in enumerate(own)}
    return sorted(shuffled, key=lambda case: places[case.name])


def _matched(
    in_turn: dict[str, list[ExamCase]], counts: dict[str, int], protocol: Protocol
) -> tuple[list[ExamCase], list[ExamCase]]:
    """Each case of the leading word takes its share of the other words from its own stratum.

    The positive word leads. One of its cases that cannot have its share is passed over.
    """
    names = protocol.cases.match_by
    leader = max(in_turn, key=lambda word: in_turn[word][0].truth == 1)
    waiting: dict[tuple[str, Stratum], deque[ExamCase]] = {}
    for word in in_turn.keys() - {leader}:
        for case in in_turn[word]:
            waiting.setdefault((word, _stratum(case, names, protocol)), deque()).append(case)
    drawn, unmatched, done, wanted = [], [], 0, counts[leader]
    for case in in_turn[leader]:
        stratum = _stratum(case, names, protocol)
        shares = {
            (word, stratum): (done + 1) * counts[word] // wanted - done * counts[word] // wanted
            for word in in_turn
            if word != leader
        }
        if "" in stratum or any(len(waiting.get(key, ())) < n for key, n in shares.items()):
            unmatched.append(case)
            continue
        drawn += [case, *(waiting[key].popleft() for key, n in shares.items() for _ in range(n))]
        if (done := done + 1) == wanted:
            return drawn, unmatched
    raise UserError(
        f"cases.match_by: only {done} of the {wanted} {leader} cases can be matched by "
        f"{listed(names)}. Ask for fewer, match by less, or widen cases.bands."
    )
