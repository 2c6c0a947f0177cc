"""The reads to analyse, the same whether they come from a study or from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from mammoreader.stats.marks import Marks
from mammoreader.stats.ratings import Flags, Floats, Ratings
from mammoreader.study.designs import DIAGNOSTIC, Design
from mammoreader.study.measures import MODEL

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults


@dataclass(frozen=True, eq=False)
class ReaderData:
    """`ratings`, `decisions` and `seconds` share their axes; `covariates` has a text a case.

    `model_scores` holds each model's score for each case, NaN where it has none. `declined` is 1
    where a reader could not assess a case, 0 where they answered, and NaN where it was not put to
    them. `localised` is 1 where a read points to the lesion. `traits` has a text a reader.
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
    declined: Ratings | None = None
    localised: Ratings | None = None
    traits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    rated_by_marks: bool = False
    usual: Mapping[str, str] = field(default_factory=dict)
    """The options that suit a table like this one, where the user gives none."""
    unit: str = "case"
    breasts: "Self | None" = None
    """The same reads with a breast as the unit, where each breast was rated."""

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
        return self.of_readers(~np.isin(self.ratings.readers, self.left_out))

    def of_readers(self, keep: Flags) -> Self:
        if keep.all():
            return self
        marks = self.marks and self.marks.of_readers(keep)
        return replace(self._each(lambda ratings: ratings.of_readers(keep)), marks=marks)

    def of_modalities(self, names: Sequence[str]) -> Self:
        """Without any marks."""
        return replace(self._each(lambda ratings: ratings.of_modalities(names)), marks=None)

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
        traits = {
            trait: {names[reader]: text for reader, text in texts.items()}
            for trait, texts in self.traits.items()
        }
        marks = self.marks and self.marks.with_reader_names(names)
        breasts = self.breasts and self.breasts.with_reader_names(names)
        return replace(renamed, marks=marks, traits=traits, breasts=breasts)

    @property
    def models(self) -> dict[str, Floats]:
        """Each distinct model's scores, by the name that stands for it in a comparison."""
        distinct = {scores.tobytes(): name for name, scores in self.model_scores.items()}
        return {
            MODEL if len(distinct) == 1 else f"{MODEL} of {name}": self.model_scores[name]
            for name in distinct.values()
        }

    def with_model(self, name: str, threshold: float | None = None) -> Self:
        """With a model as one more modality, which it alone reads."""
        scores = self.models[name]
        reader = f"the {name}" if name in self.ratings.readers else name

        def widened(ratings: Ratings) -> Ratings:
            values = np.pad(ratings.values, ((0, 1), (0, 1), (0, 0)), constant_values=np.nan)
            axes = {
                "modalities": (*ratings.modalities, name),
                "readers": (*ratings.readers, reader),
            }
            return Ratings(**{**vars(ratings), **axes, "values": values})

        unread = self.ratings.with_values(np.full(self.ratings.values.shape, np.nan))
        wide = replace(self, declined=self.declined or unread)._each(widened)
        wide.ratings.values[-1, -1] = scores
        if wide.declined:
            wide.declined.values[-1, -1] = np.isnan(scores)
        if wide.decisions and threshold is not None:
            wide.decisions.values[-1, -1] = wide.ratings.decisions(threshold).values[-1, -1]
        return replace(wide, marks=None, localised=None, model_scores={})

    def _each(self, change: Callable[[Ratings], Ratings]) -> Self:
        return replace(
            self,
            ratings=change(self.ratings),
            decisions=self.decisions and change(self.decisions),
            seconds=self.seconds and change(self.seconds),
            declined=self.declined and change(self.declined),
            localised=self.localised and change(self.localised),
        )
