"""A trained classifier of any method: its score, its steps, and when it declines to answer."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.engines.breast_view import BreastView, breast_view
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.evaluation import Result, measure_source, why_unproven
from mammoreader.engines.classify.method import Steps
from mammoreader.engines.classify.methods import method_named
from mammoreader.engines.classify.stored_weights import unpack_into
from mammoreader.engines.familiarity import Familiarity
from mammoreader.engines.fingerprints import fingerprint, near_copies
from mammoreader.engines.model_folder import CARD, open_model
from mammoreader.engines.runtime import Floats, Predictor, load_predictor
from mammoreader.errors import UserError
from mammoreader.imaging.annotations import (
    HeatMap,
)
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.locations import shipped_model
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from torch import nn

TASK = "classification"
SHIPPED = ("malignancy", "cheat-sheet", "double-distilled", "shallow-dcnn", "sae")


@dataclass(frozen=True)
class Opinion:
    """A score in 0..1, or None and the reason. A score has a reason only if it is unproven."""

    score: float | None
    reason: str | None = None
    steps: Steps = field(default_factory=Steps)


class Classifier:
    """Safe to call from several threads. `threads` of 0 gives each image every core."""

    def __init__(self, path: str | Path, threads: int = 0) -> None:
        self.folder = open_model(path, TASK)
        card = self.folder.card
        self.name: str = card["name"]
        self.target: str = card["target"]
        self.method = method_named(card["method"])
        self.settings = card["settings"]
        self.test_results: Sequence[Result] = card["results"].get("test", [])
        self.why_unproven = why_unproven(self.test_results)
        self.familiarity = Familiarity(**self.folder.arrays("familiarity"))
        self.folder.arrays()  # A missing or damaged file is named before any image is read.
        self._threads = threads
        self._idle: list[Predictor] = []
        self._loading = threading.Lock()

    def examine(
        self, mammogram: Mammogram, unproven: bool = False, explain: bool = True
    ) -> Opinion:
        """`unproven` gives a score even if the model has not been shown to beat chance."""
        if mammogram.unsuitable:
            return Opinion(None, mammogram.unsuitable)
        view = breast_view(display_bytes(mammogram))
        objection = self.familiarity.objection(view)
        reason = objection or self.why_unproven
        if objection or (self.why_unproven and not unproven):
            # A heat map is the model's opinion too, but the papers' steps are plain image
            # processing, and hold for any mammogram.
            if not explain or (objection and any_mammogram().objection(view)):
                return Opinion(None, reason)
            steps = self.method.steps(view, self.settings, self.outputs(view))
            return Opinion(None, reason, Steps() if steps.peak else steps)
        outputs = self.outputs(view)
        score = self.score(outputs)
        steps = self.method.steps(view, self.settings, outputs) if explain else Steps()
        # The likeliest place in a breast that looks clear should not look like an alarm.
        findings = [
            replace(each, opacity=0.1 + 0.5 * score) if isinstance(each, HeatMap) else each
            for each in steps.findings
        ]
        return Opinion(score, reason, replace(steps, findings=findings))

    def outputs(self, view: BreastView) -> list[Floats]:
        """One image at a time, so that a score never depends on its neighbours in a batch."""
        inputs = self.method.inputs(view, self.settings)[None]
        with self._loading:
            predict = self._idle.pop() if self._idle else self._load_predictor(inputs.shape)
        outputs = [output[0] for output in predict(inputs)]
        self._idle.append(predict)
        return outputs

    def score(self, outputs: Sequence[Floats]) -> float:
        line = self.folder.card["calibration"]
        return (1 + math.tanh((line["slope"] * float(outputs[0]) + line["intercept"]) / 2)) / 2

    def measure(self, cases: Sequence[Case], progress: Progress = silent) -> list[Result]:
        """One result a source. Every case is scored, even one that `examine` would decline."""

        def read(case: Case) -> tuple[float, bool | None, bool]:
            outputs = self.outputs(case.view)
            hit = None
            if case.lesion is not None and len(outputs) > 1:
                peak = self.method.steps(case.view, self.settings, outputs).peak
                hit = bool(case.lesion[peak] > 127)
            return self.score(outputs), hit, self.familiarity.objection(case.view) is not None

        readings = dict(zip(cases, in_parallel(read, cases, "Measuring", progress), strict=True))
        results: list[Result] = []
        for source in dict.fromkeys(case.source for case in cases):
            own = [case for case in cases if case.source == source]
            scores, hits, declined = zip(*(readings[case] for case in own), strict=True)
            result = measure_source(own, np.array(scores), hits)
            results.append({**result, "unfamiliar_images": sum(declined)})
        return results

    def has_seen(self, views: Sequence[BreastView]) -> list[bool]:
        """Whether each was used in training or calibration, in any format or size."""
        known = self.folder.arrays("memory")["fingerprints"]
        return list(map(bool, near_copies(fingerprint([view.pixels for view in views]), known)))

    def network(self) -> "nn.Module":
        network = self.method.build(self.settings)
        unpack_into(network, self.folder.arrays())
        return network.eval()

    def _load_predictor(self, shape: Sequence[int]) -> Predictor:
        weights = self.folder.path / "weights.safetensors"
        return load_predictor(weights, self.network, [shape], threads=self._threads)


@cache
def any_mammogram() -> Familiarity:
    """The range of the shipped model, which has seen both film and digital images."""
    return Familiarity(**open_model(shipped_model("malignancy"), TASK).arrays("familiarity"))


def open_classifier(model: str | Path | None = None, threads: int = 0) -> Classifier:
    """A shipped model by name, or a model folder. It is loaded once, unless it changes."""
    if model is None or (isinstance(model, str) and model in SHIPPED and not Path(model).exists()):
        model = shipped_model(model or SHIPPED[0])
    card = Path(model).resolve() / CARD
    if not card.is_file():
        raise UserError(
            f"{model} is neither a model folder nor a shipped model ({', '.join(SHIPPED)})."
        )
    return _loaded(card.parent, card.stat().st_mtime_ns, threads)


@lru_cache(maxsize=6)
def _loaded(folder: Path, version: int, threads: int) -> Classifier:
    return Classifier(folder, threads)
