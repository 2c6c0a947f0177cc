"""Shaikh et al. (2023): tables by feature count and hidden layers, and the segmentation's Dice."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mammoreader.engines.classify import double_distilled as method
from mammoreader.engines.classify.cases import Case, balancing_weights, hold_out, truth_of
from mammoreader.engines.classify.evaluation import rates
from mammoreader.engines.classify.fitting import log_odds
from mammoreader.engines.classify.method import Options
from mammoreader.papers.experiment_cases import (
    BY_PATIENT,
    PAPERS_WAY,
    PROTOCOLS,
    Run,
    list_images,
    open_experiment,
    summary,
)
from mammoreader.papers.results import (
    Reproduction,
    ResultTable,
    mean_with_interval,
    write_results,
)
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent, tracked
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
Design = tuple[int, int, int]
"""Features, training images and hidden layers."""
_DESIGNS = [
    *((features, images, 1) for features in _BY_FEATURES for images in (_TRAINING, 250)),
    *((12, _TRAINING, layers) for layers in (2, 3, 4)),
]
Runs = Mapping[tuple[str, Design], Sequence[Run]]


def run(
    data: Path, out: Path, *, seed: int, quick: bool, force: bool, progress: Progress = silent
) -> Reproduction:
    settings = {"paper": "double-distilled", "seed": seed, "quick": quick}
    images = list_images(data, "cbis-ddsm-mass-256")[: _TRAINING + _TEST if quick else None]
    experiment = open_experiment(images, "malignant", out, settings, force, progress)
    cases = experiment.cases
    measurements = experiment.log.once(
        "features", lambda: list(in_parallel(_measure, cases, "Segmenting", progress))
    )
    measured = {case: entry["features"] for case, entry in zip(cases, measurements, strict=True)}
    count = 1 if quick else _RUNS
    runs: dict[tuple[str, Design], list[Run]] = {(p, d): [] for p in PROTOCOLS for d in _DESIGNS}
    jobs = [(protocol, number) for number in range(count) for protocol in PROTOCOLS]
    for protocol, number in tracked(jobs, "Runs", progress):
        options = Options(seed * _RUNS + number, epochs=3 if quick else None)
        results = experiment.log.once(
            f"{protocol} {number}", partial(_all_designs, measured, protocol, options)
        )
        for design, result in zip(_DESIGNS, results, strict=True):
            runs[protocol, design].append(result)
    _plot(runs, out / "double-distilled.png")
    notes = [
        experiment.description,
        f"{count} draws of {_TRAINING} training and {_TEST} test images (or as many as there are), "
        "in per cent, with 95% intervals over draws. The paper's protocol splits by image and "
        "clusters the test images with the rest.",
    ]
    tables = [_by_features(runs), _by_layers(runs), _segmentation(measurements)]
    return write_results(out, Reproduction("Double-distilled DNN", tables, notes))


def _measure(case: Case) -> Run:
    features, tumour = method.measure(case.view)
    if case.lesion is None:
        return {"features": features, "dice": None}
    lesion = case.lesion > 127
    return {
        "features": features,
        "dice": 2 * (tumour & lesion).sum() / max(tumour.sum() + lesion.sum(), 1),
    }


def _all_designs(
    measured: Mapping[Case, method.Measured], protocol: str, options: Options
) -> list[Run]:
    rng = np.random.default_rng(options.seed)
    parts = hold_out(list(measured), _TEST / (_TRAINING + _TEST), rng, protocol == BY_PATIENT)
    pool, test = ([part[index] for index in rng.permutation(len(part))] for part in parts)
    results: list[Run] = []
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


def _against(runs: Runs, protocol: str, design: Design, labels: str) -> list[Run]:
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


def _segmentation(measurements: Sequence[Run]) -> ResultTable:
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
