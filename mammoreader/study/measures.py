"""What an endpoint can measure, and what each measure needs: for protocols and options alike."""

from collections.abc import Iterator
from typing import Literal, Protocol, get_args

Measure = Literal[
    "auc",
    "partial_auc",
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "wafroc",
    "afroc",
    "wafroc1",
    "afroc1",
    "lesion_sensitivity",
    "false_marks",
    "lroc",
    "pcl",
    "reading_time",
    "mean",
    "agreement",
]
Fit = Literal["empirical", "binormal", "proproc"]
FITS = get_args(Fit)
Test = Literal["obuchowski-rockette", "permutation"]
TESTS = get_args(Test)

MODEL = "model"
"""Stands in `compare` for the model alone."""
CHANCE = {"auc": 0.5, "accuracy": 0.5, "balanced_accuracy": 0.5, "agreement": 0.0}
OF_DECISIONS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "positive_rate")
OF_PLACES = ("lroc", "pcl")
OF_MARKS = ("wafroc", "afroc", "wafroc1", "afroc1", "lesion_sensitivity", "false_marks", *OF_PLACES)
WITHOUT_TRUTH = ("mean", "agreement", "reading_time", "seconds")
LOWER_IS_BETTER = ("false_marks", "reading_time")
_UNBOUNDED = ("mean", "false_marks", "reading_time")
NEED_A_PLACE = ("partial_auc", "pcl")
TAKES = {
    "specificity": ("partial_auc", "sensitivity", *OF_PLACES),
    "sensitivity": ("partial_auc", "specificity"),
}


class Asked(Protocol):
    @property
    def measure(self) -> str: ...
    @property
    def margin(self) -> float | None: ...
    @property
    def null(self) -> float | None: ...
    @property
    def specificity(self) -> float | None: ...
    @property
    def sensitivity(self) -> float | None: ...
    @property
    def fit(self) -> str: ...


def can_permute(measure: str, null: float | None) -> bool:
    """Whether shuffling the truth tests this measure of one modality."""
    return measure in ("auc", "accuracy", "balanced_accuracy") and null == 0.5


def can_fit(measure: str, has_place: bool) -> bool:
    """Whether the measure is read off an ROC curve."""
    return measure == "auc" or (has_place and measure not in OF_PLACES)


def question_faults(asked: Asked) -> Iterator[tuple[str, str]]:
    """Each key that does not suit the measure, and what is wrong with it."""
    measure, places = asked.measure, {key: getattr(asked, key) for key in TAKES}
    given = [key for key, place in places.items() if place is not None]
    for key in given:
        if not 0 < places[key] < 1:
            yield key, "must lie between 0 and 1: 90% is 0.9"
        if measure not in TAKES[key]:
            yield key, f"applies to the measures {', '.join(TAKES[key])}, not to {measure}"
    if len(given) > 1:
        yield "sensitivity", "cannot be given with a specificity: choose one"
    if not given and measure in NEED_A_PLACE:
        yield "specificity", f"is needed for {measure}: give one such as 0.8"
    if asked.fit != "empirical" and not can_fit(measure, bool(given)):
        yield "fit", "applies to auc, partial_auc, and sensitivity at a specificity or the reverse"
    if measure not in _UNBOUNDED:
        if asked.margin and not 0 < asked.margin < 1:
            yield "margin", "must be below 1 and above 0: five percentage points is 0.05"
        lowest = -1 if measure == "agreement" else 0
        if asked.null is not None and not lowest <= asked.null <= 1:
            yield "null", "must be a fraction: 70% is 0.7"
    elif measure == "reading_time":
        if asked.null is not None and asked.null <= 0:
            yield "null", "must be a number of seconds above 0"
        if asked.margin and not 0 < asked.margin <= 2:
            yield "margin", "of reading time is a share: 10% longer is 0.1"
