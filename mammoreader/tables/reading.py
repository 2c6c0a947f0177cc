"""CSV and xlsx tables as people save them.

Any separator, a byte-order mark, title rows, empty rows, stray spaces and headers in any
letter case give the same `Table`. Every cell is text until a caller asks for numbers.
"""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path

from mammoreader.databases import is_database
from mammoreader.errors import UserError

Columns = Mapping[str, Sequence[str]] | Sequence[str]
"""Column names, or each name with the other headers that mean the same."""
Grid = Sequence[Sequence[str]]

MAX_BYTES = 300_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROWS = 50
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "."})
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_THREE_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_BY_COMMAS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")


@dataclass(frozen=True)
class InputTable:
    """Columns of trimmed text. Those asked for carry the caller's name, the rest their header."""

    source: str
    columns: Mapping[str, Sequence[str]]
    row_numbers: Sequence[int]
    separator: str = ""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def texts(self, name: str) -> Sequence[str]:
        """A column's cells; all empty if the table lacks it."""
        return self.columns.get(name) or [""] * len(self)

    def filled(self, name: str) -> Sequence[str]:
        """A column's cells, none of which may be empty."""
        cells = self.texts(name)
        if "" in cells:
            raise self.error(cells.index(""), f"{name} is empty")
        return cells

    def numbers(self, name: str) -> list[float]:
        """A column's numbers, with decimal points or commas. Empty cells and NA are NaN."""
        cells = self.texts(name)
        spellings = dict.fromkeys(cells)
        comma_is_decimal = self._comma_is_decimal(name, list(spellings))
        values = {}
        for cell in spellings:
            value = _number(cell, comma_is_decimal)
            if value is None:
                raise self.error(cells.index(cell), f"{name} is {cell!r}, which is not a number")
            values[cell] = value
        return [values[cell] for cell in cells]

    def records(self) -> Iterator[dict[str, str]]:
        for cells in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, cells, strict=True))

    def with_any_of(self, names: Sequence[str]) -> "InputTable":
        """Without the rows that are empty in all of these columns."""
        keep = list(map(any, zip(*map(self.texts, names), strict=True)))
        columns = {name: list(compress(cells, keep)) for name, cells in self.columns.items()}
        return InputTable(
            self.source, columns, list(compress(self.row_numbers, keep)), self.separator
        )

    def error(self, index: int, problem: str) -> UserError:
        """An error that names the file and the row as a spreadsheet numbers it."""
        return UserError(f"{self.source}, row {self.row_numbers[index]}: {problem}.")

    def _comma_is_decimal(self, name: str, spellings: Sequence[str]) -> bool:
        with_comma = [cell for cell in spellings if "," in cell]
        with_both = next((cell for cell in with_comma if "." in cell), None)
        if with_both or not with_comma:
            return bool(with_both and with_both.rindex(",") > with_both.rindex("."))
        unclear = [cell for cell in spellings if _THREE_DECIMALS.fullmatch(cell)]
        if any("." in cell for cell in spellings):
            settled = not unclear
        else:
            settled = self.separator == ";" or len(unclear) < len(with_comma)
        if settled:
            return not any(_GROUPED_BY_COMMAS.fullmatch(c) and c.count(",") > 1 for c in with_comma)
        raise self.error(
            self.texts(name).index(unclear[0]),
            f"{name} is {unclear[0]!r}, which could mark decimals or thousands. Save the numbers "
            "with a decimal point and no thousands separator",
        )


