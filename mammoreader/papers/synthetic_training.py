"""The experiment that the DCGAN paper promises: do filtered synthetic images help a classifier?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from mammoreader.cases.synthetic_arm import seen_in_training
from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.cases import Case, split_cases, truth_of
from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.model import GeneratorModel, open_generator
from mammoreader.engines.synthesis.validity import assess_classes
from mammoreader.errors import UserError
from mammoreader.papers.breast_features import MeasuredBreast, measure_breast
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.experiment_cases import list_images, open_trials
from mammoreader.papers.results import Reproduction, ResultTable
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, tracked
from mammoreader.report.style import GREY, save_figure, styled_figure
from mammoreader.stats.inference import Estimate, infer
from mammoreader.stats.roc import delong_deviations

_SAMPLES = 250  # of each class
_REAL_PATIENTS = (50, 200)
_REPEATS = 10
_DETAIL = 800  # Neither arm is then enlarged, which would blur it alone.
_ARMS = ("real", "real and synthetic")
_REGULARISATION = 0.002


@dataclass(frozen=True)
class _Set:
    features: Floats
    truth: NDArray[np.bool_]
    patients: NDArray[np.str_]


def run(experiment: Experiment) -> Reproduction:
    generator = open_generator()
    seed, quick, progress = experiment.seed, experiment.quick, experiment.progress
    images = list_images(experiment, "cbis-ddsm-mass-800")
    images = images[:: max(1, len(images) // 100) if quick else 1]
    trials = open_trials(experiment, images, "malignant", generator.identity, size=_DETAIL)
    splits = split_cases(trials.cases, seed)
    training, test = splits.training + splits.validation, _unseen(splits.test, generator)

    measure = partial(measure_breast, options=generator.harmonising)
    measured = list(in_parallel(measure, [c.view for c in training + test], "Measuring", progress))
    real, unseen = (
        _Set(_features(rows), truth_of(part), np.array([case.patient for case in part]))
        for part, rows in ((training, measured[: len(training)]), (test, measured[len(training) :]))
    )
    count = 8 if quick else _SAMPLES
    synthetic = _filtered(generator, training, measured[: len(training)], count, seed, progress)
    sizes = [n for n in _REAL_PATIENTS if n < len(set(real.patients))] + [len(set(real.patients))]
    scores = {
        size: trials.journal.once(str(size), partial(_repeats, real, synthetic, unseen, size, seed))
        for size in tracked(sizes, "Training", progress)
    }
    results = {size: _compare(arms, unseen) for size, arms in scores.items()}
    alone = _aucs([_scores([synthetic], unseen)], unseen)
    rows: list[Sequence[object]] = [(size, *map(_text, found)) for size, found in results.items()]
    rows.append((0, "0.500", _text(infer(alone[0], float(alone[1] @ alone[1]))), None))
    _plot(results, experiment.out / "synthetic-training.png")
    notes = [
        f"{trials.description} Tested on {len(test)} images of {len(set(unseen.patients))} "
        f"patients whom the generator, {generator.identity}, never saw.",
        f"{len(synthetic.truth)} of {2 * count} samples passed the paper's validity filter. The "
        "classifier is logistic regression on the mean and the peak of each of the frozen "
        "backbone's maps, at 448 pixels. Small training sets "
        f"are drawn {_REPEATS} times; the generator learnt from all training patients, which "
        "favours the synthetic arm there. Intervals are 95%, over test patients.",
    ]
    header = ("real patients", "AUC, real", "AUC, with synthetic", "difference")
    table = ResultTable("synthetic-training", "Malignant against the rest", header, rows)
    return Reproduction("Training with synthetic images", [table], notes)


def _unseen(test: Sequence[Case], generator: GeneratorModel) -> list[Case]:
    displays = (np.asarray(case.view.pixels / 255, np.float32) for case in test)
    seen = seen_in_training(displays, generator.folder.path)
    known = {case.patient for case, is_seen in zip(test, seen, strict=True) if is_seen}
    unseen = [case for case in test if case.patient not in known]
    if len(known) > len({case.patient for case in test}) / 4 or len(set(truth_of(unseen))) < 2:
        raise UserError(
            "The generator learnt from these test patients. Use a label table whose split column "
            "marks patients it never saw."
        )
    return unseen


def _filtered(
    generator: GeneratorModel,
    training: Sequence[Case],
    originals: Sequence[MeasuredBreast],
    count: int,
    seed: int,
    progress: Progress,
) -> _Set:
    """Both classes are drawn in one source's look, so that the look cannot give the class away."""
    sources = [condition.source for condition in generator.conditions]
    source = (
        training[0].source if training[0].source in sources else max(sources, key=sources.count)
    )
    samples = []
    for offset, positive in enumerate((False, True)):
        among = [
            condition
            for condition in generator.conditions
            if condition.source == source and (condition.label == "malignant") == positive
        ]
        samples += [
            measure_breast(breast_view(sample.image, _DETAIL), generator.harmonising)
            for sample in generator.samples(count, 2 * seed + offset, among, progress)
        ]
    truth = np.repeat([False, True], count)
    labels = [list(map(str, part)) for part in (truth_of(training), truth)]
    real, drawn = (np.array([each.thumbnail for each in part]) for part in (originals, samples))
    classes = assess_classes(real, labels[0], drawn, labels[1])
    kept = np.concatenate([each.members[each.kept[each.synthetic]] for each in classes])
    return _Set(_features(samples)[kept], truth[kept], kept.astype(str))


