"""The fast paths against their definitions, and the methods that have no R reference here."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from scipy.stats import mannwhitneyu
from sklearn.metrics import cohen_kappa_score

from mammoreader import stats
from mammoreader.errors import UserError
from mammoreader.stats.binomial import clustered_proportion, fisher_test
from mammoreader.stats.performance import performance
from mammoreader.stats.roc import rank_test
from mammoreader.stats.success_sums import success_sums
from tests.benchmarks.simulate_error_rates import ACCURACY, AUC, GUESSING, coverage
from tests.stats.roe_metz import Model, simulate

seeds = st.integers(0, 10_000)


def ragged(seed, missing=0.15):
    """Tied ratings with missing reads, where a patient may have cases of both classes."""
    rng = np.random.default_rng(seed)
    ratings = simulate(Model(), rng, 3, 30)
    values = np.where(rng.random(ratings.values.shape) < missing, np.nan, ratings.values.round())
    return replace(ratings, values=values, patients=rng.permutation(30) // 2)


def successes(scores, truth):
    return (np.sign(scores[truth, None] - scores[~truth]) + 1) / 2


@given(seeds, st.sampled_from(["auc", "sensitivity", "accuracy"]))
def test_jackknife_equals_refitting_without_each_patient(seed, metric):
    ratings = ragged(seed) if metric == "auc" else ragged(seed).decisions(1)
    if metric == "sensitivity":
        ratings = ratings.of_cases(ratings.truth)

    def refit(part):
        rows = part.values.reshape(6, -1)
        if metric == "auc":
            return [np.nanmean(successes(row, part.truth)) for row in rows]
        return np.nanmean(np.where(part.truth, rows, 1 - rows), axis=1)

    patients = np.unique(ratings.patients)
    left_out = [refit(ratings.of_cases(ratings.patients != patient)) for patient in patients]
    covariance = np.cov(np.transpose(left_out), bias=True) * (len(patients) - 1)
    found = performance(ratings, metric, "jackknife")
    assert found.estimates.ravel() == pytest.approx(refit(ratings))
    assert found.covariance.reshape(6, 6) == pytest.approx(covariance, abs=1e-13)


@given(seeds)
def test_success_products_equal_the_sum_over_all_pairs(seed):
    ratings = ragged(seed)
    pairs = [np.nan_to_num(successes(row, ratings.truth)) for row in ratings.values.reshape(6, -1)]
    assert success_sums(ratings)[0][0] == pytest.approx(np.einsum("aij,bij->ab", pairs, pairs))


def test_copies_of_a_patients_case_add_no_certainty():
    single = simulate(Model(), np.random.default_rng(1), 4, 60)
    doubled = replace(
        single,
        cases=single.cases * 2,
        truth=np.tile(single.truth, 2),
        values=np.tile(single.values, 2),
        patients=np.tile(np.arange(60), 2),
    )
    for covariance in ("jackknife", "delong"):
        errors = [stats.mrmc(each, covariance=covariance).test.p for each in (single, doubled)]
        assert errors[0] == pytest.approx(errors[1])
    with pytest.raises(UserError, match="share a patient"):
        stats.mrmc(doubled, covariance="unbiased")
    outcomes = np.arange(40) < 30
    twice = clustered_proportion(np.tile(outcomes, 2), np.tile(np.arange(40), 2))
    assert (twice.ci_lower, twice.ci_upper) == pytest.approx(stats.clopper_pearson(30, 40))


def test_one_reader_gets_delongs_paired_test_and_a_caution():
    ratings = simulate(Model(), np.random.default_rng(2), 1, 80)
    result = stats.mrmc(ratings, covariance="delong")
    gain = np.subtract(*(successes(row, ratings.truth) for row in ratings.values[:, 0]))
    variance = (gain.mean(axis=0).var(ddof=1) + gain.mean(axis=1).var(ddof=1)) / 40
    assert result.differences[0].result.variance == pytest.approx(variance)
    assert not result.readers_random
    assert "one reader" in result.notes[0]


def test_readers_nested_in_modalities_with_cases_fixed_is_the_two_sample_t_test():
    ratings = simulate(Model(), np.random.default_rng(3), 7, 60)
    ratings.values[0, :3] = ratings.values[1, 3:] = np.nan
    result = stats.mrmc(ratings, cases_random=False)
    groups = [[each.estimate for each in found.values()] for found in result.per_reader.values()]
    assert result.differences[0].result.p == pytest.approx(scipy_stats.ttest_ind(*groups).pvalue)


@pytest.mark.parametrize(
    ("estimate", "hypothesis", "shown"),
    [
        (0.05, "superiority", True),
        (-0.05, "superiority", False),
        (-0.05, "difference", True),
        (-0.010, "non-inferiority", True),
        (-0.012, "non-inferiority", False),
        (0.016, "equivalence", True),
        (0.018, "equivalence", False),
        (-0.018, "equivalence", False),
    ],
)
def test_hypotheses_follow_the_ends_of_their_intervals(estimate, hypothesis, shown):
    # With an error of 0.02, the 95% interval reaches 0.0392 and the 90% one 0.0329.
    verdict = stats.judge(stats.Estimate(estimate, se=0.02), hypothesis, margin=0.05)
    assert verdict.shown is shown


def test_holm():
    assert stats.holm([0.01, 0.04, 0.03, None]) == pytest.approx([0.04, 0.09, 0.09, None])


@given(st.integers(0, 30), st.integers(1, 30), st.integers(0, 30), st.integers(1, 30))
def test_exact_tests_match_scipy(a, b, c, d):
    assert fisher_test(a, b, c, d) == pytest.approx(scipy_stats.fisher_exact([[a, b], [c, d]])[1])
    expected = scipy_stats.binomtest(a, a + b, 0.3).pvalue
    assert stats.binomial_test(a, a + b, 0.3) == pytest.approx(expected)


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_counts_an_unused_level_as_a_step(weights):
    first, second = np.random.default_rng(4).choice([0, 1, 3], (2, 60))
    second[:30] = first[:30]
    expected = cohen_kappa_score(first, second, labels=[0, 1, 2, 3], weights=weights)
    assert stats.cohen_kappa(first, second, weights).estimate == pytest.approx(expected)


def test_fleiss_variance_is_close_to_the_jackknife():
    values = simulate(Model(), np.random.default_rng(5), 4, 200, 1).values[0].round()
    left_out = [
        stats.fleiss_kappa(np.delete(values, case, axis=1), "quadratic").estimate
        for case in range(200)
    ]
    variance = stats.fleiss_kappa(values, "quadratic").variance
    assert variance == pytest.approx(199 * np.var(left_out), rel=0.05)


def test_icc_on_shrout_and_fleiss_example():
    judges = [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]]
    result = stats.icc(judges)
    assert (result.estimate, result.ci_lower, result.ci_upper) == pytest.approx(
        (0.29, 0.019, 0.76), abs=0.002
    )


def test_degenerate_ratings_are_explained():
    truth = np.arange(20) >= 10
    assert "without error" in stats.auc(truth, truth).note
    assert stats.auc(truth, truth).ci_lower is None
    assert "same rating" in stats.auc(truth, np.ones(20)).note
    assert "both positive and negative" in stats.auc(np.ones(20), truth).note
    assert "Only one answer" in stats.fleiss_kappa(np.ones((3, 20))).note


@pytest.mark.parametrize(
    "design", [(AUC, Model(), 5, 100, 2, 2), (ACCURACY, GUESSING, 3, 80, 1, 1)]
)
def test_false_claims_stay_near_alpha(design):
    covered = coverage(*design, trials=400)
    rejects, claims = 1 - covered[-2:]
    assert claims <= rejects < 0.09
    assert 0.9 < covered[0] < 0.99


def test_equivalence_power_matches_simulation():
    rng = np.random.default_rng(6)
    goal, spread = stats.Goal(0.01, "equivalence", 0.1), stats.Variability(0.0, 0.0, 0.25, 1)
    draws = rng.normal(0.01, np.sqrt(0.25 / 50), (4000, 5))
    reach = scipy_stats.t.ppf(0.95, 4) * scipy_stats.sem(draws, axis=1)
    simulated = np.mean(np.abs(draws.mean(axis=1)) + reach < 0.1)
    assert stats.power(spread, 5, 50, goal) == pytest.approx(simulated, abs=0.025)


def test_the_rank_test_is_scipys():
    first, second = np.random.default_rng(3).integers(0, 6, (2, 30)) + np.array([[0], [1]])
    found = rank_test(first[:20], second)
    for p, side in ((found.p, "two-sided"), (found.p_higher, "greater")):
        theirs = mannwhitneyu(second, first[:20], alternative=side)
        assert (found.auc, p) == pytest.approx((theirs.statistic / 600, theirs.pvalue))
    assert rank_test([1, 1], [1]).p == 1
