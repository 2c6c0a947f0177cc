"""The points of every curve that is worth drawing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import curve_index, measure_values
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats.performance import two_class_reads
from mammoreader.stats.ratings import Floats, Ratings
from mammoreader.stats.roc import roc_curve

_AFROC_KINDS = ("wafroc", "afroc", "wafroc1", "afroc1")


@dataclass(frozen=True, eq=False)
class Curve:
    """One reader's curve in one modality. A model's has its name as both.

    `parameters` are a fitted curve's a and b, or d_a and c. `point` is where the reader's own
    decisions lie.
    """

    modality: str
    reader: str
    x: Floats
    y: Floats
    is_model: bool = False
    point: tuple[float, float] | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)


def curves(data: ReaderData, plans: Sequence[AnalysisPlan]) -> dict[str, list[Curve]]:
    """By kind: roc, binormal, proproc, froc, lroc, wafroc, afroc, wafroc1 or afroc1.

    A FROC curve's x is false marks a case. Every other x is a false positive fraction.
    """
    if not data.design.has_classes:
        return {}
    data, plan = data.with_truth(), plans[0]
    found = {"roc": [*_empirical(data.ratings, data.decisions), *_of_models(data)]}
    models = {curve.modality for curve in found["roc"] if curve.is_model}
    for index in {curve_index(each) for each in plans if each.fit != "empirical"}:
        from mammoreader.stats.fitted_curves import fitted_curves

        found[index.fit] = [
            Curve(
                each.modality,
                each.reader,
                np.array(each.false_positive_rate),
                np.array(each.true_positive_rate),
                is_model=each.modality in models,
                parameters=each.parameters,
            )
            for each in fitted_curves(data.ratings, index.fit)
        ]
    asked = {each.measure for each in plans}
    if marks := data.marks:
        for kind in (kind for kind in _AFROC_KINDS if kind in {"wafroc", *asked}):
            found[kind] = list(_empirical(getattr(marks, kind)()))
        axes = marks.false_marks
        found["froc"] = [
            Curve(
                axes.modalities[modality], axes.readers[reader], *marks.froc_curve(modality, reader)
            )
            for modality, reader in np.argwhere(axes.read.any(axis=2)).tolist()
        ]
    if data.localised or (marks and asked & {"lroc", "pcl"}):
        ratings = measure_values(data, plan.of_measure("lroc"))[0]
        found["lroc"] = list(_empirical(ratings, level_off=True))
    return {kind: each for kind, each in found.items() if each}


def _empirical(
    ratings: Ratings, decisions: Ratings | None = None, level_off: bool = False
) -> Iterator[Curve]:
    points = {
        cell: (
            float(reads.scores[~reads.positive].mean()),
            float(reads.scores[reads.positive].mean()),
        )
        for cell, reads in (two_class_reads(decisions) if decisions else ())
    }
    alone = ratings.read.any(axis=2).sum(axis=1) == 1
    for cell, reads in two_class_reads(ratings):
        row, column = divmod(cell, len(ratings.readers))
        modality, reader = ratings.modalities[row], ratings.readers[column]
        x, y = roc_curve(reads.positive, reads.scores, reads.weights)
        if level_off and np.isneginf(reads.scores).any():
            x, y = x[:-1], y[:-1]
        is_model = bool(alone[row] and not alone.all())
        yield Curve(modality, reader, x, y, is_model, points.get(cell))


def _of_models(data: ReaderData) -> Iterator[Curve]:
    for name, scores in data.models.items():
        truth = data.ratings.truth[~np.isnan(scores)]
        if truth.any() and not truth.all():
            yield Curve(name, name, *roc_curve(truth, scores[~np.isnan(scores)]), is_model=True)
