import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from mammoreader.engines.synthesis.model import open_generator, to_bytes
from mammoreader.engines.synthesis.sample_files import from_shipped_generator
from mammoreader.workflows.synthesis.sampling import sample_images
from tests.workflows.synthesis_sets import pixels_of, rows_of


def test_a_seed_gives_the_same_images_however_many_are_drawn(tmp_path):
    few = sample_images(tmp_path / "few", 2, seed=5)
    many = sample_images(tmp_path / "many", 7, seed=5)
    other = sample_images(tmp_path / "other", 2, seed=6)
    assert [file.read_bytes() for file in few] == [file.read_bytes() for file in many[:2]]
    assert len({pixels_of(file).tobytes() for file in many + other}) == 9


def test_the_fast_path_draws_what_torch_draws_in_a_batch():
    generator = open_generator()
    inputs = [generator.inputs(3, index, generator.conditions)[1] for index in range(3)]
    with torch.no_grad():
        batch = generator.network()(
            *(torch.tensor(np.concatenate(x)) for x in zip(*inputs, strict=True))
        )
    fast = np.array([sample.image for sample in generator.samples(3, 3)])
    assert fast.shape == (3, 256, 256)
    assert np.abs(fast.astype(int) - to_bytes(batch[:, 0].numpy())).max() <= 1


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
    assert from_shipped_generator(tmp_path)
    assert not from_shipped_generator(tmp_path.parent)


def test_force_replaces_earlier_samples_and_nothing_else(tmp_path, run_cli):
    sample_images(tmp_path, 3)
    (tmp_path / "mine.png").write_text("kept")
    assert "already exists" in run_cli("synth", "sample", tmp_path)[2]
    (new,) = sample_images(tmp_path, 1, seed=1, force=True)
    assert {file.name for file in tmp_path.iterdir()} == {new.name, "mine.png", "labels.csv"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--count", "0"], "count must be from 1"),
        (["--seed", "-1"], "seed must be"),
        (["--class", "cyst"], "It offers: benign, malignant, normal"),
        (["--class", "normal", "--view", "MLO", "--technology", "digital"], "It offers: film"),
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
