"""Multi-reader, multi-case statistics: arrays in, results out."""

from mammoreader.stats.agreement import cohen_kappa, fleiss_kappa, icc
from mammoreader.stats.binomial import (
    Proportion,
    binomial_test,
    clopper_pearson,
    proportion,
    wilson,
)
from mammoreader.stats.curve_index import CurveIndex
from mammoreader.stats.inference import Estimate, Verdict, holm, judge
from mammoreader.stats.marks import Mark, Marks, lroc
from mammoreader.stats.orh import Mrmc, mrmc
from mammoreader.stats.permutation import permutation_test
from mammoreader.stats.ratings import Ratings
from mammoreader.stats.roc import auc, roc_curve
from mammoreader.stats.sample_size import Goal, Variability, cases_needed, detectable_effect, power
from mammoreader.stats.ustatistic import u_statistic

__all__ = [
    "CurveIndex",
    "Estimate",
    "Goal",
    "Mark",
    "Marks",
    "Mrmc",
    "Proportion",
    "Ratings",
    "Variability",
    "Verdict",
    "auc",
    "binomial_test",
    "cases_needed",
    "clopper_pearson",
    "cohen_kappa",
    "detectable_effect",
    "fleiss_kappa",
    "holm",
    "icc",
    "judge",
    "lroc",
    "mrmc",
    "permutation_test",
    "power",
    "proportion",
    "roc_curve",
    "u_statistic",
    "wilson",
]
