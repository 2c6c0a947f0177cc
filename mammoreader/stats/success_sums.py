"""Sums of products of success indicators, from which unbiased AUC variances follow.

The success of a (positive, negative) pair is 1 if a reader ranks it correctly and 1/2 if tied.
The sums are those of Gallas et al. (2009), found here without forming the pairs.
"""

import numpy as np
from numpy.typing import NDArray

from mammoreader.stats.ratings import Floats, Ratings
from mammoreader.stats.roc import placements

Ranks = NDArray[np.int32]

# Inclusion-exclusion: of any two pairs, those with no case in common.
_DISJOINT = np.array([1, -1, -1, 1])


def success_sums(ratings: Ratings) -> tuple[Floats, Floats]:
    """Sums of success products and their numbers of terms, each `[4, cell, cell]`.

    A cell is a reader in a modality. The four sums take two pairs with both cases in common, the
    positive in common, the negative in common, and any two pairs.
    """
    rows = ratings.cells
    read, positive = ~np.isnan(rows), ratings.truth
    wins = np.zeros(rows.shape)
    for cell, seen in enumerate(read):
        wins[cell, seen] = placements(rows[cell, seen], positive[seen])

    def gram(matrix: Floats) -> Floats:
        return matrix @ matrix.T

    totals = wins[:, positive].sum(axis=1, keepdims=True)
    sums = [
        _shared_pair_products(rows[:, positive], rows[:, ~positive]),
        gram(wins[:, positive]),
        gram(wins[:, ~positive]),
        gram(totals),
    ]
    read_positive, read_negative = read[:, positive] * 1.0, read[:, ~positive] * 1.0
    both_positive, both_negative = gram(read_positive), gram(read_negative)
    any_positive = gram(read_positive.sum(axis=1, keepdims=True))
    any_negative = gram(read_negative.sum(axis=1, keepdims=True))
    counts = [
        both_positive * both_negative,
        both_positive * any_negative,
        any_positive * both_negative,
        any_positive * any_negative,
    ]
    return np.array(sums), np.array(counts)


def unbiased_covariance(sums: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Each cell's AUC, and the product of two AUCs less its estimate from disjoint pairs."""
    with np.errstate(divide="ignore", invalid="ignore"):
        products = sums[3] / counts[3]
        disjoint = np.tensordot(_DISJOINT, sums, 1) / np.tensordot(_DISJOINT, counts, 1)
        return np.sqrt(np.diag(products)), products - disjoint


def _shared_pair_products(positives: Floats, negatives: Floats) -> Floats:
    """For every two cells, the sum over case pairs of the product of their successes."""
    cells, negative_count = negatives.shape
    products = np.zeros((cells, cells))
    if not positives.size or not negatives.size:
        return products
    ranked = [_ranks(*scores) for scores in zip(positives, negatives, strict=True)]
    positive_ranks, negative_ranks = (np.array(side) for side in zip(*ranked, strict=True))
    bits = int(max(positive_ranks.max(), negative_ranks.max())).bit_length()
    # An unread negative outranks every positive, so it is never a success.
    negative_ranks[np.isnan(negatives)] = 1 << bits
    bits += bool(np.isnan(negatives).any())
    read = ~np.isnan(positives)
    block = max(1, 20_000 // negative_count)
    for first in range(cells):
        order = np.argsort(negative_ranks[first])
        ordered = negative_ranks[first, order]
        ends = [np.searchsorted(ordered, positive_ranks[first], side) for side in ("left", "right")]
        for start in range(first, cells, block):
            others = slice(start, start + block)
            wins = _wins_in_prefixes(
                negative_ranks[others][:, order], positive_ranks[others], ends, bits
            )
            products[first, others] = (wins * (read[first] & read[others])).sum(axis=1) / 2
    return products + np.triu(products, 1).T


def _ranks(positives: Floats, negatives: Floats) -> tuple[Ranks, Ranks]:
    ranks = np.unique(np.concatenate([positives, negatives]), return_inverse=True)[1]
    return ranks[: len(positives)].astype(np.int32), ranks[len(positives) :].astype(np.int32)


def _wins_in_prefixes(
    negatives: Ranks, positives: Ranks, ends: list[NDArray[np.intp]], bits: int
) -> Floats:
    """How many of its row's first `end` negatives each positive outranks, summed over two ends.

    A wavelet matrix: each pass moves the negatives whose next bit is 0 to the front, and follows
    each positive's range to where the negatives that still match its rank have gone.
    """
    rows, width = negatives.shape
    values = negatives.ravel()
    start = np.broadcast_to(np.arange(rows)[:, None] * width, positives.shape)
    bounds = np.stack([start, start + ends[0], start + ends[1]])
    outranked = np.zeros(positives.shape, np.intp)
    size = len(values) + 1
    destination, places = np.zeros(2 * size, np.intp), np.arange(size)
    for bit in reversed(range(bits)):
        is_zero = (values >> bit) & 1 == 0
        np.cumsum(is_zero, out=destination[1:size])
        destination[size:] = places - destination[:size] + destination[size - 1]
        has_one = (positives >> bit) & 1
        moved = destination.take(bounds + has_one * size)
        passed = bounds - moved
        outranked += has_one * (passed[1] + passed[2] - 2 * passed[0])
        bounds = moved
        values = np.concatenate([values.compress(is_zero), values.compress(~is_zero)])
    return np.asarray(outranked + (bounds[1] + bounds[2] - 2 * bounds[0]) / 2)
