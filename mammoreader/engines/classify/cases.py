"""Labelled breasts, and dividing them by patient."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.breast_view import BreastView
from mammoreader.engines.splitting import hold_out
from mammoreader.imaging.breast import Picture


@dataclass(frozen=True, eq=False)
class Case:
    """`lesion` covers the view, 0 to 255. `fingerprint` is the same for the same pixels."""

    view: BreastView
    positive: bool
    patient: str
    source: str = ""
    split: str | None = None
    lesion: Picture | None = None
    fingerprint: int = 0
    side: str | None = None
    normal: bool = False
    """Known to hold no lesion, benign or malignant."""


@dataclass(frozen=True)
class Splits:
    training: list[Case]
    validation: list[Case]
    test: list[Case]


def truth_of(cases: Sequence[Case]) -> NDArray[np.bool_]:
    return np.array([case.positive for case in cases], bool)


def balancing_weights(cases: Sequence[Case]) -> NDArray[np.float32]:
    """Weights under which each source is half positive, so that it cannot give the class away.

    A source with one class gets no weight.
    """
    counts = Counter((case.source, case.positive) for case in cases)
    weights = []
    for case in cases:
        own, other = counts[case.source, case.positive], counts[case.source, not case.positive]
        # The harmonic mean keeps a lopsided source's few rare cases from ruling the loss.
        weights.append(2 * other / (own + other))
    return np.array(weights, np.float32)


def hold_out_cases(
    cases: Sequence[Case], share: float, rng: np.random.Generator, by_patient: bool = True
) -> tuple[list[Case], list[Case]]:
    """(kept, held out), with about `share` of each class of each source held out."""
    return hold_out(
        cases,
        share,
        rng,
        lambda case: case.patient if by_patient else case,
        lambda own: (own[0].source, any(case.positive for case in own)),
    )


def split_cases(cases: Sequence[Case], seed: int) -> Splits:
    """Keep the splits that the data names, and draw those it lacks by patient."""
    rng = np.random.default_rng(seed)
    test = [case for case in cases if case.split == "test"]
    validation = [case for case in cases if case.split == "validation"]
    training = [case for case in cases if case.split not in ("test", "validation")]
    if not test:
        training, test = hold_out_cases(training, 0.25, rng)
    if not validation:
        training, validation = hold_out_cases(training, 0.15, rng)
    return Splits(training, validation, test)
