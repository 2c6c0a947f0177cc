import json
import shutil

import cv2
import numpy as np
import pytest

from mammoreader import read_labelled, sample_images
from mammoreader.engines.synthesis.assessment import NOT_CHECKED
from mammoreader.workflows.synthesis.assessment import assess_generator
from tests.imaging.planting import grainy, with_part_of
from tests.workflows.synthesis_sets import phantoms, write_images, write_labelled


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder, images = tmp_path_factory.mktemp("sets"), phantoms(1, 40)
    copies = [cv2.GaussianBlur(image, (0, 0), 0.6)[:, ::-1] for image in images[:12]]
    write_labelled(folder / "real", images[:28], held_out=14)
    write_images(folder / "fresh", images[28:])
    write_images(folder / "copies", copies)
    write_images(folder / "blurred", [cv2.GaussianBlur(image, (0, 0), 5) for image in images[28:]])
    write_images(folder / "few", images[:3])
    return folder


def test_a_copying_generator_is_caught_and_an_honest_one_is_not(sets, tmp_path):
    real = sets / "real"
    caught = assess_generator(real, sets / "copies", training=real, out=tmp_path, size=64)
    pairs = caught["copying"]["pairs"]
    assert [pair["sample"][-7:] for pair in pairs] == [
        pair["training_image"][-7:] for pair in pairs
    ]
    assert caught["copying"]["near_copies"] == len(pairs) == 12
    assert caught["copying"]["held_out"]["images"] == 14
    assert caught["copying"]["held_out"]["samples_are_nearer"]
    assert json.loads((tmp_path / "assessment.json").read_text("utf-8")) == caught
    assert {file.stem for file in tmp_path.glob("*.png")} == {
        "similarity",
        "clusters",
        "features",
        "examples",
        "copying",
    }
    assert len((tmp_path / "samples.csv").read_text("utf-8").splitlines()) == 13

    honest = assess_generator(real, sets / "fresh", training=real, size=64)
    assert honest["copying"]["near_copies"] == 0
    assert not honest["copying"]["held_out"]["samples_are_nearer"]
    assert honest["kid"]["low"] < 0 < honest["kid"]["high"]


def test_blurred_images_score_badly_and_copying_is_said_to_be_unchecked(sets, run_cli):
    words = ("synth", "assess", "--real", sets / "real", "--synthetic", sets / "blurred")
    status, printed, _ = run_cli(*words, "--json")
    result = json.loads(printed)
    assert status == 0
    assert result["kid"]["low"] > result["floor"]["kid"]["high"]
    assert result["two_sample_test"]["auc"] > 0.95
    assert "ResNet-18" in result["features"]
    assert (result["copying"], result["notes"]) == (None, [NOT_CHECKED])


def test_the_shipped_generators_training_patients_are_noticed_unasked(shared_data, tmp_path):
    (real := tmp_path / "real").mkdir()
    films = read_labelled(shared_data / "mini-mias").images
    for split, count in (("train", 4), ("test", 6)):
        for film in [each for each in films if each.split == split][::2][:count]:
            shutil.copy(film.path, real)
    sample_images(samples := tmp_path / "drawn", 10, seed=0)
    notes = assess_generator(real, samples, size=64)["notes"]
    assert "4 of the 10 real images are of training patients" in " ".join(notes)


def test_too_few_images_are_refused_by_name(sets, run_cli):
    status, _, error = run_cli(
        "synth", "assess", "--real", sets / "few", "--synthetic", sets / "fresh"
    )
    assert (status, "few has 3 usable images" in error) == (1, True)


def test_large_images_are_also_judged_at_full_size_and_for_copied_parts(tmp_path, run_cli):
    images = np.rint(grainy(20, 512) * 255).astype(np.uint8)
    images[13] = with_part_of(images[13], images[7], np.random.default_rng(0), share=0.35)
    smooth = [cv2.GaussianBlur(image, (0, 0), 1.3) for image in images[10:]]
    write_images(tmp_path / "real", images[:10])
    write_images(tmp_path / "smooth", smooth)
    real, out = tmp_path / "real", tmp_path / "out"
    folders = ("--real", real, "--synthetic", tmp_path / "smooth", "--training", real)
    printed = run_cli("synth", "assess", *folders, "--out", out)[1]
    result = json.loads((out / "assessment.json").read_text("utf-8"))
    assert (result["size"], result["full_size"]["size"]) == (256, 512)
    assert result["full_size"]["patch_test"]["auc"] > 0.9
    assert "at 512x512" in printed and "128x128 patches" in printed
    (pair,) = result["copying"]["pairs"]
    assert (pair["sample"][-5:], pair["training_image"][-5:]) == ("3.png", "7.png")
    assert result["copying"]["part_copies"] == 1 and "copies a part of" in printed
