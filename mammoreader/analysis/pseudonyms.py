"""Readers as R1, R2 and so on, in everything that leaves the coordinator's hands."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mammoreader.analysis.data import ReaderData

if TYPE_CHECKING:
    from mammoreader.study.protocol import Protocol
    from mammoreader.study.results import Read, StudyResults

# A reader called "a" is no reason to rewrite that word in free text.
_SHORTEST_NAME_IN_TEXT = 3


def pseudonyms(data: ReaderData) -> dict[str, str]:
    """By the order of the study's roster, so adding or withdrawing a reader renames no one."""
    names = list(data.ratings.readers)
    if data.study:
        names = [*(reader.name for reader in data.study.readers), *data.study.round_readers]
    return roster_pseudonyms(names)


def roster_pseudonyms(names: Sequence[str]) -> dict[str, str]:
    return {name: f"R{number}" for number, name in enumerate(names, 1)}


def under_pseudonyms(data: ReaderData) -> ReaderData:
    names = pseudonyms(data)
    renamed = data.with_reader_names(names)
    return replace(renamed, study=data.study and _renamed_study(data.study, names))


def without_names(protocol: "Protocol", names: Mapping[str, str]) -> "Protocol":
    """With the readers renamed, also where its authors' texts speak of them."""
    from msgspec import structs

    in_text = _renamer(names)
    texts = {key: in_text(text) for key, text in structs.asdict(protocol.reporting).items()}
    return structs.replace(
        protocol,
        readers=tuple(names[reader] for reader in protocol.readers),
        instructions=in_text(protocol.instructions),
        reporting=structs.replace(protocol.reporting, **texts),
    )


def _renamer(names: Mapping[str, str]) -> Callable[[str], str]:
    long_names = {
        name.casefold(): names[name] for name in names if len(name) >= _SHORTEST_NAME_IN_TEXT
    }
    longest_first = sorted(long_names, key=len, reverse=True)
    pattern = re.compile(
        rf"(?<!\w)({'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE
    )

    def in_text(text: str) -> str:
        if not long_names:
            return text
        return pattern.sub(lambda found: long_names.get(found[0].casefold(), "a reader"), text)

    return in_text


def _renamed_study(study: "StudyResults", names: Mapping[str, str]) -> "StudyResults":
    from msgspec import structs

    in_text = _renamer(names)

    def scrubbed(text: str) -> str:
        return names.get(text) or in_text(text)

    free_text = {question.id for question in study.protocol.questions if question.kind == "text"}

    in_marks = {
        question.id: own
        for question in study.protocol.questions
        if (own := {each.id for each in question.questions if each.kind == "text"})
    }

    def in_mark(mark: Mapping[str, Any]) -> Mapping[str, Any]:
        given = mark.get("answers", {})
        typed = {key: in_text(given[key]) for own in in_marks.values() for key in own & {*given}}
        return {**mark, "answers": {**given, **typed}} if typed else mark

    def answers(given: Mapping[str, Any]) -> Mapping[str, Any]:
        typed: dict[str, Any] = {key: in_text(given[key]) for key in free_text if given.get(key)}
        typed |= {key: [*map(in_mark, given[key])] for key in in_marks if given.get(key)}
        return {**given, **typed} if typed else given

    def renamed(reads: tuple["Read", ...]) -> tuple["Read", ...]:
        return tuple(
            replace(read, reader=names[read.reader], answers=answers(read.answers))
            for read in reads
        )

    roster = tuple(each.name for each in study.readers)
    return replace(
        study,
        protocol=without_names(structs.replace(study.protocol, readers=roster), names),
        readers=tuple(replace(reader, name=names[reader.name]) for reader in study.readers),
        reads=renamed(study.reads),
        log=tuple(replace(entry, act=entry.act.reworded(scrubbed)) for entry in study.log),
        rounds=tuple(replace(each, reads=renamed(each.reads)) for each in study.rounds),
        before_correction=study.before_correction
        and _renamed_study(study.before_correction, names),
        round_readers=tuple(names[name] for name in study.round_readers),
    )
