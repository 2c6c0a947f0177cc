"""A model on disk: card.json beside safetensors files. Reading one needs no torch."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from safetensors.numpy import load, save

from mammoreader.engines.weights import Arrays
from mammoreader.errors import UserError
from mammoreader.outputs import write_file

FORMAT = 1
CARD = "card.json"
_KEPT_MODELS = 8
_models: OrderedDict[object, Any] = OrderedDict()
_loading = threading.Lock()


class ModelCard(msgspec.Struct, frozen=True, kw_only=True, tag_field="task"):
    """What every card says. Each kind of model adds its own fields, with its task as the tag.

    A card may hold further notes for people, which are kept.
    """

    format: int = FORMAT
    command: str | None
    seed: int | None
    limits: list[str]
    files: dict[str, str] = {}
    """The SHA-256 of each file, by its name."""


class BackboneCard(ModelCard, frozen=True, tag="features"):
    """The pretrained network that all engines take features from."""


Card = TypeVar("Card", bound=ModelCard)
Model = TypeVar("Model")


@dataclass(frozen=True)
class ModelFolder(Generic[Card]):
    path: Path
    card: Card
    as_written: dict[str, Any]
    """The whole card as plain values, which is how users are given it."""

    @property
    def weights_hash(self) -> str:
        return self.card.files["weights.safetensors"]

    def holds(self, name: str) -> bool:
        return f"{name}.safetensors" in self.card.files

    def arrays(self, name: str = "weights") -> dict[str, np.ndarray[Any, Any]]:
        return load(self.checked(name))

    def checked(self, name: str = "weights") -> bytes:
        """The contents of `<name>.safetensors`, if they match the hash on the card."""
        file = self.path / f"{name}.safetensors"
        if not file.is_file():
            raise UserError(f"{file} is missing. Copy the whole model folder again.")
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.card.files.get(file.name):
            raise UserError(f"{file} does not match its card. Copy the whole model folder again.")
        return content

    def amended(self, **changes: object) -> "ModelFolder[Card]":
        """Rewrite these fields of the card, as when results are added."""
        _write_card(self.path, self.as_written | msgspec.to_builtins(changes))
        return open_folder(self.path, type(self.card))


def write_model(path: Path, card: Card, files: Mapping[str, Arrays]) -> ModelFolder[Card]:
    """Write `<name>.safetensors` for each entry of `files`, then the card with their hashes."""
    hashes = {}
    for name, arrays in files.items():
        content = save({key: np.asarray(array, order="C") for key, array in arrays.items()})
        write_file(path / f"{name}.safetensors", content, force=True)
        hashes[f"{name}.safetensors"] = hashlib.sha256(content).hexdigest()
    _write_card(path, msgspec.to_builtins(card) | {"files": hashes})
    return open_folder(path, type(card))


def _write_card(path: Path, card: Mapping[str, Any]) -> None:
    text = json.dumps(card, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    write_file(path / CARD, text, force=True)


def open_folder(path: str | Path, kind: type[Card]) -> ModelFolder[Card]:
    path, task = Path(path), kind.__struct_config__.tag
    if not (path / CARD).is_file():
        raise UserError(f"{path} is not a model folder: it has no {CARD}.")
    try:
        written = json.loads((path / CARD).read_text(encoding="utf-8-sig"))
        if written["format"] > FORMAT:
            raise UserError(f"{path} was made by a newer mammoreader. Upgrade to open it.")
        if (found := written["task"]) != task:
            raise UserError(f"{path} holds a model for {found}, and this job needs {task}.")
        return ModelFolder(path, msgspec.convert(written, kind), written)
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise UserError(f"{path / CARD} is not a readable model card ({error}).") from error


def shared_model(make: Callable[..., Model], folder: ModelFolder[Any], *options: object) -> Model:
    """`make(folder, *options)`, shared by all callers for as long as the card stays the same."""
    key = (make, folder.path.resolve(), json.dumps(folder.as_written), options)
    with _loading:
        if key not in _models:
            folder.checked()  # A damaged file is named now, even if its conversion is at hand.
            _models[key] = make(replace(folder, path=folder.path.resolve()), *options)
        _models.move_to_end(key)
        if len(_models) > _KEPT_MODELS:
            _models.popitem(last=False)
        model: Model = _models[key]
    return model
