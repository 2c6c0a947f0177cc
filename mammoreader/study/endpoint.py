"""A protocol's endpoints, and the rules they must keep. docs/protocol.md explains every key."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, structs

from mammoreader.study.measures import (
    CHANCE,
    OF_DECISIONS,
    WITHOUT_TRUTH,
    Fit,
    Measure,
    Test,
    question_faults,
)
from mammoreader.study.questions import ProtocolPart

Share = Annotated[float, Meta(gt=0, lt=1)]


class EndpointQuestion(ProtocolPart, frozen=True, kw_only=True):
    """What one endpoint measures and would show. With no `compare`, it has the primary one's."""

    measure: Measure = "auc"
    hypothesis: Literal["difference", "superiority", "non-inferiority", "equivalence"] = (
        "difference"
    )
    margin: Annotated[float, Meta(ge=0)] = 0
    null: float | None = 0.5
    compare: tuple[str, ...] = ()
    specificity: float | None = None
    sensitivity: float | None = None
    fit: Fit = "empirical"

    @property
    def stated_null(self) -> float | None:
        """None for chance, and where the default of 0.5 would mean nothing."""
        unstated = self.measure in ("partial_auc", "reading_time", "false_marks")
        at_chance = CHANCE.get(self.measure) == 0.5
        return None if self.null == 0.5 and (at_chance or unstated) else self.null

    @property
    def of_decisions(self) -> bool:
        return self.measure in OF_DECISIONS and not (self.specificity or self.sensitivity)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.hypothesis in ("non-inferiority", "equivalence") and not self.margin:
            yield "margin", f"{self.hypothesis} needs a margin above 0"
        yield from question_faults(self)


class Endpoint(EndpointQuestion, frozen=True, kw_only=True):
    """The primary endpoint, those tested with it and after it, and the questions analysed.

    The defaults of `test` and `scale` are what a study that names neither was frozen with. A new
    protocol gets its own from `make_protocol`.
    """

    alpha: Annotated[float, Meta(gt=0, lt=0.5)] = 0.05
    unfinished: Literal["exclude", "include"] = "exclude"
    rating: str = ""
    decision: str = ""
    confidence: str = ""
    test: Test = "obuchowski-rockette"
    scale: Literal["plain", "logit"] = "plain"
    also: Annotated[tuple[EndpointQuestion, ...], Meta(max_length=8)] = ()
    then: Annotated[tuple[EndpointQuestion, ...], Meta(max_length=8)] = ()
    model_threshold: float | None = None
    prevalence: Share | None = None
    double_reading: bool = False
    triage: Share = 0.5
    experience_years: Annotated[float, Meta(gt=0)] | None = None
    unit: Literal["breast", "case"] = "breast"
    """What is analysed where readers rate each breast."""
    depth_tolerance_mm: Annotated[float, Meta(ge=0, le=1_000)] = 5

    @property
    def needs_truth(self) -> bool:
        return any(each.measure not in WITHOUT_TRUTH for _, each in self.questions())

    def questions(self) -> Iterator[tuple[str, EndpointQuestion]]:
        """Every endpoint under its key, with what it compares."""
        yield "endpoint", self
        for key in ("also", "then"):
            for number, each in enumerate(getattr(self, key), 1):
                compare = each.compare or self.compare
                yield f"endpoint.{key} #{number}", structs.replace(each, compare=compare)
