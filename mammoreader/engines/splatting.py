"""Drawing scattered points of matter on a grid, as the simulators of vessels and tissue do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def splat(
    x: NDArray[Any], y: NDArray[Any], mass: NDArray[Any], shape: tuple[int, int]
) -> NDArray[np.float32]:
    """Each point's mass, shared among the four pixels around it. Points off the grid are lost."""
    rows, columns = shape
    inside = (mass != 0) & (np.minimum(x, y) >= 0) & (x < columns - 1) & (y < rows - 1)
    x, y, mass = x[inside], y[inside], mass[inside].astype(np.float32)
    column, row = np.floor(x), np.floor(y)
    right, below = x - column, y - row
    index = row.astype(np.intp) * columns + column.astype(np.intp)
    total = np.zeros(rows * columns, np.float32)
    for step, share in ((0, mass * (1 - below)), (columns, mass * below)):
        np.add.at(total, index + step, share * (1 - right))
        np.add.at(total, index + step + 1, share * right)
    return total.reshape(shape)
