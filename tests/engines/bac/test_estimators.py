import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.utils.estimator_checks import parametrize_with_checks

from mammoreader.engines.bac.cosine_kernel import cosine_kernel
from mammoreader.engines.bac.ewpa import EWPA
from mammoreader.engines.bac.msvm import MSVM


@parametrize_with_checks([EWPA(wolves=3, budget=8), MSVM(subset_size=20)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def planted(seed, rows=300, features=40, informative=6):
    """Noise, in which the first few features shift with the class."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % 2
    table = rng.normal(size=(rows, features))
    table[:, :informative] += 0.9 * labels[:, None]
    return table, labels


def random_search(fitness, features, budget, seed):
    rng = np.random.default_rng(seed)
    return max(rng.random((budget, features)) < rng.uniform(0.1, 0.9, (budget, 1)), key=fitness)


def overlap_with_planted(chosen, informative=6):
    return 2 * chosen[:informative].sum() / (chosen.sum() + informative)


def test_wolves_find_planted_features_better_than_random_search_on_the_same_budget():
    wolves, chance = [], []
    for seed in range(2):
        table, labels = planted(seed)
        selector = EWPA(budget=200, feature_cost=0.2, random_state=seed).fit(table, labels)
        assert selector.evaluations_ == 200
        drawn = random_search(selector.fitness(table, labels), table.shape[1], 200, seed)
        wolves.append(overlap_with_planted(selector.get_support()))
        chance.append(overlap_with_planted(drawn))
    assert np.mean(wolves) > np.mean(chance) + 0.1


def test_the_kernel_is_the_papers():
    same, square, opposite = cosine_kernel(np.eye(2)[:1], np.array([[1, 0], [0, 1], [-1, 0]]))[0]
    assert (same, square, opposite) == pytest.approx((0, -np.log(2), -np.log(3)))


def test_two_stages_are_as_accurate_as_one_fit_on_everything():
    table, labels = make_classification(3000, n_informative=6, n_classes=3, random_state=0)
    scores = [
        MSVM(subset_size=size, random_state=0)
        .fit(table[:2000], labels[:2000])
        .score(table[2000:], labels[2000:])
        for size in (100, None)
    ]
    assert scores[0] > max(scores[1] - 0.02, 0.7)
