"""The size of the tests and the coverage of the intervals, by seeded Roe-Metz simulation.

Run as `python -m tests.benchmarks.simulate_error_rates [TRIALS]`; docs/statistics.md has the table.
"Test" is the plain Obuchowski-Rockette test. "Claimed" is how often the conclusion claims a
difference, which also needs it to hold with readers fixed. The null is true in every row.
"""

import sys
from dataclasses import replace

import numpy as np

from mammoreader.analysis.hypotheses import planned_test
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats import mrmc
from tests.stats.roe_metz import Model, simulate

HIGH_CORRELATION = Model()
LOW_CORRELATION = Model(reader=0.03, modality_reader=0.03, case=0.1, modality_case=0.1, error=0.6)
GUESSING = Model(0, 0.01, 0, 0.3, 0, 0, 0.7)

# Name, model, readers, cases, modalities, cases a patient.
DESIGNS = (
    ("AUC, 3 readers x 50 cases", HIGH_CORRELATION, 3, 50, 2, 1),
    ("AUC, 5 x 100", HIGH_CORRELATION, 5, 100, 2, 1),
    ("AUC, 10 x 200", HIGH_CORRELATION, 10, 200, 2, 1),
    ("AUC, 5 x 100, readers differ more", LOW_CORRELATION, 5, 100, 2, 1),
    ("AUC near 0.96, 5 x 100", replace(HIGH_CORRELATION, separation=2.5), 5, 100, 2, 1),
    ("AUC, 5 x 100, two cases a patient", HIGH_CORRELATION, 5, 100, 2, 2),
    ("Accuracy against chance, 3 x 80", GUESSING, 3, 80, 1, 1),
    ("Accuracy against chance, 10 x 80", GUESSING, 10, 80, 1, 1),
)


def error_rates(model, readers, cases, modalities, cases_a_patient, trials, seed=1):
    """The shares of trials in which the test rejects, a claim is made, and the interval covers."""
    rng = np.random.default_rng(seed)
    measure = "auc" if modalities == 2 else "accuracy"
    plan = AnalysisPlan(measure).resolved(("1", "2")[:modalities])
    outcomes = []
    for _ in range(trials):
        ratings = simulate(model, rng, readers, cases, modalities, cases_a_patient)
        result = mrmc(ratings if measure == "auc" else ratings.decisions(0), measure)
        verdict, mean = planned_test(plan, result).verdict, result.per_modality["1"]
        covers = mean.ci_lower is not None and mean.ci_lower <= model.auc <= mean.ci_upper
        outcomes.append((verdict.p is not None and verdict.p < 0.05, verdict.shown, covers))
    return np.mean(outcomes, axis=0)


def main():
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
    print("| design | test rejects | claimed | a modality's 95% interval covers |")
    print("| --- | --- | --- | --- |")
    for name, *design in DESIGNS:
        rates = " | ".join(f"{rate:.1%}" for rate in error_rates(*design, trials))
        print(f"| {name} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
