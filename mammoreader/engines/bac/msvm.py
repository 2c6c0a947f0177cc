"""MSVM: a support vector machine fitted twice, the second time only near the first boundary."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mammoreader.engines.bac.cosine_kernel import Matrix, cosine_kernel, directions

Rows = NDArray[np.intp]


class MSVM(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A two-stage SVM with the cosine-distance kernel; several classes go one against the rest.

    The first stage sees `subset_size` points from each side, or every point if that is None. The
    second sees its support vectors and all points that lie less than `margin` on their own side of
    its boundary, where 1 is the edge of the SVM's own margin. `balanced` weighs both sides alike.
    """

    def __init__(
        self,
        C: float = 10.0,
        subset_size: int | None = 500,
        margin: float = 1.3,
        balanced: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.subset_size = subset_size
        self.margin = margin
        self.balanced = balanced
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("MSVM needs two classes or more, and got one class.")
        scaler = StandardScaler().fit(features)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        points = directions(features, self.mean_, self.scale_)
        rng = check_random_state(self.random_state)
        targets = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        weights = np.zeros((len(points), len(targets)))
        self.intercept_ = np.zeros(len(targets))
        for column, target in enumerate(targets):
            support, dual, self.intercept_[column] = self._two_stages(points, labels == target, rng)
            weights[support, column] = dual
        used = weights.any(axis=1)
        self.support_vectors_, self.dual_coef_ = points[used], weights[used]
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        points = directions(features, self.mean_, self.scale_)
        scores: Matrix = cosine_kernel(points, self.support_vectors_) @ self.dual_coef_
        scores += self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        chosen = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _two_stages(
        self, points: Matrix, inside: NDArray[np.bool_], rng: np.random.RandomState
    ) -> tuple[Rows, Matrix, float]:
        sides = np.flatnonzero(~inside), np.flatnonzero(inside)
        costs = [len(points) / (2 * len(side)) if self.balanced else 1.0 for side in sides]

        def solve(rows: Rows, side_costs: list[float]) -> tuple[Rows, Matrix, float]:
            machine = SVC(C=self.C, kernel="precomputed", class_weight=dict(enumerate(side_costs)))
            machine.fit(cosine_kernel(points[rows], points[rows]), inside[rows].astype(int))
            return rows[machine.support_], machine.dual_coef_[0], machine.intercept_[0]

        if self.subset_size is None or len(points) <= 2 * self.subset_size:
            return solve(np.arange(len(points)), costs)
        subset = np.concatenate([rng.permutation(side)[: self.subset_size] for side in sides])
        support, dual, intercept = solve(subset, [1.0, 1.0])
        scores = cosine_kernel(points, points[support]) @ dual + intercept
        near = np.flatnonzero(np.where(inside, scores, -scores) < self.margin)
        return solve(np.union1d(support, near), costs)
