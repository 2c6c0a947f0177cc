"""A table's ratings and reading times as numbers, from the ways in which people type them."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mammoreader.stats.ratings import Floats
from mammoreader.tables.reading import InputTable
from mammoreader.tables.words import word_key

# They keep their order, and a threshold of 4 takes in all three.
_BIRADS_4 = {"4a": "4", "4b": "4.3", "4c": "4.6"}
_BIRADS = re.compile(r"bi.?rads", re.I)
_CODES_FOR_MISSING = (-9999, -999, -99, -9, 9, 99, 999, 9999)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d)")


def rating_numbers(table: InputTable, header: str = "") -> Floats:
    """`header` is the column's own, where the user named it."""
    ratings = _numbers(
        table, "rating", lambda cell: _BIRADS_4.get(word_key(cell), cell.rstrip("% "))
    )
    subdivided = _BIRADS_4.keys() & set(map(word_key, set(table.texts("rating"))))
    if (subdivided or _BIRADS.search(header)) and (ratings == 0).any():
        raise table.error(
            int((ratings == 0).argmax()),
            "BI-RADS 0 asks for more imaging, and would rank here as the least suspicious. Put a "
            "number where it should rank, such as 3.5, or the words “cannot assess”",
        )
    _refuse_codes(table, ratings)
    return ratings


def reading_seconds(table: InputTable) -> Floats | None:
    if "seconds" in table:
        return _numbers(table, "seconds", _in_seconds)
    return np.divide(table.numbers("milliseconds"), 1000) if "milliseconds" in table else None


def _in_seconds(cell: str) -> str:
    clock = _CLOCK.fullmatch(cell)
    if clock is None:
        return cell
    hours, minutes, seconds = map(int, clock.groups("0"))
    return str(3600 * hours + 60 * minutes + seconds)


def _numbers(table: InputTable, name: str, respelt: Callable[[str], str]) -> Floats:
    cells = table.texts(name)
    spellings = {cell: respelt(cell) for cell in set(cells)}
    return np.array(
        replace(table, columns={name: [*map(spellings.__getitem__, cells)]}).numbers(name)
    )


def _refuse_codes(table: InputTable, ratings: Floats) -> None:
    """Statistics packages write 99 or -999 for no answer. Ranked, it would pass for the surest."""
    used = np.unique(ratings[~np.isnan(ratings)])
    is_code = np.isin(used, _CODES_FOR_MISSING)
    scale = used[~is_code]
    if len(scale) < 2:
        return
    low, high = scale[0], scale[-1]
    for code in used[is_code]:
        if max(low - code, code - high) > 0.9 * (high - low):
            raise table.error(
                int((ratings == code).argmax()),
                f"rating is {code:g}, far from the others ({low:g} to {high:g}). If it stands for "
                "no answer, leave the cell empty; if not, put a number next to that range",
            )
