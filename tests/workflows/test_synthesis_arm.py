import cv2
import numpy as np
import pytest

from mammoreader.cases.synthetic_arm import seen_in_training, synthesise_arm
from mammoreader.engines.synthesis.model import GeneratorModel, Sample, open_generator
from mammoreader.errors import UserError
from tests.workflows.synthesis_sets import phantoms, pixels_of, rows_of

SETS = ("mini-mias", "cbis-ddsm-mass-256", "cdd-cesm-malignant-512")


def some(shared_data, name, split, count):
    rows = [row for row in rows_of(shared_data / name) if row["split"] == split]
    rows = rows[:: len(rows) // count][:count]
    return rows, [pixels_of(shared_data / name / row["file"]) for row in rows]


def displays(images):
    return [
        (image if image.ndim == 2 else image[..., 0]).astype(np.float32) / 255 for image in images
    ]


def test_the_arm_matches_view_and_technology_without_being_told(shared_data):
    rows, images = [], []
    for name in SETS:
        own_rows, own_images = some(shared_data, name, "test", 8)
        rows += [(row["view"], "digital" if "cesm" in name else "film") for row in own_rows]
        images += own_images
    arm = synthesise_arm(displays(images), [None] * 24, 24, seed=0)
    drawn = [(sample.condition.view, sample.condition.technology) for sample in arm.samples]
    assert sum(ours == theirs for ours, theirs in zip(drawn, rows, strict=True)) >= 22


def test_known_views_and_classes_are_kept_in_proportion():
    real = displays(sample.image for sample in open_generator().samples(4, seed=9))
    arm = synthesise_arm(real, ["CC", "MLO", "CC", "CC"], 8, seed=0, classes=["Benign"])
    assert sorted(sample.condition.view for sample in arm.samples) == ["CC"] * 6 + ["MLO"] * 2
    assert {sample.condition.label for sample in arm.samples} == {"benign"}


def test_a_sample_that_copies_a_real_image_is_replaced_and_counted(monkeypatch):
    copied = open_generator().sample(9, 0).image
    honest = GeneratorModel.sample

    def copy_below(limit):
        def sample(self, seed, index, among):
            if index >= limit:
                return honest(self, seed, index, among)
            return Sample(cv2.GaussianBlur(copied, (0, 0), 1), among[0], seed, index)

        monkeypatch.setattr(GeneratorModel, "sample", sample)

    copy_below(2)
    arm = synthesise_arm(displays([copied]), [None], 3, seed=0)
    assert (arm.dropped, [sample.index for sample in arm.samples]) == (2, [3, 4, 2])
    copy_below(1000)
    with pytest.raises(UserError, match="keeps copying"):
        synthesise_arm(displays([copied]), [None], 3, seed=0)


@pytest.mark.parametrize("name", [name.replace("-256", "-800") for name in SETS])
def test_training_images_are_known_again_as_small_jpegs_and_test_images_are_not(shared_data, name):
    def degraded(image):
        small = cv2.resize(image, (220, 220), interpolation=cv2.INTER_AREA)
        return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 0)

    assert all(seen_in_training(displays(map(degraded, some(shared_data, name, "train", 12)[1]))))
    assert not any(seen_in_training(displays(some(shared_data, name, "test", 12)[1])))


def test_each_sample_takes_its_real_image_s_class_where_that_is_known(shared_data):
    real = displays(some(shared_data, "mini-mias", "train", 6)[1])
    classes = ["malignant", "benign", "malignant", "benign", "malignant", "normal"]
    arm = synthesise_arm(real, ["MLO"] * 6, 6, seed=0, real_classes=classes)
    assert [sample.condition.label for sample in arm.samples] == classes


def test_a_sample_with_a_clip_is_drawn_again_as_a_real_image_would_be(monkeypatch):
    honest = GeneratorModel.sample

    def first_with_a_clip(self, seed, index, among):
        sample = honest(self, seed, index, among)
        if index == 0:
            film = cv2.circle(phantoms(0, 1)[0], (40, 128), 8, 70, -1)
            return Sample(cv2.circle(film, (40, 128), 2, 255, -1), sample.condition, seed, index)
        return sample

    monkeypatch.setattr(GeneratorModel, "sample", first_with_a_clip)
    arm = synthesise_arm([], [], 1, seed=0)
    assert arm.dropped == arm.samples[0].index > 0