def read_table(path: str | Path, required: Columns = (), optional: Columns = ()) -> InputTable:
    """Read the table whose header row holds every required column.

    Headers match whatever their letter case, spaces and punctuation. In a workbook, the one sheet
    that has the columns is read.
    """
    path = Path(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return table_from_sheets(path, read_sheets(path), required, optional)
    return table_from_text(str(path), read_text(path), required, optional)


def table_from_sheets(
    path: Path, sheets: Mapping[str, Grid], required: Columns = (), optional: Columns = ()
) -> InputTable:
    filled = [name for name, grid in sheets.items() if grid]
    fitting = [name for name in filled if not _header(sheets[name], required, optional)[1]]
    if required and len(fitting) > 1:
        raise UserError(
            f"{path}: the sheets {', '.join(fitting)} each hold such a table. "
            "Put the rows on one sheet."
        )
    grid = sheets[(fitting or filled)[0]] if filled else []
    return table_from_grid(str(path), grid, required, optional)


def table_from_text(
    source: str, text: str, required: Columns = (), optional: Columns = ()
) -> InputTable:
    def misfit(separator: str) -> tuple[int, int]:
        top = _split(source, text[:200_000].lstrip(), separator, _HEADER_SEARCH_ROWS)
        index, missing = _header(top, required, optional)
        return len(missing), -len(top[index]) if top else 0

    separator = min(_SEPARATORS, key=misfit)
    # A quote left open would swallow every later row, and with them this last, empty one.
    *grid, last = _split(source, f"{text}\n\n", separator)
    if last:
        raise UserError(f"{source}, row {len(grid) + 1}: a quote is opened and never closed.")
    return table_from_grid(source, grid, required, optional, separator)


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    _check_file(path)
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise UserError(f"{path} is not a text table. Save it as CSV (UTF-8) or as .xlsx.")
    return str(decoded).removeprefix("\ufeff")


def read_sheets(path: Path) -> dict[str, Grid]:
    """Every sheet of a workbook, as text."""
    from python_calamine import CalamineError, load_workbook

    _check_file(path)
    try:
        with path.open("rb") as stream, load_workbook(stream) as workbook:
            sheets = (
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            )
            return {
                sheet.name: [[*map(_cell_text, row)] for row in sheet.to_python(False)]
                for sheet in sheets
            }
    except CalamineError as error:
        raise UserError(f"{path} is damaged, has a password or is not a workbook.") from error


def table_from_grid(
    source: str, grid: Grid, required: Columns = (), optional: Columns = (), separator: str = ""
) -> InputTable:
    if not any("".join(row).strip() for row in grid):
        raise UserError(f"{source} is empty.")
    start, missing = _header(grid, required, optional)
    header = [cell.strip() for cell in grid[start]]
    if missing:
        raise UserError(
            f"{source} has no column named {' or '.join(missing)}. "
            f"Its columns are: {', '.join(filter(None, header))[:300]}."
        )
    width, heading = len(header), grid[start]
    rows, numbers = [], []
    for number, row in enumerate(islice(grid, start + 1, None), start + 2):
        if row == heading or not "".join(row).strip():
            continue
        if len(row) != width:
            if separator and "".join(row[width:]).strip():
                raise UserError(
                    f"{source}, row {number}: {len(row)} cells under {width} headers. "
                    f"A cell that holds {separator!r} needs quotes around it."
                )
            row = [*row, *[""] * width][:width]
        rows.append(row)
        numbers.append(number)
    names = _column_names(source, header, {**_aliases(optional), **_aliases(required)})
    columns = {
        name: [*map(str.strip, map(itemgetter(index), rows))] for index, name in names.items()
    }
    return InputTable(source, columns, numbers, separator)


def header_key(header: str) -> str:
    """A header without letter case, spaces or punctuation."""
    return "".join(filter(str.isalnum, header.casefold()))


def _aliases(columns: Columns) -> dict[str, list[str]]:
    spellings = columns if isinstance(columns, Mapping) else dict.fromkeys(columns, ())
    return {name: [*map(header_key, (name, *others))] for name, others in spellings.items()}


def _header(grid: Grid, required: Columns, optional: Columns) -> tuple[int, list[str]]:
    """The index of the likeliest header row, and the required columns it lacks."""
    needed, wanted = _aliases(required), _aliases(optional)
    candidates = []
    filled = ((index, row) for index, row in enumerate(grid) if any(row))
    for index, row in islice(filled, _HEADER_SEARCH_ROWS):
        keys = set(map(header_key, row)) - {""}
        missing = [name for name, others in needed.items() if keys.isdisjoint(others)]
        known = sum(not keys.isdisjoint(others) for others in wanted.values())
        candidates.append((len(missing), -known, -min(len(keys), 2), index, missing))
    return min(candidates)[-2:] if candidates else (0, list(needed))


def _column_names(
    source: str, header: Sequence[str], aliases: Mapping[str, Sequence[str]]
) -> dict[int, str]:
    keys = [header_key(cell) for cell in header]
    names: dict[int, str] = {}
    for name, others in aliases.items():
        key = next((key for key in others if key in keys and keys.index(key) not in names), None)
        if key is None:
            continue
        if keys.count(key) > 1:
            raise UserError(f"{source} has more than one column named {header[keys.index(key)]}.")
        names[keys.index(key)] = name
    for index, cell in enumerate(header):
        if cell and index not in names and cell not in names.values():
            names[index] = cell
    return dict(sorted(names.items()))


def _split(source: str, text: str, separator: str, limit: int | None = None) -> Grid:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        # Tuples of text drop out of garbage collection, which halves the time for a large file.
        return list(map(tuple, islice(rows, limit)))
    except csv.Error as error:
        raise UserError(f"{source}, row {rows.line_num}: {error}. Is a quote left open?") from error


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if is_database(path):
        raise UserError(f"{path} is a study or another database, not a table.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than the {MAX_BYTES // 10**6} MB allowed for a table.")


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    return "" if value is None else str(value)


def _number(cell: str, comma_is_decimal: bool) -> float | None:
    if comma_is_decimal or not _PLAIN_NUMBER.fullmatch(cell):
        if cell.casefold() in _MISSING:
            return math.nan
        cell = "".join(
            unicodedata.normalize("NFKC", cell).replace("−", "-").replace("'", "").split()
        )
        if not comma_is_decimal and _GROUPED_BY_COMMAS.fullmatch(cell):
            cell = cell.replace(",", "")
        elif comma_is_decimal and _GROUPED_BY_POINTS.fullmatch(cell):
            cell = cell.replace(".", "")
        cell = cell.replace(",", ".")
        if not _PLAIN_NUMBER.fullmatch(cell):
            return None
    value = float(cell)
    return value if math.isfinite(value) else None