def _features(breasts: Sequence[MeasuredBreast]) -> Floats:
    return np.stack([breast.features for breast in breasts])


def _repeats(
    real: _Set, synthetic: _Set, unseen: _Set, size: int, seed: int
) -> dict[str, list[list[float]]]:
    """Each arm's test scores, for each draw of `size` real patients."""
    rng, patients = np.random.default_rng(seed), np.unique(real.patients)
    scores: dict[str, list[list[float]]] = {arm: [] for arm in _ARMS}
    while len(scores["real"]) < (_REPEATS if size < len(patients) else 1):
        chosen = np.isin(real.patients, rng.choice(patients, size, replace=False))
        drawn = _Set(real.features[chosen], real.truth[chosen], real.patients[chosen])
        if len(set(drawn.truth)) == 2:
            for arm, sets in zip(_ARMS, ([drawn], [drawn, synthetic]), strict=True):
                scores[arm].append(_scores(sets, unseen))
    return scores


def _scores(sets: Sequence[_Set], unseen: _Set) -> list[float]:
    features = np.concatenate([each.features for each in sets])
    mean, deviation = sets[0].features.mean(axis=0), sets[0].features.std(axis=0)
    deviation = deviation + 0.1 * deviation.mean()
    model = LogisticRegression(C=_REGULARISATION, class_weight="balanced", max_iter=500)
    model.fit((features - mean) / deviation, np.concatenate([each.truth for each in sets]))
    return list(map(float, model.decision_function((unseen.features - mean) / deviation).round(4)))


def _aucs(draws: Sequence[Sequence[float]], unseen: _Set) -> tuple[float, NDArray[np.float64]]:
    """The mean AUC over draws, and its DeLong deviations by patient."""
    names, units = np.unique(unseen.patients, return_inverse=True)
    found = [delong_deviations(np.array(draw), unseen.truth, units, len(names)) for draw in draws]
    areas, deviations = zip(*found, strict=True)
    return float(np.mean(areas)), np.mean(deviations, axis=0)


def _compare(arms: Mapping[str, Sequence[Sequence[float]]], unseen: _Set) -> list[Estimate]:
    without, added = (_aucs(arms[arm], unseen) for arm in _ARMS)
    difference = (added[0] - without[0], added[1] - without[1])
    return [infer(area, float(spread @ spread)) for area, spread in (without, added, difference)]


def _text(result: Estimate) -> str:
    limits = "" if result.ci_lower is None else f" ({result.ci_lower:.3f} to {result.ci_upper:.3f})"
    return f"{result.estimate:.3f}{limits}"


def _plot(results: Mapping[int, Sequence[Estimate]], path: Path) -> None:
    with styled_figure(5, 3.2) as figure:
        axes = figure.subplots()
        for index, arm in enumerate(_ARMS):
            found = [each[index] for each in results.values()]
            areas = [result.estimate or 0 for result in found]
            errors = [1.96 * (result.se or 0) for result in found]
            places = np.arange(len(found)) + (index - 0.5) * 0.12
            axes.errorbar(places, areas, errors, fmt="o", capsize=3, label=arm)
        axes.axhline(0.5, color=GREY, linestyle="--", label="chance")
        axes.set_xticks(range(len(results)), list(map(str, results)))
        axes.set(xlabel="Real training patients", ylabel="AUC on test patients", ylim=(0.4, 1))
        axes.legend(ncols=3)
    save_figure(figure, path, force=True)
