"""A table's ratings, decisions and confidences, in numbers or in words."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.formats.cells import ARM_WORDS
from mammoreader.analysis.formats.columns import lacking
from mammoreader.analysis.formats.number_cells import rating_numbers
from mammoreader.errors import UserError
from mammoreader.stats.ratings import Flags, Floats
from mammoreader.stats.roc import rank_test
from mammoreader.tables.reading import InputTable
from mammoreader.tables.words import is_plain_negative, known_values, word_key

_YES = ("1", "yes", "y", "true", "positive", "pos", "recall", "recalled", "abnormal")
_NO = ("0", "no", "n", "false", "no recall", "not recalled")
_DECLINED = ("cannot assess", "could not assess", "not assessable", "unassessable", "skipped")
_CONFIDENCES = {"very low": 1, "low": 2, "medium": 3, "moderate": 3, "high": 4, "very high": 5}
_LEADING_NUMBER = re.compile(r"(\d+)\s*[-–:=(]\s*[^\W\d].*")
# A rating that ranks a reader's own decisions worse than this is about something else.
_FOLLOWS_DECISIONS = 0.7
_FEWEST_TO_TELL = 10


@dataclass(frozen=True)
class AnswerCells:
    """One value a row. `rated` is false where the ratings were made from the decisions."""

    ratings: Floats
    decisions: Floats | None
    declined: Flags
    rated: bool
    notes: Sequence[str] = ()


def answer_cells(table: InputTable, truths: Mapping[str, bool], header: str = "") -> AnswerCells:
    """`truths` says what each word means. A rating whose `header` the user named is trusted."""
    table, declined = _without_declined(table)
    if "answer" not in table and "rating" in table and _in_words(table, truths):
        columns = {"answer" if name == "rating" else name: c for name, c in table.columns.items()}
        table = replace(table, columns=columns)
    if "rating" not in table:
        if "answer" not in table:
            raise lacking(table, "rating")
        calls = yes_or_no(table, "answer", truths)
        ratings = _with_confidence(calls, table) if "confidence" in table else calls
        return AnswerCells(ratings, calls, declined, rated=False)
    found = AnswerCells(rating_numbers(table, header), None, declined, rated=True)
    if not any(known_values(table.texts("answer"))):
        return found
    try:
        calls = yes_or_no(table, "answer", truths)
    except UserError:
        return replace(found, notes=["The answer column is not all yes or no, so it was not used."])
    if header or _follows(found.ratings, calls):
        return replace(found, decisions=calls)
    note = (
        "The rating column does not rise with the decisions, so it was not used. If it is the "
        "confidence in each decision, give --column confidence=rating; if higher does mean more "
        "positive, give --column rating=rating."
    )
    return AnswerCells(calls, calls, declined, rated=False, notes=[note])


def yes_or_no(table: InputTable, name: str, truths: Mapping[str, bool] | None = None) -> Floats:
    """1, 0 or NaN. "Yes" is no answer to "real or synthetic?"."""
    truths, cells = truths or {}, known_values(table.texts(name))
    plain = not ARM_WORDS.intersection(truths)
    known = {"": np.nan, "1": 1.0, "0": 0.0}
    known |= (dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)) if plain else {}
    known |= {word: float(positive) for word, positive in truths.items()}
    values = {}
    for cell in dict.fromkeys(cells):
        word = word_key(cell)
        if word not in known and not (plain and is_plain_negative(word)):
            words = " or ".join(truths) if set(truths) - {"0", "1"} else "yes or no"
            raise table.error(cells.index(cell), f"{name} is {cell!r}, and not {words}, 1 or 0")
        values[cell] = known.get(word, 0.0)
    return np.array([values[cell] for cell in cells])


def _without_declined(table: InputTable) -> tuple[InputTable, Flags]:
    declined = np.zeros(len(table), bool)
    if "cannot_assess" in table:
        declined = yes_or_no(table, "cannot_assess") == 1
    answers = [name for name in ("rating", "answer") if name in table]
    for name in answers:
        if words := [cell for cell in set(table.texts(name)) if word_key(cell) in _DECLINED]:
            declined |= np.isin(table.texts(name), words)
    if not declined.any():
        return table, declined
    blanked = {name: np.where(declined, "", table.texts(name)).tolist() for name in answers}
    return replace(table, columns={**table.columns, **blanked}), declined


def _in_words(table: InputTable, truths: Collection[str]) -> bool:
    words = set(map(word_key, known_values([*set(table.texts("rating"))]))) - {"", "0", "1"}
    return (
        bool(words)
        and not any(word[0] in "0123456789+-−.," for word in words)
        and bool(words & {*truths, *_YES, *_NO})
    )


def _with_confidence(calls: Floats, table: InputTable) -> Floats:
    """As in a study: with confidence 1 to 5, from 1 (surely negative) to 10."""

    def as_number(cell: str) -> str:
        numbered = _LEADING_NUMBER.fullmatch(cell)
        return numbered[1] if numbered else str(_CONFIDENCES.get(word_key(cell), cell.rstrip("%")))

    cells = {"confidence": [*map(as_number, table.texts("confidence"))]}
    sureness = np.array(replace(table, columns=cells).numbers("confidence"))
    if np.isnan(sureness).all():
        return calls
    steps = sureness - min(np.nanmin(sureness), 1) + 1
    top = np.nanmax(steps)
    return np.where(np.isnan(calls), np.nan, np.where(calls == 1, top + steps, top + 1 - steps))


def _follows(ratings: Floats, calls: Floats) -> bool:
    no, yes = (ratings[(calls == call) & ~np.isnan(ratings)] for call in (0, 1))
    return min(len(no), len(yes)) < _FEWEST_TO_TELL or rank_test(no, yes).auc > _FOLLOWS_DECISIONS
