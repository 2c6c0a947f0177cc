"""RJafroc's workbooks: the sheets TRUTH, FP (or NL) and TP (or LL)."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.cells import (
    ALIASES,
    Identifiers,
    crossed_for_rjafroc,
    labels,
    numbered_cases,
    padded_numbers,
)
from mammoreader.analysis.formats.long_table import lesion_weights, marks_data, marks_of
from mammoreader.stats.marks import Mark, Marks
from mammoreader.stats.ratings import BadRow, Ratings, label_codes
from mammoreader.tables.reading import Grid, InputTable, table_from_grid
from mammoreader.tables.writing import write_workbook

_SHEETS = {"truth": "TRUTH", "fp": "FP", "nl": "FP", "tp": "TP", "ll": "TP"}
_KEYS = ("ReaderID", "ModalityID", "CaseID")


def is_rjafroc(sheets: Mapping[str, Grid]) -> bool:
    return {_SHEETS.get(name.strip().casefold()) for name in sheets} >= {"TRUTH", "FP", "TP"}


def read_rjafroc(path: Path, sheets: Mapping[str, Grid]) -> ReaderData:
    def sheet(kind: str, *required: str) -> InputTable:
        name = next(name for name in sheets if _SHEETS.get(name.strip().casefold()) == kind)
        columns = {column: ALIASES[column] for column in required}
        optional = {"weight": (), "paradigm": (), **{key: ALIASES[key] for key in keys}}
        table = table_from_grid(f"{path}, sheet {name}", sheets[name], columns, optional)
        return table.with_any_of(required)

    keys = ("reader", "modality", "case")
    truth = sheet("TRUTH", "case", "lesion")
    false, true = sheet("FP", *keys, "rating"), sheet("TP", *keys, "lesion", "rating")
    reads = _planned_reads(truth)
    lesions = lesion_weights(_each_lesion_once(truth) if reads else truth)
    marks = [mark._replace(lesion=None) for mark in marks_of(false)] + marks_of(true)
    paradigm = truth.texts("paradigm")[0].upper() if len(truth) else ""
    # A reader who marked nothing appears only in the lists on the TRUTH sheet.
    readers, modalities = (
        label_codes([*_listed(truth, name), *(mark[place] for mark in marks)])[0]
        for place, name in enumerate(keys[:2])
    )
    try:
        scored = Marks.from_marks(lesions, marks, reads, readers=readers, modalities=modalities)
        one_a_read = len({mark[:3] for mark in marks}) == len(marks)
        complete = len(marks) == scored.false_marks.read.sum()
        misplaced = [bool(lesions[mark.case]) != bool(mark.lesion) for mark in marks]
        single = all(len(weights) <= 1 for weights in lesions.values())
        if paradigm == "LROC":
            # A read's one mark is on the FP sheet if it missed the lesion.
            return replace(marks_data(path.stem, scored), usual={"measure": "lroc"})
        if paradigm != "ROC" and (
            paradigm or not (one_a_read and complete and single) or any(misplaced)
        ):
            return marks_data(path.stem, scored)
        if any(misplaced):
            raise BadRow(misplaced.index(True), "this read is on the wrong sheet for its truth")
        ratings = Ratings.from_columns(
            [mark.reader for mark in marks],
            [mark.modality for mark in marks],
            [mark.case for mark in marks],
            [mark.lesion is not None for mark in marks],
            [mark.rating for mark in marks],
        )
    except BadRow as error:
        if error.index < len(false):
            raise false.error(error.index, error.problem) from None
        raise true.error(error.index - len(false), error.problem) from None
    return ReaderData(path.stem, ratings, np.ones(len(ratings.cases), dtype=bool))


def write_rjafroc(path: Path, data: Ratings | Marks) -> Identifiers:
    """Write an ROC or FROC workbook, and return each reader's and modality's new identifier.

    RJafroc labels results in sorted order but fills them in the order listed, so identifiers are
    numbers of equal width, and negative cases come first.
    """
    axes = data if isinstance(data, Ratings) else data.false_marks
    if not (ever_read := np.asarray(axes.read.any(axis=(0, 1)))).all():
        return write_rjafroc(path, data.of_cases(ever_read))
    crossed_for_rjafroc(axes)
    lesions: dict[str, dict[str, float]] = {case: {} for case in axes.cases}
    if isinstance(data, Ratings):
        for case in np.flatnonzero(axes.truth):
            lesions[axes.cases[case]]["1"] = 1.0
        marks = [
            Mark(reader, modality, case, "1" if lesions[case] else None, rating)
            for modality, reader, case, rating in axes.entries()
        ]
    else:
        for name, owner, weight in zip(
            data.lesion_names, data.lesion_cases, data.lesion_weights, strict=True
        ):
            lesions[axes.cases[owner]][name] = float(weight)
        marks = list(data.marks)

    readers, modalities = padded_numbers(axes.readers), padded_numbers(axes.modalities)
    cases = numbered_cases(axes.cases)
    lists = [",".join(readers.values()), ",".join(modalities.values())]
    truth: list[list[object]] = [
        [cases[case], number if lesions[case] else 0, weight, *lists]
        for case in sorted(lesions, key=lambda case: (bool(lesions[case]), cases[case]))
        for number, weight in enumerate(list(lesions[case].values()) or [0], 1)
    ]
    for row, word in zip(truth, ("ROC" if data is axes else "FROC", "FCTRL"), strict=False):
        row.append(word)
    false, true = [], []
    for mark in sorted(
        marks,
        key=lambda m: (modalities[m.modality], readers[m.reader], cases[m.case], m.lesion or ""),
    ):
        keys = [readers[mark.reader], modalities[mark.modality], cases[mark.case]]
        if mark.lesion is None:
            false.append([*keys, mark.rating])
        else:
            true.append([*keys, list(lesions[mark.case]).index(mark.lesion) + 1, mark.rating])
    sheets = {
        "TRUTH": (("CaseID", "LesionID", "Weight", "ReaderID", "ModalityID", "Paradigm"), truth),
        "FP": ((*_KEYS, "FP_Rating"), false),
        "TP": ((*_KEYS, "LesionID", "TP_Rating"), true),
    }
    write_workbook(path, sheets)
    return Identifiers(readers, modalities)


def _listed(truth: InputTable, column: str) -> set[str]:
    return {name for cell in set(truth.texts(column)) for group in _groups(cell) for name in group}


def _groups(cell: str) -> list[list[str]]:
    """From "1,2" or "(1,2),(3)"."""
    groups = re.findall(r"\(([^)]*)\)", cell) or [cell]
    return [[name.strip() for name in group.split(",") if name.strip()] for group in groups]


def _planned_reads(truth: InputTable) -> list[tuple[str, str, str]] | None:
    """Who read what in a split-plot design: each row lists a case's readers and modalities."""
    columns = (truth.texts("reader"), truth.texts("modality"))
    split = any("SPLIT" in word.upper() for word in truth.texts("paradigm"))
    if not split and all(len(set(cells) - {""}) < 2 for cells in columns):
        return None
    reads: dict[tuple[str, str, str], None] = {}
    lists = (truth.filled("reader"), truth.filled("modality"), labels(truth, "case"))
    for reader_cell, modality_cell, case in zip(*lists, strict=True):
        groups = _groups(reader_cell), _groups(modality_cell)
        nested = len(groups[0]) == len(groups[1])
        for readers, modalities in zip(*groups, strict=True) if nested else product(*groups):
            reads |= dict.fromkeys(product(readers, modalities, [case]))
    return list(reads)


def _each_lesion_once(truth: InputTable) -> InputTable:
    """Where readers are nested in modalities, the sheet lists the cases again for each."""
    keys = zip(*map(truth.texts, ("case", "lesion", "weight")), strict=True)
    first = set({key: row for row, key in reversed(list(enumerate(keys)))}.values())
    kept = ["first" if row in first else "" for row in range(len(truth))]
    return replace(truth, columns={**truth.columns, "kept": kept}).with_any_of(["kept"])
