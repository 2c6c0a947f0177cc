"""A column of dates, however they are spelt."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from mammoreader.tables.reading import InputTable
from mammoreader.tables.words import known_values

_TIME = re.compile(r"[T ]\d{1,2}:\d\d.*")
_PLAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_DAY_0 = date(1899, 12, 30)
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")


def whole_date(text: str) -> str | None:
    """YYYY-MM-DD, YYYY-MM or YYYY, of a text that starts with its year."""
    parts = re.fullmatch(r"((?:19|20)\d\d)(?:[-_./]?(\d\d)(?:[-_./]?(\d\d))?)?", text)
    if not parts or not _parsed(f"{parts[1]} {parts[2] or 1} {parts[3] or 1}", _PLAIN[:1]):
        return None
    return "-".join(filter(None, parts.groups()))


def read_dates(table: InputTable, name: str) -> list[str | None]:
    """Day and month are in the one order that suits the whole column; 1.2.2020 is day first."""
    cells = known_values(table.texts(name))
    spellings = [cell for cell in dict.fromkeys(cells) if cell]
    orders = (
        [_DAY_FIRST]
        if any(cell.count(".") > 1 for cell in spellings)
        else [_DAY_FIRST, _MONTH_FIRST]
    )
    readings = [
        {cell: _plain(cell) or _parsed(cell, (*_PLAIN, *order)) for cell in spellings}
        for order in orders
    ]
    whole = [reading for reading in readings if all(reading.values())]
    if not whole:
        odd = next(cell for cell in spellings if not readings[0][cell])
        raise table.error(cells.index(odd), f"{name} is {odd!r}; write dates as 2024-01-31")
    if unclear := [cell for cell in spellings if whole[0][cell] != whole[-1][cell]]:
        problem = f"{name} is {unclear[0]!r}, whose day could be first or second; write 2024-01-31"
        raise table.error(cells.index(unclear[0]), problem)
    return [whole[0].get(cell) for cell in cells]


def _plain(text: str) -> str | None:
    """A spreadsheet that has lost a cell's format gives the number of its day."""
    if serial := re.fullmatch(r"([2-6]\d{4})([.,]\d+)?", text):
        return (_SPREADSHEET_DAY_0 + timedelta(int(serial[1]))).isoformat()
    return whole_date(text)


def _parsed(text: str, formats: tuple[str, ...]) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", _TIME.sub("", text)))
    for each in formats:
        with suppress(ValueError):
            return datetime.strptime(words, each).date().isoformat()
    return None
