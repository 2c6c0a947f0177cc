"""Each reader's figure of merit in each modality, with their covariance over cases.

Leaving a case out changes a sum by that case's placement, so the jackknife never refits.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from mammoreader.errors import UserError
from mammoreader.stats.ratings import Flags, Floats, Indices, Ratings
from mammoreader.stats.roc import delong_deviations, placements
from mammoreader.stats.success_sums import success_sums, unbiased_covariance

Metric = Literal["auc", "sensitivity", "specificity", "accuracy", "positive_rate", "mean"]
Covariance = Literal["jackknife", "delong", "unbiased"]


@dataclass(frozen=True, eq=False)
class Performance:
    """`estimates[modality, reader]` and `covariance[modality, reader, modality, reader]`.

    An estimate is NaN where the reader has no reads to make it from. `bounded` and `of_marks`
    choose between the R tools' conventions: MRMCaov clips a bounded measure's interval to 0-1,
    and RJafroc, for marks, clips nothing and floors the variance components.
    """

    modalities: tuple[str, ...]
    readers: tuple[str, ...]
    estimates: Floats
    covariance: Floats
    method: Covariance = "jackknife"
    bounded: bool = False
    of_marks: bool = False
    notes: Sequence[str] = ()
    case_df: int | None = None
    """The patients of the smaller class, less one: how well the error from cases is known."""

    @classmethod
    def of(cls, ratings: Ratings, estimates: Floats, covariance: Floats, bounded: bool) -> Self:
        """From one estimate a cell, in the order of `ratings.values`."""
        shape = ratings.values.shape[:2]
        units, truth = ratings.units, ratings.truth
        sizes = [len(np.unique(units[members])) for members in (truth, ~truth)]
        return cls(
            ratings.modalities,
            ratings.readers,
            estimates.reshape(shape),
            covariance.reshape(shape + shape),
            bounded=bounded,
            of_marks=ratings.weights is not None,
            case_df=min((size - 1 for size in sizes if size > 1), default=None),
        )

    def by_group(self, modalities: Sequence[str], groups: Mapping[str, Flags]) -> Self:
        """One modality's results, or the differences of two, with groups of readers as modalities.

        A difference between the groups is then the interaction of group and modality.
        """
        rows = [self.modalities.index(name) for name in modalities]
        signs, readers = np.array([1, -1])[: len(rows)], range(len(self.readers))
        block = self.covariance[np.ix_(rows, readers, rows, readers)]
        between = np.einsum("m,mrns,n->rs", signs, block, signs)
        members = np.array(list(groups.values()))
        return replace(
            self,
            modalities=tuple(groups),
            estimates=np.where(members, signs @ self.estimates[rows], np.nan),
            covariance=np.broadcast_to(between[None, :, None, :], members.shape * 2),
            bounded=self.bounded and len(rows) == 1,
        )


class Reads(NamedTuple):
    """One reader's reads in one modality. `units` numbers the patients, of `unit_count`."""

    scores: Floats
    positive: Flags
    weights: Floats
    units: Indices
    unit_count: int


def performance(ratings: Ratings, metric: Metric, covariance: Covariance) -> Performance:
    if metric not in get_args(Metric):
        raise UserError(f"The metric {metric!r} is not one of {', '.join(get_args(Metric))}.")
    if covariance not in get_args(Covariance):
        raise UserError(f"{covariance!r} is not one of {', '.join(get_args(Covariance))}.")
    if covariance == "unbiased" and (ratings.clustered or ratings.weights is not None):
        raise UserError(
            "The unbiased covariance needs independent cases, but some of these share a patient. "
            "Use the jackknife."
        )
    if covariance == "delong" and ratings.weights is not None:
        raise UserError("DeLong's covariance does not apply to marks. Use the jackknife.")

    if metric == "auc" and covariance == "unbiased":
        estimates, matrix = unbiased_covariance(*success_sums(ratings))
    else:
        if metric == "auc":
            estimates, deviations = _auc_deviations(ratings, covariance)
        else:
            estimates, deviations = mean_deviations(outcomes(ratings, metric))
        matrix = deviations @ deviations.T
    bounded = metric in ("auc", "sensitivity", "specificity")
    return replace(Performance.of(ratings, estimates, matrix, bounded), method=covariance)


