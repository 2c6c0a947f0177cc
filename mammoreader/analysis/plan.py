"""The questions that an analysis answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from mammoreader.errors import UserError
from mammoreader.stats.inference import Hypothesis, check_alpha
from mammoreader.study.measures import (
    CHANCE,
    FITS,
    MODEL,
    TESTS,
    Measure,
    can_permute,
    question_faults,
)

MEASURES = get_args(Measure)
METHODS = ("jackknife", "delong", "unbiased", "u-statistic")
EXPLORATORY = ("prevalence", "double_reading", "triage", "experience_years", "model_threshold")
"""The options that add tables, and no test."""
_CHOICES: dict[str, Sequence[str | None]] = {
    "measure": MEASURES,
    "hypothesis": get_args(Hypothesis),
    "method": METHODS,
    "fixed": ("readers", "cases", None),
    "fit": FITS,
    "test": TESTS,
    "scale": ("logit", "plain"),
    "unit": ("breast", "case"),
}
_NUMBERS = ("margin", "null", "specificity", "sensitivity", "threshold")
_ON_CURVE: dict[str, Any] = {"specificity": None, "sensitivity": None, "fit": "empirical"}
_OF_MEASURE = {"hypothesis": "difference", "margin": None, "null": None, **_ON_CURVE}

Further = str | Mapping[str, Any]
"""A further endpoint: its keys, or words such as "specificity,non-inferiority,margin=0.05"."""


@dataclass(frozen=True)
class AnalysisPlan:
    """One endpoint and how it is tested. docs/statistics.md explains each option.

    `compare` is (new, reference). A single modality is tested against `null`, by default chance.
    `threshold` is the lowest rating that counts as a positive decision. `also` holds co-primary
    endpoints and `then` ordered ones. `scale` is that of a bounded measure's interval near a bound.
    """

    measure: str = "auc"
    hypothesis: Hypothesis = "difference"
    alpha: float = 0.05
    margin: float | None = None
    null: float | None = None
    compare: tuple[str, str] | None = None
    method: str = "jackknife"
    fixed: str | None = None
    threshold: float | None = None
    specificity: float | None = None
    sensitivity: float | None = None
    fit: str = "empirical"
    test: str = "obuchowski-rockette"
    scale: str = "logit"
    also: tuple[Further, ...] = ()
    then: tuple[Further, ...] = ()
    model_threshold: float | None = None
    prevalence: float | None = None
    double_reading: bool = False
    triage: float = 0.5
    experience_years: float | None = None
    unit: str = "breast"

    @property
    def on_curve(self) -> bool:
        """Whether the measure is read off a fitted curve, or at one place on a curve."""
        return any(getattr(self, name) != plain for name, plain in _ON_CURVE.items())

    @property
    def null_value(self) -> float | None:
        """What one modality is tested against, on the scale of the estimates."""
        if self.null is None:
            return CHANCE.get(self.measure)
        return math.log(self.null) if self.measure == "reading_time" else self.null

    @property
    def margin_value(self) -> float | None:
        timed = self.measure == "reading_time"
        return math.log1p(self.margin) if timed and self.margin else self.margin

    @property
    def permutable(self) -> bool:
        return not (self.compare or self.on_curve) and can_permute(self.measure, self.null_value)

    def of_measure(self, measure: str) -> "AnalysisPlan":
        """The same analysis of another, plain measure."""
        return replace(self, measure=measure, also=(), then=(), **_OF_MEASURE)

    def further(self, endpoint: Further) -> "AnalysisPlan":
        """A co-primary or ordered endpoint, which keeps what it does not state from this one."""
        keys = _spelt_out(endpoint) if isinstance(endpoint, str) else dict(endpoint)
        allowed = ("measure", "hypothesis", "compare", "fit", *_NUMBERS)
        if unknown := keys.keys() - allowed:
            raise UserError(f"An endpoint has no {min(unknown)}; it has {', '.join(allowed)}.")
        keys |= {"compare": tuple(keys["compare"])} if keys.get("compare") else {}
        return replace(self.of_measure(self.measure), **keys)

    def post_hoc(self, asked: Mapping[str, Any]) -> "AnalysisPlan | None":
        """This plan with the options asked for, or None if they change nothing."""
        if replace(self, **asked) == self:
            return None
        if asked.get("method", self.method) != self.method or asked.keys() & _ON_CURVE.keys():
            asked = {"measure": self.measure if self.on_curve else "auc", **asked}
        if asked.get("measure", self.measure) != self.measure:
            asked = {**_OF_MEASURE, **asked}
        if asked.keys() & {"fixed", "method"}:
            asked = {"test": TESTS[0], **asked}
        return replace(self, **{"also": (), "then": (), **asked})

    def resolved(self, modalities: tuple[str, ...], models: Sequence[str] = ()) -> "AnalysisPlan":
        """Checked, with the compared modalities, or models, spelt as the data spells them."""
        self._check()
        if self.compare is not None:
            return replace(self, compare=_named(self.compare, modalities, models))
        if len(modalities) > 1 and self.hypothesis != "difference":
            raise UserError(
                f"A test of {self.hypothesis} needs to know which modality is the new one. Give "
                f"--compare NEW,REFERENCE from: {', '.join((*modalities, *models))}."
            )
        if len(modalities) == 2:
            return replace(self, compare=(modalities[0], modalities[1]))
        return self

    def _check(self) -> None:
        check_alpha(self.alpha)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                options = ", ".join(filter(None, choices))
                raise UserError(f"The {name} is {getattr(self, name)!r}; choose from {options}.")
        for key, fault in question_faults(self):
            raise UserError(f"The {key} {fault}.")
        for name in ("prevalence", "triage"):
            if getattr(self, name) is not None and not 0 < getattr(self, name) < 1:
                raise UserError(f"The {name} must be a share between 0 and 1: 0.6% is 0.006.")
        if self.method == "u-statistic" and self.fixed:
            raise UserError("The U-statistic treats both readers and cases as random.")
        if self.method != "jackknife" and self.on_curve:
            raise UserError(f"The {self.method} method is for the whole empirical AUC.")


def _spelt_out(text: str) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for word in filter(None, map(str.strip, text.split(","))):
        key, named, value = word.rpartition("=")
        if not named:
            bare = "margin" if word[0] in "0123456789." else "measure"
            key = "hypothesis" if word in get_args(Hypothesis) else bare
        try:
            keys[key] = float(value) if key in _NUMBERS else value
        except ValueError:
            raise UserError(f"In {text!r}, the {key} is not a number.") from None
    if "compare" in keys:
        keys["compare"] = tuple(keys["compare"].split("/"))
    return keys


def _named(
    compare: Sequence[str], modalities: Sequence[str], models: Sequence[str]
) -> tuple[str, str]:
    names = (*models, *modalities)
    spellings = {"readers": modalities[0]} if len(modalities) == 1 else {}
    spellings |= {name.casefold(): name for name in names} | {name: name for name in names}
    found = [spellings.get(name) or spellings.get(name.casefold(), "") for name in compare]
    if len(found) != 2 or found[0] == found[1] or not all(found):
        lacking = MODEL in compare and MODEL not in names and not models
        raise UserError(
            f"Cannot compare {' with '.join(compare)}. Name two of the modalities, the new one "
            f"first: {', '.join(names)}." + (" No model’s scores are here." if lacking else "")
        )
    return found[0], found[1]
