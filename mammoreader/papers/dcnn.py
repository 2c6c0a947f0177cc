"""Mechria et al. (2019): three networks, with rotation before the split and after it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mammoreader.engines.classify.cases import Case, hold_out
from mammoreader.engines.classify.evaluation import rates
from mammoreader.engines.classify.examples import examples_of, with_rotations
from mammoreader.engines.classify.fitting import log_odds
from mammoreader.engines.classify.method import Options
from mammoreader.engines.classify.whole_image import (
    ALEXNET,
    AUTOENCODERS,
    ROTATIONS,
    SHALLOW,
    WholeImage,
)
from mammoreader.engines.runtime import has_gpu
from mammoreader.papers.experiment_cases import (
    BY_PATIENT,
    PAPERS_WAY,
    PROTOCOLS,
    Run,
    list_images,
    open_experiment,
    summary,
)
from mammoreader.papers.results import Reproduction, ResultTable, write_results
from mammoreader.progress import Progress, silent, tracked
from mammoreader.report.style import BLUE, GREY, VERMILION, save_figure, styled_figure

_RUNS, _ALEXNET_RUNS_ON_CPU = 10, 2
_TEST_SHARE = 0.3
_MEASURES = ("accuracy", "sensitivity", "specificity", "auc")
_PUBLISHED = {  # Table 1 and section 6
    SHALLOW: (76.05, 76.19, 80.28),
    AUTOENCODERS: (63.7, 44.8, 82.8),
    ALEXNET: (89.23, 91.11, 87.75),
}
Runs = Mapping[tuple[WholeImage, str], Sequence[Run]]


def run(
    data: Path, out: Path, *, seed: int, quick: bool, force: bool, progress: Progress = silent
) -> Reproduction:
    images = list_images(data, "cdd-cesm-fullres")
    from_above = [image for image in images if image.view == "CC"]
    experiment = open_experiment(
        from_above or images,
        "abnormal",
        out,
        {"paper": "dcnn", "seed": seed, "quick": quick},
        force,
        progress,
    )
    counts = dict.fromkeys(_PUBLISHED, 2 if quick else _RUNS)
    if quick or not has_gpu():
        counts[ALEXNET] = 0 if quick else _ALEXNET_RUNS_ON_CPU
    jobs = [(m, n, protocol) for m in counts for n in range(counts[m]) for protocol in PROTOCOLS]
    runs: dict[tuple[WholeImage, str], list[Run]] = {}
    for method, number, protocol in tracked(jobs, "Runs", progress):
        options = Options(seed * _RUNS + number, epochs=2 if quick else None)
        job = partial(_one_run, method, experiment.cases, protocol, options)
        result = experiment.log.once(f"{method.title} {protocol} {number}", job)
        runs.setdefault((method, protocol), []).append(result)
    _plot(runs, out / "dcnn.png")
    notes = [
        experiment.description + (" CC views only." if from_above else " None is named a CC view."),
        "Normal against abnormal, 70/30, in per cent, with 95% intervals over runs. The paper's "
        "protocol rotates first, so that turned copies of a test image are trained on. AlexNet "
        "starts from scratch here, and from ImageNet in the paper.",
    ]
    title = "Shallow DCNN, AlexNet and stacked autoencoders"
    return write_results(out, Reproduction(title, [_table(runs)], notes))


def _one_run(method: WholeImage, cases: Sequence[Case], protocol: str, options: Options) -> Run:
    rng = np.random.default_rng(options.seed)
    if protocol == PAPERS_WAY:
        everything = with_rotations(examples_of(cases, method, {}), ROTATIONS)
        taught, unseen = everything.shuffled_split(_TEST_SHARE, rng)
    else:
        # The test images are rotated too, so that the leak is the only difference.
        taught, unseen = (
            with_rotations(examples_of(part, method, {}), ROTATIONS)
            for part in hold_out(cases, _TEST_SHARE, rng)
        )
    network = method.fit_examples(taught, None, options, silent)
    return rates(unseen.truth, log_odds(network, unseen.inputs))


def _table(runs: Runs) -> ResultTable:
    rows: list[Sequence[object]] = []
    for (method, protocol), results in runs.items():
        if protocol == PAPERS_WAY:
            rows.append((method.title, "published", None, *_PUBLISHED[method], None))
        rows.append((method.title, protocol, len(results), *summary(results, *_MEASURES)))
    majority = summary(runs[SHALLOW, BY_PATIENT], "majority")
    rows.append(("majority", BY_PATIENT, None, *majority, None, None, 50))
    header = ("network", "protocol", "runs", *_MEASURES[:-1], "AUC")
    return ResultTable("networks", "The three networks (Table 1 and section 6)", header, rows)


def _plot(runs: Runs, path: Path) -> None:
    methods = list(dict.fromkeys(method for method, _ in runs))
    with styled_figure(6, 3.2) as figure:
        axes = figure.subplots()
        for protocol, shift, colour in ((PAPERS_WAY, -0.12, VERMILION), (BY_PATIENT, 0.12, BLUE)):
            points = [
                (place + shift, 100 * result["accuracy"])
                for place, method in enumerate(methods)
                for result in runs[method, protocol]
            ]
            axes.plot(*zip(*points, strict=True), "o", color=colour, alpha=0.6, label=protocol)
        axes.plot([_PUBLISHED[method][0] for method in methods], "k*", label="published")
        majority = np.mean([result["majority"] for result in runs[SHALLOW, BY_PATIENT]])
        axes.axhline(100 * majority, color=GREY, linestyle="--", label="majority")
        axes.set_xticks(range(len(methods)), [method.title for method in methods])
        axes.set(ylabel="Accuracy of each run (%)", ylim=(0, 100), xlim=(-0.5, len(methods) - 0.5))
        axes.legend(loc="lower center", ncols=4)
    save_figure(figure, path, force=True)
