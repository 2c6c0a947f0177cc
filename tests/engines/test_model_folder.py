import json

import numpy as np
import pytest

from mammoreader.engines.bac.card import BacCard
from mammoreader.engines.classify.card import ClassifierCard
from mammoreader.engines.model_folder import (
    BackboneCard,
    ModelCard,
    open_folder,
    shared_model,
    write_model,
)
from mammoreader.engines.synthesis.card import GeneratorCard
from mammoreader.engines.text.networks import TextCard
from mammoreader.errors import UserError
from mammoreader.locations import shipped_model

MODELS = shipped_model("")
SHIPPED = sorted(card.parent for card in MODELS.rglob("card.json"))


class CountingCard(ModelCard, tag="counting"):
    pass


@pytest.fixture
def model(tmp_path):
    card = CountingCard(command=None, seed=None, limits=[])
    return write_model(tmp_path / "model", card, {"weights": {"a": np.arange(6).reshape(2, 3).T}})


def test_arrays_come_back_whatever_their_layout(model):
    assert open_folder(model.path, CountingCard).arrays()["a"].tolist() == [[0, 3], [1, 4], [2, 5]]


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
        open_folder(tmp_path, CountingCard)
    with pytest.raises(UserError, match="a model for counting, and this job needs synthesis"):
        open_folder(model.path, GeneratorCard)
    (model.path / "card.json").write_text(json.dumps(model.as_written | {"format": 99}))
    with pytest.raises(UserError, match="newer"):
        open_folder(model.path, CountingCard)
    (model.path / "card.json").write_text("[]")
    with pytest.raises(UserError, match="not a readable model card"):
        open_folder(model.path, CountingCard)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_every_shipped_model_is_whole_and_says_what_it_learnt_from(path):
    card = json.loads((path / "card.json").read_text(encoding="utf-8"))
    kinds = (BackboneCard, BacCard, ClassifierCard, GeneratorCard, TextCard)
    (kind,) = (kind for kind in kinds if kind.__struct_config__.tag == card["task"])
    model = open_folder(path, kind)
    assert {"task", "input", "training_data", "results", "command", "seed", "limits"} <= set(card)
    assert card["training_data"]
    assert card["limits"]
    for name in card["files"]:
        assert model.arrays(name.removesuffix(".safetensors"))


def test_the_shipped_models_fit_their_budget():
    assert 0 < sum(file.stat().st_size for file in MODELS.rglob("*") if file.is_file()) < 80e6


def test_a_field_of_the_wrong_type_is_named(model):
    (model.path / "card.json").write_text(json.dumps(model.as_written | {"seed": "one"}))
    with pytest.raises(UserError, match=r"not a readable model card .*seed"):
        open_folder(model.path, CountingCard)


def test_a_note_that_a_user_added_outlives_an_amendment(model):
    (model.path / "card.json").write_text(json.dumps(model.as_written | {"note": "mine"}))
    amended = open_folder(model.path, CountingCard).amended(seed=3)
    assert (amended.card.seed, amended.as_written["note"]) == (3, "mine")


def test_a_model_is_shared_until_its_card_changes(model):
    def make(folder):
        return [folder.card.seed]

    assert shared_model(make, model) is shared_model(make, open_folder(model.path, CountingCard))
    assert shared_model(make, model.amended(seed=3)) == [3]
