"""Fitted curves with their jackknife, against a plain refitting loop and MRMCaov's recorded times.

The loop leaves out each case of `vandyke.csv` in turn, and refits every reader with SciPy's BFGS
from one start. It runs once. R is not run here: its times were measured on this kind of machine.
Then the whole command is timed with each empirical method, on 20 readers x 2 x 1,000 cases.
"""

import subprocess
import sys
import time

import numpy as np
from scipy import optimize, special

from mammoreader.stats import CurveIndex, mrmc
from mammoreader.stats.curve_models import Binormal, ProperBinormal
from mammoreader.workflows.analysis import load_reads
from tests.benchmarks.bench_stats import REFERENCE
from tests.benchmarks.timing import median_seconds, print_ratio

FITS = {"binormal": (Binormal(), 1.5), "proproc": (ProperBinormal(), 10.6)}
EMPIRICAL = (
    "--measure auc",
    "--measure partial_auc --specificity 0.8",
    "--measure sensitivity --specificity 0.9",
    "--measure specificity --sensitivity 0.8",
    "--threshold 1 --prevalence 0.006 --double-reading",
)


def fitted_area(model, scores, truth):
    levels, codes = np.unique(-scores, return_inverse=True)
    counts = np.array([np.bincount(codes[truth == each], minlength=len(levels)) for each in (0, 1)])

    def misfit(values):
        thresholds = values[2] - np.cumsum([0, *np.exp(values[3:])])
        rates = model.rates(values[None, :2], thresholds[None])[:, 0]
        return -(counts * np.log(np.diff(rates, prepend=0, append=1).clip(min=1e-12))).sum()

    cuts = -special.ndtri(counts.sum(axis=0).cumsum()[:-1] / len(scores))
    found = optimize.minimize(misfit, [1.5, -0.1, cuts[0], *np.log(-np.diff(cuts))])
    return model.area(found.x[None, :2])[0]


def refitting_loop(model, ratings):
    """Each reader's area with each case left out."""
    truth = ratings.truth
    return np.array(
        [
            [
                fitted_area(model, np.delete(row, case), np.delete(truth, case))
                for case in range(len(row))
            ]
            for row in ratings.cells
        ]
    )


def time_fits(ratings):
    for fit, (model, r_seconds) in FITS.items():
        index, start = CurveIndex(fit=fit), time.perf_counter()
        with np.errstate(all="ignore"):
            areas = refitting_loop(model, ratings)
        loop = time.perf_counter() - start
        (ours,) = median_seconds(lambda index=index: mrmc(ratings, index))
        found = mrmc(ratings, index).per_reader.values()
        apart = np.abs(
            areas.mean(axis=1) - [each.estimate for own in found for each in own.values()]
        )
        print_ratio(f"{fit}, against the refitting loop", ours, loop, 20)
        print_ratio(f"{fit}, against MRMCaov's recorded time", ours, r_seconds, 20)
        print(f"the loop's areas differ from ours by a median of {np.median(apart):.1e}")


def time_commands():
    for options in EMPIRICAL:
        command = [sys.executable, "-m", "mammoreader", "analyze", str(REFERENCE), *options.split()]
        (seconds,) = median_seconds(
            lambda command=command: subprocess.run(command, check=True, capture_output=True)
        )
        print(f"analyze {options}: {seconds:.2f} s (goal 1 s)")


def main():
    if not REFERENCE.exists():
        print("skipped: the public test data is not beside this checkout")
        return
    time_fits(load_reads(REFERENCE.with_name("vandyke.csv")).ratings)
    time_commands()


if __name__ == "__main__":
    main()
