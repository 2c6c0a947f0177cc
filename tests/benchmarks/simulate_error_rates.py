"""The size of the tests and the coverage of the intervals, by seeded Roe-Metz simulation.

Run as `python -m tests.benchmarks.simulate_error_rates [TRIALS]`; docs/statistics.md has the table.
"Plain" is the Obuchowski-Rockette analysis as the R tools give it. The modalities never differ.
The goal is that every headline interval covers in 94% of studies or more.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import measured
from mammoreader.analysis.plan import AnalysisPlan
from tests.stats.roe_metz import Model, simulate

GOAL = 0.94
HIGH_CORRELATION = Model()
LOW_CORRELATION = Model(reader=0.03, modality_reader=0.03, case=0.1, modality_case=0.1, error=0.6)
NEAR_ONE = replace(HIGH_CORRELATION, separation=2.5)
GUESSING = Model(0, 0.01, 0, 0.3, 0, 0, 0.7)
# Readers who are all alike, since a permutation test speaks of the readers who took part.
ALIKE = replace(GUESSING, reader=0)

AUC, ACCURACY = AnalysisPlan("auc"), AnalysisPlan("accuracy")
SHUFFLED = replace(ACCURACY, test="permutation")

# Name, plan, model, readers, cases, modalities, cases a patient.
DESIGNS = (
    ("AUC, 3 readers x 50 cases", AUC, HIGH_CORRELATION, 3, 50, 2, 1),
    ("AUC, 5 x 100", AUC, HIGH_CORRELATION, 5, 100, 2, 1),
    ("AUC, 10 x 200", AUC, HIGH_CORRELATION, 10, 200, 2, 1),
    ("AUC, 5 x 100, readers differ more", AUC, LOW_CORRELATION, 5, 100, 2, 1),
    ("AUC near 0.96, 5 x 100", AUC, NEAR_ONE, 5, 100, 2, 1),
    ("AUC, 5 x 100, two cases a patient", AUC, HIGH_CORRELATION, 5, 100, 2, 2),
    ("Sensitivity near 89%, 5 x 100", AnalysisPlan("sensitivity"), NEAR_ONE, 5, 100, 2, 1),
    ("Accuracy at chance, 3 x 80", ACCURACY, GUESSING, 3, 80, 1, 1),
    ("Accuracy at chance, 10 x 80", ACCURACY, GUESSING, 10, 80, 1, 1),
    ("Permutation at chance, 3 x 80", SHUFFLED, ALIKE, 3, 80, 1, 1),
    ("Permutation at 60%, 3 x 80", SHUFFLED, replace(ALIKE, separation=0.507), 3, 80, 1, 1),
)


def coverage(plan, model, readers, cases, modalities, cases_a_patient, trials, seed=1):
    """How often the plain and the headline interval cover: for a modality, then a difference."""
    rng = np.random.default_rng(seed)
    right = ndtr(model.separation / 2 / np.sqrt(1 + model.reader + model.modality_reader))
    true = model.auc if plan.measure == "auc" else right
    outcomes = []
    for _ in range(trials):
        ratings = simulate(model, rng, readers, cases, modalities, cases_a_patient)
        data = ReaderData("", ratings, np.ones(cases, bool)).decided_at(model.separation / 2)
        found = measured(data, plan)
        targets = [(["1"], true), (["1", "2"], 0)][:modalities]
        outcomes.append(
            [
                each.ci_lower is not None and each.ci_lower <= value <= each.ci_upper
                for names, value in targets
                for each in (found.result.of(names), found.headline(names))
            ]
        )
    return np.mean(outcomes, axis=0)


def main():
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
    print("| design | a modality: plain | headline | a difference: plain | headline |")
    print("| --- | --- | --- | --- | --- |")
    lowest = 1
    for name, *design in DESIGNS:
        rates = coverage(*design, trials)
        lowest = min(lowest, *rates[1::2])
        cells = [f"{rate:.1%}" for rate in rates] + [""] * (4 - len(rates))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"Lowest headline coverage {lowest:.1%}; the goal is {GOAL:.0%}.")


if __name__ == "__main__":
    main()
