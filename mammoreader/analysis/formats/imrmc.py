"""iMRMC's text files and data frames, in which each case's truth is a row of its own."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.cells import (
    Identifiers,
    crossed_for_rjafroc,
    even_numbers,
    labels,
    numbered_cases,
    padded_numbers,
    rows_named,
)
from mammoreader.errors import UserError
from mammoreader.stats.ratings import Ratings
from mammoreader.tables.reading import InputTable, table_from_text

_COLUMNS = ("reader", "case", "modality", "rating")
_TRUTH_READERS = ("truth", "-1")
_BEGIN = re.compile(r"^[ \t\"]*BEGIN DATA:.*$", re.IGNORECASE | re.MULTILINE)


def is_imrmc(text: str) -> bool:
    return bool(_BEGIN.search(text, 0, 20_000))


def read_imrmc(path: Path, text: str) -> ReaderData:
    text = re.sub(r"\r\n?", "\n", text)
    begin = _BEGIN.search(text)
    if begin is None:
        raise UserError(f"{path} has no line BEGIN DATA:, which an iMRMC file needs.")
    body = text[begin.end() :]
    separator = max(";\t,", key=body.lstrip().partition("\n")[0].count)
    # The header takes the place of the BEGIN line, so errors give the file's own line numbers.
    heading = "\n" * text.count("\n", 0, begin.start()) + separator.join(_COLUMNS)
    return from_rows(table_from_text(str(path), heading + body, _COLUMNS), path.stem)


def has_truth_rows(table: InputTable) -> bool:
    return any(reader.casefold() in _TRUTH_READERS for reader in set(table.texts("reader")))


def from_rows(table: InputTable, title: str) -> ReaderData:
    readers, modalities, cases = (labels(table, name) for name in ("reader", "modality", "case"))
    scores = table.numbers("rating")
    truth: dict[str, float] = {}
    rows = []
    for index, (reader, case, score) in enumerate(zip(readers, cases, scores, strict=True)):
        if reader.casefold() not in _TRUTH_READERS:
            rows.append(index)
        elif score not in (0, 1):
            raise table.error(index, f"the truth of case {case} must be 0 or 1")
        elif truth.setdefault(case, score) != score:
            raise table.error(index, f"the truth of case {case} contradicts an earlier row")
    for index in rows:
        if cases[index] not in truth:
            raise table.error(index, f"case {cases[index]} has no truth line")
    with rows_named(table, rows=rows):
        ratings = Ratings.from_columns(
            [readers[index] for index in rows],
            [modalities[index] for index in rows],
            [cases[index] for index in rows],
            [truth[cases[index]] for index in rows],
            [scores[index] for index in rows],
        )
    return ReaderData(title, ratings, np.ones(len(ratings.cases), dtype=bool))


def write_imrmc(path: Path, ratings: Ratings, for_rjafroc: bool = False) -> Identifiers:
    """Write the file, and return the identifier of each reader and modality in it.

    iMRMC's R package reads truth lines that start `truth`; RJafroc needs `-1` and numbers.
    """
    ratings = ratings.of_cases(np.asarray(ratings.read.any(axis=(0, 1))))
    ratings = ratings.of_readers(np.asarray(ratings.read.any(axis=(0, 2))))
    if for_rjafroc:
        crossed_for_rjafroc(ratings)
    rename = even_numbers if for_rjafroc else _identifiers
    readers, modalities = rename(ratings.readers), rename(ratings.modalities)
    cases = numbered_cases(ratings.cases) if for_rjafroc else _identifiers(ratings.cases)
    # No free text in the header: the Java program fails on a line that holds "N0:" or the like.
    lines = [
        "Reads exported by mammoreader",
        f"N0:{(~ratings.truth).sum()}",
        f"N1:{ratings.truth.sum()}",
        f"NR:{len(readers)}",
        f"NM:{len(modalities)}",
        "BEGIN DATA:",
    ]
    marker = "-1" if for_rjafroc else "truth"
    for case in np.argsort(ratings.truth, kind="stable"):
        lines.append(f"{marker},{cases[ratings.cases[case]]},truth,{int(ratings.truth[case])}")
    for modality, reader, case, rating in ratings.entries():
        lines.append(f"{readers[reader]},{cases[case]},{modalities[modality]},{rating}")
    path.write_text("\n".join(lines) + "\n", encoding="ascii")
    return Identifiers(readers, modalities)


def _identifiers(names: Sequence[str]) -> dict[str, str]:
    """The names without spaces, quotes or commas; numbers, if that would confuse two of them."""
    cleaned = [re.sub(r"[^A-Za-z0-9.]+", "_", name).strip("_") for name in names]
    distinct = {name.casefold() for name in cleaned} - {"", "truth", "na"}
    if len(distinct) < len(names):
        return padded_numbers(names)
    return dict(zip(names, cleaned, strict=True))
