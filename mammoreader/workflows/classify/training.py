"""Training a classifier on labelled images, and measuring one on patients it has not seen."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from mammoreader.collection.files import Paths
from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.breast_view import WORKING_SIZE
from mammoreader.engines.classify.building import build_classifier
from mammoreader.engines.classify.cases import Splits, balancing_weights, split_cases
from mammoreader.engines.classify.classifier import Classifier, open_classifier
from mammoreader.engines.classify.method import FitOptions, view_size
from mammoreader.engines.classify.methods import method_named
from mammoreader.engines.classify.opening import open_cases, positive_classes
from mammoreader.engines.training_run import TrainingRun
from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent

_LEAST_PATIENTS = 4  # of each class: two to learn from, one to calibrate on and one to test
_TAKE_WEIGHTS = ("alexnet", "lesion-attention", "lesion-regions")


@dataclass(frozen=True)
class CheckedData:
    """What will be trained on. `classes` has rows of (source, class, images, patients)."""

    classes: Sequence[tuple[str, str, int, int]]
    positive: Sequence[str]
    splits: Splits
    problems: Sequence[str]


def check_training_data(
    data: Paths,
    target: str = "malignant",
    seed: int = 0,
    progress: Progress = silent,
    size: int = WORKING_SIZE,
) -> CheckedData:
    """Open every image and divide the patients, without training."""
    if not 0 <= seed < 2**63:
        raise UserError(f"The seed must be 0 or more, not {seed}.")
    labelled = read_labelled(data)
    positive = positive_classes(labelled.images, target)
    cases, problems = open_cases(labelled.images, positive, progress, size)
    problems = [*labelled.problems, *problems]
    for kind, name in ((True, target), (False, f"not {target}")):
        patients = len({case.patient for case in cases if case.positive == kind})
        if patients < _LEAST_PATIENTS:
            raise UserError(
                f"Only {patients} patients have a usable image that is {name}; training needs "
                f"{_LEAST_PATIENTS} or more. {' '.join(problems[:1])}".strip()
            )
    splits = split_cases(cases, seed)
    for name, part in (("training", splits.training), ("validation", splits.validation)):
        if not balancing_weights(part).any():
            raise UserError(
                f"No one source has both classes among its {name} patients, so a model could learn "
                "only where an image came from. Add patients, or give the classes as one set."
            )
    for source in dict.fromkeys(case.source for case in cases):
        if len({case.positive for case in cases if case.source == source}) == 1:
            problems.append(f"{source} has one class only, so it teaches only where lesions are")
    return CheckedData(labelled.summary(), sorted(positive), splits, problems)


def train_classifier(
    data: Paths,
    out: str | Path,
    method: str = "lesion-attention",
    *,
    target: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    weights: str | Path | None = None,
    test: bool = True,
    force: bool = False,
    before_training: Callable[[CheckedData], None] = lambda data: None,
    progress: Progress = silent,
) -> Classifier:
    """Train, calibrate on validation patients and, with `test`, score the test patients once.

    The same call goes on from where an interrupted one stopped.
    """
    weights = Path(weights) if weights else None
    target = target or method_named(method).target
    _check_options(method, epochs, weights)
    run = TrainingRun(Path(out), force)
    checked = check_training_data(data, target, seed, progress, view_size(method_named(method)))
    before_training(checked)
    target = target if len(checked.positive) > 1 else checked.positive[0]
    options = FitOptions(seed, epochs, weights, run)
    built = build_classifier(run, method, target, checked.splits, options, progress)
    if test and checked.splits.test:
        built.record_test(checked.splits.test, progress)
    run.finish()
    return open_classifier(run.out)


def evaluate_classifier(
    data: Paths,
    model: str | Path | None = None,
    *,
    record: bool = False,
    progress: Progress = silent,
) -> tuple[list[dict[str, Any]], list[str]]:
    """Results by source, and notes. Where the data names test patients, only they are scored.

    Patients with an image that the model learnt from are left out. `record` makes these the test
    results on the model's card, and counts the scoring there.
    """
    if record and not (model and Path(model).is_dir()):
        raise UserError("--record rewrites a card, so name your model's folder with --model.")
    classifier = open_classifier(model, threads=1)
    labelled = read_labelled(data)
    positive = positive_classes(labelled.images, classifier.target)
    images = [image for image in labelled.images if image.split == "test"] or labelled.images
    cases, problems = open_cases(images, positive, progress, view_size(classifier.method))
    notes = [*labelled.problems, *problems]
    if known := classifier.patients_seen(cases):
        notes.append(f"{len(known)} patients were used to make this model, and are left out")
    cases = [case for case in cases if case.patient not in known]
    if not cases:
        raise UserError(f"No image is left to measure the model on: {notes[-1]}.")
    measure = classifier.record_test if record else classifier.measure
    return json.loads(msgspec.json.encode(measure(cases, progress))), notes


def _check_options(method: str, epochs: int | None, weights: Path | None) -> None:
    method_named(method)
    if epochs is not None and epochs < 1:
        raise UserError(f"The number of epochs must be 1 or more, not {epochs}.")
    if weights and method not in _TAKE_WEIGHTS:
        raise UserError(f"Only {', '.join(_TAKE_WEIGHTS)} start from a file of weights.")
    if weights and not weights.is_file():
        raise UserError(f"{weights} is not a file.")
