"""A breast's score, from those of its views in one exam."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mammoreader.imaging.sources import ImageSource

Breast = tuple[str, str | None]
"""An exam's key, and a side."""


def breast_score(scores: Sequence[float]) -> float:
    """From the scores of a breast's views: the mean of their log-odds, as a score."""
    within = np.clip(scores, 1e-6, 1 - 1e-6)
    return float(1 / (1 + np.exp(-np.log(within / (1 - within)).mean())))


def breast_of(source: ImageSource) -> Breast:
    return source.exam_key, source.laterality


def breast_scores(views: Iterable[tuple[ImageSource, float | None]]) -> dict[Breast, float]:
    """A breast has no score if its side is unknown, or if any of its routine views has none."""
    breasts: dict[Breast, list[float | None]] = defaultdict(list)
    for source, score in views:
        if source.laterality and not source.kinds:
            breasts[breast_of(source)].append(score)
    return {
        breast: breast_score([score for score in scores if score is not None])
        for breast, scores in breasts.items()
        if None not in scores
    }


def side_scores(views: Iterable[tuple[ImageSource, float | None]]) -> dict[str | None, float]:
    """By laterality, for views that are read together, even if they were filed as several exams."""
    together = breast_scores((replace(source, exam_key=""), score) for source, score in views)
    return {side: score for (_, side), score in together.items()}
