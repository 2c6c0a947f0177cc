"""Areas and points of fitted ROC curves, with their jackknife.

Patients whose cases fall in the same categories leave the same table behind, so each distinct table
is fitted once: about ten a reader on a five-point scale, however many cases there are.
"""

from dataclasses import dataclass, replace

import numpy as np

from mammoreader.errors import UserError
from mammoreader.phrases import listed
from mammoreader.stats.curve_fitting import fit_curves, interior_points, run_starts
from mammoreader.stats.curve_index import CurveIndex, Fit
from mammoreader.stats.curve_models import Binormal, CurveModel, ProperBinormal, thresholds_at
from mammoreader.stats.performance import (
    Performance,
    Reads,
    blank_results,
    jackknife,
    two_class_reads,
)
from mammoreader.stats.ratings import Floats, Indices, Ratings

# Past this many runs of one class, neighbouring runs are joined, as LABROC does at 20.
MAX_CATEGORIES = 200
_MANY_TABLES = 100
_MODELS: dict[str, CurveModel] = {"binormal": Binormal(), "proproc": ProperBinormal()}


@dataclass(frozen=True)
class FittedCurve:
    """One reader's curve. `parameters` are a and b, or for the proper curve d_a and c."""

    modality: str
    reader: str
    parameters: dict[str, float]
    false_positive_rate: list[float]
    true_positive_rate: list[float]


def fitted_performance(ratings: Ratings, index: CurveIndex) -> Performance:
    if len(np.unique(ratings.values[ratings.read])) < 3:
        raise UserError("A curve can be fitted only to ratings with three or more levels.")
    cells = dict(two_class_reads(ratings))
    model = _MODELS[index.fit]
    left = {cell: _tables_without_each_unit(reads) for cell, reads in cells.items()}
    wholes = {cell: tables[choice[-1]] for cell, (tables, choice) in left.items()}
    flimsy = [_cell_name(ratings, cell) for cell in cells if interior_points(wholes[cell]) < 2]
    groups = [tables for tables, _ in left.values()]
    if sum(map(len, groups)) > _MANY_TABLES * len(groups):
        # One case in so many moves a curve too little to reach another maximum.
        pairs = zip(groups, fit_curves(model, list(wholes.values())), strict=True)
        fits = [fit_curves(model, list(tables), near) for tables, near in pairs]
    else:
        fits = [fit_curves(model, [table for tables in groups for table in tables])]
    values = _index_values(model, np.concatenate(fits), index)
    firsts = np.cumsum([0, *map(len, groups)])
    rows = {cell: first + left[cell][1] for cell, first in zip(cells, firsts, strict=False)}
    estimates, deviations = blank_results(ratings)
    for cell, row in rows.items():
        estimates[cell], deviations[cell] = values[row[-1]], jackknife(values[row[:-1]])
    figures = Performance.of(ratings, estimates, deviations @ deviations.T, bounded=True)
    note = (
        "Fewer than two operating points lie off the edges of the plot, so the data do not settle "
        f"the fitted curve of {listed(flimsy)}. Compare the empirical result."
    )
    return replace(figures, notes=[note] if flimsy else [])


def fitted_curves(ratings: Ratings, fit: Fit = "binormal", points: int = 61) -> list[FittedCurve]:
    """Each reader's curve, at points evenly spread along it."""
    model, cells = _MODELS[fit], dict(two_class_reads(ratings))
    parameters = fit_curves(model, [_table(reads, _categories(reads)) for reads in cells.values()])
    along = np.linspace(0, 1, points)[1:-1]
    rates = model.rates(parameters, thresholds_at(model, parameters, along, 0.5))
    return [
        FittedCurve(
            ratings.modalities[cell // len(ratings.readers)],
            ratings.readers[cell % len(ratings.readers)],
            model.published(found),
            [0.0, *false.tolist(), 1.0],
            [0.0, *true.tolist(), 1.0],
        )
        for cell, found, false, true in zip(cells, parameters, *rates, strict=True)
    ]


def _index_values(model: CurveModel, parameters: Floats, index: CurveIndex) -> Floats:
    if index.reach == 1:
        return model.area(parameters)
    places, weights = np.ones(1), np.ones(1)
    if index.kind == "area":
        # Gauss-Legendre nodes, crowded towards the corner where the curve is steepest.
        nodes, weights = np.polynomial.legendre.leggauss(24)
        nodes = (nodes + 1) / 2
        places, weights = nodes**3, index.reach * weights * 1.5 * nodes**2
    if index.sensitivity is None:
        thresholds = thresholds_at(model, parameters, index.reach * places, 0.0)
        return np.asarray(model.rates(parameters, thresholds)[1] @ weights)
    thresholds = thresholds_at(model, parameters, 1 - index.reach * places, 1.0)
    return np.asarray((1 - model.rates(parameters, thresholds)[0]) @ weights)


def _categories(reads: Reads) -> Indices:
    """Each case's category, the highest rating first."""
    levels = np.unique(-reads.scores, return_inverse=True)[1]
    starts = run_starts(_table(reads, levels))
    runs = np.searchsorted(starts, levels, "right") - 1
    return np.asarray(runs * min(len(starts), MAX_CATEGORIES) // len(starts))


def _table(reads: Reads, categories: Indices) -> Floats:
    width = int(categories.max()) + 1
    places = reads.positive * width + categories
    return np.bincount(places, minlength=2 * width).reshape(2, width).astype(float)


def _tables_without_each_unit(reads: Reads) -> tuple[Floats, Indices]:
    """The distinct tables, and which is left without each unit and, last, with all."""
    categories = _categories(reads)
    whole = _table(reads, categories)
    own: list[list[int]] = [[] for _ in range(reads.unit_count + 1)]
    places = reads.positive * whole.shape[1] + categories
    for unit, place in sorted(zip(reads.units.tolist(), places.tolist(), strict=True)):
        own[unit].append(place)
    distinct: dict[tuple[int, ...], int] = {}
    choice = np.array([distinct.setdefault(tuple(cases), len(distinct)) for cases in own])
    removed = [np.bincount(np.array(cases, np.intp), minlength=whole.size) for cases in distinct]
    return whole - np.reshape(removed, (-1, *whole.shape)), choice


def _cell_name(ratings: Ratings, cell: int) -> str:
    modality, reader = divmod(cell, len(ratings.readers))
    where = f" in modality {ratings.modalities[modality]}" if ratings.modalities[1:] else ""
    return f"reader {ratings.readers[reader]}{where}"
