"""Reading a table of reads in whichever supported format it is."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.cells import ALIASES
from mammoreader.analysis.formats.columns import Layout
from mammoreader.analysis.formats.imrmc import is_imrmc, read_imrmc
from mammoreader.analysis.formats.long_table import read_long_table
from mammoreader.analysis.formats.lrc import read_lrc
from mammoreader.analysis.formats.rjafroc import is_rjafroc, read_rjafroc
from mammoreader.errors import UserError
from mammoreader.study.measures import MODEL
from mammoreader.tables.reading import (
    WORKBOOK_SUFFIXES,
    InputTable,
    header_key,
    read_sheets,
    read_text,
    table_from_sheets,
    table_from_text,
)

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".imrmc", ".lrc", *WORKBOOK_SUFFIXES)


@dataclass(frozen=True)
class TableHeaders:
    """A table under its own headers, with the role that each is taken to have."""

    table: InputTable
    roles: Mapping[str, str]
    reader_columns: Sequence[str]


def read_any_table(path: Path, layout: Layout) -> ReaderData:
    data = opened(path, layout)
    if isinstance(data, InputTable):
        layout = layout.with_model_column(data)
        data = read_long_table(layout.applied(data), path, layout)
    elif layout.columns or layout.reader_columns or layout.modality_columns:
        raise UserError(f"{path} is in another program’s format, which fixes its columns.")
    return _with_hash(_with_model(data, layout.model) if layout.model else data, path)


def opened(path: Path, layout: Layout) -> ReaderData | InputTable:
    """The reads, if the file has a fixed format, and otherwise its columns."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = read_sheets(path)
        if is_rjafroc(sheets):
            return read_rjafroc(path, sheets)
        seen = {header_key(cell) for grid in sheets.values() for row in grid[:50] for cell in row}
        return table_from_sheets(path, sheets, *layout.wanted(seen))
    text = read_text(path)
    if path.suffix.lower() == ".lrc":
        return read_lrc(path, text)
    if path.suffix.lower() == ".imrmc" or is_imrmc(text):
        return read_imrmc(path, text)
    seen = set(map(header_key, set(re.split(r"[,;\t|\r\n]", text[:20_000]))))
    return table_from_text(str(path), text, *layout.wanted(seen))


def outline(path: Path) -> TableHeaders | None:
    """None for another program's format, whose columns are fixed."""
    guessed = opened(path, Layout())
    if not isinstance(guessed, InputTable):
        return None
    bare = opened(path, Layout(columns=dict.fromkeys(ALIASES, "")))
    if not isinstance(bare, InputTable) or bare.row_numbers != guessed.row_numbers:
        bare = guessed
    pairs = zip(guessed.columns, bare.columns, strict=False)
    roles = {name: header for name, header in pairs if name in ALIASES}
    return TableHeaders(bare, roles, Layout().readers_of(guessed))


def _with_model(data: ReaderData, name: str) -> ReaderData:
    """With one reader's ratings taken out, as a model's scores."""
    ratings = data.ratings
    is_model = np.array([reader.casefold() == name.casefold() for reader in ratings.readers])
    if not is_model.any() or is_model.all():
        raise UserError(f"--model needs one of several readers: {', '.join(ratings.readers[:20])}.")
    own = ratings.finite().values[:, is_model.argmax()]
    scores = np.fmax.reduce(own)
    if (own < scores).any():
        raise UserError(f"{name} gives a case different ratings in different modalities.")
    people = data.of_readers(~is_model)
    read = people.ratings.read.sum(axis=(1, 2))
    modalities = [each for each, count in zip(ratings.modalities, read, strict=True) if count]
    if len(modalities) < len(read):
        people = people.of_modalities(modalities)
    return replace(people, model_scores={MODEL: scores})


def _with_hash(data: ReaderData, path: Path) -> ReaderData:
    return replace(data, hashes={"table": hashlib.sha256(path.read_bytes()).hexdigest()})
