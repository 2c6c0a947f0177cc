"""The labelled breasts that a classifier experiment runs on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoreader.collection.labelled import LabelledImage, read_labelled
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.opening import open_cases, positive_classes
from mammoreader.errors import UserError
from mammoreader.papers.papers import data_set
from mammoreader.papers.results import RunLog, mean_with_interval
from mammoreader.progress import Progress

PAPERS_WAY, BY_PATIENT = "paper's protocol", "by patient"
PROTOCOLS = (PAPERS_WAY, BY_PATIENT)
_LEAST_PATIENTS = 8
Run = Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    cases: list[Case]
    log: RunLog
    description: str


def list_images(data: Path, usual: str) -> Sequence[LabelledImage]:
    return read_labelled(data_set(data, usual)).images


def data_identity(images: Sequence[LabelledImage]) -> dict[str, str]:
    """For a `RunLog`'s settings, so that runs on other files or labels are not taken for these."""
    patients: dict[str, int] = {}  # By number: a group can be a path, and the set may have moved.
    facts = [
        (i.path.name, i.path.stat().st_size, i.label, i.split, len(i.masks), i.circles)
        for i in images
    ]
    groups = [patients.setdefault(image.group, len(patients)) for image in images]
    digest = hashlib.sha256(ascii((facts, groups)).encode()).hexdigest()
    return {"data": images[0].source, "images": digest}


def open_experiment(
    images: Sequence[LabelledImage],
    target: str,
    out: Path,
    settings: Mapping[str, Any],
    force: bool,
    progress: Progress,
) -> Experiment:
    source = images[0].source
    log = RunLog(out, {**settings, **data_identity(images)}, force)
    cases, problems = open_cases(images, positive_classes(images, target), progress)
    positive = sum(case.positive for case in cases)
    if min(len({c.patient for c in cases if c.positive == k}) for k in (0, 1)) < _LEAST_PATIENTS:
        raise UserError(f"{source} needs {_LEAST_PATIENTS} patients or more of each class.")
    description = (
        f"{source}: {len(cases)} images of {len({case.patient for case in cases})} patients, "
        f"{positive} of them {target}."
    )
    if problems:
        description += f" {len(problems)} images had problems, which `classify check` lists."
    return Experiment(cases, log, description)


def summary(runs: Sequence[Run], *measures: str) -> list[str]:
    """Each measure in per cent, as the mean over runs with its interval."""
    return [
        mean_with_interval([run[measure] for run in runs], share=measure.lower() != "mcc")
        for measure in measures
    ]
