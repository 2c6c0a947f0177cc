"""Choosing, on patients held out of training, the rule by which segments are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from mammoreader.engines.bac.candidates import FEATURES, find_candidates, machine_scores
from mammoreader.engines.bac.contrast import OUTPUT_MM, local_contrast
from mammoreader.engines.bac.cosine_kernel import Matrix
from mammoreader.engines.bac.ewpa import EWPA
from mammoreader.engines.bac.msvm import MSVM
from mammoreader.engines.bac.patches import Tissue, crop, labels_at
from mammoreader.engines.bac.probability import Maps, probability_maps, sigmoid, tiled_logits
from mammoreader.engines.bac.simulator import CALCIFIED, CLEAR, Labels, lay_in
from mammoreader.engines.runtime import Predictor
from mammoreader.progress import Progress, tracked

FALSE_IMAGES = 0.05
"""The share of held-out images that may show a false segment."""

_SURE, _COMPANION = 4.0, 2.0
"""Times the evidence from which a vessel is shown. Resampling can treble a weak mark's."""

LEAST_IMAGES = 20
_SCENES_AN_IMAGE = 5
_SCENE = 320
_WORTHWHILE_GAIN = 0.02
_REACH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))  # 1 mm on the output grid.


@dataclass(frozen=True)
class Trial:
    """Every segment proposed on the held-out images and on scenes simulated in them."""

    features: Matrix
    evidence: Matrix
    image: NDArray[np.intp]
    simulated: NDArray[np.bool_]
    false_mm2: Matrix
    found_mm2: Matrix
    """The labelled area that lies within a millimetre of the segment."""


@dataclass(frozen=True)
class Calibration:
    rule: dict[str, Any]
    machine: dict[str, NDArray[Any]] | None
    results: dict[str, Any]


def calibrate(
    tissues: Sequence[Tissue],
    predict: Predictor,
    multiple: int,
    usual_threshold: float,
    seed: int,
    progress: Progress,
) -> Calibration:
    """Set the threshold, and adopt EWPA and MSVM if they find more at the same false rate.

    With too few images to set a threshold by, `usual_threshold` stands and is only measured.
    """
    # Images whose truth is known only where calcified can show no false segment: they go last.
    tissues = sorted(tissues, key=lambda tissue: not len(tissue.anywhere))
    images = sum(len(tissue.anywhere) > 0 for tissue in tissues)
    if not images:
        return Calibration(_evidence_rule(usual_threshold), None, {})
    trial, labelled = _trial(tissues, predict, multiple, np.random.default_rng(seed), progress)
    enough = images >= LEAST_IMAGES
    threshold = _threshold(trial, trial.evidence, images) if enough else usual_threshold
    plain = _performance(trial, trial.evidence > threshold, labelled, images)
    results = {"images": len(tissues), "by evidence": plain}
    sure = trial.evidence > _SURE * threshold
    results["sure by itself"] = _performance(trial, sure, labelled, images)
    by_evidence = Calibration(_evidence_rule(threshold), None, results)
    patients = np.unique([tissue.patient for tissue in tissues], return_inverse=True)[1]
    groups, true = patients[trial.image], trial.found_mm2 > 0
    if not enough or min(len(set(groups[true])), len(set(groups[~true]))) < 10:
        return by_evidence

    scores = np.empty(len(true))
    folds = list(GroupKFold(4).split(trial.features, true, groups))
    for train, test in tracked(folds, "Trying the segment filter", progress):
        machine = _fit_machine(trial.features[train], true[train], groups[train], seed)
        scores[test] = machine_scores(machine, trial.features[test])
    threshold = _threshold(trial, scores, images)
    filtered = _performance(trial, scores > threshold, labelled, images)
    results["by msvm"] = filtered
    shares = [name for name in plain if name.endswith("found")]
    gains = [filtered[name] - plain[name] for name in shares]
    if min(gains) < 0 or max(gains) < _WORTHWHILE_GAIN:
        return by_evidence
    machine = _fit_machine(trial.features, true, groups, seed)
    chosen = [FEATURES[index] for index in np.flatnonzero(machine["chosen"])]
    rule = by_evidence.rule | {"score": "msvm", "decision_value": threshold, "features": chosen}
    return Calibration(rule, machine, results)


