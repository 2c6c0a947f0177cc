"""A network's weights as the arrays that a model folder stores, and back."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from mammoreader.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor, nn

Arrays = Mapping[str, NDArray[Any]]
_EIGHT_BIT = "transformer.blocks"  # It is never trained here, and is most of a classifier's size.
_SCALE = ".row_scale"


def weights_of(network: "nn.Module") -> Arrays:
    """Matrices at half precision, or in eight bits with a scale for each row."""
    arrays = {}
    for key, tensor in network.state_dict().items():
        array = tensor.cpu().numpy()
        if key.startswith(_EIGHT_BIT) and array.ndim == 2:
            scale = np.maximum(np.abs(array).max(axis=1, keepdims=True), 1e-20) / 127
            array, arrays[key + _SCALE] = np.rint(array / scale).astype(np.int8), scale
        # Vectors are tiny, and batch-norm variances among them can leave half precision's range.
        elif array.dtype == np.float32 and array.ndim > 1:
            array = array.astype(np.float16)
        arrays[key] = array
    return arrays


def load_weights(
    network: "nn.Module", arrays: Arrays, prefix: str = "", strict: bool = True
) -> "nn.Module":
    """Load the arrays whose names start with `prefix`. Unless `strict`, some may be lacking."""
    import torch

    state = {
        key.removeprefix(prefix): torch.tensor(array * arrays.get(key + _SCALE, 1))
        for key, array in arrays.items()
        if key.startswith(prefix) and not key.endswith(_SCALE)
    }
    network.load_state_dict(state, strict)
    return network


def read_weights(path: Path) -> dict[str, "Tensor"]:
    """Tensors only: nothing in the file is run."""
    import torch
    from safetensors.torch import load_file

    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, TypeError) as error:
        raise UserError(f"{path} is not a .safetensors or .pth file of weights.") from error
