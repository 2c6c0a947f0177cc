"""Maximum-likelihood ROC curves for many tables of counts at once.

A table holds `counts[class, category]`, negatives first and the highest rating first. The search is
Fisher scoring with Marquardt's damping. A threshold meets only its two neighbours and the curve's
two parameters, so all the tables' steps come from one tridiagonal solve.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_banded

from mammoreader.stats.curve_models import CurveModel, thresholds_at
from mammoreader.stats.ratings import Floats

# A separation at which both rates are 0 or 1 to machine precision.
_PERFECT = 40.0
_MOST_STEPS = 200
_SETTLED = 1e-11
_LARGEST_SKEW = 9.0
_COUNTS_AT_ONCE = 100_000


def fit_curves(model: CurveModel, tables: Sequence[Floats], near: Floats | None = None) -> Floats:
    """Each table's parameters; NaN where a class is empty. `near` is the one start for them all."""
    places: dict[int, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
    parameters = np.full((len(tables), 2), np.nan)
    for place, table in enumerate(tables):
        if table.any(axis=1).all():
            merged = merge_runs(table)
            places[merged.shape[1]][merged.tobytes()].append(place)
    for width, alike in places.items():
        counts = np.frombuffer(b"".join(alike)).reshape(-1, 2, width).swapaxes(0, 1)
        parts = np.array_split(counts, 1 + len(alike) * width // _COUNTS_AT_ONCE, axis=1)
        fitted = np.concatenate([_best_fits(model, part, near) for part in parts])
        for rows, found in zip(alike.values(), fitted, strict=True):
            parameters[rows] = found
    return parameters


def merge_runs(table: Floats) -> Floats:
    """Neighbouring categories of one class as one, which leaves the fit as it is (Metz, 1998)."""
    table = table[:, table.any(axis=0)]
    return np.add.reduceat(table, run_starts(table), axis=1)


def run_starts(table: Floats) -> list[int]:
    kind = np.sign(table[1]) - np.sign(table[0])
    return [0, *(1 + np.flatnonzero((kind[1:] != kind[:-1]) | (kind[1:] == 0))).tolist()]


def interior_points(counts: Floats) -> Floats:
    """How many operating points lie off the edges of the unit square."""
    passed = counts.cumsum(axis=-1)
    return np.asarray(((passed > 0) & (passed < passed[..., -1:])).all(axis=0).sum(axis=-1))


def _best_fits(model: CurveModel, counts: Floats, near: Floats | None) -> Floats:
    """`counts[class, table, category]`."""
    parameters = np.zeros((counts.shape[1], 2))
    if counts.shape[2] == 1:
        return parameters
    passed, totals = counts.cumsum(axis=2), counts.sum(axis=2, keepdims=True)
    # With every point on the left or the top edge, the likelihood grows until the area is 1.
    perfect = ((passed[0] == 0) | (passed[1] == totals[1])).all(axis=1)
    parameters[perfect, 0] = _PERFECT
    counts, passed, totals = counts[:, ~perfect], passed[:, ~perfect], totals[:, ~perfect]
    if not counts.size:
        return parameters
    area = (counts[0] * (passed[1] - counts[1] / 2)).sum(axis=1) / totals.prod(axis=0)[:, 0]
    starts = model.starts(area.clip(0.005, 0.995))
    starts = starts if near is None else [np.tile(near, (len(area), 1))]

    def repeated(values: Floats) -> Floats:
        return np.concatenate([values] * len(starts), axis=-2)

    start, everyone = np.concatenate(starts), totals.sum(axis=0)
    shares = passed.sum(axis=0)[:, :-1] / everyone
    if near is None:
        thresholds = thresholds_at(model, start, repeated(shares), repeated(totals[1] / everyone))
    else:
        grid = np.linspace(shares.min(), shares.max(), 4 * shares.shape[1])
        along = thresholds_at(model, near[None], grid, float((totals[1] / everyone).mean()))
        thresholds = np.interp(shares, grid, along[0])
    found, likelihood = _climb(model, repeated(counts), start, thresholds)
    # Where the data cannot choose between curves, the first start's is kept.
    likelihood = likelihood.reshape(len(starts), -1)
    best = (likelihood > likelihood.max(axis=0) - 1e-7).argmax(axis=0)
    parameters[~perfect] = found.reshape(len(starts), -1, 2)[best, np.arange(len(best))]
    return parameters


def _climb(
    model: CurveModel, counts: Floats, parameters: Floats, thresholds: Floats
) -> tuple[Floats, Floats]:
    chances, likelihood = _likelihood(model, counts, parameters, thresholds)
    damping, going = np.full(len(parameters), 1e-4), np.flatnonzero(np.isfinite(likelihood))
    for _ in range(_MOST_STEPS):
        if not len(going):
            break
        slopes = model.slopes(parameters[going], thresholds[going])
        turn, shift = _step(counts[:, going], chances[:, going], slopes, damping[going])
        tried, moved = parameters[going] + turn, thresholds[going] + shift
        tried[:, 1] = tried[:, 1].clip(-_LARGEST_SKEW, _LARGEST_SKEW)
        new_chances, reached = _likelihood(model, counts[:, going], tried, moved)
        gain = reached - likelihood[going]
        better, rose = gain > 0, going[gain > 0]
        parameters[rose], thresholds[rose] = tried[better], moved[better]
        chances[:, rose], likelihood[rose] = new_chances[:, better], reached[better]
        damping[going] = np.where(better, damping[going] / 5 + 1e-12, damping[going] * 8)
        going = going[(np.abs(gain) > _SETTLED) & (damping[going] < 1e8)]
    return parameters, likelihood


def _likelihood(
    model: CurveModel, counts: Floats, parameters: Floats, thresholds: Floats
) -> tuple[Floats, Floats]:
    """Each category's chance, and the log likelihood: minus infinity if thresholds have crossed."""
    chances = np.diff(model.rates(parameters, thresholds), prepend=0, append=1)
    possible = ((chances > 0) | (counts == 0)).all(axis=(0, 2))
    chances = chances.clip(min=1e-14)
    return chances, np.where(possible, (counts * np.log(chances)).sum(axis=(0, 2)), -np.inf)


def _step(
    counts: Floats, chances: Floats, slopes: Floats, damping: Floats
) -> tuple[Floats, Floats]:
    """The change of the parameters and of the thresholds, by the Schur complement."""
    by_threshold, by_parameter = slopes[0], np.diff(slopes[1:], prepend=0, append=0)
    seen, weight = counts / chances, counts.sum(axis=2, keepdims=True) / chances
    threshold_score = -(by_threshold * np.diff(seen)).sum(axis=0)
    parameter_score = np.einsum("pctk,ctk->tp", by_parameter, seen)
    corner = np.einsum("pctk,qctk->tpq", by_parameter, by_parameter * weight)
    border = -np.einsum("ctk,pctk->tkp", by_threshold, np.diff(by_parameter * weight))
    diagonal = (by_threshold**2 * (weight[..., :-1] + weight[..., 1:])).sum(axis=0)
    bands = np.zeros((3, *diagonal.shape))
    bands[1] = diagonal * (1 + 1e-3 * damping[:, None]) + 1e-3 * damping[:, None]
    neighbours = by_threshold[..., :-1] * by_threshold[..., 1:] * weight[..., 1:-1]
    bands[0, :, 1:] = bands[2, :, :-1] = -neighbours.sum(axis=0)
    sides = np.dstack([border, threshold_score])
    solved = solve_banded((1, 1), bands.reshape(3, -1), sides.reshape(-1, 3), check_finite=False)
    solved = solved.reshape(sides.shape)
    taken = border.swapaxes(1, 2) @ solved
    reduced = corner - taken[..., :2] + (damping[:, None, None] + 1e-9) * np.eye(2)
    turn = np.linalg.solve(reduced, parameter_score[..., None] - taken[..., 2:])
    return turn[..., 0], solved[..., 2] - (solved[..., :2] @ turn)[..., 0]
