"""What the classifiers' experiments share: their breasts, and repeated runs by two protocols."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mammoreader.collection.labelled import LabelledImage, read_labelled
from mammoreader.engines.breast_view import WORKING_SIZE
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.examples import Examples
from mammoreader.engines.classify.opening import open_cases, positive_classes
from mammoreader.engines.journal import ResultJournal
from mammoreader.errors import UserError
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.results import mean_with_interval
from mammoreader.progress import tracked

PAPERS_WAY, BY_PATIENT = "paper's protocol", "by patient"
PROTOCOLS = (PAPERS_WAY, BY_PATIENT)
MEASURES = ("accuracy", "sensitivity", "specificity", "auc")
_LEAST_PATIENTS = 8
Figures = Mapping[str, Any]
"""What one run measured."""
Runs = Mapping[tuple[str, Any], Sequence[Figures]]
"""By protocol, and by the arm, network or design that was tried."""


@dataclass(frozen=True)
class Trials:
    experiment: Experiment
    cases: list[Case]
    journal: ResultJournal
    description: str

    def repeat(
        self, seeds: range, arms: Sequence[Any], job: Callable[[str, int], Sequence[Figures]]
    ) -> Runs:
        """`job` takes a protocol and a seed, and gives the figures of each arm."""
        runs: dict[tuple[str, Any], list[Figures]] = {}
        jobs = [(protocol, seed) for seed in seeds for protocol in PROTOCOLS]
        for protocol, seed in tracked(jobs, "Runs", self.experiment.progress):
            found = self.journal.once(f"{arms[0]} {protocol} {seed}", partial(job, protocol, seed))
            for arm, figures in zip(arms, found, strict=True):
                runs.setdefault((protocol, arm), []).append(figures)
        return runs


def list_images(experiment: Experiment, usual: str) -> Sequence[LabelledImage]:
    return read_labelled(experiment.data_set(usual)).images


def open_trials(
    experiment: Experiment,
    images: Sequence[LabelledImage],
    target: str,
    *further: str,
    size: int = WORKING_SIZE,
) -> Trials:
    source, journal = images[0].source, experiment.open_journal(images, *further)
    classes = positive_classes(images, target)
    cases, problems = open_cases(images, classes, experiment.progress, size)
    positive = sum(case.positive for case in cases)
    if min(len({c.patient for c in cases if c.positive == k}) for k in (0, 1)) < _LEAST_PATIENTS:
        raise UserError(f"{source} needs {_LEAST_PATIENTS} patients or more of each class.")
    description = (
        f"{source}: {len(cases)} images of {len({case.patient for case in cases})} patients, "
        f"{positive} of them {target}."
    )
    if problems:
        description += f" {len(problems)} images had problems, which `classify check` lists."
    return Trials(experiment, cases, journal, description)


def shuffled_split(
    examples: Examples, share: float, rng: np.random.Generator
) -> tuple[Examples, Examples]:
    """(kept, held out) with no regard for patients, as the papers do it."""
    order, count = rng.permutation(len(examples)), round(share * len(examples))
    return examples[order[count:]], examples[order[:count]]


def summary(runs: Sequence[Figures], *measures: str) -> list[str]:
    """Each measure in per cent, as the mean over runs with its interval."""
    return [
        mean_with_interval([run[measure] for run in runs], share=measure.lower() != "mcc")
        for measure in measures
    ]
