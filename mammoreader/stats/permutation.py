"""Whether these readers beat chance, by shuffling the truth labels among the cases.

All the answers to a case stay together, so readers who are misled by the same images are allowed
for, and so is any habit of giving one answer. Nothing is assumed about other readers.
"""

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.inference import Estimate, check_alpha, infer
from mammoreader.stats.performance import two_class_reads
from mammoreader.stats.ratings import Flags, Floats, Ratings
from mammoreader.stats.roc import ONE_CLASS

SHUFFLES = 39_999
# Past this many cases the shuffled statistic is as good as normal.
MOST_CASES_SHUFFLED = 500
_TIED = 1e-9


def permutation_test(ratings: Ratings, alpha: float = 0.05) -> Estimate:
    """The readers' mean AUC in one modality, tested against 0.5.

    For decisions of 0 and 1 that is their balanced accuracy. The p-value is twice the smaller tail.
    The interval holds each value that the same test would not reject, if that much were first
    taken off the positive cases' answers, so it excludes 0.5 exactly when p is below alpha. The
    shuffles are seeded, and do not depend on the names or the order of the cases.
    """
    check_alpha(alpha)
    if len(ratings.modalities) > 1 or not can_shuffle(ratings):
        raise UserError("The permutation test needs one modality, and one truth for each patient.")
    positive, evidence, ideal = _evidence(ratings)
    if not len(positive):
        return Estimate(None, note=ONE_CLASS)
    lead = float(evidence[positive].sum())
    if len(positive) > MOST_CASES_SHUFFLED:
        spread = (evidence - lead * ideal).var(ddof=2) * positive.var() * len(positive)
        return infer(0.5 + lead, spread, len(positive) - 2, alpha, 0.5).clipped()

    sums = _shuffled_sums(positive, np.column_stack([evidence, ideal]))
    # Each shuffle ties with the data at one supposed lead. One that changes nothing always ties.
    changed = 1 - sums[:, 1] > _TIED
    ties_at = np.sort((lead - sums[changed, 0]) / (1 - sums[changed, 1]))
    always = 1 + SHUFFLES - len(ties_at)
    tails = always + np.array([(ties_at < _TIED).sum(), (ties_at > -_TIED).sum()])
    p = min(2 * float(tails.min()) / (SHUFFLES + 1), 1.0)
    rejected = int(np.ceil(alpha / 2 * (SHUFFLES + 1))) - always
    low, high = (ties_at[rejected - 1], ties_at[-rejected]) if rejected > 0 else (-0.5, 0.5)
    ends = (round(0.5 + float(end), 9) for end in (low, high))
    return Estimate(0.5 + lead, ci_lower=next(ends), ci_upper=next(ends), p=p).clipped()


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
    rng = np.random.default_rng(0)
    wanted, sums = np.full(SHUFFLES, positive.sum()), np.zeros((columns.shape[1], SHUFFLES))
    for passed, row in enumerate(columns):
        drawn = rng.random(SHUFFLES) * (len(columns) - passed) < wanted
        sums += row[:, None] * drawn
        wanted -= drawn
    return sums.T
