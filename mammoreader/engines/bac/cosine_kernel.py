"""MSVM's kernel. It stands apart so that a stored machine can be applied without scikit-learn."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def directions(features: Matrix, mean: Matrix, scale: Matrix) -> Matrix:
    """Standardised features as unit vectors.

    An angle alone forgets how far a point lies from the mean; a constant extra coordinate keeps it.
    """
    standard = (features - mean) / scale
    lifted = np.column_stack([standard, np.full(len(standard), np.sqrt(standard.shape[1]))])
    return np.asarray(lifted / np.linalg.norm(lifted, axis=1, keepdims=True))


def cosine_kernel(first: Matrix, second: Matrix) -> Matrix:
    """-log(1 + cosine distance) between unit vectors (equation 9 of the paper)."""
    kernel = first @ second.T
    np.subtract(2, kernel, out=kernel)
    return np.negative(np.log(kernel, out=kernel), out=kernel)
