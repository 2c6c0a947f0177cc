"""A classifier's weights on disk: half precision, and eight bits for the frozen transformer."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.model_folder import Arrays, weights_of

if TYPE_CHECKING:
    from torch import nn

FROZEN = "transformer."
_SCALE = ".row_scale"


def packed(network: "nn.Module") -> dict[str, NDArray[Any]]:
    arrays = weights_of(network)
    for key, weight in weights_of(network, half=False).items():
        if key.startswith(f"{FROZEN}blocks") and weight.ndim == 2:
            scale = np.maximum(np.abs(weight).max(axis=1, keepdims=True), 1e-20) / 127
            arrays[key], arrays[key + _SCALE] = np.rint(weight / scale).astype(np.int8), scale
    return arrays


def unpack_into(network: "nn.Module", arrays: Arrays, prefix: str = "") -> None:
    """Load the arrays whose names start with `prefix`."""
    import torch

    state = {
        key.removeprefix(prefix): torch.tensor(array * arrays.get(key + _SCALE, 1))
        for key, array in arrays.items()
        if key.startswith(prefix) and not key.endswith(_SCALE)
    }
    network.load_state_dict(state)
