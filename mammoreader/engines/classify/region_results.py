"""How well a model's regions find marked lesions, and the threshold from which they are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import msgspec
import numpy as np

from mammoreader import stats
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.method import Candidate

NORMAL_VIEWS_MARKED = 0.15
"""The share of the validation patients' normal views that may show a region."""

_LEAST_NORMAL_VIEWS = 10
_FALSE_AN_IMAGE = 0.25  # what is allowed instead, where there are too few normal views


class RegionResult(msgspec.Struct, frozen=True, kw_only=True):
    """A lesion is found if a region's peak lies in its mask. Counts are of regions as shown."""

    lesions: int
    found: int
    found_at_one_false_an_image: int
    interval_at_one_false_an_image: tuple[float, float] | None
    positive_lesions: int
    positive_lesions_found: int
    false_an_image: float
    normal_views: int
    normal_views_marked: int


@dataclass(frozen=True)
class _Judged:
    """One view. Each lesion has the evidence of its best candidate, or minus infinity."""

    case: Case
    lesions: list[float]
    false: list[float]


def region_threshold(cases: Sequence[Case], candidates: Sequence[Sequence[Candidate]]) -> float:
    views = _judged(cases, candidates)
    worst = [max(view.false) for view in views if view.case.normal and view.false]
    if len(worst) >= _LEAST_NORMAL_VIEWS:
        return float(np.quantile(worst, 1 - NORMAL_VIEWS_MARKED, method="higher"))
    return _allowing(views, _FALSE_AN_IMAGE) if any(view.false for view in views) else 0.0


def measure_regions(
    cases: Sequence[Case], candidates: Sequence[Sequence[Candidate]], threshold: float
) -> RegionResult | None:
    views = _judged(cases, candidates)
    if not views:
        return None
    lesions = np.array([evidence for view in views for evidence in view.lesions])
    positive = np.array([view.case.positive for view in views for _ in view.lesions], bool)
    at_one = int((lesions > _allowing(views, 1)).sum())
    shown = [sum(evidence > threshold for evidence in view.false) for view in views]
    normal = [count for count, view in zip(shown, views, strict=True) if view.case.normal]
    return RegionResult(
        lesions=len(lesions),
        found=int((lesions > threshold).sum()),
        found_at_one_false_an_image=at_one,
        interval_at_one_false_an_image=stats.wilson(at_one, len(lesions)) if len(lesions) else None,
        positive_lesions=int(positive.sum()),
        positive_lesions_found=int((lesions[positive] > threshold).sum()),
        false_an_image=sum(shown) / len(views),
        normal_views=len(normal),
        normal_views_marked=sum(map(bool, normal)),
    )


def _allowing(views: Sequence[_Judged], false_an_image: float) -> float:
    """The lowest threshold that leaves at most this many false regions an image."""
    false = sorted((evidence for view in views for evidence in view.false), reverse=True)
    allowed = int(false_an_image * len(views))
    return false[allowed] if allowed < len(false) else -np.inf


def _judged(cases: Sequence[Case], candidates: Sequence[Sequence[Candidate]]) -> list[_Judged]:
    """Only the views of which it is known where their lesions are."""
    views = []
    for case, proposed in zip(cases, candidates, strict=True):
        if case.lesion is None and not case.normal:
            continue
        drawn = np.zeros_like(case.view.pixels) if case.lesion is None else case.lesion
        count, numbers = cv2.connectedComponents((drawn > 127).view(np.uint8))
        by_lesion: list[list[float]] = [[] for _ in range(count)]
        for candidate in proposed:
            by_lesion[numbers[candidate.peak]].append(candidate.evidence)
        lesions = [max(each, default=-np.inf) for each in by_lesion[1:]]
        views.append(_Judged(case, lesions, by_lesion[0]))
    return views
