import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.breasts import breast_scores
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.evaluation import measure_source
from mammoreader.engines.classify.method import Candidate, FitOptions
from mammoreader.engines.classify.methods import METHODS
from mammoreader.engines.classify.opening import open_cases
from mammoreader.engines.classify.region_results import measure_regions, region_threshold
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import silent
from tests.classify.planted import breast
from tests.imaging.dicom_samples import write_dicom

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


def test_the_auc_by_breast_joins_its_views():
    cases = [Case(VIEW, n < 3, str(n), side="L") for n in range(6) for _ in "12"]
    scores = np.array([0.9, 0.3] * 3 + [0.4, 0.4] * 3)
    result = measure_source(cases, scores, [None] * 12)
    assert (result.auc, result.by_breast.auc, result.by_breast.breasts) == (0.5, 1, 6)


def test_the_table_has_each_views_regions_and_its_breasts_score(shared_data, tmp_path, run_cli):
    (tmp_path / "exam").mkdir()
    for view in ("CC", "MLO"):
        name = f"cbis-ddsm-mass-800/images/Mass-Training_P_00001_LEFT_{view}.jpg"
        header = {"ImageLaterality": "L", "ViewPosition": view, "PatientID": "P"}
        header |= {"StudyInstanceUID": "1.2.3", "WindowCenter": 2048, "WindowWidth": 4096}
        film = cv2.imread(str(shared_data / name), 0).astype(np.uint16) * 16
        write_dicom(tmp_path / "exam" / f"{view}.dcm", film, **header)
    assert run_cli("classify", "run", tmp_path / "exam", "--out", tmp_path / "out.csv")[0] == 0
    first, second = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    low, high = sorted(float(row["score"]) for row in (first, second))
    assert first["breast_score"] == second["breast_score"]
    assert low < float(first["breast_score"]) < high
    boxes = [box.split() for box in first["region_boxes"].split(";")]
    assert len(boxes) == int(first["regions"]) == len(first["region_scores"].split(";"))
    assert {len(box) for box in boxes} == {4}


def test_the_finder_learns_planted_masses_and_needs_their_masks(planted_set):
    cases = open_cases(read_labelled(planted_set).images[:10], {"malignant"})[0]
    method = METHODS["lesion-regions"]
    with pytest.raises(UserError, match="Add masks"):
        method.fit([replace(case, lesion=None) for case in cases], [], FitOptions(), silent)
    settings, network = method.fit(cases[:8], [], FitOptions(0, 2), silent)
    (unseen,) = (case for case in cases[8:] if case.positive)
    outputs = [
        each[0] for each in TorchPredictor(network)(method.inputs(unseen.view, settings)[None])
    ]
    assert unseen.lesion[method.candidates(unseen.view, outputs)[0].peak] > 127
