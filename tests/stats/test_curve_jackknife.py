"""The quick jackknives of curves against refitting, on data that no R result covers."""

from dataclasses import replace

import numpy as np
import pytest

from mammoreader.stats import CurveIndex
from mammoreader.stats.orh import reader_figures
from tests.stats.roe_metz import Model, simulate


@pytest.mark.parametrize(
    "index",
    [
        CurveIndex(specificity=0.8),
        CurveIndex(sensitivity=0.75),
        CurveIndex("height", specificity=0.9),
        CurveIndex("height", sensitivity=0.8, fit="linear"),
        CurveIndex(fit="binormal"),
    ],
)
def test_patients_ties_and_gaps(index):
    rng = np.random.default_rng(4)
    ratings = simulate(Model(), rng, 2, 36, 1)
    values = np.where(rng.random(ratings.values.shape) < 0.1, np.nan, (2 * ratings.values).round())
    ratings = replace(ratings, values=values, patients=rng.integers(0, 14, 36))
    left_out = [
        reader_figures(ratings.of_cases(ratings.units != unit), index).estimates[0]
        for unit in range(ratings.unit_count)
    ]
    expected = np.cov(np.transpose(left_out), bias=True) * (len(left_out) - 1)
    assert reader_figures(ratings, index).covariance[0, :, 0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("fit", ["binormal", "proproc"])
def test_a_large_study_starts_each_refit_from_the_whole_curve(monkeypatch, fit):
    ratings = simulate(Model(), np.random.default_rng(5), 1, 400, 1)
    quick = reader_figures(ratings, CurveIndex(fit=fit))
    monkeypatch.setattr("mammoreader.stats.fitted_curves._MANY_TABLES", 10**6)
    searched = reader_figures(ratings, CurveIndex(fit=fit))
    assert quick.estimates == pytest.approx(searched.estimates, abs=1e-6)
    assert 0 < abs(quick.covariance / searched.covariance - 1).max() < 1e-3
