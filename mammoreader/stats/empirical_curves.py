"""Partial areas and points of empirical ROC curves, with their jackknife.

Leaving a patient out moves the place where the curve is cut by no more than her own cases. So only
the few points around the cut are worked out for each patient, and the time grows with the cases.
"""

import numpy as np

from mammoreader.stats.curve_index import CurveIndex
from mammoreader.stats.performance import (
    Performance,
    Reads,
    blank_results,
    class_totals,
    correct_pairs,
    jackknife,
    ratio,
    two_class_reads,
)
from mammoreader.stats.ratings import Floats, Indices, Ratings


def empirical_performance(ratings: Ratings, index: CurveIndex) -> Performance:
    estimates, deviations = blank_results(ratings)
    for cell, reads in two_class_reads(ratings):
        values = _index_values(reads, index)
        estimates[cell], deviations[cell] = values[-1], jackknife(values[:-1])
    return Performance.of(ratings, estimates, deviations @ deviations.T, bounded=True)


def _index_values(reads: Reads, index: CurveIndex) -> Floats:
    """The index without each unit, and last with all."""
    mirrored, cut = index.sensitivity is not None, index.reach
    if mirrored:
        # Specificity against 1 - sensitivity is the ROC curve with the classes changed over.
        reads = reads._replace(scores=-reads.scores, positive=~reads.positive)
    # Of points that share an x, MRMCaov keeps the highest, which mirroring makes the lowest.
    keeps_highest = index.fit == "empirical" and not mirrored
    keeps_lowest = index.fit == "empirical" and mirrored
    bins, x, y = _points_around(reads, cut)
    if not keeps_highest:
        x[np.abs(x - cut) < 1e-12] = cut
    last_before = (x < cut).sum(axis=1) - 1
    left, right = last_before, last_before + 1
    if keeps_lowest:
        left = (x < _at(x, left)[:, None]).sum(axis=1)
    if keeps_highest:
        right = (x <= _at(x, right)[:, None]).sum(axis=1) - 1
    along = ratio(cut - _at(x, left), _at(x, right) - _at(x, left))
    height = _at(y, left) + along * (_at(y, right) - _at(y, left))
    if index.kind == "height":
        return height

    # The first bin is the curve's opening stretch, whose area is a count of pairs.
    opening = reads._replace(weights=reads.weights * (reads.positive | (bins == 0)))
    strips = np.diff(x, prepend=x[:, :1]) * (y + np.roll(y, 1, axis=1)) / 2
    area = ratio(correct_pairs(opening), np.prod(class_totals(reads), axis=0))
    area += _at(strips.cumsum(axis=1), last_before)
    area += (cut - _at(x, last_before)) * (_at(y, last_before) + height) / 2
    if keeps_lowest:
        # The range's other end is then the origin, and not the top of the curve's first rise.
        _, x, y = _points_around(reads, 0)
        risen = (x == 0).sum(axis=1)
        area -= _at(y, risen - 1) * np.minimum(_at(x, risen), cut) / 2
    return np.asarray(area)


def _at(values: Floats, points: Indices) -> Floats:
    return np.asarray(values[np.arange(len(values)), points.clip(0, values.shape[1] - 1)])


def _points_around(reads: Reads, cut: float) -> tuple[Indices, Floats, Floats]:
    """Each case's bin, and the curve's x and y at the end of each bin, for each unit left out.

    The highest scores come first. Cases far before the cut share a bin, as do those far past it.
    """
    negative = ~reads.positive
    levels, counts = np.unique(-reads.scores[negative], return_counts=True)
    # Odd steps are the negatives' scores, and even ones the gaps between them.
    steps = np.searchsorted(levels, -reads.scores) + np.searchsorted(levels, -reads.scores, "right")
    level = np.searchsorted(np.cumsum(counts), cut * counts.sum())
    slack = 2 * np.bincount(reads.units[negative]).max() + 1
    before, after = max(2 * (level - slack) - 1, -1), 2 * (level + slack) + 3
    bins = np.clip(steps, before, after) - before
    x, y = (
        ratio(_running_totals(reads, bins, positive), totals[:, None])
        for positive, totals in zip((False, True), class_totals(reads), strict=True)
    )
    return bins, x, y


def _running_totals(reads: Reads, bins: Indices, positive: bool) -> Floats:
    """A class's weight up to each bin: a row without each unit, and a last row with all."""
    width, weights = int(bins.max()) + 1, reads.weights * (reads.positive == positive)
    own = np.bincount(reads.units * width + bins, weights, (reads.unit_count + 1) * width)
    own = own.reshape(-1, width)
    return np.asarray(np.cumsum(own.sum(axis=0) - own, axis=1))
