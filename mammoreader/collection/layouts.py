"""Which table, if any, describes what the user named."""

import re
from collections.abc import Sequence
from pathlib import Path

from mammoreader.collection import public_sets
from mammoreader.collection.label_tables import read_label_table
from mammoreader.collection.rows import Told
from mammoreader.errors import UserError
from mammoreader.phrases import listed
from mammoreader.tables.reading import WORKBOOK_SUFFIXES

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

_OWN = re.compile(r"(cases|labels)\.(csv|xlsx|tsv)", re.IGNORECASE)
_MIAS = re.compile(r"info\.txt", re.IGNORECASE)
_CBIS = re.compile(r"(mass|calc)_case_description_(train|test)_set.*\.csv", re.IGNORECASE)
_INBREAST = re.compile(r"inbreast\.(csv|xlsx?)", re.IGNORECASE)
_VINDR = re.compile(r"breast-level_annotations\.csv", re.IGNORECASE)
_CMMD = re.compile(r"cmmd_clinicaldata.*\.(csv|xlsx)", re.IGNORECASE)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (*TABLE_SUFFIXES, ".txt") and path.is_file()


def read_told(path: Path, covariates: Sequence[str]) -> Told:
    """Of a table, or of the table that a folder holds. A folder with none has no columns."""
    if not path.is_dir():
        return _read([path], path.parent, covariates)
    files = sorted(entry for entry in path.iterdir() if is_table(entry))
    tables = _chosen(path, files)
    told = _read(tables, path, covariates) if tables else Told(path, names_files=False)
    others = [file.name for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    if others and not tables:
        told.notes.append(
            f"{listed(others[:5])} in {path} went unread. To use a table, name it in place of "
            "the folder"
        )
    elif spare := [file.name for file in files if _OWN.fullmatch(file.name)][1:]:
        told.notes.append(f"{tables[0].name} was read, and {listed(spare)} went unread")
    return told


def _chosen(folder: Path, files: list[Path]) -> list[Path]:
    own = [file for file in files if _OWN.fullmatch(file.name)]
    if len({file.stem.casefold() for file in own}) > 1:
        names = listed([file.name for file in own])
        raise UserError(f"{folder} holds {names}. Name the one to use in place of the folder.")
    for pattern in (_OWN, _MIAS, _INBREAST, _VINDR, _CMMD):
        for file in files:
            # Any program may leave an info.txt.
            if pattern.fullmatch(file.name) and (
                pattern is not _MIAS or b"mdb" in file.read_bytes()
            ):
                return [file]
    nearby = [*files, *sorted(folder.glob("*/*_case_description_*"))]
    return [file for file in nearby if _CBIS.fullmatch(file.name)]


def _read(tables: list[Path], folder: Path, covariates: Sequence[str]) -> Told:
    table = tables[0]
    if _CBIS.fullmatch(table.name):
        root = folder.parent if folder.name.casefold() == "csv" else folder
        return public_sets.read_cbis(tables, root, covariates)
    if _MIAS.fullmatch(table.name):
        return public_sets.read_mias(table)
    if _INBREAST.fullmatch(table.name):
        return public_sets.read_inbreast(table, covariates)
    if _VINDR.fullmatch(table.name):
        return public_sets.read_vindr(table, covariates)
    return public_sets.with_mias_circles(read_label_table(table, covariates))
