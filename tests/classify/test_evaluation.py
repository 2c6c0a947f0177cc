import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoreader.engines.classify.cases import Case, balancing_weights, split_cases
from mammoreader.engines.classify.evaluation import calibrate, measure_source, rates, why_unproven

rows = st.tuples(st.booleans(), st.integers(0, 25), st.sampled_from("ab"))


@given(st.lists(rows, min_size=1, max_size=80), st.integers(0, 9))
def test_splits_lose_no_case_and_share_no_patient(rows, seed):
    cases = [Case(None, positive, str(patient), source) for positive, patient, source in rows]
    parts = list(vars(split_cases(cases, seed)).values())
    assert sum(map(len, parts)) == len(cases)
    patients = [{case.patient for case in part} for part in parts]
    assert sum(map(len, patients)) == len(set.union(*patients))


@given(st.lists(rows, min_size=1, max_size=80))
def test_under_the_weights_no_source_gives_the_class_away(rows):
    cases = [Case(None, positive, "", source) for positive, _, source in rows]
    signed = balancing_weights(cases) * [1 if case.positive else -1 for case in cases]
    for source in "ab":
        assert signed[[case.source == source for case in cases]].sum() == pytest.approx(0, abs=1e-4)


def test_rates_by_hand():
    found = rates(np.array([1, 1, 0, 0, 0], bool), np.array([2, -1, 1, -2, -3]))
    assert list(found.values()) == pytest.approx([3 / 5, 1 / 2, 2 / 3, 1 / 2, 5 / 6, 3 / 5])


def test_calibration_recovers_the_true_odds_and_never_reverses_a_ranking():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, 5000)
    truth, weights = rng.random(5000) < 1 / (1 + np.exp(-odds)), np.ones(5000)
    assert calibrate(4 * odds + 2, truth, weights) == pytest.approx((0.25, -0.5), abs=0.06)
    assert calibrate(-odds, truth, weights)[0] > 0


@pytest.mark.parametrize(
    ("count", "signal", "words"),
    [
        (200, 1, None),
        (200, 0, "beat chance"),
        (200, -1, "beat chance"),
        (6, 9, "too few"),
        (12, 9, None),
    ],
)
def test_a_model_is_doubted_unless_its_interval_is_above_chance(count, signal, words):
    truth = np.arange(count) % 2
    scores = 1 / (1 + np.exp(-np.random.default_rng(1).normal(signal * (truth - 0.5))))
    cases = [Case(None, bool(positive), str(index)) for index, positive in enumerate(truth)]
    reason = why_unproven([measure_source(cases, scores, [None] * count)])
    assert words in reason if words else reason is None
