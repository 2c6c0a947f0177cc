"""The reads to analyse, the same whether they come from a study or from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from mammoreader.stats.marks import Marks
from mammoreader.stats.ratings import Flags, Floats, Ratings
from mammoreader.study.designs import DIAGNOSTIC, Design

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults


@dataclass(frozen=True, eq=False)
class ReaderData:
    """`ratings`, `decisions` and `seconds` share their axes; `covariates` has a text a case.

    `model_scores` holds each model's score for each case, NaN where it has none.
    """

    title: str
    ratings: Ratings
    truth_known: Flags
    decisions: Ratings | None = None
    seconds: Ratings | None = None
    marks: Marks | None = None
    covariates: Mapping[str, Sequence[str]] = field(default_factory=dict)
    model_scores: Mapping[str, Floats] = field(default_factory=dict)
    design: Design = DIAGNOSTIC
    study: "StudyResults | None" = None
    hashes: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def counted_by_class(self) -> bool:
        return self.design.has_classes and bool(self.truth_known.all())

    @property
    def left_out(self) -> list[str]:
        """The readers whom the protocol keeps out of the pooled results."""
        if self.study is None or self.study.protocol.endpoint.unfinished == "include":
            return []
        return [
            reader.name
            for reader in self.study.readers
            if not (reader.finished or reader.withdrawn)
        ]

    def analysed(self) -> Self:
        """Without the readers who are left out."""
        keep = ~np.isin(self.ratings.readers, self.left_out)
        if keep.all():
            return self
        marks = self.marks and self.marks.of_readers(keep)
        return replace(self._each(lambda ratings: ratings.of_readers(keep)), marks=marks)

    def of_cases(self, keep: Flags) -> Self:
        if keep.all():
            return self
        return replace(
            self._each(lambda ratings: ratings.of_cases(keep)),
            truth_known=self.truth_known[keep],
            marks=self.marks and self.marks.of_cases(keep),
            covariates={
                name: [text for text, kept in zip(texts, keep, strict=True) if kept]
                for name, texts in self.covariates.items()
            },
            model_scores={name: scores[keep] for name, scores in self.model_scores.items()},
        )

    def decided_at(self, threshold: float | None) -> Self:
        """With decisions from a threshold, if given, or from a table's ratings of 0 and 1."""
        ratings = self.ratings
        if threshold is not None:
            return replace(self, decisions=ratings.decisions(threshold))
        if self.decisions or self.study or not np.isin(ratings.values[ratings.read], (0, 1)).all():
            return self
        return replace(self, decisions=ratings)

    def with_truth(self) -> Self:
        return self.of_cases(self.truth_known)

    def with_reader_names(self, names: Mapping[str, str]) -> Self:
        readers = tuple(names[reader] for reader in self.ratings.readers)
        renamed = self._each(lambda ratings: replace(ratings, readers=readers))
        return replace(renamed, marks=self.marks and self.marks.with_reader_names(names))

    def _each(self, change: Callable[[Ratings], Ratings]) -> Self:
        return replace(
            self,
            ratings=change(self.ratings),
            decisions=self.decisions and change(self.decisions),
            seconds=self.seconds and change(self.seconds),
        )
