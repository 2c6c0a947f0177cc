import csv
import json
import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.classify.cases import Case, split_cases, truth_of
from mammoreader.engines.classify.examples import examples_of
from mammoreader.engines.classify.fitting import log_odds
from mammoreader.engines.classify.method import FitOptions, MethodSettings
from mammoreader.engines.classify.methods import METHODS
from mammoreader.engines.classify.opening import open_cases
from mammoreader.engines.classify.paper_networks import AlexNet
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.engines.weights import load_weights, weights_of
from mammoreader.errors import Cancelled, UserError
from mammoreader.progress import silent
from mammoreader.stats import auc
from mammoreader.workflows.classify.training import evaluate_classifier, train_classifier
from tests.classify.planted import breast, write_set
from tests.picture_files import imwrite


@pytest.fixture(scope="module")
def cases(planted_set):
    return open_cases(read_labelled(planted_set).images, {"malignant"})[0]


@pytest.mark.parametrize(
    ("name", "images", "epochs"),
    [
        ("cheat-sheet", 32, 8),
        ("double-distilled", 32, 30),
        ("shallow-dcnn", 32, 30),
        ("sae", 32, 30),
        ("lesion-attention", 6, 4),
        ("alexnet", 2, 1),
    ],
)
def test_every_method_learns_and_comes_back_from_its_stored_weights(cases, name, images, epochs):
    method, test = METHODS[name], cases[-8:]
    settings, network = method.fit(cases[:images], cases[34:38], FitOptions(0, epochs), silent)
    settings = msgspec.json.decode(msgspec.json.encode(settings), type=MethodSettings)
    rebuilt = method.build(settings)
    load_weights(rebuilt, weights_of(network))
    inputs = examples_of(test, method, settings).inputs
    outputs = TorchPredictor(rebuilt)(inputs)
    assert outputs[0] == pytest.approx(TorchPredictor(network)(inputs[:8])[0], abs=0.03)
    assert method.steps(test[0].view, settings, [output[0] for output in outputs]).findings
    if name != "alexnet":  # One step shows that it runs; learning takes minutes.
        assert auc(truth_of(test), outputs[0]).estimate >= 0.85


def shuffled_auc(cases, name, seed, patients_known):
    """Each patient has three copies of a pattern easy to remember, so any leak is rewarded."""
    rng = np.random.default_rng(seed)
    shuffled = []
    for case, label in zip(cases, rng.permutation(truth_of(cases)), strict=True):
        view = replace(case.view, pixels=rng.integers(0, 256, (28, 28), np.uint8))
        patients = [case.patient + ("" if patients_known else copy) for copy in "abc"]
        shuffled += [Case(view, bool(label), patient) for patient in patients]
    method, splits = METHODS[name], split_cases(shuffled, seed)
    settings, network = method.fit(splits.training, splits.validation, FitOptions(seed, 10), silent)
    test = examples_of(splits.test, method, settings)
    return auc(test.truth, log_odds(network, test.inputs)).estimate


def test_shuffled_labels_come_out_at_chance_and_a_leak_would_not(cases):
    honest = [shuffled_auc(cases, "shallow-dcnn", seed, True) for seed in range(6)]
    assert np.mean(honest) == pytest.approx(0.5, abs=0.15)
    assert shuffled_auc(cases, "shallow-dcnn", 0, False) > 0.75


def test_the_card_holds_what_was_measured_and_no_path_or_patient(trained, planted_set):
    card = trained.folder.as_written
    (result,) = card["results"]["test"]
    assert (result["patients"], card["results"]["test_scorings"]) == (12, 1)
    assert result["auc"] > 0.9
    assert trained.why_unproven is None
    assert str(planted_set.parent) not in json.dumps(card)
    assert [path.name for path in trained.folder.path.parent.iterdir()] == ["mine"]


def test_evaluation_leaves_out_training_patients_and_counts_each_scoring(
    trained, planted_set, tmp_path
):
    copy = shutil.copytree(trained.folder.path, tmp_path / "copy")
    (result,), notes = evaluate_classifier(planted_set, copy, record=True)
    assert result["patients"] == 12
    assert "36 patients were used to make this model" in notes[-1]
    assert json.loads((copy / "card.json").read_text("utf-8"))["results"]["test_scorings"] == 2