def _evidence_rule(shown_from: float) -> dict[str, Any]:
    return {
        "score": "evidence",
        "evidence_mm2": _SURE * shown_from,
        "companion_mm2": _COMPANION * shown_from,
        "doubtful_mm2": shown_from,
    }


def _trial(
    tissues: Sequence[Tissue], predict: Predictor, multiple: int, rng: Generator, progress: Progress
) -> tuple[Trial, dict[bool, float]]:
    """The trial, and the area labelled as calcified in its real and its simulated part."""
    parts, labelled = [], {False: 0.0, True: 0.0}
    for index, tissue in enumerate(tracked(tissues, "Checking on held-out patients", progress)):
        spacing = (tissue.spacing_mm, tissue.spacing_mm)
        whole = probability_maps(tissue.display.astype(np.float32), spacing, predict, multiple)
        cases = [(whole, tissue.labels, False)]
        for place in rng.permutation(tissue.anywhere)[:_SCENES_AN_IMAGE]:
            scene = lay_in(rng, crop(rng, tissue, place, _SCENE), arteries=1, look_alikes=0)
            contrast = local_contrast(scene.display)
            maps = Maps(sigmoid(tiled_logits(contrast, predict, multiple)), contrast)
            cases.append((maps, scene.labels, True))
        for maps, fine_labels, simulated in cases:
            labels = labels_at(fine_labels, maps.probability.shape)
            labelled[simulated] += float((labels == CALCIFIED).sum()) * OUTPUT_MM**2
            parts.append(_judge(maps, labels, index, simulated))
    columns = [np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Trial)]
    return Trial(*columns), labelled


def _judge(maps: Maps, labels: Labels, image: int, simulated: bool) -> Trial:
    candidates = find_candidates(maps)
    count = len(candidates.segments)
    owners = np.zeros(labels.shape, np.uint16)
    for number, segment in enumerate(candidates.segments, 1):
        owners[segment.box][segment.pixels] = number
    near = cv2.dilate(owners, _REACH).astype(np.intp)
    found = np.bincount(near[labels == CALCIFIED], minlength=count + 1)[1:] * OUTPUT_MM**2
    excused = np.bincount(near[labels != CLEAR], minlength=count + 1)[1:] > 0
    false = np.array([segment.area_mm2 for segment in candidates.segments]) * ~excused
    judged = (found > 0) | ~excused
    return Trial(
        candidates.features()[judged],
        candidates.evidence[judged],
        np.full(judged.sum(), image),
        np.full(judged.sum(), simulated),
        false[judged],
        found[judged].astype(float),
    )


def _threshold(trial: Trial, scores: Matrix, images: int) -> float:
    false = (trial.false_mm2 > 0) & ~trial.simulated
    worst = np.full(images, scores.min(initial=0))
    false &= trial.image < images
    np.maximum.at(worst, trial.image[false], scores[false])
    return float(np.quantile(worst, 1 - FALSE_IMAGES, method="higher"))


def _performance(
    trial: Trial, kept: NDArray[np.bool_], labelled: dict[bool, float], images: int
) -> dict[str, float]:
    real = kept & ~trial.simulated
    false = np.bincount(trial.image[real], trial.false_mm2[real], images)[:images]
    figures = {
        "images with a false segment": float((false > 0).mean()),
        "mean false area (mm2)": float(false.mean()),
    }
    for simulated, name in ((False, "labelled"), (True, "simulated")):
        if labelled[simulated]:
            found = trial.found_mm2[kept & (trial.simulated == simulated)].sum()
            figures[f"share of {name} calcification found"] = float(found / labelled[simulated])
    return {name: round(value, 3) for name, value in figures.items()}


def _fit_machine(
    features: Matrix, true: NDArray[np.bool_], patients: NDArray[np.intp], seed: int
) -> dict[str, NDArray[Any]]:
    chosen = EWPA(budget=150, random_state=seed).fit(features, true, patients).get_support()
    machine = MSVM(C=3, subset_size=250, margin=1, balanced=True, random_state=seed)
    machine.fit(features[:, chosen], true)
    return {
        "chosen": chosen,
        "mean": machine.mean_,
        "scale": machine.scale_,
        "vectors": machine.support_vectors_,
        "weights": machine.dual_coef_[:, 0],
        "intercept": machine.intercept_,
    }
