"""Each reader's own results."""

from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import uneven
from mammoreader.stats.binomial import Proportion, clustered_proportion, fisher_test
from mammoreader.stats.inference import Estimate
from mammoreader.stats.ratings import Flags, Floats, Indices
from mammoreader.stats.roc import auc


@dataclass(frozen=True)
class Confusion:
    true_positive: int = 0
    false_negative: int = 0
    false_positive: int = 0
    true_negative: int = 0


@dataclass(frozen=True)
class Quartiles:
    lower: float
    median: float
    upper: float


@dataclass(frozen=True)
class ReaderResult:
    """One reader in one modality. `analysed` says whether the pooled results include them."""

    reader: str
    modality: str
    reads: int
    finished: bool
    analysed: bool
    mean_rating: float | None = None
    auc: Estimate | None = None
    accuracy: Proportion | None = None
    sensitivity: Proportion | None = None
    specificity: Proportion | None = None
    positive_rate: Proportion | None = None
    confusion: Confusion | None = None
    seconds: Quartiles | None = None


def reader_results(data: ReaderData, alpha: float) -> list[ReaderResult]:
    ratings = data.ratings
    statuses = data.study.readers if data.study else ()
    unfinished = {status.name for status in statuses if not status.finished}
    left_out = set(data.left_out)
    scored = data.truth_known & (data.design.hides_truth)
    units = ratings.units if ratings.clustered else None
    results = []
    for modality, reader in np.ndindex(ratings.values.shape[:2]):
        name, scores = ratings.readers[reader], ratings.values[modality, reader]
        read = ~np.isnan(scores)
        if not read.any() and not data.study:
            continue
        result = ReaderResult(
            name,
            ratings.modalities[modality],
            int(read.sum()),
            name not in unfinished,
            name not in left_out,
            float(scores[read].mean()) if read.any() and np.isfinite(scores[read]).all() else None,
        )
        if (keep := read & scored).any() and not data.design.is_paired:
            patients = None if units is None else units[keep]
            result = replace(result, auc=auc(ratings.truth[keep], scores[keep], alpha, patients))
        if data.decisions is not None:
            decisions = data.decisions.values[modality, reader]
            if (keep := ~np.isnan(decisions) & scored).any():
                patients = None if units is None else units[keep]
                calls = decisions[keep] == 1
                result = _with_decisions(result, ratings.truth[keep], calls, patients, alpha)
        if data.seconds is not None:
            result = replace(result, seconds=quartiles(data.seconds.values[modality, reader]))
        results.append(result)
    return results


def quartiles(values: Floats) -> Quartiles | None:
    known = values[~np.isnan(values)]
    return Quartiles(*map(float, np.percentile(known, (25, 50, 75)))) if len(known) else None


def confusion(truth: Flags, calls: Flags) -> Confusion:
    cells = (truth & calls, truth & ~calls, ~truth & calls, ~truth & ~calls)
    return Confusion(*(int(cell.sum()) for cell in cells))


def _with_decisions(
    result: ReaderResult, truth: Flags, calls: Flags, patients: Indices | None, alpha: float
) -> ReaderResult:
    def share(hits: Flags, among: Flags, null: float | None = None) -> Proportion:
        codes = None if patients is None else patients[among]
        return clustered_proportion(hits[among], codes, alpha, null)

    every, counts = np.ones(len(truth), dtype=bool), confusion(truth, calls)
    accuracy = share(calls == truth, every, 0.5)
    if uneven(truth):
        # Chance is then not 0.5: ask instead whether the answers depend on the truth at all.
        testable = patients is None and truth.any() and not truth.all()
        accuracy = replace(accuracy, p=fisher_test(*vars(counts).values()) if testable else None)
    return replace(
        result,
        accuracy=accuracy,
        sensitivity=share(calls, truth),
        specificity=share(~calls, ~truth),
        positive_rate=share(calls, every),
        confusion=counts,
    )
