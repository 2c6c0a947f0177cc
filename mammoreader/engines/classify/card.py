"""What the card of a classifier says."""

from typing import Any

import msgspec

from mammoreader.engines.classify.evaluation import SourceResult
from mammoreader.engines.classify.method import MethodSettings
from mammoreader.engines.model_folder import ModelCard


class ClassifierInput(msgspec.Struct, frozen=True, rename={"origin": "from"}):
    shape: tuple[int, ...]
    origin: str = "the default display of a whole view, cropped to the breast"
    range: tuple[int, int] = (0, 255)
    spacing_mm: None = None


class PlattLine(msgspec.Struct, frozen=True):
    """From the network's log-odds to those of the score."""

    slope: float = 1.0
    intercept: float = 0.0


class ClassifierResults(msgspec.Struct, frozen=True, omit_defaults=True):
    test_scorings: int
    validation: list[SourceResult] = []
    test: list[SourceResult] = []


class ClassifierCard(ModelCard, frozen=True, kw_only=True, tag="classification"):
    name: str
    method: str
    target: str
    training_data: list[dict[str, Any]]
    split: str
    input: ClassifierInput
    settings: MethodSettings
    calibration: PlattLine = PlattLine()
    region_threshold: float = 0.0
    """A region is shown if the log-odds that it is a lesion are above this."""
    fingerprints: str = "memory.safetensors"
    results: ClassifierResults = ClassifierResults(0)
