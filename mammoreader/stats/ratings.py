"""The ratings of a reader study, as arrays."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammoreader.errors import UserError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

MAX_CELLS = 50_000_000
MAX_READER_MODALITIES = 2_000


class BadRow(UserError):
    """A fault in one row of long data. A caller that read a file adds the file and row."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(f"Row {index + 1}: {problem}.")
        self.index = index
        self.problem = problem


@dataclass(frozen=True, eq=False)
class Ratings:
    """`values[modality, reader, case]`: higher is more positive, and NaN is not read.

    Cases with the same `patients` code are resampled together. `weights` is each positive case's
    share in the AUC, which lets lesions stand as cases for wAFROC.
    """

    modalities: tuple[str, ...]
    readers: tuple[str, ...]
    cases: tuple[str, ...]
    truth: Flags
    values: Floats
    patients: Indices | None = None
    weights: Floats | None = None

    @classmethod
    def from_columns(
        cls,
        reader: Iterable[object],
        modality: Iterable[object],
        case: Iterable[object],
        truth: ArrayLike,
        rating: ArrayLike,
        patient: Iterable[object] | None = None,
    ) -> Self:
        """Build from long data, one entry a read. Truth is 1 for positive and 0 for negative."""
        readers, reader_codes = label_codes(reader)
        modalities, modality_codes = label_codes(modality)
        cases, case_codes = label_codes(case)
        truths, scores = np.asarray(truth), np.asarray(rating, dtype=float)
        if len({*map(len, (reader_codes, modality_codes, case_codes, truths, scores))}) > 1:
            raise UserError("The columns differ in length.")
        if np.isnan(scores).all():
            raise UserError("There are no ratings.")
        if not (coded := np.isin(truths, (0, 1))).all():
            raise BadRow(int(coded.argmin()), "truth must be 1 (positive) or 0 (negative)")
        shape = checked_shape(len(modalities), len(readers), len(cases))
        cells = np.ravel_multi_index((modality_codes, reader_codes, case_codes), shape)
        if (row := first_repeat(cells)) is not None:
            raise BadRow(
                row,
                f"reader {readers[reader_codes[row]]} reads case {cases[case_codes[row]]} in "
                f"modality {modalities[modality_codes[row]]} a second time",
            )
        values = np.full(shape, np.nan)
        values.flat[cells] = scores
        case_truth = per_case("truth", truths, case_codes, cases).astype(bool)
        patients = None
        if patient is not None:
            patients = per_case("patient", label_codes(patient)[1], case_codes, cases)
        return cls(modalities, readers, cases, case_truth, values, patients)

    @property
    def read(self) -> Flags:
        return ~np.isnan(self.values)

    @property
    def units(self) -> Indices:
        """For each case, the number of the patient that is resampled in its place."""
        if self.patients is None:
            return np.arange(len(self.cases))
        return np.unique(self.patients, return_inverse=True)[1]

    @property
    def unit_count(self) -> int:
        return int(self.units.max(initial=0)) + 1

    @property
    def cells(self) -> Floats:
        """A row of values for each reader in each modality."""
        return self.values.reshape(len(self.modalities) * len(self.readers), len(self.cases))

    @property
    def clustered(self) -> bool:
        return self.patients is not None and len(np.unique(self.patients)) < len(self.cases)

    def with_values(self, values: Floats) -> Self:
        return replace(self, values=values)

    def decisions(self, threshold: float) -> Self:
        """1 where the rating is at least the threshold, else 0."""
        return self.with_values(np.where(self.read, self.values >= threshold, np.nan))

    def of_cases(self, keep: Flags) -> Self:
        return replace(
            self,
            cases=tuple(case for case, kept in zip(self.cases, keep, strict=True) if kept),
            truth=self.truth[keep],
            values=self.values[:, :, keep],
            patients=None if self.patients is None else self.patients[keep],
            weights=None if self.weights is None else self.weights[keep],
        )

    def of_readers(self, keep: Flags) -> Self:
        readers = tuple(reader for reader, kept in zip(self.readers, keep, strict=True) if kept)
        return replace(self, readers=readers, values=self.values[:, keep])

    def finite(self) -> Self:
        """With "unmarked" (minus infinity) as a number below every rating."""
        lowest = self.values[np.isfinite(self.values)].min(initial=0) - 1
        return self.with_values(np.where(np.isneginf(self.values), lowest, self.values))

    def entries(self) -> Iterator[tuple[str, str, str, float]]:
        """Each read as (modality, reader, case, rating)."""
        read = self.read
        places = np.argwhere(read).tolist()
        for (modality, reader, case), value in zip(places, self.values[read].tolist(), strict=True):
            yield self.modalities[modality], self.readers[reader], self.cases[case], whole(value)

    def of_modalities(self, names: Sequence[str]) -> Self:
        order = [self.modalities.index(name) for name in names]
        return replace(self, modalities=tuple(names), values=self.values[order])


def whole(value: float) -> float:
    """3 in place of 3.0, for files."""
    return int(value) if float(value).is_integer() else value


def label_codes(labels: Iterable[object]) -> tuple[tuple[str, ...], Indices]:
    """The distinct labels in natural order, and each entry's place among them."""
    texts = list(map(str, labels))
    names = tuple(sorted(set(texts), key=natural_order))
    places = {name: place for place, name in enumerate(names)}
    return names, np.fromiter(map(places.__getitem__, texts), np.intp, len(texts))


def natural_order(label: str) -> tuple[list[str], str]:
    """A sort key that puts reader 2 before reader 10."""
    parts = re.split(r"([0-9]+)", label.casefold())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)], label


def checked_shape(modalities: int, readers: int, cases: int) -> tuple[int, int, int]:
    if modalities * readers > MAX_READER_MODALITIES or modalities * readers * cases > MAX_CELLS:
        raise UserError(
            f"{readers:,} readers, {modalities:,} modalities and {cases:,} cases are past the "
            f"limit of {MAX_READER_MODALITIES:,} readers × modalities and {MAX_CELLS:,} in all. "
            "Are the columns named correctly?"
        )
    return modalities, readers, cases


def first_repeat(keys: Indices) -> int | None:
    order = np.argsort(keys, kind="stable")
    repeats = order[1:][np.diff(keys[order]) == 0]
    return int(repeats.min()) if len(repeats) else None


def per_case(
    what: str, column: NDArray[Any], case_codes: Indices, cases: Sequence[str]
) -> NDArray[Any]:
    """One value a case from a column that repeats it on each of the case's rows."""
    values = column[np.unique(case_codes, return_index=True)[1]]
    differs = values[case_codes] != column
    if differs.any():
        row = int(differs.argmax())
        raise BadRow(
            row,
            f"the {what} of case {cases[case_codes[row]]} contradicts an earlier row "
            "(different cases need different names, across all readers and modalities)",
        )
    return values
