"""What the card of a calcification model says."""

import math
from typing import Any, Literal

import msgspec

from mammoreader.engines.model_folder import ModelCard


class Architecture(msgspec.Struct, frozen=True):
    k: int = 2
    widths: tuple[int, ...] = (16, 32, 64, 96)

    @property
    def multiple(self) -> int:
        """The number that the sides of an input must be divisible by."""
        return 1 << (len(self.widths) + self.k - 1)


class SegmentRule(msgspec.Struct, frozen=True, omit_defaults=True):
    """A segment is kept if its evidence, or its MSVM score on `features`, is above the limit.

    In a breast where one is kept, others need only `companion_mm2`. One that is not kept is still
    shown, as doubtful, if its evidence is above `doubtful_mm2`.
    """

    score: Literal["evidence", "msvm"]
    evidence_mm2: float
    companion_mm2: float = math.inf
    doubtful_mm2: float = math.inf
    decision_value: float = 0.0
    features: list[str] = []


class BacCard(ModelCard, frozen=True, kw_only=True, tag="arterial calcification"):
    """The fields after `rule` are for people; nothing acts on them."""

    summary: str
    network: Architecture
    rule: SegmentRule
    input: dict[str, Any]
    training_data: dict[str, Any]
    training: dict[str, Any]
    results: dict[str, Any]
