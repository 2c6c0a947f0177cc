import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist

from mammoreader.engines.synthesis import measures


def cloud(seed, count, shift=0.0, spread=1.0):
    return np.random.default_rng(seed).normal(shift, spread, (count, 8))


def test_fid_equals_the_textbook_formula():
    a, b = cloud(0, 60), cloud(1, 90, 0.5, 2)
    first, second = np.cov(a.T), np.cov(b.T)
    spread = np.trace(first + second - 2 * sqrtm(first @ second).real)
    expected = np.square(a.mean(0) - b.mean(0)).sum() + spread
    assert measures.frechet_distance(a, b) == pytest.approx(expected)


def test_kid_equals_the_sum_over_all_pairs():
    a, b = cloud(0, 600), cloud(1, 530, 0.3)

    def kernel(x, y):
        return (x @ y.T / 8 + 1) ** 3

    def within(x):
        return kernel(x, x)[~np.eye(len(x), dtype=bool)].mean()

    expected = within(a) + within(b) - 2 * kernel(a, b).mean()
    assert measures.kernel_distance(a, b).value == pytest.approx(expected)


def test_the_kid_interval_covers_the_truth_when_patients_have_two_images():
    truth = measures.kernel_distance(cloud(0, 3000), cloud(1, 3000, 0.6)).value
    patients = [str(number // 2) for number in range(120)]
    estimates = [
        measures.kernel_distance(cloud(i, 60).repeat(2, 0), cloud(500 + i, 100, 0.6), patients)
        for i in range(150)
    ]
    assert 0.88 <= np.mean([each.low <= truth <= each.high for each in estimates]) < 1


def test_neighbourhood_measures_equal_their_definitions():
    real, fake = cloud(0, 560), cloud(1, 70, 0.4)
    real_radii, fake_radii = (np.sort(cdist(x, x))[:, 5] for x in (real, fake))
    inside = cdist(real, fake) < real_radii[:, None]
    assert measures.neighbourhood_measures(real, fake) == pytest.approx(
        {
            "precision": inside.any(0).mean(),
            "recall": (cdist(real, fake) < fake_radii).any(1).mean(),
            "density": inside.sum() / (5 * 70),
            "coverage": inside.any(1).mean(),
        }
    )


def test_collapse_shows_in_recall_and_not_in_precision():
    result = measures.neighbourhood_measures(cloud(0, 200), cloud(1, 200, spread=0.1))
    assert result["precision"] > 0.9
    assert result["recall"] < 0.05


def test_the_two_sample_test_finds_a_shift_and_holds_its_level():
    patients = [str(number // 3) for number in range(90)]
    real = [cloud(seed, 30).repeat(3, 0) for seed in range(60)]
    assert measures.two_sample_test(real[0], cloud(99, 90, 1.0), patients)["p"] < 1e-4
    same = [measures.two_sample_test(r, cloud(100 + i, 90), patients) for i, r in enumerate(real)]
    assert np.mean([result["p"] < 0.05 for result in same]) <= 0.12
    assert np.mean([result["auc"] for result in same]) == pytest.approx(0.5, abs=0.05)


def test_a_patient_s_one_image_is_not_always_the_first():
    chosen = measures.one_each([str(number // 2) for number in range(400)])
    assert sorted(chosen // 2) == list(range(200))
    assert 0.4 < np.mean(chosen % 2) < 0.6
