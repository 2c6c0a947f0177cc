"""The first six blocks of DINOv2-small (Oquab et al., 2023), for grey images of one size.

They are never changed here, only adapted by low-rank additions. Later blocks know more of everyday
objects and less of masses.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.weights import load_weights, read_weights
from mammoreader.errors import UserError
from mammoreader.locations import shipped_model

WIDTH, _HEADS, PATCH, _BLOCKS = 384, 6, 14, 6
_TAPPED = (3, 5)
GRID = (28, 16)
"""The patches of a classifier's canvas, for which the positions are stored."""
CHANNELS = WIDTH * len(_TAPPED)


class Adapter(nn.Module):
    """A low-rank addition to a frozen linear layer (Hu et al., 2021)."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, rank, bias=False)
        self.up = nn.Linear(rank, layer.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, layer: nn.Linear, tokens: Tensor) -> Tensor:
        if self.training:  # Kept apart, the frozen weights need no gradient.
            return layer(tokens) + self.up(self.down(tokens))  # type: ignore[no-any-return]
        return functional.linear(tokens, self.added_to(layer), layer.bias)

    def added_to(self, layer: nn.Linear) -> Tensor:
        return layer.weight + self.up.weight @ self.down.weight


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor, adapters: nn.ModuleDict | None = None) -> Tensor:
        def through(name: str, values: Tensor) -> Tensor:
            layer = self.get_submodule(name)
            return adapters[name](layer, values) if adapters else layer(values)  # type: ignore[no-any-return]

        heads = torch.unflatten(through("qkv", self.norm1(tokens)), 2, (3, _HEADS, WIDTH // _HEADS))
        attended = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4))
        tokens = tokens + through("mix", attended.transpose(1, 2).flatten(2))
        return tokens + through("fc2", functional.gelu(through("fc1", self.norm2(tokens))))


class Transformer(nn.Module):
    """Gives a map of `CHANNELS` features on `GRID`."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(1, WIDTH, PATCH, PATCH)
        self.positions = nn.Parameter(torch.zeros(1 + GRID[0] * GRID[1], WIDTH))
        self.blocks = nn.ModuleList(_Block() for _ in range(_BLOCKS))
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        features = self.features(images, self.positions)
        return features.reshape(-1, *GRID, CHANNELS).permute(0, 3, 1, 2)

    def features(
        self, images: Tensor, positions: Tensor, adapters: nn.ModuleList | None = None
    ) -> Tensor:
        """A row of `CHANNELS` for each patch, of images of the size that `positions` is for."""
        patches = self.patches((images - 0.45) / 0.225).flatten(2).transpose(1, 2)
        tokens = functional.pad(patches, (0, 0, 1, 0)) + positions
        tapped = []
        for index, block in enumerate(self.blocks):
            tokens = block(tokens, adapters[index] if adapters else None)
            if index in _TAPPED:
                tapped.append(functional.layer_norm(tokens[:, 1:], (WIDTH,)))
        return torch.cat(tapped, 2)

    def positions_for(self, side: int) -> Tensor:
        """For a square of `side` patches."""
        grid = self.positions[1:].T.reshape(1, WIDTH, *GRID)
        square = functional.interpolate(grid, (side, side), mode="bicubic")[0].flatten(1).T
        return torch.cat([self.positions[:1], square])

    def absorb(self, adapters: nn.ModuleList) -> None:
        """Make the adapters' additions part of its own weights."""
        for name, adapter in adapters.named_modules():
            if isinstance(adapter, Adapter):
                layer = cast(nn.Linear, self.blocks.get_submodule(name))
                layer.weight.data = adapter.added_to(layer).detach()

    def new_adapters(self, rank: int) -> nn.ModuleList:
        return nn.ModuleList(
            nn.ModuleDict(
                {
                    name: Adapter(layer, rank)
                    for name, layer in block.named_children()
                    if isinstance(layer, nn.Linear)
                }
            )
            for block in self.blocks
        )


def shipped_transformer() -> Transformer:
    """The published weights, which the shipped classifier holds apart from its adapters."""
    transformer = Transformer()
    arrays = load_file(shipped_model("malignancy") / "weights.safetensors")
    load_weights(transformer, arrays, "transformer.")
    return transformer


def from_published(path: Path) -> Transformer:
    """From `model.safetensors` of facebook/dinov2-small."""
    transformer = Transformer()
    try:
        transformer.load_state_dict(_renamed(read_weights(path)))
    except (KeyError, RuntimeError) as error:
        raise UserError(f"{path} does not hold the weights of facebook/dinov2-small.") from error
    return transformer


def _renamed(published: Mapping[str, Tensor]) -> dict[str, Tensor]:
    positions = published["embeddings.position_embeddings"][0]
    side = round(np.sqrt(len(positions) - 1))
    square = positions[1:].T.reshape(1, WIDTH, side, side)
    grid = functional.interpolate(square, GRID, mode="bicubic")[0].flatten(1).T
    projection = "embeddings.patch_embeddings.projection"
    state = {
        "positions": torch.cat([published["embeddings.cls_token"][0] + positions[:1], grid]),
        # Rounded now, so that processors with and without bfloat16 see the same filters.
        "patches.weight": published[f"{projection}.weight"].sum(1, keepdim=True).bfloat16(),
        "patches.bias": published[f"{projection}.bias"],
    }
    for index in range(_BLOCKS):
        prefix = f"encoder.layer.{index}."
        block = {key.removeprefix(prefix): w for key, w in published.items() if prefix in key}
        for kind, shape in (("weight", (-1, 1)), ("bias", (-1,))):
            scale1, scale2 = (block[f"layer_scale{n}.lambda1"].view(shape) for n in (1, 2))
            qkv = [
                block[f"attention.attention.{part}.{kind}"] for part in ("query", "key", "value")
            ]
            layers = {
                "norm1": block[f"norm1.{kind}"],
                "norm2": block[f"norm2.{kind}"],
                "qkv": torch.cat(qkv),
                "mix": block[f"attention.output.dense.{kind}"] * scale1,
                "fc1": block[f"mlp.fc1.{kind}"],
                "fc2": block[f"mlp.fc2.{kind}"] * scale2,
            }
            state |= {f"blocks.{index}.{name}.{kind}": w for name, w in layers.items()}
    return state
