"""A long table: one row a read, or one row a mark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.answer_cells import AnswerCells, answer_cells, yes_or_no
from mammoreader.analysis.formats.cells import (
    ALIASES,
    ARM_WORDS,
    labels,
    lesion_label,
    patient_labels,
    rows_named,
    truth_words,
)
from mammoreader.analysis.formats.columns import Layout, lacking
from mammoreader.analysis.formats.imrmc import from_rows, has_truth_rows
from mammoreader.analysis.formats.number_cells import reading_seconds
from mammoreader.errors import UserError
from mammoreader.phrases import counted, listed
from mammoreader.stats.marks import Mark, Marks
from mammoreader.stats.ratings import Floats, Indices, Ratings, label_codes, per_case
from mammoreader.study.designs import DIAGNOSTIC, REAL_OR_SYNTHETIC
from mammoreader.study.measures import MODEL
from mammoreader.tables.reading import InputTable, header_key, read_table
from mammoreader.tables.words import known_values, word_key

_ROWS_TO_SUSPECT_A_TYPO = 15
_MOST_NAMED = 12


def read_long_table(table: InputTable, path: Path, layout: Layout) -> ReaderData:
    if "reader" not in table:
        raise lacking(table, "reader")
    if not len(table):
        raise UserError(f"{path} has a header but no rows.")
    if "truth" not in table and has_truth_rows(table):
        return from_rows(table, path.stem)
    beside = path.with_name(path.name.replace("_marks.", "_truth."))
    if layout.lesions or ("lesion" in table and beside != path and beside.is_file()):
        return _read_marks(table, layout.lesions or beside, path.stem)
    if "truth" not in table:
        raise lacking(table, "truth")
    return _read_reads(table, path.stem, layout)


def _read_reads(table: InputTable, title: str, layout: Layout) -> ReaderData:
    truths, notes = truth_words(table, layout.positive, layout.negative)
    spelt = {cell: truths[word_key(cell)] for cell in set(table.texts("truth"))}
    keys = (labels(table, "reader"), _modalities(table), labels(table, "case"))
    patients = patient_labels(table) if "patient" in table else None
    answers = answer_cells(table, truths, layout.columns.get("rating", ""))
    with rows_named(table, _repeat_hint(table)):
        truth = [spelt[cell] for cell in table.texts("truth")]
        ratings = Ratings.from_columns(*keys, truth, answers.ratings, patients)
    if "lesion" in table and _rows_are_marks(table, ratings):
        raise UserError(
            f"{table.source} seems to have a row for each mark, so a case with no mark would be "
            "left out. Name the table of lesions with --lesions. If each row is a whole read, "
            "give --column lesion=."
        )
    cells = tuple(label_codes(keys[axis])[1] for axis in (1, 0, 2))

    def beside_ratings(column: Floats | None) -> Ratings | None:
        values = np.full(ratings.values.shape, np.nan)
        values[cells] = column
        return None if column is None else ratings.with_values(values)

    declined = _declined(answers, ratings, cells)
    if empty := int(np.isnan(declined).sum()):
        notes.append(f"{counted(empty, 'row')} with no rating counted as not read.")
    if "modality" not in table:
        notes.append("The table has no modality column, so all reads are of one modality.")
    notes += _unused_notes(table, layout)
    turing = not answers.rated and any(truths.get(word) for word in ARM_WORDS)
    usual = {} if answers.rated else {"measure": "accuracy"}
    data = ReaderData(
        title,
        ratings,
        np.ones(len(ratings.cases), dtype=bool),
        decisions=beside_ratings(answers.decisions),
        seconds=beside_ratings(reading_seconds(table)),
        declined=beside_ratings(declined),
        localised=beside_ratings(yes_or_no(table, "localised") if "localised" in table else None),
        design=REAL_OR_SYNTHETIC if turing else DIAGNOSTIC,
        usual=usual | ({"test": "permutation"} if turing else {}),
        notes=[*notes, *answers.notes],
    )
    with rows_named(table):
        return _described(data, table, layout.by, readers=cells[1], cases=cells[2])


def _repeat_hint(table: InputTable) -> str:
    if "lesion" in table:
        return ". If the rows are marks, name the table of lesions with --lesions"
    return ". If a column tells modalities apart, name it with --column modality=HEADER" * (
        "modality" not in table
    )


def _rows_are_marks(table: InputTable, ratings: Ratings) -> bool:
    """A lesion that differs between a case's rows is one that a reader hit, or missed."""
    pairs = set(zip(labels(table, "case"), table.texts("lesion"), strict=True))
    return "slot" in table or (len(pairs) > len(ratings.cases) and not ratings.read.all())


def _unused_notes(table: InputTable, layout: Layout) -> list[str]:
    if "reader_finished" in table:  # A study's export, whose other columns are no surprise.
        early = "0" in table.texts("reader_finished")
        return [
            "This export lacks the study’s protocol and its reads with no rating"
            + ", and has the reads of unfinished readers" * early
            + ". For the study’s own result, analyse the study or its sharing bundle."
        ]
    used = {*map(header_key, (*ALIASES, *layout.by))}
    unused = [name for name in table.columns if header_key(name) not in used]
    more = [f"{len(unused) - _MOST_NAMED} more"] * (len(unused) > _MOST_NAMED)
    return [f"Columns not used: {listed(unused[:_MOST_NAMED] + more)}."] if unused else []


