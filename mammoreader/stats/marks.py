"""Rated marks on lesions (the free-response paradigm), reduced to ratings whose AUC is wanted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.ratings import (
    BadRow,
    Flags,
    Floats,
    Indices,
    Ratings,
    checked_shape,
    label_codes,
    natural_order,
)

_ANY_MARK = float(np.finfo(float).min)


class Mark(NamedTuple):
    """`lesion` is None for a mark on no lesion."""

    reader: str
    modality: str
    case: str
    lesion: str | None
    rating: float


@dataclass(frozen=True, eq=False)
class Marks:
    """Scored marks. Anything read but unmarked rates minus infinity.

    `false_marks` holds each case's highest mark on no lesion. `lesion_ratings` is indexed
    `[modality, reader, lesion]`, and a case's `lesion_weights` add up to 1.
    """

    marks: Sequence[Mark]
    false_marks: Ratings
    lesion_names: tuple[str, ...]
    lesion_cases: Indices
    lesion_weights: Floats
    lesion_ratings: Floats

    @classmethod
    def from_marks(
        cls,
        lesions: Mapping[str, Mapping[str, float]],
        marks: Iterable[Mark],
        reads: Iterable[tuple[str, str, str]] | None = None,
        *,
        patients: Mapping[str, str] | None = None,
        readers: Sequence[str] = (),
        modalities: Sequence[str] = (),
    ) -> Self:
        """`lesions[case][lesion]` is a weight; weights of 0 are equal, and no lesion is negative.

        `reads` lists the (reader, modality, case) that were read; by default all were. Give
        `readers` and `modalities` to set their order, or to name one without marks.
        """
        marks = list(marks)
        listed = None if reads is None else list(reads)
        readers = tuple(readers) or label_codes(read[0] for read in listed or marks)[0]
        modalities = tuple(modalities) or label_codes(read[1] for read in listed or marks)[0]
        if not readers:
            raise UserError("There are no marks.")
        cases = tuple(sorted(lesions, key=natural_order))
        axes = [{name: at for at, name in enumerate(axis)} for axis in (modalities, readers, cases)]
        shape = checked_shape(len(modalities), len(readers), len(cases))
        highest = np.full(shape, -np.inf if listed is None else np.nan)
        for reader, modality, case in listed or ():
            highest[axes[0][modality], axes[1][reader], axes[2][case]] = -np.inf

        keys = [(case, lesion) for case in cases for lesion in lesions[case]]
        places = {key: place for place, key in enumerate(keys)}
        lesion_cases = np.array([axes[2][case] for case, _ in keys], dtype=np.intp)
        found = highest[:, :, lesion_cases]
        for index, mark in enumerate(marks):
            named = zip(axes, (mark.modality, mark.reader, mark.case), strict=True)
            cell = tuple(axis.get(name, -1) for axis, name in named)
            if -1 in cell:
                raise BadRow(index, f"the truth does not list case {mark.case}, or this reading")
            if np.isnan(highest[cell]):
                raise BadRow(index, f"the truth does not give reader {mark.reader} this reading")
            if mark.lesion is None:
                highest[cell] = max(highest[cell], mark.rating)
                continue
            if (mark.case, mark.lesion) not in places:
                raise BadRow(index, f"case {mark.case} has no lesion {mark.lesion}")
            place = (*cell[:2], places[mark.case, mark.lesion])
            if found[place] > -np.inf:
                raise BadRow(index, f"lesion {mark.lesion} of case {mark.case} is rated twice")
            found[place] = mark.rating

        truth = np.array([bool(lesions[case]) for case in cases])
        codes = None if patients is None else label_codes(patients[case] for case in cases)[1]
        weights = [share for case in cases for share in _shares(case, lesions[case])]
        return cls(
            marks,
            Ratings(modalities, readers, cases, truth, highest, codes),
            tuple(lesion for _, lesion in keys),
            lesion_cases,
            np.array(weights),
            found,
        )

    def of_readers(self, keep: Flags) -> Self:
        by_case = self.false_marks.of_readers(keep)
        kept = set(by_case.readers)
        marks = [mark for mark in self.marks if mark.reader in kept]
        found = self.lesion_ratings[:, keep]
        return replace(self, marks=marks, false_marks=by_case, lesion_ratings=found)

    def of_cases(self, keep: Flags) -> Self:
        by_case, lesions = self.false_marks.of_cases(keep), keep[self.lesion_cases]
        kept = set(by_case.cases)
        return type(self)(
            [mark for mark in self.marks if mark.case in kept],
            by_case,
            tuple(compress(self.lesion_names, lesions)),
            (np.cumsum(keep) - 1)[self.lesion_cases[lesions]],
            self.lesion_weights[lesions],
            self.lesion_ratings[:, :, lesions],
        )

    def with_reader_names(self, names: Mapping[str, str]) -> Self:
        readers = tuple(names[reader] for reader in self.false_marks.readers)
        marks = [mark._replace(reader=names[mark.reader]) for mark in self.marks]
        return replace(self, marks=marks, false_marks=replace(self.false_marks, readers=readers))

    def counted_wrong(self, unread: Flags) -> Self:
        """With these reads as misses of every lesion or, if there is none, a highest false mark."""
        by_case = self.false_marks
        top = max((mark.rating for mark in self.marks), default=0) + 1
        added = by_case.with_values(np.where(unread & ~by_case.truth, top, np.nan)).entries()
        false = [Mark(reader, modality, case, None, top) for modality, reader, case, _ in added]
        values = np.where(unread, np.where(by_case.truth, -np.inf, top), by_case.values)
        return replace(
            self,
            marks=[*self.marks, *false],
            false_marks=by_case.with_values(values),
            lesion_ratings=np.where(unread[:, :, self.lesion_cases], -np.inf, self.lesion_ratings),
        )

    def wafroc(self) -> Ratings:
        """Lesions against the highest marks on negative cases; their AUC is the wAFROC area."""
        return self._lesions_against(~self.false_marks.truth, self.lesion_weights)

    def afroc(self) -> Ratings:
        """As `wafroc`, with every lesion counting the same."""
        return self._lesions_against(~self.false_marks.truth)

    def wafroc1(self) -> Ratings:
        """As `wafroc`, against the highest false mark of every case, positive ones too."""
        return self._lesions_against(np.ones_like(self.false_marks.truth), self.lesion_weights)

    def afroc1(self) -> Ratings:
        return self._lesions_against(np.ones_like(self.false_marks.truth))

    def lesions_found(self, threshold: float | None = None) -> Ratings:
        """1 for each lesion that is marked, at the threshold or above; the mean is their share."""
        lesions = self._lesions_against(np.zeros_like(self.false_marks.truth))
        return lesions.decisions(_ANY_MARK if threshold is None else threshold)

    def false_mark_counts(self, threshold: float | None = None) -> Ratings:
        """The number of marks, at the threshold or above, on each negative case."""
        by_case = self.false_marks
        counts = np.where(by_case.read, 0.0, np.nan)
        places, ratings = self._false_marks()
        np.add.at(counts, places, ratings >= (_ANY_MARK if threshold is None else threshold))
        counted = replace(by_case, values=counts, weights=np.ones(len(by_case.cases)))
        return counted.of_cases(~by_case.truth)

    def localised(self) -> Ratings:
        """1 where a case's highest mark is on a lesion."""
        on_lesion = self.highest_ratings().values > self.false_marks.values
        return self.false_marks.with_values(np.where(self.false_marks.read, on_lesion, np.nan))

    def froc_curve(self, modality: int, reader: int) -> tuple[Floats, Floats]:
        """False marks a case, over all cases, and the share of lesions marked, at each rating."""
        places, ratings = self._false_marks()
        false = np.sort(ratings[(places[0] == modality) & (places[1] == reader)])
        true = self.lesion_ratings[modality, reader]
        true = np.sort(true[~np.isnan(true)])
        levels = np.unique([*false, *true[np.isfinite(true)], np.inf])[::-1]
        cases = self.false_marks.read[modality, reader].sum()
        false_passed, true_passed = (len(s) - np.searchsorted(s, levels) for s in (false, true))
        return false_passed / max(cases, 1), true_passed / max(len(true), 1)

    def highest_ratings(self) -> Ratings:
        """Each case's highest mark, wherever it lies."""
        values = self.false_marks.values.copy()
        for lesion, case in enumerate(self.lesion_cases):
            values[:, :, case] = np.maximum(values[:, :, case], self.lesion_ratings[:, :, lesion])
        return self.false_marks.with_values(values)

    def _false_marks(self) -> tuple[tuple[Indices, ...], Floats]:
        """Every mark on no lesion: its place in `false_marks.values`, and its rating."""
        by_case, marks = self.false_marks, [mark for mark in self.marks if mark.lesion is None]
        places = []
        for field, names in (
            ("modality", by_case.modalities),
            ("reader", by_case.readers),
            ("case", by_case.cases),
        ):
            codes = {name: code for code, name in enumerate(names)}
            places.append(np.array([codes[getattr(mark, field)] for mark in marks], np.intp))
        return tuple(places), np.array([mark.rating for mark in marks])

    def _lesions_against(self, cases: Flags, weights: Floats | None = None) -> Ratings:
        by_case = self.false_marks
        owners = np.concatenate([np.flatnonzero(cases), self.lesion_cases])
        weights = np.ones(len(self.lesion_cases)) if weights is None else weights
        return replace(
            by_case,
            cases=tuple(by_case.cases[owner] for owner in owners),
            truth=np.arange(len(owners)) >= cases.sum(),
            values=np.concatenate([by_case.values[:, :, cases], self.lesion_ratings], axis=2),
            patients=by_case.units[owners],
            weights=np.concatenate([np.ones(cases.sum()), weights]),
        )


def lroc(ratings: Ratings, localised: Ratings) -> Ratings:
    """Ratings whose ROC curve is the LROC curve, until it runs level to a false positive rate of 1.

    A positive case that is not localised ranks below every negative one, so it is never counted.
    """
    missed = ratings.truth & (localised.values != 1) & ratings.read
    values = np.where(missed, -np.inf, ratings.finite().values)
    return replace(ratings, values=values, weights=np.ones(len(ratings.cases)))


def _shares(case: str, weights: Mapping[str, float]) -> list[float]:
    total = sum(weights.values())
    if not any(weights.values()):
        return [1 / len(weights) for _ in weights]
    if not 0.99 <= total <= 1.01 or min(weights.values()) < 0:
        raise UserError(
            f"The lesion weights of case {case} add up to {total:g}. They must add up to 1, or "
            "all be 0 for equal weights."
        )
    return [weight / total for weight in weights.values()]
