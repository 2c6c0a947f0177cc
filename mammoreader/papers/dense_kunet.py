"""Alhassan (2024): normal, benign or malignant by Dense-kUNet, EWPA and MSVM, in five folds."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.metrics import accuracy_score, matthews_corrcoef, precision_recall_fscore_support
from sklearn.model_selection import StratifiedGroupKFold

from mammoreader.collection.labelled import LabelledImage
from mammoreader.engines.breast_view import resized
from mammoreader.engines.classify.opening import open_cases
from mammoreader.errors import UserError
from mammoreader.papers.dense_kunet_fold import (
    CLASSIFIERS,
    NETWORKS,
    SHAPE,
    Breasts,
    Classes,
    predict_fold,
)
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.experiment_cases import list_images, summary
from mammoreader.papers.results import Reproduction, ResultTable
from mammoreader.progress import Progress

_FOLDS = 5
_MEASURES = ("precision", "recall", "F", "balanced accuracy", "accuracy", "MCC")
_PAPER = (  # Section 4. Its F-measures are printed under the name of accuracy.
    ("U-Net", 73.6, 70.4, 72.0, 72.2, 69.8),
    ("SCU-Net", 75.1, 72.1, 74.2, 75.1, 71.0),
    ("DenseNet", 81.5, 79.8, 80.3, 82.3, 78.0),
    ("DQN", 82.4, 82.6, 82.5, 84.2, 82.0),
    ("Dense-kUNet + EWPA + MSVM", 84.4, 84.5, 84.5, 86.9, 84.0),
)


def run(experiment: Experiment) -> Reproduction:
    seed, quick, progress = experiment.seed, experiment.quick, experiment.progress
    images = list_images(experiment, "mini-mias")
    source, labels = images[0].source, sorted({image.label for image in images})
    patients = Counter(label for label, _ in {(image.label, image.group) for image in images})
    if len(labels) < 2 or min(patients.values()) < _FOLDS:
        raise UserError(f"{source} needs two classes or more, each of {_FOLDS} patients or more.")
    journal = experiment.open_journal(images)
    breasts = _breasts(images, labels, 10 if quick else None, progress)
    splitter = StratifiedGroupKFold(2 if quick else _FOLDS, shuffle=True, random_state=seed)
    folds = list(splitter.split(breasts.classes, breasts.classes, breasts.patients))

    def fold(network: str, number: int) -> dict[str, dict[str, float]]:
        training, test = (breasts[rows] for rows in folds[number])
        effort = {"epochs": 1, "budget": 20} if quick else {"epochs": 8, "budget": 300}
        found = predict_fold(network, training, test, seed=seed, progress=progress, **effort)
        return {name: _scores(test.classes, classes) for name, classes in found.items()}

    rows = []
    for network in NETWORKS:
        runs = [
            journal.once(f"{network} {n}", partial(fold, network, n)) for n in range(len(folds))
        ]
        for classifier in CLASSIFIERS:
            figures = summary([each[classifier] for each in runs], *_MEASURES)
            rows.append([network, classifier, *figures])
    commonest = [
        _scores(
            breasts.classes[test], np.full(len(test), np.bincount(breasts.classes[train]).argmax())
        )
        for train, test in folds
    ]
    rows.append(["always the commonest class", "", *summary(commonest, *_MEASURES)])
    ours = ResultTable(
        "five-fold",
        f"Ours: {len(folds)} folds by patient (%, mean and 95% interval)",
        ("network", "classifier", *_MEASURES),
        rows,
        "Precision, recall and F are means over the classes. Balanced accuracy is the paper's "
        "equation 15, the mean of sensitivity and specificity, for which chance is 50.",
    )
    papers = ResultTable(
        "paper",
        "The paper's (%), on 826 DDSM images",
        ("method", "precision", "recall", "F", "balanced accuracy", "MCC"),
        _PAPER,
        "Balanced accuracy is 100 less the paper's error rate.",
    )
    counts = ", ".join(
        f"{n} {name}" for name, n in zip(labels, np.bincount(breasts.classes), strict=True)
    )
    notes = [f"{source}: {counts}; {len(set(breasts.patients))} patients."]
    if quick:
        notes.append("A quick trial: these figures mean nothing.")
    return Reproduction("Dense-kUNet, EWPA and MSVM", [ours, papers], notes)


def _breasts(
    images: Sequence[LabelledImage], labels: list[str], most: int | None, progress: Progress
) -> Breasts:
    cases, classes = [], []
    for number, label in enumerate(labels):
        own = [image for image in images if image.label == label][:most]
        opened, _ = open_cases(own, {label} - {"normal"}, progress)
        cases += opened
        classes += [number] * len(opened)
    half = (SHAPE[0] // 2, SHAPE[1] // 2)
    lesions = [np.zeros(half) if c.lesion is None else resized(c.lesion, half) for c in cases]
    return Breasts(
        np.array([resized(case.view.pixels, SHAPE) / 255 for case in cases], np.float32),
        np.array(lesions) > 127,
        np.array(classes),
        np.array([case.patient for case in cases]),
    )


def _scores(truth: Classes, predicted: Classes) -> dict[str, float]:
    present = np.unique(truth)
    precision, recall, f, _ = precision_recall_fscore_support(
        truth, predicted, labels=present, average="macro", zero_division=0
    )
    rejected = [(predicted != each)[truth != each] for each in present if (truth != each).any()]
    specificity = np.mean([each.mean() for each in rejected] or [0])
    accuracy, mcc = accuracy_score(truth, predicted), matthews_corrcoef(truth, predicted)
    figures = (precision, recall, f, (recall + specificity) / 2, accuracy, mcc)
    return dict(zip(_MEASURES, map(float, figures), strict=True))
