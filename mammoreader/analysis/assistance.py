"""The model alone against the readers, and what a second modality did to their answers."""

from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import measured
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats.inference import Estimate
from mammoreader.stats.roc import auc


@dataclass(frozen=True)
class ModelComparison:
    """`difference` is the model's AUC minus the readers' mean, on the cases that both scored.

    `result` is the same difference with the interval that RJafroc gives. `model_auc` has DeLong's
    interval, and `model_headline` the one that is shown.
    """

    model: str
    modality: str
    cases: int
    model_auc: Estimate
    readers_auc: Estimate
    difference: Estimate
    result: Estimate
    model_headline: Estimate


@dataclass(frozen=True)
class Changes:
    """Answers in the new modality against the same reader's in the reference."""

    reader: str
    on: str
    compared: int
    better: int
    worse: int


def model_comparisons(data: ReaderData, plan: AnalysisPlan) -> list[ModelComparison]:
    found = []
    data, plan = data.with_truth(), replace(plan.of_measure("auc"), method="jackknife")
    for model, scores in data.models.items():
        scored = ~np.isnan(scores)
        part = data.of_cases(scored)
        ratings = part.ratings
        if ratings.truth.all() or not ratings.truth.any() or model in ratings.modalities:
            continue
        alone = auc(ratings.truth, scores[scored], plan.alpha, ratings.patients)
        both = measured(part.with_model(model), plan)
        for modality in ratings.modalities:
            readers, pair = both.headline([modality]), (model, modality)
            rest = both.headline(pair), both.result.of(pair), both.headline([model])
            found.append(ModelComparison(model, modality, int(scored.sum()), alone, readers, *rest))
    return found


def changes(data: ReaderData, compare: tuple[str, str]) -> list[Changes]:
    """A change is for the better if it moves towards the truth."""
    data, found = data.with_truth(), []
    for on, ratings in (("decision", data.decisions), ("rating", data.ratings)):
        if ratings is None:
            continue
        new, reference = ratings.of_modalities(compare).values
        both = ~np.isnan(new) & ~np.isnan(reference)
        raised, lowered = new > reference, new < reference
        better = np.where(ratings.truth, raised, lowered).sum(axis=1)
        worse = np.where(ratings.truth, lowered, raised).sum(axis=1)
        for reader, *counts in zip(ratings.readers, both.sum(axis=1), better, worse, strict=True):
            if counts[0]:
                found.append(Changes(reader, on, *map(int, counts)))
    return found
