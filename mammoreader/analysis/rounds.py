"""What came of the cases that went to an arbiter or a consensus round."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mammoreader.stats.binomial import Proportion, clustered_proportion

if TYPE_CHECKING:
    from mammoreader.study.results import CaseFacts, StudyResults


@dataclass(frozen=True)
class RuleOutcome:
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
    outcomes: tuple[RuleOutcome, ...] = ()


def round_results(study: "StudyResults", alpha: float) -> list[RoundResult]:
    """They describe these readers and this arbiter: the intervals allow only for the cases."""
    from mammoreader.study.verdicts import case_verdicts, first_reads

    cases, found = {case.number: case for case in study.cases}, []
    for place, later in enumerate(study.rounds, 1):
        for modality in dict.fromkeys(read.modality for read in later.reads):
            verdicts = case_verdicts(replace(study, rounds=study.rounds[:place]), modality)
            referred = first_reads(later.reads, modality)
            settled = sum(verdicts[case].value is not None for case in referred)
            first = {
                case: calls
                for case, reads in first_reads(study.reads, modality).items()
                if (calls := [bool(read.decision) for read in reads if read.decision is not None])
            }
            # As in screening, a woman is recalled unless her readers agree that she need not be.
            open_ones = any(verdicts[case].value is None for case in first)
            after = f"after {later.purpose}" + ", with unsettled cases recalled" * open_ones
            rules = {
                "one reader": [(case, call) for case, calls in first.items() for call in calls],
                "any reader recalls": [(case, any(calls)) for case, calls in first.items()],
                after: [(case, verdicts[case].value != 0) for case in first],
            }
            outcomes = tuple(_outcome(*rule, cases, alpha) for rule in rules.items() if first)
            name, sizes = f"round {later.number}", (len(verdicts), len(referred), settled)
            found.append(RoundResult(name, later.purpose, modality, *sizes, outcomes))
    return found


def _outcome(
    name: str, calls: Iterable[tuple[int, bool]], cases: Mapping[int, "CaseFacts"], alpha: float
) -> RuleOutcome:
    rows = [(cases[case].truth, cases[case].patient, call) for case, call in calls]

    def share(truths: tuple[int | None, ...], wanted: bool) -> Proportion:
        own = [(patient, call == wanted) for truth, patient, call in rows if truth in truths]
        patients, hits = np.array(own, np.intp).reshape(-1, 2).T
        return clustered_proportion(hits == 1, patients, alpha)

    found, cleared = share((1,), True), share((0,), False)
    recalled = share((0, 1, None), True)
    return RuleOutcome(
        name, recalled, found if found.trials else None, cleared if cleared.trials else None
    )
