import json

import numpy as np
import pytest

from mammoreader.engines.model_folder import REQUIRED_FIELDS, open_model, write_card, write_model
from mammoreader.errors import UserError
from mammoreader.locations import shipped_model

MODELS = shipped_model("")
SHIPPED = sorted(card.parent for card in MODELS.rglob("card.json"))


@pytest.fixture
def model(tmp_path):
    card = dict.fromkeys(REQUIRED_FIELDS) | {"task": "counting"}
    return write_model(tmp_path / "model", card, {"weights": {"a": np.arange(6).reshape(2, 3).T}})


def test_arrays_come_back_whatever_their_layout(model):
    assert open_model(model.path, "counting").arrays()["a"].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_changed_or_missing_weights_are_named(model):
    file = model.path / "weights.safetensors"
    file.write_bytes(file.read_bytes()[:-1] + b"\x01")
    with pytest.raises(UserError, match="does not match its card"):
        model.arrays()
    file.unlink()
    with pytest.raises(UserError, match="is missing"):
        model.arrays()


def test_the_wrong_kind_of_folder_is_named(model, tmp_path):
    with pytest.raises(UserError, match="not a model folder"):
        open_model(tmp_path, "counting")
    with pytest.raises(UserError, match="a model for counting, and this job needs synthesis"):
        open_model(model.path, "synthesis")
    write_card(model.path, model.card | {"format": 99})
    with pytest.raises(UserError, match="newer"):
        open_model(model.path, "counting")
    (model.path / "card.json").write_text("[]")
    with pytest.raises(UserError, match="not a readable model card"):
        open_model(model.path, "counting")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_every_shipped_model_is_whole_and_says_what_it_learnt_from(path):
    card = json.loads((path / "card.json").read_text(encoding="utf-8"))
    model = open_model(path, card["task"])
    assert set(REQUIRED_FIELDS) <= set(card)
    assert card["training_data"]
    assert card["limits"]
    for name in card["files"]:
        assert model.arrays(name.removesuffix(".safetensors"))


def test_the_shipped_models_fit_their_budget():
    assert 0 < sum(file.stat().st_size for file in MODELS.rglob("*") if file.is_file()) < 60e6
