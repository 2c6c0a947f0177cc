"""Writing CSV and xlsx so that a user's text stays text when a spreadsheet opens it."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from mammoreader.errors import UserError

Rows = Iterable[Sequence[object]]

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")  # noqa: RUF001
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
_SHEET_ROWS = 1_048_576


def write_csv(path: Path, header: Sequence[str], rows: Rows) -> None:
    """Write UTF-8 CSV. None and NaN are empty; text that could run as a formula gets a `'`."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(csv_cell, header))
        writer.writerows(map(csv_cell, row) for row in rows)


def csv_cell(value: object) -> object:
    if isinstance(value, str):
        risky = _FORMULA_START.match(value) and not _NUMBER.fullmatch(value)
        return f"'{value}" if risky else value
    return _plain(value)


def write_workbook(path: Path, sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    """Write one sheet for each (header, rows). Text is stored as text, never as a formula."""
    from xlsxwriter import Workbook

    with path.open("wb") as stream, Workbook(stream, {"constant_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, (header, rows) in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, title in enumerate(header):
                sheet.set_column(column, column, max(len(title) + 2, 12))
                sheet.write_string(0, column, title, bold)
            for number, row in enumerate(rows, 1):
                if number == _SHEET_ROWS:
                    raise UserError("These are more rows than a workbook holds. Export CSV.")
                for column, value in enumerate(map(_plain, row)):
                    if isinstance(value, int | float):
                        sheet.write_number(number, column, value)
                    elif value is not None and value != "":
                        sheet.write_string(number, column, str(value))


def _plain(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return None
    return int(value) if isinstance(value, bool) else value
