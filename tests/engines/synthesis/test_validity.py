import numpy as np
import pytest

from mammoreader.engines.synthesis.denoising import denoise
from mammoreader.engines.synthesis.validity import assess_classes

RAMP = np.linspace(20, 200, 64) * np.ones((64, 1))


def noisy_ramps(seed, count):
    return (RAMP + np.random.default_rng(seed).uniform(-15, 15, (count, 64, 64))).astype(np.uint8)


def assess(synthetic, reference="class-mean"):
    (validity,) = assess_classes(
        noisy_ramps(0, 30), ["benign"] * 30, synthetic, ["benign"] * len(synthetic), reference
    )
    return validity


def test_each_rule_removes_its_own_kind_of_outlier():
    synthetic = noisy_ramps(1, 60)
    synthetic[7] = synthetic[7, :, ::-1]
    synthetic[20] = synthetic[20] * 0.3
    validity = assess(synthetic)
    assert np.flatnonzero(validity.dissimilar[30:]).tolist() == [7]
    assert np.flatnonzero(validity.distant[30:]).tolist() == [7, 20]
    assert validity.summary()["kept"] == 58


def test_the_running_mean_is_algorithm_1_and_the_class_mean_ignores_order():
    synthetic = noisy_ramps(1, 12)
    validity = assess(synthetic, "running-mean")
    assert np.isnan(validity.similarities[0])
    assert validity.kept[0] or validity.distant[0]
    for index in (1, 17, 41):
        own, earlier = validity.vectors[index], validity.vectors[:index].mean(0)
        expected = own @ earlier / np.linalg.norm(own) / np.linalg.norm(earlier)
        assert validity.similarities[index] == pytest.approx(expected, abs=1e-5)
    forward, backward = assess(synthetic), assess(synthetic[::-1])
    np.testing.assert_allclose(forward.similarities[30:], backward.similarities[:29:-1], atol=1e-5)


def test_classes_are_pooled_when_the_real_images_lack_one():
    images, labels = noisy_ramps(0, 6), ["benign", "normal"] * 3
    apart = assess_classes(images, labels, images, labels)
    assert [(each.label, each.members.tolist()) for each in apart] == [
        ("benign", [0, 2, 4]),
        ("normal", [1, 3, 5]),
    ]
    assert [each.label for each in assess_classes(images, ["benign"] * 6, images, labels)] == [
        "all"
    ]


@pytest.mark.parametrize("method", ["median", "wavelet"])
def test_denoising_brings_an_image_nearer_to_the_clean_one(method):
    noisy = noisy_ramps(0, 1)[0]
    assert (denoise(noisy, method) - RAMP).std() < 0.6 * (noisy - RAMP).std()
