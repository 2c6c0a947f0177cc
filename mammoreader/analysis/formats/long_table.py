"""A long table: one row a read, or one row a mark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.cells import (
    ALIASES,
    labels,
    lesion_label,
    patient_labels,
    rows_named,
    truth_flags,
)
from mammoreader.analysis.formats.imrmc import from_rows, has_truth_rows
from mammoreader.errors import UserError
from mammoreader.phrases import counted
from mammoreader.stats.marks import Mark, Marks
from mammoreader.stats.ratings import Ratings, label_codes, per_case
from mammoreader.tables.reading import InputTable, header_key, read_table
from mammoreader.tables.words import known_values, word_key

_ROWS_TO_SUSPECT_A_TYPO = 15

REQUIRED = {name: ALIASES[name] for name in ("reader", "case", "rating")}
OPTIONAL = {name: others for name, others in ALIASES.items() if name not in REQUIRED}


def read_long_table(
    table: InputTable,
    path: Path,
    positive: Sequence[str] = (),
    by: Sequence[str] = (),
    lesions: Path | None = None,
) -> ReaderData:
    if not len(table):
        raise UserError(f"{path} has a header but no rows.")
    if "truth" not in table and has_truth_rows(table):
        return from_rows(table, path.stem)
    beside = path.with_name(path.name.replace("_marks.", "_truth."))
    if lesions or ("lesion" in table and beside != path and beside.is_file()):
        return _read_marks(table, lesions or beside, path.stem)
    if "truth" not in table:
        raise UserError(
            f"{path} has no column named truth. Its columns are: {', '.join(table.columns)}."
        )

    truth, notes = truth_flags(table, positive)
    keys = (labels(table, "reader"), _modalities(table), labels(table, "case"))
    patients = patient_labels(table) if "patient" in table else None
    scores = np.array(table.numbers("rating"))
    hint = ". If the rows are marks, name the table of lesions with --lesions"
    with rows_named(table, hint if "lesion" in table else ""):
        ratings = Ratings.from_columns(*keys, truth, scores, patients)
    if empty := int(np.isnan(scores).sum()):
        notes.append(f"{counted(empty, 'row')} with no rating counted as not read.")
    if "modality" not in table:
        notes.append("The table has no modality column, so all reads are of one modality.")
    cells = tuple(label_codes(keys[axis])[1] for axis in (1, 0, 2))

    def beside_ratings(column: Sequence[float]) -> Ratings:
        values = np.full(ratings.values.shape, np.nan)
        values[cells] = column
        return ratings.with_values(values)

    decisions = None
    answers = known_values(table.texts("answer")) if "answer" in table else []
    keys_of = {answer: word_key(answer) for answer in set(answers)}
    if any(answers) and set(keys_of.values()) <= {"0", "1", ""}:
        decisions = beside_ratings([float(keys_of[answer] or "nan") for answer in answers])
    elif "answer" in table:
        notes.append("The answer column is not all 0 and 1, so it was not used.")
    with rows_named(table):
        covariates = {
            name: per_case(
                name, np.array(known_values(table.texts(name))), cells[2], ratings.cases
            ).tolist()
            for name in (_column(table, wanted) for wanted in by)
        }
        models = {}
        if "model_score" in table:
            known = np.nan_to_num(table.numbers("model_score"), nan=np.inf)
            by_case = per_case("model score", known, cells[2], ratings.cases)
            models["model"] = np.where(np.isinf(by_case), np.nan, by_case)
    return ReaderData(
        path.stem,
        ratings,
        np.ones(len(ratings.cases), dtype=bool),
        decisions=decisions,
        seconds=beside_ratings(table.numbers("seconds")) if "seconds" in table else None,
        covariates=covariates,
        model_scores=models,
        notes=notes,
    )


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
    if "lesion" not in table:
        raise UserError(f"{table.source} has no column named lesion, which marks need.")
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
    rarest, count = Counter(names).most_common()[-1] if names else ("", 0)
    if count == 1 and len(names) >= _ROWS_TO_SUSPECT_A_TYPO:
        # A misspelling would make a modality of its own, and change what is compared.
        raise table.error(names.index(rarest), f"no other row has the modality {rarest!r}")
    return names


def _column(table: InputTable, wanted: str) -> str:
    for name in table.columns:
        if header_key(name) == header_key(wanted):
            return name
    raise UserError(f"{table.source} has no column named {wanted} to make subgroups from.")
