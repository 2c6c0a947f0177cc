"""What is read off an ROC curve: an area, a partial area or a point."""

from dataclasses import dataclass
from typing import Literal, get_args

from mammoreader.errors import UserError

Fit = Literal["empirical", "linear", "binormal", "proproc"]


@dataclass(frozen=True)
class CurveIndex:
    """The raw area from a specificity or a sensitivity up to 1, or the curve's height there.

    The height at a specificity is the sensitivity, and the other way round. With neither, the
    index is the whole area. Between two operating points, the `empirical` fit follows MRMCaov's
    rule, and the `linear` one the straight line that joins them, as RJafroc does.
    """

    kind: Literal["area", "height"] = "area"
    specificity: float | None = None
    sensitivity: float | None = None
    fit: Fit = "empirical"

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.specificity, self.sensitivity) if limit is not None]
        if self.fit not in get_args(Fit):
            raise UserError(f"The fit is {self.fit!r}; choose from {', '.join(get_args(Fit))}.")
        if len(limits) > 1 or (self.kind == "height" and not limits):
            raise UserError("Give either a specificity or a sensitivity.")
        if not all(0 < limit < 1 for limit in limits):
            raise UserError("A specificity or sensitivity must lie between 0 and 1: 90% is 0.9.")

    @property
    def reach(self) -> float:
        """The width of the range that is left: 0.2 for a specificity of 0.8."""
        return 1 - (self.specificity or self.sensitivity or 0)

    @property
    def parametric(self) -> bool:
        return self.fit in ("binormal", "proproc")
