import json
import shlex

import numpy as np
import pytest
from PIL import Image

from mammoreader.cases.synthetic_arm import seen_in_training
from mammoreader.engines.synthesis.model import open_generator
from mammoreader.errors import Cancelled, UserError
from mammoreader.papers.papers import reproduce
from mammoreader.workflows.synthesis.training import TrainingSettings, train_generator
from tests.workflows.synthesis_sets import phantoms, write_images, write_labelled


@pytest.fixture(scope="module")
def images():
    return phantoms(0, 40)


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, images):
    return write_labelled(tmp_path_factory.mktemp("sets") / "clinic", images[:18], held_out=2)


def stop_after_one_step(stage, done, total):
    if stage == "Training the generator" and done == 1:
        raise Cancelled


@pytest.mark.parametrize("size", [256, None])
def test_a_stopped_run_resumes_to_the_model_that_the_card_s_command_makes(
    size, clinic, images, tmp_path, run_cli, monkeypatch
):
    out, settings = tmp_path / f"model-{size}", TrainingSettings(size=size, steps=2, seed=4)
    with pytest.raises(Cancelled):
        train_generator(out, film=clinic, settings=settings, progress=stop_after_one_step)
    with pytest.raises(UserError, match="differs in: seed"):
        train_generator(out, film=clinic, settings=TrainingSettings(size=size, steps=2))
    card = train_generator(out, film=clinic, settings=settings).card

    monkeypatch.chdir(clinic.parent)
    status, printed, _ = run_cli(*shlex.split(card["command"])[1:], "--json")
    assert (status, json.loads(printed)["files"]) == (0, card["files"])
    assert "already exists" in run_cli(*shlex.split(card["command"])[1:])[2]
    assert str(clinic.parent) not in json.dumps(card)
    assert card["input"]["size"] == len(open_generator(out).sample(0, 0).image) == (size or 1024)
    assert {"losses.png", "epoch-0001.png"} <= {file.name for file in (out / "training").iterdir()}
    assert card["training_data"][0]["patients"] == 16
    assert seen_in_training([image / 255 for image in images[14:18]], out) == [1, 1, 0, 0]


def test_repeating_a_forced_command_goes_on_and_patches_train(images, tmp_path):
    folder = write_images(tmp_path / "patches", [image[80:144, :64] for image in images[:16]])
    out, steps = tmp_path / "model", []
    options = {"settings": TrainingSettings(steps=2, patches=True), "force": True}
    with pytest.raises(Cancelled):
        train_generator(out, folder, **options, progress=stop_after_one_step)
    train_generator(out, folder, **options, progress=lambda *report: steps.append(report[:2]))
    assert [done for stage, done in steps if stage == "Training the generator"] == [1, 2]

    with pytest.raises(UserError, match="is the model to start from"):
        train_generator(out, folder, **options, fine_tune=out)
    assert open_generator(out).harmonising.patches


def test_fine_tuning_starts_from_the_shipped_model_and_keeps_its_record(images, tmp_path):
    folder = write_images(tmp_path / "unlabelled", images[:16])
    (folder / "broken.png").write_bytes(b"not a picture")
    Image.fromarray(images[20][90:150, :60]).save(folder / "patch.png")
    trained = train_generator(
        tmp_path / "tuned", folder, fine_tune=True, settings=TrainingSettings(steps=1)
    )
    shipped, tuned = open_generator(), open_generator(trained.path)
    before, after = (model.folder.arrays()["ground.weight"] for model in (shipped, tuned))
    assert np.abs(before - after).max() < 0.01
    assert trained.card["training_data"][:-1] == shipped.folder.as_written["training_data"]
    assert len(tuned.memory["fingerprints"]) == len(shipped.memory["fingerprints"]) + 2 * 16
    assert any("broken.png" in note for note in trained.notes)
    assert any("patch.png: no whole skin line" in note for note in trained.notes)
    assert tuned.sample(0, 0).image.std() > 20


def test_the_paper_s_recipe_is_measured_on_held_out_patients(images, tmp_path, run_cli):
    data = write_labelled(tmp_path / "data", images[:26], held_out=10)
    words = (
        "--recipe",
        "paper",
        "--epochs",
        2,
        "--denoise",
        "wavelet",
        "--out",
        tmp_path / "paper",
    )
    status, printed, _ = run_cli("synth", "train", data, *words)
    assert status == 0
    assert "16 synthetic against 10 real images at 64x64" in printed
    result = open_generator(tmp_path / "paper").folder.as_written["results"]["64x64"]
    assert result["kid"]["value"] > result["floor"]["kid"]["high"]


def test_reproduce_runs_both_losses_and_draws_the_paper_s_figures(images, tmp_path):
    result = reproduce(
        "dcgan", write_labelled(tmp_path / "data", images), tmp_path / "out", quick=True
    )
    kept = result.tables[0]
    assert {tuple(row[:4]) for row in kept.rows} == {
        (loss, reference, label, 20)
        for loss in ("cross-entropy", "wasserstein")
        for reference in ("class-mean", "running-mean")
        for label in ("benign", "normal")
    }
    for name in (
        "clusters.png",
        "similarity.png",
        "training/losses.png",
        "training/epoch-0002.png",
    ):
        assert (tmp_path / "out" / "wasserstein" / name).stat().st_size > 1000
    critic_bound = open_generator(tmp_path / "out" / "wasserstein").identity
    assert (
        critic_bound.split()[1]
        != open_generator(tmp_path / "out" / "cross-entropy").identity.split()[1]
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "at least one folder"),
        (["nowhere"], "does not exist"),
        (["x", "--loss", "wasserstein"], "only with --recipe paper"),
        (["x", "--size", "300"], "256 or 512"),
        (["x", "--steps", "0"], "above zero"),
        (["x", "--recipe", "paper", "--fine-tune"], "cannot be fine-tuned"),
        (["x", "--size", "512", "--fine-tune"], "only on whole breasts at 1024 pixels"),
        (["x", "--size", "1024", "--patches"], "Patches have no outline"),
    ],
)
def test_bad_requests_name_the_cause(tmp_path, run_cli, words, cause):
    status, _, error = run_cli("synth", "train", "--out", tmp_path / "model", *words)
    assert (status, cause in error) == (1, True)
    assert not (tmp_path / "model").exists()
