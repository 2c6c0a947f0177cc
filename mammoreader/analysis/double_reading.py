"""Double reading, simulated from single reads: by every team that the readers could form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import headline
from mammoreader.analysis.measures import averaged
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.stats.inference import Estimate
from mammoreader.stats.performance import expected_outcomes, performance
from mammoreader.stats.ratings import Floats, Ratings
from mammoreader.stats.screening import Rule, drawn, over_teams

SINGLE = "one reader"


@dataclass(frozen=True)
class Strategy:
    """One way to read, from one modality's decisions. The gains are over one reader.

    `reads_a_case` counts people's reads, at the stated prevalence or else at the study's.
    `model_threshold` is the lowest score that recalls or, in triage, that is read.
    """

    modality: str
    name: str
    cases: int
    sensitivity: Estimate
    specificity: Estimate
    sensitivity_gain: Estimate | None
    specificity_gain: Estimate | None
    reads_a_case: float
    model_threshold: float | None = None


@dataclass(frozen=True)
class _Way:
    recalls: Rule
    reads: Rule
    threshold: float | None = None


def double_reading(data: ReaderData, plan: AnalysisPlan) -> list[Strategy]:
    if not plan.double_reading:
        return []
    data = data.with_truth()
    if data.decisions is None or not data.design.has_classes:
        raise UserError(
            "Double reading needs yes-or-no decisions on positive and negative cases. Give "
            "--threshold, the lowest rating that counts as positive."
        )
    found = []
    for modality, read in zip(data.decisions.modalities, data.decisions.read, strict=True):
        voters = read.sum(axis=0)
        team = min(int(voters.max(initial=0)), 3)
        # Readers who saw the model's findings are no longer independent of it.
        models = {} if data.study and modality in data.model_scores else data.models
        keep = (voters >= max(team, 1)) & ~np.isnan([voters, *models.values()]).any(axis=0)
        decisions = data.decisions.of_modalities([modality]).of_cases(keep)
        if len(np.unique(decisions.truth)) == 2:
            ways = _of_people(team)
            for name, scores in models.items():
                ways |= _with_model(name, scores[keep], decisions, team, plan)
            found += _strategies(decisions, ways, plan) if len(ways) > 1 else []
    return found


def _one(votes: Floats, readers: Floats) -> Floats:
    return drawn(votes, readers, 1)


def _either(votes: Floats, readers: Floats) -> Floats:
    return 1 - drawn(readers - votes, readers, 2)


def _majority(votes: Floats, readers: Floats) -> Floats:
    return 3 * drawn(votes, readers, 2) - 2 * drawn(votes, readers, 3)


def _of_people(team: int) -> dict[str, _Way]:
    ways = {
        SINGLE: _Way(_one, lambda k, n: np.ones_like(k)),
        "two readers; either recalls": _Way(_either, lambda k, n: np.full_like(k, 2)),
        "two readers; a third arbitrates": _Way(
            _majority, lambda k, n: 2 + _either(k, n) - drawn(k, n, 2)
        ),
    }
    return dict(list(ways.items())[:team])


def _with_model(
    name: str, scores: Floats, decisions: Ratings, team: int, plan: AnalysisPlan
) -> dict[str, _Way]:
    negatives = scores[~decisions.truth]

    def clearing(share: float) -> float:
        """The threshold that this share of the negative cases, or the nearest one, lies under."""
        levels = np.unique(scores)
        under = np.searchsorted(np.sort(negatives), levels) / len(negatives)
        return float(levels[np.abs(under - share).argmin()])

    specificity = 1 - float(np.nanmean(decisions.values[:, :, ~decisions.truth]))
    cut = clearing(specificity) if plan.model_threshold is None else plan.model_threshold
    floor = clearing(plan.triage)
    flagged, sent = scores >= cut, scores >= floor
    ways = {
        f"a reader and the {name}; either recalls": _Way(
            lambda k, n: np.where(flagged, 1, _one(k, n)), lambda k, n: np.ones_like(k), cut
        )
    }
    if team > 1:
        ways[f"a reader and the {name}; a second reader arbitrates"] = _Way(
            lambda k, n: np.where(flagged, _either(k, n), drawn(k, n, 2)),
            lambda k, n: 1 + np.abs(flagged - _one(k, n)),
            cut,
        )
    then, after = list(_of_people(team).items())[-1]
    ways[f"triage by the {name}, then {then}"] = _Way(
        lambda k, n: sent * after.recalls(k, n), lambda k, n: sent * after.reads(k, n), floor
    )
    return ways


def _strategies(decisions: Ratings, ways: Mapping[str, _Way], plan: AnalysisPlan) -> list[Strategy]:
    values, truth = decisions.values[0], decisions.truth
    chances = np.array([over_teams(way.recalls, values) for way in ways.values()])
    as_modalities = replace(decisions, modalities=tuple(ways), values=chances)
    results = [
        averaged(
            performance(expected_outcomes(as_modalities, name), "mean", "jackknife"), name, plan
        )
        for name in ("sensitivity", "specificity")
    ]
    votes, voters = np.nansum(values, axis=0), decisions.read[0].sum(axis=0).astype(float)
    share, plain = plan.prevalence or truth.mean(), plan.of_measure("sensitivity")
    found = []
    for name, way in ways.items():
        own = [headline(result, [name], plain) for result in results]
        gains = [
            None if name == SINGLE else headline(each, (name, SINGLE), plain) for each in results
        ]
        reads = way.reads(votes, voters)
        work = float(share * reads[truth].mean() + (1 - share) * reads[~truth].mean())
        modality = decisions.modalities[0]
        found.append(
            Strategy(
                modality, name, len(truth), own[0], own[1], gains[0], gains[1], work, way.threshold
            )
        )
    return found
