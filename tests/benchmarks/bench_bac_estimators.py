"""EWPA against random search on one budget, and MSVM against SVMs fitted on every point.

Planted features: 6 of 40 shift with the class by 0.9 standard deviations, in 300 rows. Random
search draws subsets of every size. The SVMs get 8,000 training and 4,000 test points.
"""

import time

import numpy as np
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from mammoreader.engines.bac.ewpa import EWPA
from mammoreader.engines.bac.msvm import MSVM
from tests.engines.bac.test_estimators import overlap_with_planted, planted, random_search


def selection():
    results = []
    for seed in range(10):
        table, labels = planted(seed)
        selector = EWPA(feature_cost=0.2, random_state=seed).fit(table, labels)
        drawn = random_search(selector.fitness(table, labels), 40, selector.budget, seed)
        results.append([overlap_with_planted(each) for each in (selector.support_, drawn)])
    wolves, chance = np.transpose(results)
    print(
        f"Dice with the planted features: EWPA {wolves.mean():.2f}, random search "
        f"{chance.mean():.2f}; EWPA better in {(wolves > chance).sum()} of 10 tables"
    )


def classification():
    table, labels = make_classification(12_000, n_informative=6, class_sep=1.5, random_state=0)
    machines = {
        "MSVM": MSVM(random_state=0),
        "full SVM, same kernel": MSVM(subset_size=None),
        "full SVM, RBF kernel": SVC(C=10),
    }
    for name, machine in machines.items():
        start = time.process_time()
        machine.fit(table[:8000], labels[:8000])
        seconds = time.process_time() - start
        accuracy = machine.score(table[8000:], labels[8000:])
        print(f"{name}: accuracy {accuracy:.3f}, fitted in {seconds:.2f} s of processor time")


def main():
    selection()
    classification()


if __name__ == "__main__":
    main()
