"""Reading a table of reads in whichever supported format it is."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.imrmc import is_imrmc, read_imrmc
from mammoreader.analysis.formats.long_table import OPTIONAL, REQUIRED, read_long_table
from mammoreader.analysis.formats.rjafroc import is_rjafroc, read_rjafroc
from mammoreader.tables.reading import (
    WORKBOOK_SUFFIXES,
    read_sheets,
    read_text,
    table_from_sheets,
    table_from_text,
)

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".imrmc", *WORKBOOK_SUFFIXES)


def read_any_table(
    path: Path, positive: Sequence[str] = (), by: Sequence[str] = (), lesions: Path | None = None
) -> ReaderData:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = read_sheets(path)
        if is_rjafroc(sheets):
            return _with_hash(read_rjafroc(path, sheets), path)
        table = table_from_sheets(path, sheets, REQUIRED, OPTIONAL)
    else:
        text = read_text(path)
        if path.suffix.lower() == ".imrmc" or is_imrmc(text):
            return _with_hash(read_imrmc(path, text), path)
        table = table_from_text(str(path), text, REQUIRED, OPTIONAL)
    return _with_hash(read_long_table(table, path, positive, by, lesions), path)


def _with_hash(data: ReaderData, path: Path) -> ReaderData:
    return replace(data, hashes={"table": hashlib.sha256(path.read_bytes()).hexdigest()})
