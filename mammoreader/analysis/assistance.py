"""The model alone against the readers, and what a second modality did to their answers."""

from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.stats.inference import Estimate
from mammoreader.stats.orh import mrmc
from mammoreader.stats.roc import auc


@dataclass(frozen=True)
class ModelComparison:
    """`difference` is the model's AUC minus the readers' mean, on the cases that both scored."""

    model: str
    modality: str
    cases: int
    model_auc: Estimate
    readers_auc: Estimate
    difference: Estimate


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
    data = data.with_truth()
    for model, scores in data.model_scores.items():
        scored = ~np.isnan(scores)
        ratings, scores = data.ratings.of_cases(scored), scores[scored]
        if ratings.truth.all() or not ratings.truth.any():
            continue
        alone = auc(ratings.truth, scores, plan.alpha, ratings.patients)
        for modality, values in zip(ratings.modalities, ratings.values, strict=True):
            # The model stands as a modality in which every reader gives the model's score.
            both = np.stack([np.where(np.isnan(values), np.nan, scores), values])
            result = mrmc(
                replace(ratings, modalities=("model", "readers"), values=both),
                readers_random=plan.fixed != "readers",
                alpha=plan.alpha,
            )
            readers, difference = result.per_modality["readers"], result.differences[0].result
            found.append(ModelComparison(model, modality, len(scores), alone, readers, difference))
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
