"""Mechria et al. (2019): three networks, with rotation before the split and after it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mammoreader.engines.classify.cases import Case, hold_out_cases
from mammoreader.engines.classify.evaluation import rates
from mammoreader.engines.classify.examples import examples_of, with_rotations
from mammoreader.engines.classify.fitting import log_odds
from mammoreader.engines.classify.method import FitOptions, MethodSettings
from mammoreader.engines.classify.whole_image import (
    ALEXNET,
    AUTOENCODERS,
    ROTATIONS,
    SHALLOW,
    WholeImage,
)
from mammoreader.engines.runtime import has_gpu
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.experiment_cases import (
    BY_PATIENT,
    MEASURES,
    PAPERS_WAY,
    Figures,
    Runs,
    list_images,
    open_trials,
    shuffled_split,
    summary,
)
from mammoreader.papers.results import Reproduction, ResultTable
from mammoreader.progress import silent
from mammoreader.report.style import BLUE, GREY, VERMILION, save_figure, styled_figure

_RUNS, _ALEXNET_RUNS_ON_CPU = 10, 2
_TEST_SHARE = 0.3
_PUBLISHED = {  # Table 1 and section 6
    SHALLOW: (76.05, 76.19, 80.28),
    AUTOENCODERS: (63.7, 44.8, 82.8),
    ALEXNET: (89.23, 91.11, 87.75),
}


def run(experiment: Experiment) -> Reproduction:
    images = list_images(experiment, "cdd-cesm-fullres")
    from_above = [image for image in images if image.view == "CC"]
    trials = open_trials(experiment, from_above or images, "abnormal")
    count, epochs = (2, 2) if experiment.quick else (_RUNS, None)
    counts = dict.fromkeys(_PUBLISHED, count)
    if experiment.quick or not has_gpu():
        counts[ALEXNET] = 0 if experiment.quick else _ALEXNET_RUNS_ON_CPU
    runs: dict[tuple[str, WholeImage], Sequence[Figures]] = {}
    for method, count in counts.items():
        seeds = range(experiment.seed * _RUNS, experiment.seed * _RUNS + count)
        runs |= trials.repeat(seeds, [method], partial(_one_run, method, trials.cases, epochs))
    _plot(runs, experiment.out / "dcnn.png")
    notes = [
        trials.description + (" CC views only." if from_above else " None is named a CC view."),
        "Normal against abnormal, 70/30, in per cent, with 95% intervals over runs. The paper's "
        "protocol rotates first, so that turned copies of a test image are trained on. AlexNet "
        "starts from scratch here, and from ImageNet in the paper.",
    ]
    title = "Shallow DCNN, AlexNet and stacked autoencoders"
    return Reproduction(title, [_table(runs)], notes)


def _one_run(
    method: WholeImage, cases: Sequence[Case], epochs: int | None, protocol: str, seed: int
) -> list[Figures]:
    rng = np.random.default_rng(seed)
    if protocol == PAPERS_WAY:
        everything = with_rotations(examples_of(cases, method, MethodSettings()), ROTATIONS)
        taught, unseen = shuffled_split(everything, _TEST_SHARE, rng)
    else:
        # The test images are rotated too, so that the leak is the only difference.
        taught, unseen = (
            with_rotations(examples_of(part, method, MethodSettings()), ROTATIONS)
            for part in hold_out_cases(cases, _TEST_SHARE, rng)
        )
    network = method.fit_examples(taught, None, FitOptions(seed, epochs), silent)
    return [rates(unseen.truth, log_odds(network, unseen.inputs))]


def _table(runs: Runs) -> ResultTable:
    rows: list[Sequence[object]] = []
    for (protocol, method), results in runs.items():
        if protocol == PAPERS_WAY:
            rows.append((method.title, "published", None, *_PUBLISHED[method], None))
        rows.append((method.title, protocol, len(results), *summary(results, *MEASURES)))
    majority = summary(runs[BY_PATIENT, SHALLOW], "majority")
    rows.append(("majority", BY_PATIENT, None, *majority, None, None, 50))
    header = ("network", "protocol", "runs", *MEASURES[:-1], "AUC")
    return ResultTable("networks", "The three networks (Table 1 and section 6)", header, rows)


def _plot(runs: Runs, path: Path) -> None:
    methods = list(dict.fromkeys(method for _, method in runs))
    with styled_figure(6, 3.2) as figure:
        axes = figure.subplots()
        for protocol, shift, colour in ((PAPERS_WAY, -0.12, VERMILION), (BY_PATIENT, 0.12, BLUE)):
            points = [
                (place + shift, 100 * result["accuracy"])
                for place, method in enumerate(methods)
                for result in runs[protocol, method]
            ]
            axes.plot(*zip(*points, strict=True), "o", color=colour, alpha=0.6, label=protocol)
        axes.plot([_PUBLISHED[method][0] for method in methods], "k*", label="published")
        majority = np.mean([result["majority"] for result in runs[BY_PATIENT, SHALLOW]])
        axes.axhline(100 * majority, color=GREY, linestyle="--", label="majority")
        axes.set_xticks(range(len(methods)), [method.title for method in methods])
        axes.set(ylabel="Accuracy of each run (%)", ylim=(0, 100), xlim=(-0.5, len(methods) - 0.5))
        axes.legend(loc="lower center", ncols=4)
    save_figure(figure, path, force=True)
