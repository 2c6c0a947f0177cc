"""A model on disk: card.json beside safetensors files. Reading one needs no torch."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt
from safetensors.numpy import load, save

from mammoreader.errors import UserError
from mammoreader.outputs import new_file

if TYPE_CHECKING:
    from torch import nn

FORMAT = 1
CARD = "card.json"
REQUIRED_FIELDS = ("task", "input", "training_data", "results", "command", "seed", "limits")

Arrays = Mapping[str, npt.NDArray[Any]]


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    card: dict[str, Any]

    def arrays(self, name: str = "weights") -> dict[str, npt.NDArray[Any]]:
        """The contents of `<name>.safetensors`, checked against the hash on the card."""
        file = self.path / f"{name}.safetensors"
        if not file.is_file():
            raise UserError(f"{file} is missing. Copy the whole model folder again.")
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.card["files"].get(file.name):
            raise UserError(f"{file} does not match its card. Copy the whole model folder again.")
        return load(content)

    def load_into(self, network: "nn.Module", name: str = "weights") -> None:
        import torch

        network.load_state_dict({key: torch.tensor(a) for key, a in self.arrays(name).items()})


def weights_of(network: "nn.Module", half: bool = True) -> dict[str, npt.NDArray[Any]]:
    """A network's state as arrays for `write_model`, by default at half precision."""
    state = {key: value.cpu().numpy() for key, value in network.state_dict().items()}
    return {
        key: array.astype(np.float16) if half and _fits_half(array) else array
        for key, array in state.items()
    }


def _fits_half(array: npt.NDArray[Any]) -> bool:
    # Vectors are tiny, and batch-norm variances among them can leave half precision's range.
    return array.dtype == np.float32 and array.ndim > 1


def write_model(path: Path, card: Mapping[str, Any], files: Mapping[str, Arrays]) -> ModelFolder:
    """Write `<name>.safetensors` for each entry of `files`, then the card with their hashes."""
    missing = [name for name in REQUIRED_FIELDS if name not in card]
    if missing:
        raise ValueError(f"the model card lacks {', '.join(missing)}")
    hashes = {}
    for name, arrays in files.items():
        content = save({key: np.asarray(array, order="C") for key, array in arrays.items()})
        with new_file(path / f"{name}.safetensors", force=True) as scratch:
            scratch.write_bytes(content)
        hashes[f"{name}.safetensors"] = hashlib.sha256(content).hexdigest()
    return write_card(path, {"format": FORMAT, **card, "files": hashes})


def write_card(path: Path, card: Mapping[str, Any]) -> ModelFolder:
    """Replace the card alone, as when results are added to a model that is already written."""
    text = json.dumps(card, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    with new_file(path / CARD, force=True) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return ModelFolder(path, json.loads(text))


def open_model(path: str | Path, task: str) -> ModelFolder:
    path = Path(path)
    if not (path / CARD).is_file():
        raise UserError(f"{path} is not a model folder: it has no {CARD}.")
    try:
        card = json.loads((path / CARD).read_text(encoding="utf-8-sig"))
        newer, stored_task, _ = card["format"] > FORMAT, card["task"], card["files"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path / CARD} is not a readable model card ({error}).") from error
    if newer:
        raise UserError(f"{path} was made by a newer mammoreader. Upgrade to open it.")
    if stored_task != task:
        raise UserError(f"{path} holds a model for {stored_task}, and this job needs {task}.")
    return ModelFolder(path, card)