def _declined(answers: AnswerCells, ratings: Ratings, cells: tuple[Indices, ...]) -> Floats:
    """An empty row is a read that could not be made if the reader rated that case in another
    modality, and most cases in this one. Any other is a gap in the design."""
    empty = np.isnan(answers.ratings)
    if answers.decisions is not None:
        empty &= np.isnan(answers.decisions)
    read = ratings.read
    elsewhere = read.any(axis=0)
    mostly = 2 * (read.sum(axis=2, keepdims=True)) > elsewhere.sum(axis=1, keepdims=True)
    skipped = answers.declined | (empty & (elsewhere & mostly)[cells])
    return np.where(skipped, 1, np.where(empty, np.nan, 0))


def _described(
    data: ReaderData, table: InputTable, by: Sequence[str], readers: Indices, cases: Indices
) -> ReaderData:
    """With the model's scores, and the `by` columns: each describes either cases or readers."""
    names = data.ratings
    covariates, traits, models = {}, {}, {}
    for name in (_column(table, wanted) for wanted in by):
        column = np.array(known_values(table.texts(name)))
        by_reader = column[np.unique(readers, return_index=True)[1]]
        if len(set(by_reader)) > 1 and (by_reader[readers] == column).all():
            traits[name] = dict(zip(names.readers, by_reader.tolist(), strict=True))
        else:
            covariates[name] = per_case(name, column, cases, names.cases).tolist()
    if "model_score" in table:
        known = np.nan_to_num(table.numbers("model_score"), nan=np.inf)
        by_case = per_case("model score", known, cases, names.cases)
        models[MODEL] = np.where(np.isinf(by_case), np.nan, by_case)
    return replace(data, covariates=covariates, traits=traits, model_scores=models)


def lesion_weights(table: InputTable) -> dict[str, dict[str, float]]:
    """From one row a lesion, or one row with lesion 0 for a negative case."""
    lesions: dict[str, dict[str, float]] = {}
    weights = np.nan_to_num(table.numbers("weight"))
    for index, (case, text) in enumerate(
        zip(labels(table, "case"), table.texts("lesion"), strict=True)
    ):
        lesion = lesion_label(text)
        if case in lesions and (lesion is None or not lesions[case] or lesion in lesions[case]):
            raise table.error(index, f"case {case} repeats or contradicts an earlier row")
        lesions.setdefault(case, {})
        if lesion is not None:
            lesions[case][lesion] = float(weights[index])
    return lesions


def marks_of(table: InputTable) -> list[Mark]:
    ratings = table.numbers("rating")
    if np.isnan(ratings).any():
        raise table.error(int(np.isnan(ratings).argmax()), "the mark has no rating")
    lesions = map(lesion_label, table.texts("lesion"))
    keys = (labels(table, "reader"), _modalities(table), labels(table, "case"))
    return list(map(Mark, *keys, lesions, ratings))


def marks_data(title: str, marks: Marks) -> ReaderData:
    ratings = marks.highest_ratings()
    data = ReaderData(title, ratings, np.ones(len(ratings.cases), dtype=bool), marks=marks)
    return replace(
        data,
        rated_by_marks=True,
        usual={"measure": "wafroc"},
        notes=["The AUC is that of each case’s highest mark."],
    )


def _read_marks(table: InputTable, lesions: Path, title: str) -> ReaderData:
    for name in ("lesion", "rating"):
        if name not in table:
            raise lacking(table, name)
    if "round" in table and "repeat" in table:
        # A study's export also has the marks of hidden repeats and of later rounds.
        both = zip(table.texts("round"), table.texts("repeat"), strict=True)
        kept = ["first" * (pair == ("0", "0")) for pair in both]
        table = replace(table, columns={**table.columns, "kept": kept}).with_any_of(["kept"])
    wanted = {name: ALIASES[name] for name in ("case", "lesion")}
    truth = read_table(lesions, wanted, {"weight": (), "patient": ALIASES["patient"]})
    patients = None
    if "patient" in truth:
        patients = dict(zip(labels(truth, "case"), patient_labels(truth), strict=True))
    weights = lesion_weights(truth)
    with rows_named(table):
        return marks_data(title, Marks.from_marks(weights, marks_of(table), patients=patients))


def _modalities(table: InputTable) -> Sequence[str]:
    if "modality" not in table:
        return ["1"] * len(table)
    names = labels(table, "modality")
    # Where each reader has a column, several reads come from one row.
    rows = Counter(name for name, _ in dict.fromkeys(zip(names, table.row_numbers, strict=True)))
    rarest, count = rows.most_common()[-1] if names else ("", 0)
    if count == 1 and len(names) >= _ROWS_TO_SUSPECT_A_TYPO:
        # A misspelling would make a modality of its own, and change what is compared.
        raise table.error(names.index(rarest), f"no other row has the modality {rarest!r}")
    return names


def _column(table: InputTable, wanted: str) -> str:
    for name in table.columns:
        if header_key(name) == header_key(wanted):
            return name
    raise UserError(f"{table.source} has no column named {wanted} to make subgroups from.")
