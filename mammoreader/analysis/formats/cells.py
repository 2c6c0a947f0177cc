"""What the cells of a table of reads mean, in every format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.ratings import BadRow, Ratings
from mammoreader.tables.reading import InputTable
from mammoreader.tables.words import (
    known_values,
    spelt_alike,
    truth_note,
    truth_word_fault,
    word_key,
)

ALIASES = {
    "reader": (
        *("reader id", "observer", "rater", "radiologist"),
        *("rater id", "observer id", "radiologist id", "reader name"),
    ),
    "modality": ("modality id", "treatment", "treatment id", "test", "condition"),
    "case": ("case id", "case number", "image id", "image filename", "image", "filename"),
    "truth": ("ground truth", "truth label", "reference standard", "label", "true class"),
    "rating": ("score", "fp rating", "tp rating", "nl rating", "ll rating"),
    "answer": ("decision",),
    "confidence": (),
    "patient": ("patient id",),
    "lesion": ("lesion id",),
    "seconds": ("reading time", "response time s"),
    "milliseconds": ("reading time ms", "response time ms"),
    "model_score": (),
    "localised": ("localized",),
    "cannot_assess": (),
}
ARM_WORDS = frozenset({"synthetic", "fake", "generated"})


class Identifiers(NamedTuple):
    """What an exported file calls each reader and each modality."""

    readers: Mapping[str, str]
    modalities: Mapping[str, str]


def labels(table: InputTable, name: str) -> list[str]:
    """Identifiers, each spelt as on its first row whatever its letter case elsewhere."""
    return spelt_alike(table.filled(name))


def patient_labels(table: InputTable) -> list[str]:
    """Taken for a name, NA would make one patient of all the cases that have it."""
    patients = known_values(table.texts("patient"))
    if "" in patients:
        raise table.error(patients.index(""), "patient is missing")
    return patients


def lesion_label(cell: str) -> str | None:
    return None if word_key(cell) in ("", "0") else word_key(cell)


def truth_words(
    table: InputTable, positive: Sequence[str], negative: Sequence[str] = ()
) -> tuple[dict[str, bool], list[str]]:
    """Whether each truth word means positive, and a note that says so. Words are never guessed."""
    cells = table.filled("truth")
    words = {cell: word_key(cell) for cell in dict.fromkeys(cells)}
    present = sorted(set(words.values()))
    shown = ", ".join(present[:8]) + (", ..." if len(present) > 8 else "")
    if len(present) == 2 and "real" in present and (made := ARM_WORDS.intersection(present)):
        positive = positive or sorted(made)
        negative = negative or sorted(set(present).difference(map(word_key, positive)))
    wanted = {word_key(word) for word in positive} or {"1"}
    if not positive and not set(present) <= {"0", "1", *map(word_key, negative)}:
        odd = next(cell for cell, word in words.items() if word not in ("0", "1"))
        raise table.error(
            cells.index(odd),
            f"truth is {odd!r}, not 0 or 1. Say with --positive which of its values ({shown}) "
            "mean positive",
        )
    if positive and (absent := wanted - set(present)):
        raise UserError(f"{table.source}: no truth is {min(absent)!r}. Its values are: {shown}.")
    for cell, word in words.items():
        if fault := truth_word_fault(word, wanted, set(map(word_key, negative))):
            raise table.error(cells.index(cell), f"{fault} (--positive, --negative)")
    notes = [truth_note(present, wanted)] if positive else []
    return {word: word in wanted for word in present}, notes


@contextmanager
def rows_named(
    table: InputTable, hint: str = "", rows: Sequence[int] | None = None
) -> Iterator[None]:
    """Add the file and row to an error from the statistics, which got the table's `rows`."""
    try:
        yield
    except BadRow as error:
        index = error.index if rows is None else rows[error.index]
        raise table.error(index, error.problem + hint) from None


def padded_numbers(names: Sequence[str]) -> dict[str, str]:
    """Numbers of equal width, which sort as text in the order given."""
    width = len(str(len(names)))
    return {name: f"{number:0{width}}" for number, name in enumerate(names, 1)}


def even_numbers(names: Sequence[str]) -> dict[str, str]:
    """Numbers of equal width with no leading zero, which R keeps alike as numbers and as text."""
    first = 1 if len(names) < 10 else 10 ** len(str(len(names))) + 1
    return {name: str(number) for number, name in enumerate(names, first)}


def crossed_for_rjafroc(axes: Ratings) -> None:
    if not axes.read.all():
        modality, reader, case = np.argwhere(~axes.read)[0]
        raise UserError(
            f"RJafroc needs every reader to rate every case in every modality, but reader "
            f"{axes.readers[reader]} has no rating for case {axes.cases[case]} in modality "
            f"{axes.modalities[modality]}. Export plain .imrmc or .csv, which allow missing reads."
        )


def numbered_cases(cases: Sequence[str]) -> dict[str, int]:
    """The cases' own numbers if all have one, else their places in order."""
    if all(re.fullmatch(r"0|[1-9][0-9]{0,8}", case) for case in cases):
        return {case: int(case) for case in cases}
    return {case: number for number, case in enumerate(cases, 1)}
