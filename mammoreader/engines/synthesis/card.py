"""What the card of a generator says."""

from typing import Any

import msgspec

from mammoreader.engines.model_folder import ModelCard


class GeneratorInput(msgspec.Struct, frozen=True):
    size: int
    patches: bool
    range: tuple[int, int] = (0, 255)
    spacing_mm: tuple[float, float] | None = None
    """The least and the most among the training images. Each sample has its own."""


class ConditionCount(msgspec.Struct, frozen=True):
    """How many training images had one condition."""

    label: str
    view: str
    technology: str
    source: str
    images: int


class GeneratorCard(ModelCard, frozen=True, kw_only=True, tag="synthesis"):
    name: str
    recipe: str
    input: GeneratorInput
    conditions: list[ConditionCount]
    training_data: list[dict[str, Any]]
    fingerprints: str = "memory.safetensors"
    fine_tuned_from: str | None
    steps: int
    results: dict[str, Any] = msgspec.field(default_factory=dict)
