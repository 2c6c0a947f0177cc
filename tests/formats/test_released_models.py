"""Model folders and corrections that each release wrote, which later ones must open whole.

All were made from phantoms. `outputs.json` has what that release got from them.
"""

import json
import shutil
from pathlib import Path

import pytest

import mammoreader
from mammoreader.engines.bac import corrections
from tests.classify.planted import write_set
from tests.formats import model_outputs

RELEASED = Path(__file__).parent / "1" / "models"
OUTPUTS = json.loads((RELEASED / "outputs.json").read_text("utf-8"))
# Processors with and without bfloat16 round differently.
TOLERANCES = {"score": {"abs": 0.02}, "sample": {"abs": 1}, "calcification": {"rel": 0.05}}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_released_model_gives_the_same_outputs(name, tmp_path):
    model = shutil.copytree(RELEASED / name, tmp_path / name)
    if (model / "matrices.json").exists():
        model_outputs.restore_weights(model)
    kind, expected = OUTPUTS[name]
    found = getattr(model_outputs, kind)(model, RELEASED, tmp_path / "out")
    assert found == pytest.approx(expected, **TOLERANCES[kind])


def test_recording_a_test_changes_nothing_else_on_a_released_card(tmp_path):
    model = shutil.copytree(RELEASED / "double-distilled", tmp_path / "model")
    expected = json.loads((model / "card.json").read_text("utf-8"))
    results, _ = mammoreader.evaluate_classifier(
        write_set(tmp_path / "set", 24), model, record=True
    )
    assert results[0].keys() == expected["results"]["test"][0].keys()
    expected["results"] |= {"test": results, "test_scorings": 2}
    assert json.loads((model / "card.json").read_text("utf-8")) == expected


def test_a_released_correction_is_found_and_trained_on(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path))
    shutil.copytree(RELEASED / "bac-corrections", tmp_path / "bac-corrections")
    key = corrections.image_key(mammoreader.load(RELEASED / "calcified.png"))
    assert corrections.saved_correction(key).sum() == 545
    assert corrections.saved_grade([key]) == (
        2,
        "Breast arterial calcification is present: grade 2.",
    )
    card = mammoreader.train_bac(
        None, tmp_path / "model", start=RELEASED / "calcification", steps=1
    )
    assert card["training_data"]["sets"][0]["with calcification"] == 1
