"""How far a set of samples is from a set of real images, from their backbone features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from mammoreader.stats.roc import rank_test

Features = npt.NDArray[np.floating[Any]]

NEIGHBOURS = 5
LEAST_IMAGES = 10
_JACKKNIFE_BLOCKS = 20
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class KernelDistance:
    """With its 95% interval."""

    value: float
    low: float
    high: float


def frechet_distance(real: Features, synthetic: Features) -> float:
    """FID (Heusel et al., 2017). The trace of the matrix root is a sum of singular values."""
    real, synthetic = real.astype(np.float64), synthetic.astype(np.float64)
    a, b = (
        np.asarray(np.linalg.qr(rows - rows.mean(0), mode="r")) / np.sqrt(len(rows) - 1)
        for rows in (real, synthetic)
    )
    between_means = np.square(real.mean(0) - synthetic.mean(0)).sum()
    between_spreads = np.square(a).sum() + np.square(b).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(0.0, float(between_means + between_spreads))


def kernel_distance(
    real: Features,
    synthetic: Features,
    real_patients: Sequence[str] | None = None,
    synthetic_patients: Sequence[str] | None = None,
) -> KernelDistance:
    """KID (Bińkowski et al., 2018), unbiased, over all pairs.

    The interval is from a jackknife over blocks of patients and blocks of samples.
    """
    from scipy.special import stdtrit

    sides = [
        (real.astype(np.float64), _blocks(real_patients, len(real))),
        (synthetic.astype(np.float64), _blocks(synthetic_patients, len(synthetic))),
    ]
    within = [_block_sums(*side, *side, same=True) for side in sides]
    across = _block_sums(*sides[0], *sides[1], same=False)
    sizes = [blocks.sum(0) for _, blocks in sides]

    def estimate(x: npt.NDArray[Any], y: npt.NDArray[Any]) -> float:
        n, m = x @ sizes[0], y @ sizes[1]
        inner = x @ within[0] @ x / (n * (n - 1)) + y @ within[1] @ y / (m * (m - 1))
        return float(inner - 2 * x @ across @ y / (n * m))

    all_x, all_y = (np.ones(len(size)) for size in sizes)
    without_x = [estimate(kept, all_y) for kept in 1 - np.eye(len(all_x))]
    without_y = [estimate(all_x, kept) for kept in 1 - np.eye(len(all_y))]
    error = np.sqrt(sum((len(values) - 1) * np.var(values) for values in (without_x, without_y)))
    reach = float(stdtrit(min(len(all_x), len(all_y)) - 1, 0.975) * error)
    value = estimate(all_x, all_y)
    return KernelDistance(value, value - reach, value + reach)


def _blocks(patients: Sequence[str] | None, count: int) -> npt.NDArray[np.float64]:
    """Which block each image is in, one-hot."""
    numbers = np.unique(patients or [], return_inverse=True)[1]
    if len(set(numbers)) < 3:  # Too few patients to leave one out.
        numbers = np.arange(count)
    block_count = min(_JACKKNIFE_BLOCKS, int(numbers.max()) + 1)
    return np.eye(block_count)[numbers % block_count]


def _block_sums(
    x: Features, x_blocks: Features, y: Features, y_blocks: Features, same: bool
) -> npt.NDArray[np.float64]:
    sums = np.zeros((x_blocks.shape[1], y_blocks.shape[1]))
    for rows in _row_slices(len(x)):
        base = x[rows] @ y.T / x.shape[1] + 1
        kernel = base * base * base
        if same:
            np.fill_diagonal(kernel[:, rows], 0)
        sums += x_blocks[rows].T @ kernel @ y_blocks
    return sums


def neighbourhood_measures(real: Features, synthetic: Features) -> dict[str, float]:
    """Precision and recall (Kynkäänniemi, 2019); density and coverage (Naeem, 2020)."""
    real_radii, synthetic_radii = _radii(real), _radii(synthetic)
    balls_around = np.zeros(len(synthetic), int)
    recalled = covered = 0
    for rows in _row_slices(len(real)):
        distances = _distances(real[rows], synthetic)
        in_real_ball = distances < real_radii[rows, None]
        balls_around += in_real_ball.sum(0)
        covered += int(in_real_ball.any(1).sum())
        recalled += int((distances < synthetic_radii).any(1).sum())
    return {
        "precision": float((balls_around > 0).mean()),
        "recall": recalled / len(real),
        "density": float(balls_around.mean() / NEIGHBOURS),
        "coverage": covered / len(real),
    }


def _radii(points: Features) -> Features:
    return np.concatenate(
        [
            np.partition(_distances(points[rows], points), NEIGHBOURS)[:, NEIGHBOURS].copy()
            for rows in _row_slices(len(points))
        ]
    )


def nearest(queries: Features, known: Features) -> tuple[npt.NDArray[np.intp], Features]:
    """For each query, the index of the nearest known row and the distance to it."""
    indices = np.concatenate(
        [_distances(queries[rows], known).argmin(1) for rows in _row_slices(len(queries))]
    )
    return indices, np.linalg.norm(queries - known[indices], axis=1)


def _distances(x: Features, y: Features) -> Features:
    squared = np.square(x).sum(1)[:, None] + np.square(y).sum(1) - 2 * x @ y.T
    return np.asarray(np.sqrt(np.maximum(squared, 0)))


def _row_slices(count: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE))


def patient_halves(
    patients: Sequence[str] | npt.NDArray[Any], rng: np.random.Generator
) -> npt.NDArray[np.bool_]:
    names, numbers = np.unique(patients, return_inverse=True)
    return np.asarray(rng.permutation(len(names))[numbers] % 2 == 0)


def one_each(patients: Sequence[str] | npt.NDArray[Any]) -> npt.NDArray[np.intp]:
    """One image of each patient, at random: the first would nearly always be the same view."""
    order = np.random.default_rng(0).permutation(len(patients))
    return np.asarray(order[np.unique(np.asarray(patients)[order], return_index=True)[1]])


def two_sample_test(
    real: Features,
    synthetic: Features,
    patients: Sequence[str],
    seed: int = 0,
    samples: Sequence[str] | None = None,
) -> dict[str, float] | None:
    """Fit a logistic regression on half the patients and samples, and score it on the others.

    The p-value takes one image a patient, since a patient's images are not independent. If several
    rows are patches of one sample, `samples` names it for each.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if len(set(patients)) < 2:
        return None
    rng = np.random.default_rng(seed)
    owners = np.arange(len(synthetic)) if samples is None else np.array(samples)
    real_fit, synthetic_fit = patient_halves(patients, rng), patient_halves(owners, rng)
    truth = np.repeat([0, 1], [real_fit.sum(), synthetic_fit.sum()])
    classifier = make_pipeline(
        StandardScaler(), LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
    ).fit(np.concatenate([real[real_fit], synthetic[synthetic_fit]]), truth)
    on_real = classifier.decision_function(real[~real_fit])
    on_synthetic = classifier.decision_function(synthetic[~synthetic_fit])
    one_a_patient = on_real[one_each(np.array(patients)[~real_fit])]
    return {
        "balanced_accuracy": float(((on_real <= 0).mean() + (on_synthetic > 0).mean()) / 2),
        "auc": rank_test(on_real, on_synthetic).auc,
        "p": rank_test(one_a_patient, on_synthetic[one_each(owners[~synthetic_fit])]).p_higher,
    }