def outcomes(ratings: Ratings, metric: Metric) -> Ratings:
    """The per-read values whose mean is the metric, on the cases that count towards it."""
    if metric == "mean":
        return ratings
    if not np.isin(ratings.values[ratings.read], (0, 1)).all():
        raise UserError(
            f"The {metric} needs decisions (0 or 1). Give the threshold from which a rating "
            "counts as positive."
        )
    return expected_outcomes(ratings, metric)


def expected_outcomes(chances: Ratings, metric: Metric) -> Ratings:
    """As `outcomes`, from each read's chance of a positive decision."""
    if metric == "positive_rate":
        return chances
    correct = chances.with_values(np.where(chances.truth, chances.values, 1 - chances.values))
    if metric == "accuracy":
        return correct
    return correct.of_cases(chances.truth == (metric == "sensitivity"))


def two_class_reads(ratings: Ratings) -> Iterator[tuple[int, Reads]]:
    """The reads of each cell, a reader in a modality, that has cases of both classes."""
    units, unit_count = ratings.units, ratings.unit_count
    weights = np.ones(len(units)) if ratings.weights is None else ratings.weights
    for cell, row in enumerate(ratings.cells):
        read = ~np.isnan(row)
        positive = ratings.truth[read]
        if positive.any() and not positive.all():
            yield cell, Reads(row[read], positive, weights[read], units[read], unit_count)


def blank_results(ratings: Ratings) -> tuple[Floats, Floats]:
    """Estimates and deviations to fill in, cell by cell."""
    cells = len(ratings.cells)
    return np.full(cells, np.nan), np.zeros((cells, ratings.unit_count))


def mean_deviations(ratings: Ratings) -> tuple[Floats, Floats]:
    units, unit_count = ratings.units, ratings.unit_count
    estimates, deviations = blank_results(ratings)
    for cell, row in enumerate(ratings.cells):
        read = ~np.isnan(row)
        if read.any():
            sums = np.bincount(units[read], row[read], unit_count)
            counts = np.bincount(units[read], minlength=unit_count)
            estimates[cell] = sums.sum() / counts.sum()
            deviations[cell] = jackknife(ratio(sums.sum() - sums, counts.sum() - counts))
    return estimates, deviations


def _auc_deviations(ratings: Ratings, covariance: Covariance) -> tuple[Floats, Floats]:
    estimates, deviations = blank_results(ratings)
    for cell, reads in two_class_reads(ratings):
        if covariance == "delong":
            found = delong_deviations(reads.scores, reads.positive, reads.units, reads.unit_count)
            estimates[cell], deviations[cell] = found
        else:
            negatives, positives = class_totals(reads)
            areas = ratio(correct_pairs(reads), negatives * positives)
            estimates[cell], deviations[cell] = areas[-1], jackknife(areas[:-1])
    return estimates, deviations


def class_totals(reads: Reads) -> tuple[Floats, Floats]:
    """The weights of the negatives and of the positives: without each unit, and last with all."""
    negatives, positives = (
        np.bincount(reads.units, reads.weights * members, reads.unit_count + 1)
        for members in (~reads.positive, reads.positive)
    )
    return negatives.sum() - negatives, positives.sum() - positives


def correct_pairs(reads: Reads) -> Floats:
    """The weight of the pairs ranked correctly: without each unit, and last with all."""
    scores, positive, weights, units, unit_count = reads
    wins = placements(scores, positive, weights) * weights
    remaining = wins[positive].sum() - np.bincount(units, wins, unit_count + 1)
    negatives = np.bincount(units, weights * ~positive, unit_count)
    if negatives[units[positive]].any():
        # A pair within one patient was taken away twice. Ranking by patient, then score, gives
        # a positive case its own patient's negatives on top of all earlier patients'.
        ranks = np.unique(scores, return_inverse=True)[1]
        nested = placements((units * len(scores) + ranks).astype(float), positive, weights)
        within = nested - (np.cumsum(negatives) - negatives)[units]
        remaining += np.bincount(units, within * weights * positive, unit_count + 1)
    return np.asarray(remaining)


def ratio(numerators: Floats, denominators: Floats | Indices) -> Floats:
    """NaN where nothing is left to divide by."""
    return np.asarray(numerators / np.where(denominators > 0, denominators, np.nan))


def jackknife(left_out: Floats) -> Floats:
    """Leave-one-out values, centred and scaled so that their dot products are covariances."""
    return np.asarray((left_out - left_out.mean()) * np.sqrt(1 - 1 / len(left_out)))
