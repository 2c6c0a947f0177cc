"""Ramadan (2020): four arms of 15 runs on mini-MIAS, with the paper's F and t tests."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mammoreader.engines.classify.cases import Case, hold_out_cases, truth_of
from mammoreader.engines.classify.cheat_sheet import ROTATIONS, CheatSheet, fit_cnn
from mammoreader.engines.classify.evaluation import rates
from mammoreader.engines.classify.examples import examples_of, with_rotations
from mammoreader.engines.classify.fitting import log_odds
from mammoreader.engines.classify.method import FitOptions, MethodSettings
from mammoreader.engines.classify.region_search import search_genes
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.experiment_cases import (
    BY_PATIENT,
    MEASURES,
    PAPERS_WAY,
    PROTOCOLS,
    Figures,
    Runs,
    list_images,
    open_trials,
    shuffled_split,
    summary,
)
from mammoreader.papers.results import Reproduction, ResultTable
from mammoreader.papers.run_comparison import is_higher, normality_p, varies_more
from mammoreader.progress import silent
from mammoreader.report.style import BLUE, GREY, VERMILION, save_figure, styled_figure
from mammoreader.stats import roc_curve

_RUNS = 15
_TEST_SHARE, _VALIDATION_SHARE = 100 / 322, 0.25
_PUBLISHED = {  # Table 5
    "OS": (77.9, 74.3, 78.5, 77.9),
    "DA": (75.9, 74.8, 81.0, 79.1),
    "CS": (88.5, 88.3, 91.6, 90.3),
    "DA/CS": (92.1, 91.4, 96.8, 94.9),
}
_HYPOTHESES = (  # Tables 6 and 7, with the published p
    ("H1: {} varies more than {}", varies_more, "OS", "CS", "0.008"),
    ("H2: {} varies more than {}", varies_more, "DA", "DA/CS", "0.001"),
    ("H3: {} varies more than {}", varies_more, "OS", "DA/CS", "0.003"),
    ("H4: {} is higher than {}", is_higher, "CS", "OS", "0.00"),
    ("H5: {} is higher than {}", is_higher, "DA/CS", "DA", "0.00"),
    ("H6: {} is higher than {}", is_higher, "DA/CS", "CS", "0.00"),
    ("H7: {} is higher than {}", is_higher, "DA", "OS", "0.9"),
)


def run(experiment: Experiment) -> Reproduction:
    trials = open_trials(experiment, list_images(experiment, "mini-mias"), "malignant")
    count, epochs = (2, 2) if experiment.quick else (_RUNS, None)
    seeds = range(experiment.seed * _RUNS, experiment.seed * _RUNS + count)
    runs = trials.repeat(seeds, list(_PUBLISHED), partial(_four_arms, trials.cases, epochs))
    _plot(runs, experiment.out / "cheat-sheet.png")
    notes = [
        trials.description,
        f"{count} runs an arm, in per cent, with 95% intervals over runs. OS: the region alone; "
        "DA: with rotations; CS: with the two frames. The paper's protocol splits by image and "
        "draws its validation set after rotating.",
    ]
    return Reproduction("Cheat-sheet CNN", [_means(runs), _tests(runs)], notes)


def _four_arms(
    cases: Sequence[Case], epochs: int | None, protocol: str, seed: int
) -> list[Figures]:
    rng, options = np.random.default_rng(seed), FitOptions(seed, epochs)
    training, test = hold_out_cases(cases, _TEST_SHARE, rng, protocol == BY_PATIENT)
    if protocol == BY_PATIENT:
        training, validation = hold_out_cases(training, _VALIDATION_SHARE, rng)
    genes = search_genes([case.view for case in training], truth_of(training), seed)
    results: list[Figures] = []
    for arm in _PUBLISHED:
        settings = MethodSettings(genes=genes, frames="CS" in arm)
        taught = examples_of(training, CheatSheet(), settings)
        taught = with_rotations(taught, ROTATIONS if "DA" in arm else ())
        if protocol == BY_PATIENT:
            checked = examples_of(validation, CheatSheet(), settings)
        else:
            taught, checked = shuffled_split(taught, _VALIDATION_SHARE, rng)
        unseen = examples_of(test, CheatSheet(), settings)
        scores = log_odds(fit_cnn(taught, checked, options, silent), unseen.inputs)
        curve = [points.round(3).tolist() for points in roc_curve(unseen.truth, scores)]
        results.append({**rates(unseen.truth, scores), "roc": curve})
    return results


def _means(runs: Runs) -> ResultTable:
    rows: list[Sequence[object]] = []
    for arm, published in _PUBLISHED.items():
        rows.append((arm, "published", *published))
        rows += [
            (arm, protocol, *summary(runs[protocol, arm], *MEASURES)) for protocol in PROTOCOLS
        ]
    rows.append(("majority", BY_PATIENT, *summary(runs[BY_PATIENT, "OS"], "majority"), 0, 100, 50))
    header = ("arm", "protocol", "accuracy", "sensitivity", "specificity", "AUC")
    return ResultTable("arms", "The four arms (Table 5)", header, rows)


def _tests(runs: Runs) -> ResultTable:
    rows: list[Sequence[object]] = []
    for wording, test, *arms, published in _HYPOTHESES:
        for protocol in PROTOCOLS:
            first, second = (_accuracies(runs[protocol, arm]) for arm in arms)
            least_normal = min(filter(None, map(normality_p, (first, second))), default=None)
            figures = (*test(first, second), least_normal)
            rounded = (None if figure is None else round(figure, 3) for figure in figures)
            rows.append((wording.format(*arms), published, protocol, *rounded))
    header = (
        "hypothesis",
        "published p",
        "protocol",
        "estimate",
        "lower bound",
        "p",
        "normality p",
    )
    note = (
        "One-sided tests on accuracy: F tests of a ratio of variances (H1-H3) and Welch tests of a "
        "difference in points (H4-H7). Normality is the lesser Shapiro-Wilk p of the two arms. "
        "Runs share images, so they speak of this set and not of new patients."
    )
    return ResultTable("tests", "Tests between arms (Tables 6 and 7)", header, rows, note)


def _accuracies(runs: Sequence[Figures]) -> list[float]:
    return [100 * result["accuracy"] for result in runs]


def _plot(runs: Runs, path: Path) -> None:
    with styled_figure(7.5, 3.2) as figure:
        boxes, curves = figure.subplots(1, 2, width_ratios=(3, 2))
        places = np.arange(len(_PUBLISHED))
        for protocol, shift, colour in ((PAPERS_WAY, -0.17, VERMILION), (BY_PATIENT, 0.17, BLUE)):
            boxes.boxplot(
                [_accuracies(runs[protocol, arm]) for arm in _PUBLISHED],
                positions=places + shift,
                widths=0.28,
                medianprops={"color": colour, "linewidth": 2},
                boxprops={"color": colour},
                label=protocol,
            )
        boxes.plot(places, [row[0] for row in _PUBLISHED.values()], "k*", label="published")
        majority = np.mean([result["majority"] for result in runs[BY_PATIENT, "OS"]])
        boxes.axhline(100 * majority, color=GREY, linestyle="--", label="majority")
        boxes.set(xticks=places, xticklabels=list(_PUBLISHED), ylabel="Accuracy (%)", ylim=(0, 100))
        boxes.legend(loc="lower center", ncols=4, columnspacing=0.8, fontsize=7)
        for result in runs[BY_PATIENT, "DA/CS"]:
            curves.plot(*result["roc"], color=BLUE, alpha=0.4, linewidth=0.8)
        curves.plot((0, 1), (0, 1), color=GREY, linestyle="--")
        curves.set(xlabel="1 − specificity", ylabel="Sensitivity", title="DA/CS, by patient")
    save_figure(figure, path, force=True)
