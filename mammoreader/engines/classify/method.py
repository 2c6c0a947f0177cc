"""The one interface behind which every classifier is trained, run and explained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import msgspec

from mammoreader.engines.breast_view import WORKING_SIZE, BreastView
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.runtime import Floats
from mammoreader.engines.training_run import TrainingRun
from mammoreader.imaging.annotations import Drawable
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from torch import nn

BREAST, MUSCLE, REGION, TUMOUR = "#56b4e9", "#cc79a7", "#f0e442", "#ff7043"


class MethodSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a method learns or chooses besides weights. Each sets only its own."""

    started_from: str | None = None
    genes: tuple[float, ...] = ()
    frames: bool = False
    features: tuple[str, ...] = ()
    means: tuple[float, ...] = ()
    deviations: tuple[float, ...] = ()


@dataclass(frozen=True)
class FitOptions:
    """`epochs` of None is the method's own number. `run` keeps what a resumed run needs."""

    seed: int = 0
    epochs: int | None = None
    weights: Path | None = None
    run: TrainingRun | None = None

    def checkpoint(self, name: str) -> Path | None:
        return self.run.checkpoint(name) if self.run else None


@dataclass(frozen=True)
class Explanation:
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
        options: FitOptions,
        progress: Progress,
    ) -> tuple[MethodSettings, "nn.Module"]: ...

    def build(self, settings: MethodSettings) -> "nn.Module":
        """The network, to load weights into."""

    def inputs(self, view: BreastView, settings: MethodSettings) -> Floats: ...

    def steps(
        self, view: BreastView, settings: MethodSettings, outputs: Sequence[Floats]
    ) -> Explanation: ...


@dataclass(frozen=True, eq=False)
class Candidate:
    """A place in a view that may be a lesion. `peak` is its (row, column)."""

    peak: tuple[int, int]
    extent: BooleanImage
    evidence: float
    """The log-odds that it is a lesion of any kind."""
    log_odds: float
    """That it is a lesion, and of the class that the model detects."""


@runtime_checkable
class FindsRegions(Protocol):
    """A method that also outlines lesions, on a view with up to `detail` pixels a side."""

    @property
    def detail(self) -> int: ...

    def candidates(self, view: BreastView, outputs: Sequence[Floats]) -> list[Candidate]: ...

    def quickened(self, network: "nn.Module") -> "nn.Module":
        """Its loaded network, changed so that it scores faster."""


def view_size(method: Method) -> int:
    return method.detail if isinstance(method, FindsRegions) else WORKING_SIZE


def anatomy(view: BreastView) -> list[Drawable]:
    return [
        *view.outlines(view.inside, "breast", BREAST),
        *view.outlines(view.muscle, "pectoral muscle", MUSCLE),
    ]
