"""How far readers agree with each other, and with themselves on hidden repeats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.stats.agreement import Weights, cohen_kappa, fleiss_kappa, icc
from mammoreader.stats.inference import Estimate
from mammoreader.stats.ratings import Floats

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults

MAX_READERS_IN_PAIRS = 12
_MAX_ORDINAL_LEVELS = 11


@dataclass(frozen=True)
class PairAgreement:
    """Two readers, or one reader's two readings. `same` is the share of equal answers."""

    readers: tuple[str, ...]
    cases: int
    same: float
    kappa: Estimate


@dataclass(frozen=True)
class Agreement:
    modality: str
    on: str
    weights: Weights
    fleiss_kappa: Estimate | None
    icc: Estimate | None
    cohen_kappa: Sequence[PairAgreement]


@dataclass(frozen=True)
class Repeatability:
    on: str
    weights: Weights
    cohen_kappa: Sequence[PairAgreement]


def agreements(data: ReaderData, alpha: float) -> list[Agreement]:
    ratings, decisions = data.ratings, data.decisions
    if len(ratings.readers) < 2:
        return []
    patients = ratings.units if ratings.clustered else None
    found = []

    def add(modality: str, on: str, values: Floats, weights: Weights) -> None:
        ordinal = len(np.unique(values[~np.isnan(values)])) <= _MAX_ORDINAL_LEVELS
        pairs = []
        if ordinal and len(values) <= MAX_READERS_IN_PAIRS:
            for first, second in combinations(range(len(values)), 2):
                names = (ratings.readers[first], ratings.readers[second])
                kappa = cohen_kappa(values[first], values[second], weights, alpha, patients)
                pairs += _pair(names, values[[first, second]], kappa)
        fleiss = fleiss_kappa(values, weights, alpha, patients) if ordinal else None
        correlation = None if weights == "none" else icc(values, alpha)
        if correlation and patients is not None:
            # Its interval assumes independent cases.
            correlation = Estimate(correlation.estimate, note=correlation.note)
        found.append(Agreement(modality, on, weights, fleiss, correlation, pairs))

    for index, modality in enumerate(ratings.modalities):
        if decisions is not None:
            add(modality, "decision", decisions.values[index], "none")
        graded = decisions is None or not np.array_equal(ratings.values, decisions.values, True)
        if graded and not np.isinf(ratings.values[index]).any():
            add(modality, "rating", ratings.values[index], "quadratic")
    return found


def repeatability(study: "StudyResults", alpha: float) -> list[Repeatability]:
    repeats = {(read.reader, read.modality, read.case): read for read in study.reads if read.repeat}
    by_reader = defaultdict(list)
    for read in study.reads if repeats else ():
        again = repeats.get((read.reader, read.modality, read.case))
        if again and not read.repeat:
            by_reader[read.reader].append((read, again))
    found = []
    kinds: tuple[tuple[str, Weights], ...] = (("decision", "none"), ("rating", "quadratic"))
    for on, weights in kinds:
        pairs = []
        for reader, twice in by_reader.items():
            values = np.array([[getattr(read, on) for read in both] for both in twice], float).T
            pairs += _pair((reader,), values, cohen_kappa(values[0], values[1], weights, alpha))
        if pairs:
            found.append(Repeatability(on, weights, pairs))
    return found


def _pair(readers: tuple[str, ...], values: Floats, kappa: Estimate) -> list[PairAgreement]:
    first, second = values[:, ~np.isnan(values).any(axis=0)]
    if not len(first):
        return []
    return [PairAgreement(readers, len(first), float((first == second).mean()), kappa)]
