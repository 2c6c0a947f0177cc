"""The question that an analysis answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from mammoreader.errors import UserError
from mammoreader.stats.inference import Hypothesis, check_alpha

MEASURES = (
    "auc",
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "wafroc",
    "afroc",
    "mean",
    "agreement",
)
METHODS = ("jackknife", "delong", "unbiased", "u-statistic")


@dataclass(frozen=True)
class AnalysisPlan:
    """One endpoint and how it is tested.

    `compare` is (new, reference). A single modality is tested against `null`, by default chance.
    `threshold` is the lowest rating that counts as a positive decision.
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

    def post_hoc(self, asked: Mapping[str, Any]) -> "AnalysisPlan | None":
        """This plan with the options asked for, or None if they change nothing."""
        if asked.get("method", self.method) != self.method:
            asked = {"measure": "auc", **asked}
        if asked.get("measure", self.measure) != self.measure:
            asked = {"null": None, "hypothesis": "difference", "margin": None, **asked}
        later = replace(self, **asked)
        return None if later == self else later

    def resolved(self, modalities: tuple[str, ...]) -> "AnalysisPlan":
        """Checked, with the compared modalities spelt as the data spells them."""
        check_alpha(self.alpha)
        for name, choices in (
            ("measure", MEASURES),
            ("hypothesis", get_args(Hypothesis)),
            ("method", METHODS),
            ("fixed", ("readers", "cases", None)),
        ):
            if getattr(self, name) not in choices:
                options = ", ".join(filter(None, choices))
                raise UserError(f"The {name} is {getattr(self, name)!r}; choose from {options}.")
        if self.measure != "mean" and self.margin is not None and not 0 < self.margin < 1:
            raise UserError("The margin must lie between 0 and 1: five points is 0.05.")
        if self.measure != "mean" and self.null is not None and not -1 <= self.null <= 1:
            raise UserError("The null value must be a fraction: 70% is 0.7.")
        if self.method == "u-statistic" and self.fixed:
            raise UserError("The U-statistic treats both readers and cases as random.")
        if self.compare is not None:
            return replace(self, compare=_named(self.compare, modalities))
        if len(modalities) > 1 and self.hypothesis != "difference":
            raise UserError(
                f"A test of {self.hypothesis} needs to know which modality is the new one. Give "
                f"--compare NEW,REFERENCE from: {', '.join(modalities)}."
            )
        if len(modalities) == 2:
            return replace(self, compare=(modalities[0], modalities[1]))
        return self


def _named(compare: tuple[str, ...], modalities: tuple[str, ...]) -> tuple[str, str]:
    spellings = {name.casefold(): name for name in modalities} | {name: name for name in modalities}
    found = [spellings.get(name) or spellings.get(name.casefold(), "") for name in compare]
    if len(found) != 2 or found[0] == found[1] or not all(found):
        raise UserError(
            f"Cannot compare {' with '.join(compare)}. Name two of the modalities, the new one "
            f"first: {', '.join(modalities)}."
        )
    return found[0], found[1]
