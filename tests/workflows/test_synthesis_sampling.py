import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.engines.synthesis.model import open_generator, squared
from mammoreader.engines.synthesis.sample_files import weights_that_drew
from mammoreader.engines.training import has_bfloat16
from mammoreader.workflows.synthesis.sampling import sample_images
from tests.workflows.synthesis_sets import pixels_of, rows_of


def test_a_seed_gives_the_same_images_however_many_are_drawn(tmp_path):
    few = sample_images(tmp_path / "few", 2, seed=5)
    many = sample_images(tmp_path / "many", 4, seed=5)
    other = sample_images(tmp_path / "other", 2, seed=6)
    assert [file.read_bytes() for file in few] == [file.read_bytes() for file in many[:2]]
    assert len({pixels_of(file).tobytes() for file in many + other}) == 6


def test_the_fast_path_draws_what_torch_draws():
    generator = open_generator()
    reference = TorchPredictor(generator.network())
    for sample in generator.samples(2, 3):
        _, order = generator.order(3, sample.index, generator.conditions)
        assert sample.image.shape == (1024, 1024)
        plain = squared(reference(*order.inputs)[0][0, 0])
        errors = np.abs(sample.image.astype(int) - plain)[plain > 0]
        if has_bfloat16(torch.device("cpu")):
            assert errors.mean() < 0.5
            assert np.quantile(errors, 0.999) <= 4
        else:
            assert errors.max() <= 1


def test_a_mass_shows_where_its_mask_says_and_a_normal_sample_has_none(tmp_path):
    sample_images(tmp_path / "cancers", 6, seed=0, label="malignant", source="mini-mias")
    for row in rows_of(tmp_path / "cancers"):
        image, mask = (pixels_of(tmp_path / "cancers" / row[n]) for n in ("file", "mask_file"))
        around = cv2.dilate(mask, np.ones((41, 41))) > mask
        assert image[mask > 0].mean() > image[around].mean() + 2
        assert 7 < 2 * np.sqrt((mask > 0).sum() / np.pi) * float(row["spacing_mm"]) < 40
    listed = read_labelled(tmp_path / "cancers").images
    assert [len(image.masks) for image in listed] == [1] * 6

    sample_images(tmp_path / "normal", 1, label="normal", view="MLO", technology="digital")
    assert [row["mask_file"] for row in rows_of(tmp_path / "normal")] == [""]


def test_samples_are_marked_as_synthetic_and_listed(tmp_path, run_cli):
    words = ("synth", "sample", tmp_path, "--count", 3, "--class", "Malignant", "--view", "cc")
    assert run_cli(*words, "--technology", "digital")[0] == 0
    rows = rows_of(tmp_path)
    assert [(r["class"], r["view"], r["technology"]) for r in rows] == [
        ("malignant", "CC", "digital")
    ] * 3
    with Image.open(tmp_path / rows[2]["file"]) as image:
        assert "SYNTHETIC" in image.text["Description"]
        assert json.loads(image.text["Synthetic"])["index"] == 2
    assert (
        weights_that_drew(tmp_path / rows[0]["file"]) == open_generator().folder.weights_hash[:12]
    )
    assert weights_that_drew(tmp_path / rows[0]["mask_file"]) is None


def test_with_no_seed_a_reader_does_not_draw_the_researchers_images(tmp_path, run_cli):
    (theirs,) = sample_images(tmp_path / "python", 1)
    said = run_cli("synth", "sample", tmp_path / "command", "--count", 1)[1]
    (row,) = rows_of(tmp_path / "command")
    assert f"--seed {row['seed']} draws them again" in said
    (again,) = sample_images(tmp_path / "again", 1, int(row["seed"]))
    assert theirs.read_bytes() != again.read_bytes()
    assert again.read_bytes() == (tmp_path / "command" / row["file"]).read_bytes()


def test_a_stopped_run_leaves_no_part_of_a_set(tmp_path):
    def stop(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sample_images(tmp_path, 3, label="benign", progress=stop)
    assert not list(tmp_path.iterdir())


def test_force_replaces_earlier_samples_and_nothing_else(tmp_path, run_cli):
    sample_images(tmp_path, 3, label="benign")
    (tmp_path / "mine.png").write_text("kept")
    assert "already exists" in run_cli("synth", "sample", tmp_path)[2]
    (new,) = sample_images(tmp_path, 1, seed=1, label="normal", force=True)
    assert {file.name for file in tmp_path.rglob("*.*")} == {new.name, "mine.png", "labels.csv"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--count", "0"], "count must be from 1"),
        (["--seed", "-1"], "seed must be"),
        (["--class", "cyst"], "It offers: benign, malignant, normal"),
        (["--view", "CC", "--source", "mini-mias"], "It offers: cbis"),
        (["--model", "nowhere"], "not a model folder"),
    ],
)
def test_bad_requests_name_the_cause_and_write_nothing(tmp_path, run_cli, words, cause):
    status, _, error = run_cli("synth", "sample", tmp_path / "out", *words)
    assert (status, cause in error) == (1, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU is reached through torch")
def test_sampling_again_does_not_load_torch(tmp_path):
    sample_images(tmp_path / "first", 1)
    script = (
        "import sys; from mammoreader.workflows.synthesis.sampling import sample_images;"
        "sample_images(sys.argv[1], 1); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "second"]).returncode == 0
