"""EWPA: feature selection by a wolf pack that starts from opposite pairs."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Wolf = NDArray[np.bool_]
"""A wolf's position says which features it uses."""

_SCOUTING_DIRECTIONS = 3


class Fitness:
    """Cross-validated balanced accuracy, less `feature_cost` times the share of features used."""

    def __init__(
        self,
        estimator: Any,
        features: NDArray[np.float64],
        labels: NDArray[Any],
        folds: list[tuple[NDArray[np.intp], NDArray[np.intp]]],
        feature_cost: float,
    ) -> None:
        self._estimator = estimator
        self._features, self._labels = features, labels
        self._folds = folds
        self._feature_cost = feature_cost
        self.seen: dict[bytes, float] = {}

    def __call__(self, wolf: Wolf) -> float:
        if not wolf.any():
            return -np.inf
        if wolf.tobytes() not in self.seen:
            chosen, labels = self._features[:, wolf], self._labels
            right = np.zeros(len(labels), bool)
            for train, test in self._folds:
                fitted = self._estimator.fit(chosen[train], labels[train])
                right[test] = fitted.predict(chosen[test]) == labels[test]
            accuracy = np.mean([right[labels == label].mean() for label in np.unique(labels)])
            self.seen[wolf.tobytes()] = float(accuracy - self._feature_cost * wolf.mean())
        return self.seen[wolf.tobytes()]


class EWPA(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select the features with which `estimator` classifies best, trying `budget` subsets at most.

    The default estimator is linear discriminant analysis, which is quick to fit. Pass each row's
    patient as `groups` to `fit`, so that the inner folds keep patients whole.
    """

    def __init__(
        self,
        estimator: Any = None,
        wolves: int = 8,
        budget: int = 400,
        folds: int = 3,
        feature_cost: float = 0.05,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.wolves = wolves
        self.budget = budget
        self.folds = folds
        self.feature_cost = feature_cost
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        fitness = self.fitness(features, labels, groups)

        def within_budget(wolf: Wolf) -> float:
            affordable = len(fitness.seen) < self.budget or wolf.tobytes() in fitness.seen
            return fitness(wolf) if affordable else -np.inf

        pack = _Pack(within_budget, self.wolves, features.shape[1], self.random_state)
        subsets = min(self.budget, 2 ** features.shape[1] - 1)
        for _ in range(self.budget):
            if len(fitness.seen) >= subsets:
                break
            pack.hunt(len(fitness.seen) / self.budget)
        self.support_ = pack.leader
        self.fitness_, self.evaluations_ = fitness(pack.leader), len(fitness.seen)
        return self

    def fitness(
        self, features: NDArray[np.float64], labels: NDArray[Any], groups: ArrayLike | None = None
    ) -> Fitness:
        """The function that the pack climbs, for comparing other searches with it."""
        counts = np.unique(labels, return_counts=True)[1]
        estimator = self.estimator
        if estimator is None:
            equal = np.full(len(counts), 1 / len(counts))
            estimator = LinearDiscriminantAnalysis("lsqr", shrinkage=0.1, priors=equal)
        splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
        folds = list(splitter(self.folds).split(features, labels, groups))
        return Fitness(clone(estimator), scale(features), labels, folds, self.feature_cost)

    def _get_support_mask(self) -> Wolf:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class _Pack:
    """The wolf pack's moves in their binary form, where a step switches features on or off."""

    def __init__(
        self, fitness: Callable[[Wolf], float], size: int, features: int, seed: int | None
    ) -> None:
        self._fitness = fitness
        self._rng = check_random_state(seed)
        start = self._rng.random_sample((size, features)) < 0.5
        pairs = [wolf for drawn in start for wolf in (drawn, ~drawn)]  # Equation 3.
        self._wolves: list[Wolf] = sorted(pairs, key=fitness, reverse=True)[:size]

    @property
    def leader(self) -> Wolf:
        return max(self._wolves, key=self._fitness)

    def hunt(self, spent: float) -> None:
        """One round. Explanation shorten as the share of the budget `spent` grows (equation 8)."""
        wolves = self._wolves
        wolves.sort(key=self._fitness, reverse=True)
        stride = max(round((len(wolves[0]) / 8) ** (1 - spent)), 1)
        scouts = max(len(wolves) // 4, 1)
        for index in range(1, len(wolves)):
            if index <= scouts:
                for _ in range(_SCOUTING_DIRECTIONS):
                    self._try(index, self._stepped(wolves[index], stride))
            else:  # Summoning: run half of the way to the leader.
                follows = self._rng.random_sample(len(wolves[index])) < 0.5
                self._try(index, np.where(follows, self.leader, wolves[index]))
        for index in range(len(wolves)):  # Besieging: search close around the leader.
            self._try(index, self._stepped(self.leader, stride))
        weakest = min(range(len(wolves)), key=lambda index: self._fitness(wolves[index]))
        if wolves[weakest] is not self.leader:
            wolves[weakest] = self._rng.random_sample(len(wolves[weakest])) < 0.5

    def _try(self, index: int, position: Wolf) -> None:
        if self._fitness(position) > self._fitness(self._wolves[index]):
            self._wolves[index] = position

    def _stepped(self, wolf: Wolf, stride: int) -> Wolf:
        moved = wolf.copy()
        moved[self._rng.randint(len(wolf), size=self._rng.randint(1, stride + 1))] ^= True
        return moved
