"""Shaikh et al. (2023): tables by feature count and hidden layers, and the segmentation's Dice."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mammoreader.engines.classify import double_distilled as method
from mammoreader.engines.classify.cases import Case, balancing_weights, hold_out_cases, truth_of
from mammoreader.engines.classify.evaluation import rates
from mammoreader.engines.classify.fitting import log_odds
from mammoreader.engines.classify.method import FitOptions
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.experiment_cases import (
    BY_PATIENT,
    PAPERS_WAY,
    Figures,
    Runs,
    list_images,
    open_trials,
    summary,
)
from mammoreader.papers.results import (
    Reproduction,
    ResultTable,
    mean_with_interval,
)
from mammoreader.parallel import in_parallel
from mammoreader.progress import silent
from mammoreader.report.style import GREY, save_figure, styled_figure

_RUNS = 10
_TRAINING, _TEST = 280, 80
_BY_FEATURES = {  # Table 1: accuracy with 280 and with 250 images
    29: (50.0, 50.5),
    20: (55.8, 56.2),
    19: (63.5, 79.0),
    16: (73.2, 75.8),
    14: (81.9, 82.5),
    12: (96.1, 96.5),
}
_BY_LAYERS = {1: (96, 89, 92, 95), 2: (82, 84, 87, 89), 3: (65, 71, 79, 84), 4: (62, 65, 72, 80)}
_MEASURES = ("accuracy", "precision", "sensitivity", "specificity", "auc")
NetworkPlan = tuple[int, int, int]
"""Features, training images and hidden layers."""
_DESIGNS = [
    *((features, images, 1) for features in _BY_FEATURES for images in (_TRAINING, 250)),
    *((12, _TRAINING, layers) for layers in (2, 3, 4)),
]


def run(experiment: Experiment) -> Reproduction:
    count, epochs, most = (1, 3, _TRAINING + _TEST) if experiment.quick else (_RUNS, None, None)
    images = list_images(experiment, "cbis-ddsm-mass-256")[:most]
    trials = open_trials(experiment, images, "malignant")
    segmenting = in_parallel(_measure, trials.cases, "Segmenting", experiment.progress)
    measurements = trials.journal.once("features", lambda: list(segmenting))
    measured = dict(zip(trials.cases, (each["features"] for each in measurements), strict=True))
    seeds = range(experiment.seed * _RUNS, experiment.seed * _RUNS + count)
    runs = trials.repeat(seeds, _DESIGNS, partial(_all_designs, measured, epochs))
    _plot(runs, experiment.out / "double-distilled.png")
    notes = [
        trials.description,
        f"{count} draws of {_TRAINING} training and {_TEST} test images (or as many as there are), "
        "in per cent, with 95% intervals over draws. The paper's protocol splits by image and "
        "clusters the test images with the rest.",
    ]
    tables = [_by_features(runs), _by_layers(runs), _segmentation(measurements)]
    return Reproduction("Double-distilled DNN", tables, notes)


def _measure(case: Case) -> Figures:
    features, tumour = method.measure(case.view)
    if case.lesion is None:
        return {"features": features, "dice": None}
    lesion = case.lesion > 127
    return {
        "features": features,
        "dice": 2 * (tumour & lesion).sum() / max(tumour.sum() + lesion.sum(), 1),
    }


def _all_designs(
    measured: Mapping[Case, method.TumourFeatures], epochs: int | None, protocol: str, seed: int
) -> list[Figures]:
    rng, options = np.random.default_rng(seed), FitOptions(seed, epochs)
    parts = hold_out_cases(list(measured), _TEST / (_TRAINING + _TEST), rng, protocol == BY_PATIENT)
    pool, test = ([part[index] for index in rng.permutation(len(part))] for part in parts)
    results: list[Figures] = []
    for features, images, layers in _DESIGNS:
        training, unseen = pool[:images], test[:_TEST]
        truth, weights = truth_of(training), balancing_weights(training)
        chosen = method.select_features([measured[c] for c in training], truth, weights, features)
        rows = np.stack([method.standardised(measured[c], chosen) for c in training + unseen])
        split = len(training)
        clustered = rows if protocol == PAPERS_WAY else rows[:split]
        clusters = method.named_by(method.ward_clusters(clustered), truth, weights)
        network = method.fit_dense(rows[:split], clusters[:split], layers, options, silent)
        scores = log_odds(network, rows)
        results.append(
            {
                "training": rates(clusters[:split], scores[:split]),
                "pathology": rates(truth_of(unseen), scores[split:]),
                "clusters": rates(clusters[split:], scores[split:])
                if protocol == PAPERS_WAY
                else {},
            }
        )
    return results


def _against(runs: Runs, protocol: str, design: NetworkPlan, labels: str) -> list[Figures]:
    return [result[labels] for result in runs[protocol, design]]


def _by_features(runs: Runs) -> ResultTable:
    columns = ((PAPERS_WAY, "training"), (PAPERS_WAY, "pathology"), (BY_PATIENT, "pathology"))
    rows = [
        (
            features,
            images,
            accuracy,
            *(
                summary(_against(runs, protocol, (features, images, 1), labels), "accuracy")[0]
                for protocol, labels in columns
            ),
        )
        for features, published in _BY_FEATURES.items()
        for images, accuracy in zip((_TRAINING, 250), published, strict=True)
    ]
    header = (
        *("features", "images", "published", "training, own clusters"),
        *("test, pathology", "test by patient, pathology"),
    )
    return ResultTable("by-features", "Accuracy by feature count (Table 1)", header, rows)


def _by_layers(runs: Runs) -> ResultTable:
    rows: list[Sequence[object]] = []
    for layers, published in _BY_LAYERS.items():
        rows.append((layers, "published", "not stated", *published, None))
        for protocol, labels in (
            (PAPERS_WAY, "clusters"),
            (PAPERS_WAY, "pathology"),
            (BY_PATIENT, "pathology"),
        ):
            results = _against(runs, protocol, (12, _TRAINING, layers), labels)
            rows.append((layers, protocol, labels, *summary(results, *_MEASURES)))
    majority = summary(_against(runs, BY_PATIENT, (12, _TRAINING, 1), "pathology"), "majority")
    rows.append(("majority", BY_PATIENT, "pathology", *majority, None, None, None, 50))
    header = ("hidden layers", "protocol", "against", *_MEASURES[:-1], "AUC")
    return ResultTable("by-layers", "Test results by hidden layers (Table 2)", header, rows)


def _segmentation(measurements: Sequence[Figures]) -> ResultTable:
    dice = np.array([entry["dice"] for entry in measurements if entry["dice"] is not None])
    cells = [mean_with_interval(values.tolist()) for values in (dice, dice > 0, dice > 0.5)]
    header = ("masks", "mean Dice", "touches the lesion", "Dice above 0.5")
    return ResultTable(
        "segmentation", "The tumour against the masks", header, [(len(dice), *cells)]
    )


def _plot(runs: Runs, path: Path) -> None:
    counts = list(_BY_FEATURES)

    def means(protocol: str, labels: str, measure: str = "accuracy") -> list[float]:
        designs = [_against(runs, protocol, (count, _TRAINING, 1), labels) for count in counts]
        return [100 * float(np.mean([result[measure] for result in each])) for each in designs]

    with styled_figure(6, 3.2) as figure:
        axes = figure.subplots()
        axes.plot(counts, [pair[0] for pair in _BY_FEATURES.values()], "k*", label="published")
        axes.plot(counts, means(BY_PATIENT, "pathology"), "o-", label="test by patient, pathology")
        axes.plot(counts, means(PAPERS_WAY, "training"), "o-", label="training, own clusters")
        axes.plot(
            counts, means(BY_PATIENT, "pathology", "majority"), "--", c=GREY, label="majority"
        )
        axes.set(xlabel="Features", ylabel="Accuracy (%)", ylim=(0, 102), xticks=counts)
        axes.legend(loc="lower center", ncols=2)
    save_figure(figure, path, force=True)
