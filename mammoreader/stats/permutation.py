"""Whether these readers beat chance, by shuffling the truth labels among the cases.

All the answers to a case stay together, so readers who are misled by the same images are allowed
for, and so is any habit of giving one answer. Nothing is assumed about other readers.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.inference import Estimate, Evidence, Student, check_alpha, weigh
from mammoreader.stats.performance import two_class_reads
from mammoreader.stats.ratings import Flags, Floats, Ratings
from mammoreader.stats.roc import ONE_CLASS

SHUFFLES = 39_999
# Past this many cases the shuffled statistic is as good as normal.
MOST_CASES_SHUFFLED = 500
_TIED = 1e-9


@dataclass(frozen=True, eq=False)
class _Shuffles:
    """Each shuffle ties with the data at one supposed AUC. One that changes nothing always ties."""

    ties_at: Floats

    def tails(self, value: float) -> tuple[float, float]:
        beyond = (self.ties_at > value + _TIED).sum(), (self.ties_at < value - _TIED).sum()
        return 1 - int(beyond[0]) / (SHUFFLES + 1), 1 - int(beyond[1]) / (SHUFFLES + 1)

    def interval(self, level: float) -> tuple[float, float]:
        always = 1 + SHUFFLES - len(self.ties_at)
        rejected = int(np.ceil((1 - level) / 2 * (SHUFFLES + 1) - _TIED)) - always
        if rejected <= 0:
            return 0.0, 1.0
        low, high = self.ties_at[[rejected - 1, -rejected]].round(9).clip(0, 1)
        return float(low), float(high)


def permutation_test(ratings: Ratings, alpha: float = 0.05) -> Estimate:
    """The readers' mean AUC in one modality, tested against 0.5.

    For decisions of 0 and 1 that is their balanced accuracy. The p-value is twice the smaller tail.
    The interval holds each value that the same test would not reject, if that much were first
    taken off the positive cases' answers, so it excludes 0.5 exactly when p is below alpha. The
    shuffles are seeded, and do not depend on the names or the order of the cases.
    """
    check_alpha(alpha)
    evidence = shuffled(ratings)
    if evidence is None:
        return Estimate(None, note=ONE_CLASS)
    positive, sums, _ = _evidence(ratings)
    found = weigh(evidence, "difference", 0.5, alpha=alpha)
    estimate = 0.5 + float(sums[positive].sum())
    return Estimate(estimate, ci_lower=found.ci_lower, ci_upper=found.ci_upper, p=found.p).clipped()


def shuffled(ratings: Ratings) -> Evidence | None:
    """The evidence on the readers' mean AUC; None unless some reader read both classes."""
    if len(ratings.modalities) > 1 or not can_shuffle(ratings):
        raise UserError("The permutation test needs one modality, and one truth for each patient.")
    positive, evidence, ideal = _evidence(ratings)
    if not len(positive):
        return None
    lead = float(evidence[positive].sum())
    if len(positive) > MOST_CASES_SHUFFLED:
        spread = (evidence - lead * ideal).var(ddof=2) * positive.var() * len(positive)
        return Student(0.5 + lead, max(float(np.sqrt(spread)), _TIED), len(positive) - 2)
    sums = _shuffled_sums(positive, np.column_stack([evidence, ideal]))
    changed = 1 - sums[:, 1] > _TIED
    return _Shuffles(0.5 + np.sort((lead - sums[changed, 0]) / (1 - sums[changed, 1])))


def can_shuffle(ratings: Ratings) -> bool:
    """Patients are shuffled whole, so none may have cases of both classes."""
    return not np.isin(ratings.units[ratings.truth], ratings.units[~ratings.truth]).any()


def _evidence(ratings: Ratings) -> tuple[Flags, Floats, Floats]:
    """For each patient: the truth, the readers' evidence, and what a lead of 1 would add to it.

    The evidence, summed over the positive patients, is the mean AUC less 0.5.
    """
    count = ratings.unit_count
    evidence, ideal, read, readers = np.zeros(count), np.zeros(count), np.zeros(count, bool), 0
    for _, reads in two_class_reads(ratings):
        _, levels, ties = np.unique(reads.scores, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(ties) - ties / 2)[levels]
        pairs = reads.positive.sum() * (~reads.positive).sum()
        evidence += np.bincount(reads.units, (ranks - ranks.mean()) / pairs, count)
        centred = (reads.positive - reads.positive.mean()) * len(ranks)
        ideal += np.bincount(reads.units, centred / pairs, count)
        read[reads.units], readers = True, readers + 1
    positive = np.bincount(ratings.units, ratings.truth, count) > 0
    order = np.lexsort((ideal.round(12), evidence.round(12), positive))
    order = order[read[order]]
    return positive[order], evidence[order] / max(readers, 1), ideal[order] / max(readers, 1)


def _shuffled_sums(positive: Flags, columns: Floats) -> Floats:
    """The columns' sums over the patients that each shuffle calls positive."""
    drawn = _shuffles(len(positive), int(positive.sum()))
    return np.concatenate([part.T @ columns for part in np.array_split(drawn, 80, axis=1)])


@lru_cache(maxsize=2)
def _shuffles(patients: int, positives: int) -> Flags:
    """`[patient, shuffle]`: whether she is called positive."""
    rng, wanted = np.random.default_rng(0), np.full(SHUFFLES, positives)
    drawn = np.empty((patients, SHUFFLES), bool)
    for passed in range(patients):
        drawn[passed] = rng.random(SHUFFLES) * (patients - passed) < wanted
        wanted -= drawn[passed]
    return drawn
