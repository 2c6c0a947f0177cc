import numpy as np
import pytest

from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.breasts import breast_scores, side_scores
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.evaluation import measure_source
from mammoreader.engines.classify.method import Candidate, FitOptions
from mammoreader.engines.classify.methods import METHODS
from mammoreader.engines.classify.region_results import measure_regions, region_threshold
from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import silent
from tests.classify.planted import breast

PICTURE, MASK = breast(1, True)
VIEW = breast_view(PICTURE)
LESION = VIEW.from_stored(MASK > 0)
ON_LESION = tuple(np.argwhere(LESION).mean(axis=0).astype(int))


def proposed(*places):
    return [Candidate(peak, VIEW.inside, evidence, evidence) for peak, evidence in places]


def test_a_lesion_counts_once_and_only_from_the_threshold():
    marked, normal = Case(VIEW, True, "a", lesion=LESION), Case(VIEW, False, "b", normal=True)
    unmarked = Case(VIEW, True, "c")
    candidates = [
        proposed((ON_LESION, 3), (ON_LESION, 2), ((0, 0), 1)),
        proposed(((0, 0), -1), (ON_LESION, -1.5), ((1, 1), -2), ((2, 2), -3)),
        proposed(((0, 0), 0.5)),
        proposed(((0, 0), 9)),
    ]
    result = measure_regions([marked, marked, normal, unmarked], candidates, 0)
    assert (result.lesions, result.found, result.found_at_one_false_an_image) == (2, 1, 2)
    assert (result.normal_views, result.normal_views_marked) == (1, 1)
    assert result.false_an_image == pytest.approx(2 / 3)


def test_the_threshold_leaves_most_normal_views_clear():
    cases = [Case(VIEW, False, str(n), normal=True) for n in range(40)]
    candidates = [proposed(((0, 0), n), ((1, 1), -5)) for n in range(40)]
    result = measure_regions(cases, candidates, region_threshold(cases, candidates))
    assert result.normal_views_marked == 5


def test_a_breast_has_a_score_only_if_all_its_views_have(tmp_path):
    def view(side, exam="now"):
        return ImageSource(tmp_path, laterality=side, exam_key=exam)

    scores = [(view("L"), 0.9), (view("L"), 0.5), (view("R"), 0.1), (view("R"), None)]
    scores += [(view("L", "before"), 0.2), (view(None), 0.7)]
    assert breast_scores(scores) == pytest.approx({("now", "L"): 0.75, ("before", "L"): 0.2})
    assert side_scores([(view("L"), 0.9), (view("L", "other"), 0.5)]) == pytest.approx({"L": 0.75})


def test_the_auc_by_breast_joins_its_views():
    cases = [Case(VIEW, n < 3, str(n), side="L") for n in range(6) for _ in "12"]
    scores = np.array([0.9, 0.3] * 3 + [0.4, 0.4] * 3)
    result = measure_source(cases, scores, [None] * 12)
    assert (result.auc, result.by_breast.auc, result.by_breast.breasts) == (0.5, 1, 6)


def test_the_method_needs_masks():
    cases = [Case(VIEW, bool(n % 2), str(n), normal=not n % 2) for n in range(10)]
    with pytest.raises(UserError, match="Add masks"):
        METHODS["lesion-regions"].fit(cases, [], FitOptions(), silent)
