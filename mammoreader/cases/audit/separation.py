"""How well one number tells two arms apart, and how small a difference could have been seen."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from mammoreader.imaging.breast import Picture

POWER = 0.8


@dataclass(frozen=True)
class Separation:
    auc: float  # 0.5 to 1, whichever arm is higher
    p: float


def separation(real: Picture, synthetic: Picture) -> Separation:
    """The two-sided Mann-Whitney test, in its normal form with ties and continuity allowed for."""
    pooled = np.concatenate([real, synthetic])
    _, group, ties = np.unique(pooled, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[group]
    m, n, total = len(real), len(synthetic), len(pooled)
    lead = abs(float(ranks[m:].sum()) - n * (total + 1) / 2)
    variance = m * n / 12 * (total + 1 - float((ties**3 - ties).sum()) / (total * (total - 1)))
    if variance <= 0:
        return Separation(0.5, 1.0)
    z = max(lead - 0.5, 0) / math.sqrt(variance)
    return Separation(0.5 + lead / (m * n), math.erfc(z / math.sqrt(2)))


def detectable_auc(real: int, synthetic: int, alpha: float) -> float | None:
    """The smallest AUC found with 80% power, or None if even a perfect cue could be missed.

    The variance of an AUC under the alternative is Hanley and McNeil's.
    """
    normal = NormalDist()
    pairs = real * synthetic
    critical = 0.5 + normal.inv_cdf(1 - alpha / 2) * math.sqrt((real + synthetic + 1) / 12 / pairs)
    auc = np.arange(0.5, 1.0001, 0.005).clip(max=1)
    variance = (
        auc * (1 - auc)
        + (synthetic - 1) * (auc / (2 - auc) - auc**2)
        + (real - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    ) / pairs
    enough = auc - normal.inv_cdf(POWER) * np.sqrt(variance.clip(min=0)) >= critical
    return round(float(auc[enough][0]), 3) if enough.any() else None
