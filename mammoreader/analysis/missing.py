"""Reads that gave no result, and the analysis that counts each of them as wrong.

Leaving out the cases that a reader could not assess flatters a modality, since they are the hard
ones. This is the intention-to-diagnose analysis of Schuetz, Schlattmann and Dewey (2012).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.phrases import counted
from mammoreader.stats.ratings import Flags, Ratings
from mammoreader.study.measures import OF_DECISIONS, OF_MARKS, OF_PLACES, WITHOUT_TRUTH


@dataclass(frozen=True)
class Missing:
    """Of one modality's reads of one truth (None: unknown). `unscored` were answered, but give the
    primary measure nothing, as BI-RADS 0 gives no rating."""

    modality: str
    truth: int | None
    reads: int
    not_assessed: int
    unscored: int

    @property
    def used(self) -> int:
        return self.reads - self.not_assessed - self.unscored


def used_reads(data: ReaderData, plan: AnalysisPlan) -> Flags:
    """The reads that have what the plan's measure is made from."""
    if plan.measure in OF_DECISIONS and not plan.on_curve and data.decisions:
        return data.decisions.read
    if plan.measure == "reading_time" and data.seconds:
        return data.seconds.read
    if plan.measure in OF_MARKS and data.marks and data.declined:
        return np.asarray(data.declined.values == 0)
    return data.ratings.read


def missing_reads(data: ReaderData, plan: AnalysisPlan) -> list[Missing]:
    """Empty if every read was used."""
    if data.declined is None:
        return []
    used = used_reads(data, plan)
    lost, declined = data.declined.read & ~used, data.declined.values == 1
    if not lost.any():
        return []
    known, truth = data.truth_known & data.design.has_classes, data.ratings.truth
    classes = {1: known & truth, 0: known & ~truth, None: ~known}
    return [
        Missing(
            modality,
            label,
            int((used | lost)[row][:, cases].sum()),
            int((lost & declined)[row][:, cases].sum()),
            int((lost & ~declined)[row][:, cases].sum()),
        )
        for row, modality in enumerate(data.ratings.modalities)
        for label, cases in classes.items()
        if cases.any()
    ]


def missing_note(data: ReaderData, missing: Sequence[Missing]) -> list[str]:
    def where(each: Missing) -> str:
        kind = "" if each.truth is None else f" of {data.design.class_names[each.truth]} cases"
        return kind + (f" in “{each.modality}”" if data.ratings.modalities[1:] else "")

    notes = []
    for field, cause in (
        ("not_assessed", "Not assessed"),
        ("unscored", "Answered with no score for the primary measure"),
    ):
        if any(getattr(each, field) for each in missing):
            counts = (
                f"{getattr(each, field):,} of {counted(each.reads, 'read')}{where(each)}"
                for each in missing
            )
            notes.append(f"{cause}: {'; '.join(counts)}.")
    return notes


def counted_wrong(data: ReaderData, plan: AnalysisPlan) -> tuple[ReaderData, int]:
    """The reads with each one that gave no result as the worst answer, and how many those are."""
    if data.declined is None or plan.measure in WITHOUT_TRUTH:
        return data, 0
    truth = data.ratings.truth
    lost = data.declined.read & ~used_reads(data, plan) & data.truth_known
    if plan.compare:
        lost &= np.isin(data.ratings.modalities, plan.compare)[:, None, None]
    if (
        plan.measure in OF_MARKS
        and data.marks
        and not (plan.measure in OF_PLACES and data.localised)
    ):
        # A positive case whose lesions are not located has no part in the marks.
        lost &= data.marks.false_marks.truth == truth
        return replace(data, marks=data.marks.counted_wrong(lost)), int(lost.sum())

    def filled(ratings: Ratings, low: float, high: float) -> Ratings:
        return ratings.with_values(np.where(lost, np.where(truth, low, high), ratings.values))

    scores = data.ratings.finite()
    given = scores.values[scores.read]
    worst = replace(
        data,
        ratings=filled(scores, given.min(initial=0) - 1, given.max(initial=0) + 1),
        decisions=data.decisions and filled(data.decisions, 0, 1),
    )
    return worst, int(lost.sum())
