"""What came of the cases that went to an arbiter or a consensus round."""

from dataclasses import dataclass

from mammoreader.stats.binomial import Proportion


@dataclass(frozen=True)
class Outcome:
    """The decisions on all cases under one rule. Without a truth there is only `recalled`."""

    name: str
    recalled: Proportion
    sensitivity: Proportion | None = None
    specificity: Proportion | None = None


@dataclass(frozen=True)
class RoundResult:
    """Of `cases` read, `referred` went to the round, and it `settled` so many.

    `outcomes` sets the final decisions beside what the first reads alone would have given.
    """

    name: str
    kind: str
    modality: str
    cases: int
    referred: int
    settled: int
    outcomes: tuple[Outcome, ...] = ()
