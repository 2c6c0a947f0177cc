"""The multi-reader analysis against a plain leave-one-out loop, and the whole command.

The study has 20 readers, 2 modalities and 1,000 cases: `bench_20x2x1000.csv` if the public test
data is present, else a simulated one. The baseline refits every reader's AUC from ranks with each
case left out, and must give the same covariance. It runs once; the rest are medians of five.
R is not run here: its times were measured on this kind of machine with the same file.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from mammoreader.stats import mrmc, u_statistic
from mammoreader.stats.performance import performance
from mammoreader.tables.writing import write_csv
from mammoreader.workflows.analysis import load_reads
from tests.benchmarks.timing import median_seconds, print_ratio
from tests.stats.roe_metz import Model, simulate

REFERENCE = Path(__file__).parents[3] / "shared" / "data" / "stats" / "bench_20x2x1000.csv"
R_SECONDS = {"MRMCaov": 55, "RJafroc": 48, "iMRMC": 42}


def leave_one_out_covariance(ratings):
    rows = ratings.values.reshape(-1, len(ratings.cases))
    areas = []
    for case in range(rows.shape[1]):
        truth = np.delete(ratings.truth, case)
        positives, negatives = truth.sum(), (~truth).sum()
        rank_sums = rankdata(np.delete(rows, case, axis=1), axis=1)[:, truth].sum(axis=1)
        areas.append((rank_sums - positives * (positives + 1) / 2) / (positives * negatives))
    return np.cov(np.transpose(areas), bias=True) * (len(areas) - 1)


def write_table(ratings, path):
    truth = dict(zip(ratings.cases, ratings.truth.tolist(), strict=True))
    rows = (
        (reader, modality, case, truth[case], round(rating, 4))
        for modality, reader, case, rating in ratings.entries()
    )
    write_csv(path, ("reader", "modality", "case", "truth", "rating"), rows)
    return path


def peak_megabytes(action):
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare_with_baselines(table):
    ratings = load_reads(table).ratings
    start = time.perf_counter()
    expected = leave_one_out_covariance(ratings)
    loop = time.perf_counter() - start
    found = performance(ratings, "auc", "jackknife").covariance.reshape(expected.shape)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-14)
    ours, from_file, ustat = median_seconds(
        lambda: mrmc(ratings), lambda: mrmc(load_reads(table).ratings), lambda: u_statistic(ratings)
    )
    print_ratio("jackknife analysis, against the leave-one-out loop", ours, loop, 2)
    for tool in ("MRMCaov", "RJafroc"):
        print_ratio(
            f"jackknife analysis, against {tool}'s recorded time", ours, R_SECONDS[tool], 1000
        )
    print(f"the same with reading the CSV: {from_file * 1000:.1f} ms")
    print_ratio("U-statistic, against iMRMC's recorded time", ustat, R_SECONDS["iMRMC"], 1000)


def time_scaling(small, large):
    for name, analysis in (("jackknife", mrmc), ("U-statistic", u_statistic)):
        actions = [lambda each=each, run=analysis: run(each) for each in (small, large)]
        times, memory = median_seconds(*actions, repeats=3), list(map(peak_megabytes, actions))
        print(
            f"{name}, ten times the cases: {times[1] / times[0]:.1f}x the time "
            f"({times[1] * 1000:.0f} ms), {memory[1] / memory[0]:.1f}x the memory "
            f"({memory[1]:.0f} MB)"
        )


def time_command(name, table):
    command = [sys.executable, "-m", "mammoreader", "analyze", str(table)]
    (seconds,) = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    print(f"the whole analyze command, {name}: {seconds:.2f} s")


def main():
    rng = np.random.default_rng(1)
    small, large = (simulate(Model(), rng, 20, cases) for cases in (1_000, 10_000))
    with tempfile.TemporaryDirectory() as folder:
        table = REFERENCE if REFERENCE.exists() else write_table(small, Path(folder, "small.csv"))
        compare_with_baselines(table)
        time_scaling(small, large)
        time_command("1,000 cases (goal 1 s)", table)
        time_command("10,000 cases", write_table(large, Path(folder, "large.csv")))


if __name__ == "__main__":
    main()
