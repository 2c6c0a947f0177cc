"""How well one number tells two arms apart, and how small a difference could have been seen."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from mammoreader.imaging.breast import Picture
from mammoreader.stats.roc import RankTest, rank_test

POWER = 0.8


def separation(real: Picture, synthetic: Picture) -> RankTest:
    """The AUC is from 0.5 to 1, whichever arm is higher."""
    test = rank_test(real, synthetic)
    return replace(test, auc=max(test.auc, 1 - test.auc))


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
