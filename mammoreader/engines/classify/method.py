"""The one interface behind which every classifier is trained, run and explained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from mammoreader.engines.breast_view import BreastView
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.runtime import Floats
from mammoreader.imaging.annotations import (
    Drawable,
)
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from torch import nn

Settings = Mapping[str, Any]
"""What a method learns besides weights. It is kept on the card, so it must suit JSON."""

BREAST, MUSCLE, REGION, TUMOUR = "#56b4e9", "#cc79a7", "#f0e442", "#ff7043"


@dataclass(frozen=True)
class Options:
    """`epochs` of None is the method's own number. `workspace` keeps what a resumed run needs."""

    seed: int = 0
    epochs: int | None = None
    weights: Path | None = None
    workspace: Path | None = None

    def checkpoint(self, name: str) -> Path | None:
        return self.workspace / f"{name}.safetensors" if self.workspace else None


@dataclass(frozen=True)
class Steps:
    """How a method came to its score. `peak` is its hottest (row, column) in the view."""

    findings: Sequence[Drawable] = ()
    features: Mapping[str, float] = field(default_factory=dict)
    peak: tuple[int, int] | None = None


class Method(Protocol):
    """Only `fit` and `build` may import torch.

    The network takes a batch of `inputs`. Its first output is one log-odds an image.
    """

    @property
    def title(self) -> str: ...

    @property
    def target(self) -> str:
        """What its paper detects: "malignant", or "abnormal" for anything but normal."""

    def fit(
        self,
        training: Sequence[Case],
        validation: Sequence[Case],
        options: Options,
        progress: Progress,
    ) -> tuple[Settings, "nn.Module"]: ...

    def build(self, settings: Settings) -> "nn.Module":
        """The network, to load weights into."""

    def inputs(self, view: BreastView, settings: Settings) -> Floats: ...

    def steps(self, view: BreastView, settings: Settings, outputs: Sequence[Floats]) -> Steps: ...


def anatomy(view: BreastView) -> list[Drawable]:
    return [
        *view.outlines(view.inside, "breast", BREAST),
        *view.outlines(view.muscle, "pectoral muscle", MUSCLE),
    ]