@pytest.mark.parametrize("model", [None, "sae"])
def test_a_shipped_card_is_not_recorded_on_by_accident(model, tmp_path):
    with pytest.raises(UserError, match="name your model's folder"):
        evaluate_classifier(tmp_path, model, record=True)


def test_an_interrupted_training_ends_with_the_same_weights(trained, planted_set, tmp_path):
    steps = []

    def stop_once(stage, done, total):
        if stage == "Training":
            steps.append(done)
            if len(steps) == 11:
                raise Cancelled

    with pytest.raises(Cancelled):
        train_classifier(
            planted_set, tmp_path / "mine", "cheat-sheet", epochs=8, progress=stop_once
        )
    again = train_classifier(
        planted_set, tmp_path / "mine", "cheat-sheet", epochs=8, progress=stop_once
    )
    assert steps[10:12] == [10, 10]
    weights = [model.folder.weights_hash for model in (trained, again)]
    assert weights[0] == weights[1]


def test_the_command_summarises_first_and_an_untested_model_gives_no_score(
    planted_set, tmp_path, run_cli
):
    out = tmp_path / "model"
    words = ("--method", "double-distilled", "--no-test")
    status, text, _ = run_cli("classify", "train", planted_set, "--out", out, *words)
    assert status == 0
    assert text.splitlines()[2].split() == ["planted", "malignant", "24", "24"]
    run = ("classify", "run", planted_set / "image1.png", "--model", out, "--json")
    (row,) = json.loads(run_cli(*run)[1])
    assert row["score"] is None
    assert "not been measured" in row["reason"]
    assert json.loads(run_cli(*run, "--unproven")[1])[0]["score"] > 0.5
    assert "already exists" in run_cli("classify", "train", planted_set, "--out", out)[2]


def test_run_gives_a_row_for_every_file(trained, tmp_path, run_cli):
    pictures = {
        "mass": breast(101, True)[0],
        "clear": breast(102, False)[0],
        "blank": np.full((200, 200), 40, np.uint8),
        "noise": np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8),
    }
    for name, picture in pictures.items():
        imwrite(tmp_path / f"{name}.png", picture)
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    out = tmp_path / "out" / "scores.csv"
    status, _, _ = run_cli(
        "classify", "run", tmp_path, "--model", trained.folder.path, "--out", out
    )
    assert out.read_text("utf-8").startswith("file,score,")
    rows = {
        row["file"][len(str(tmp_path)) + 1 : -4]: row
        for row in csv.DictReader(out.read_text("utf-8").splitlines())
    }
    assert float(rows["clear"]["score"]) < 0.5 < float(rows["mass"]["score"])
    assert [rows[name]["score"] for name in ("blank", "noise", "broken")] == [""] * 3
    assert "blank" in rows["blank"]["reason"]
    assert "unlike" in rows["noise"]["reason"]
    assert status == 1
    assert list(out.parent.iterdir()) == [out]


def test_too_few_patients_and_wrong_options_are_refused(tmp_path):
    few = write_set(tmp_path / "few", 6)
    for options, words in (
        ({}, "Only 3 patients"),
        ({"method": "svm"}, "no method"),
        ({"epochs": 0}, "1 or more"),
        ({"method": "sae", "weights": few / "labels.csv"}, "file of weights"),
    ):
        with pytest.raises(UserError, match=words):
            train_classifier(few, tmp_path / "out", **options)


def test_alexnet_takes_all_but_its_last_layer_from_a_file(tmp_path):
    network = AlexNet()
    assert round(sum(weight.numel() for weight in network.parameters()) / 1e6) == 57
    published = {
        key: torch.ones(1).expand(value.shape) for key, value in network.state_dict().items()
    }
    torch.save({**published, "classifier.6.bias": torch.ones(1000)}, tmp_path / "alexnet.pth")
    network.start_from(tmp_path / "alexnet.pth")
    assert network.classifier[4].weight.min() == 1 > network.classifier[6].weight.max()
    save_file({"other": torch.ones(1)}, tmp_path / "other.safetensors")
    (tmp_path / "text.pth").write_text("not weights")
    for name in ("other.safetensors", "text.pth"):
        with pytest.raises(UserError, match=name):
            network.start_from(tmp_path / name)
