"""What was answered: the images that misled most readers, and the tally of each question."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.analysis.data import ReaderData

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults

MOST_SHOWN = 8


@dataclass(frozen=True)
class Misjudged:
    case: str
    truth: int
    wrong: int
    reads: int


@dataclass(frozen=True)
class Tally:
    question: str
    text: str
    modality: str
    answered: int
    counts: Mapping[str, int]


def most_misjudged(data: ReaderData) -> list[Misjudged]:
    """The cases most often called wrongly, and among those the most confidently.

    In a real-or-synthetic study only synthetic images are listed: those that fooled readers.
    """
    data = data.with_truth()
    if data.decisions is None or not data.design.hides_truth:
        return []
    truth, read = data.ratings.truth, data.decisions.read
    reads = read.sum(axis=(0, 1))
    wrong = (read & (data.decisions.values != truth)).sum(axis=(0, 1))
    if data.design.mixes_arms:
        wrong *= truth
    ratings = data.ratings.values
    finite = np.isfinite(ratings)
    middle = (ratings[finite].min() + ratings[finite].max()) / 2 if finite.any() else 0
    towards_truth = np.where(finite, ratings - middle, 0).sum(axis=(0, 1)) * np.where(truth, 1, -1)
    order = np.lexsort((towards_truth / np.maximum(reads, 1), -wrong / np.maximum(reads, 1)))
    return [
        Misjudged(data.ratings.cases[case], int(truth[case]), int(wrong[case]), int(reads[case]))
        for case in order[:MOST_SHOWN]
        if wrong[case]
    ]


def tallies(study: "StudyResults", readers: tuple[str, ...]) -> list[Tally]:
    found, counted = [], set(readers)
    for modality in study.protocol.modalities:
        answers = [
            read.answers
            for read in study.reads
            if read.modality == modality.name and read.reader in counted and not read.repeat
        ]
        for question in study.protocol.questions:
            if not question.options:
                continue
            given = [value for answer in answers if (value := answer.get(question.id))]
            multiple = question.kind == "multiple"
            counts = Counter([label for labels in given for label in labels] if multiple else given)
            by_label = {label: counts[label] for label in question.labels}
            found.append(Tally(question.id, question.text, modality.name, len(given), by_label))
    return found
