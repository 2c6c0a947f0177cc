"""A trained classifier of any method: its score, its steps, and when it declines to answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.engines.breast_view import BreastView, breast_view
from mammoreader.engines.classify.card import ClassifierCard, ClassifierResults
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.evaluation import SourceResult, measure_source, why_unproven
from mammoreader.engines.classify.method import Candidate, Explanation, FindsRegions, view_size
from mammoreader.engines.classify.methods import method_named
from mammoreader.engines.classify.region_results import measure_regions
from mammoreader.engines.familiarity import Familiarity
from mammoreader.engines.fingerprints import fingerprint, near_copies
from mammoreader.engines.model_folder import CARD, ModelFolder, open_folder, shared_model
from mammoreader.engines.runtime import Floats, load_predictor
from mammoreader.engines.weights import load_weights
from mammoreader.errors import UserError
from mammoreader.imaging.annotations import AMBER, Annotation, HeatMap
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.locations import shipped_model
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from torch import nn

SHIPPED = ("malignancy", "cheat-sheet", "double-distilled", "shallow-dcnn", "sae")


@dataclass(frozen=True)
class Opinion:
    """A score in 0..1, or None and the reason. A score has a reason only if it is unproven."""

    score: float | None
    reason: str | None = None
    steps: Explanation = field(default_factory=Explanation)
    regions: Sequence[Annotation] | None = None
    """Outlines with their scores, the highest first. None from a model that outlines nothing."""


class Classifier:
    """Safe to call from several threads. `threads` of 0 gives each image every core."""

    def __init__(self, folder: ModelFolder[ClassifierCard], threads: int = 0) -> None:
        self.folder, card = folder, folder.card
        self.name, self.target, self.settings = card.name, card.target, card.settings
        self.method = method_named(card.method)
        self.test_results = card.results.test
        self.why_unproven = why_unproven(self.test_results)
        self.familiarity = Familiarity(**folder.arrays("familiarity"))
        shapes = [(1, *card.input.shape)]
        self._predict = load_predictor(folder.weights_hash, self._quickest, shapes, threads=threads)

    def examine(
        self, mammogram: Mammogram, unproven: bool = False, explain: bool = True
    ) -> Opinion:
        """`unproven` gives a score even if the model has not been shown to beat chance."""
        if mammogram.unsuitable:
            return Opinion(None, mammogram.unsuitable)
        view = breast_view(display_bytes(mammogram), view_size(self.method))
        objection = self.familiarity.objection(view)
        reason = objection or self.why_unproven
        if objection or (self.why_unproven and not unproven):
            # A heat map is the model's opinion too, but the papers' steps are plain image
            # processing, and hold for any mammogram.
            if not explain or (objection and any_mammogram().objection(view)):
                return Opinion(None, reason)
            steps = self.method.steps(view, self.settings, self.outputs(view))
            return Opinion(None, reason, Explanation() if steps.peak else steps)
        outputs = self.outputs(view)
        score = self.score(outputs)
        steps = self.method.steps(view, self.settings, outputs) if explain else Explanation()
        if isinstance(self.method, FindsRegions):
            return Opinion(score, reason, steps, self._regions(view, outputs))
        # The likeliest place in a breast that looks clear should not look like an alarm.
        findings = [
            replace(each, opacity=0.1 + 0.5 * score) if isinstance(each, HeatMap) else each
            for each in steps.findings
        ]
        return Opinion(score, reason, replace(steps, findings=findings))

    def outputs(self, view: BreastView) -> list[Floats]:
        """One image at a time, so that a score never depends on its neighbours in a batch."""
        inputs = self.method.inputs(view, self.settings)[None]
        return [output[0] for output in self._predict(inputs)]

    def candidates(self, view: BreastView, outputs: Sequence[Floats]) -> list[Candidate]:
        method = self.method
        return method.candidates(view, outputs) if isinstance(method, FindsRegions) else []

    def _regions(self, view: BreastView, outputs: Sequence[Floats]) -> list[Annotation]:
        threshold = self.folder.card.region_threshold
        shown = [each for each in self.candidates(view, outputs) if each.evidence > threshold]
        return [
            replace(outline, score=self._calibrated(each.log_odds))
            for each in sorted(shown, key=lambda each: -each.log_odds)
            for outline in view.outlines(each.extent, "", AMBER)[:1]
        ]

    def score(self, outputs: Sequence[Floats]) -> float:
        return self._calibrated(float(outputs[0]))

    def _calibrated(self, log_odds: float) -> float:
        line = self.folder.card.calibration
        return (1 + math.tanh((line.slope * log_odds + line.intercept) / 2)) / 2

    def measure(self, cases: Sequence[Case], progress: Progress = silent) -> list[SourceResult]:
        """One result a source. Every case is scored, even one that `examine` would decline."""

        def read(case: Case) -> tuple[float, bool | None, bool, list[Candidate]]:
            outputs = self.outputs(case.view)
            hit = None
            if case.lesion is not None and len(outputs) > 1:
                peak = self.method.steps(case.view, self.settings, outputs).peak
                hit = bool(case.lesion[peak] > 127)
            declined = self.familiarity.objection(case.view) is not None
            return self.score(outputs), hit, declined, self.candidates(case.view, outputs)

        readings = dict(zip(cases, in_parallel(read, cases, "Measuring", progress), strict=True))
        results: list[SourceResult] = []
        for source in dict.fromkeys(case.source for case in cases):
            own = [case for case in cases if case.source == source]
            scores, hits, declined, found = zip(*(readings[case] for case in own), strict=True)
            threshold = self.folder.card.region_threshold
            regions = measure_regions(own, found, threshold) if any(found) else None
            results.append(measure_source(own, np.array(scores), hits, sum(declined), regions))
        return results

    def record_test(self, cases: Sequence[Case], progress: Progress) -> list[SourceResult]:
        """Measure it, make these the test results on its card, and count the scoring there."""
        earlier, results = self.folder.card.results, self.measure(cases, progress)
        recorded = ClassifierResults(earlier.test_scorings + 1, earlier.validation, results)
        self.folder.amended(results=recorded)
        return results

    def has_seen(self, views: Sequence[BreastView]) -> list[bool]:
        """Whether each was used in training or calibration, in any format or size."""
        known = self.folder.arrays("memory")["fingerprints"]
        return list(map(bool, near_copies(fingerprint([view.pixels for view in views]), known)))

    def patients_seen(self, cases: Sequence[Case]) -> set[str]:
        seen = self.has_seen([case.view for case in cases]) if cases else []
        return {case.patient for case, is_seen in zip(cases, seen, strict=True) if is_seen}

    def network(self) -> "nn.Module":
        return load_weights(self.method.build(self.settings), self.folder.arrays()).eval()

    def _quickest(self) -> "nn.Module":
        network, method = self.network(), self.method
        return method.quickened(network) if isinstance(method, FindsRegions) else network


@cache
def any_mammogram() -> Familiarity:
    """The range of the shipped model, which has seen both film and digital images."""
    folder = open_folder(shipped_model(SHIPPED[0]), ClassifierCard)
    return Familiarity(**folder.arrays("familiarity"))


def open_classifier(model: str | Path | None = None, threads: int = 0) -> Classifier:
    """A shipped model by name, or a model folder."""
    if model is None or (isinstance(model, str) and model in SHIPPED and not Path(model).exists()):
        model = shipped_model(model or SHIPPED[0])
    if not Path(model, CARD).is_file():
        raise UserError(
            f"{model} is neither a model folder nor a shipped model ({', '.join(SHIPPED)})."
        )
    return shared_model(Classifier, open_folder(model, ClassifierCard), threads)
