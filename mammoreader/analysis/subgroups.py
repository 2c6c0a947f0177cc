"""The primary measure within each kind of case. These results are exploratory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import estimate_measure
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.stats.inference import Estimate
from mammoreader.stats.orh import Mrmc
from mammoreader.stats.ratings import Flags, Floats, natural_order
from mammoreader.tables.reading import InputTable

MAX_LEVELS = 12


@dataclass(frozen=True)
class Subgroup:
    """`detected` is the sensitivity: in a real-or-synthetic study, the share of fakes spotted."""

    covariate: str
    level: str
    positive: int
    negative: int
    measure: str
    per_modality: Mapping[str, Estimate]
    difference: Estimate | None
    detected: Estimate | None


def subgroups(data: ReaderData, plan: AnalysisPlan) -> list[Subgroup]:
    arms = data.design.mixes_arms
    measure = "balanced_accuracy" if arms and plan.measure == "accuracy" else plan.measure
    plan = replace(plan, method="jackknife")
    truth, modalities, found = data.ratings.truth, data.ratings.modalities, []
    for covariate, texts in data.covariates.items():
        levels = _levels(texts)
        if not 1 < len(levels) <= MAX_LEVELS and not (covariate == "generator" and levels):
            continue
        # A covariate of one class alone, such as the generator, is set against the whole other one.
        described = np.array([bool(text) for text in texts])
        others = np.zeros(len(truth), dtype=bool)
        if data.design.has_classes and np.ptp(truth[described] * 1) == 0:
            others = data.truth_known & (truth != truth[described][0])
        for level, members in levels.items():
            part = data.of_cases(members | others)
            result = estimate_measure(part, measure, plan)
            detected = None
            if arms and part.decisions is not None and truth[members].any():
                detected = _wider(estimate_measure(part, "sensitivity", plan), modalities[:1])
            known = part.ratings.truth[part.truth_known]
            found.append(
                Subgroup(
                    covariate,
                    level,
                    int(known.sum()),
                    len(part.ratings.cases) - int(known.sum()),
                    measure,
                    {name: _wider(result, [name]) for name in modalities},
                    _wider(result, plan.compare) if plan.compare else None,
                    detected,
                )
            )
    return found


def _wider(result: Mrmc, modalities: Sequence[str]) -> Estimate:
    return result.case_floor(modalities) or result.of(modalities)


def _levels(texts: Sequence[str]) -> dict[str, Flags]:
    """The cases at each level. A number with many values, such as age, is split at its median."""
    names = sorted(set(texts) - {""}, key=natural_order)
    numbers = _as_numbers(texts) if len(names) > 6 else None
    if numbers is None:
        column = np.array(texts)
        return {name: column == name for name in names[: MAX_LEVELS + 1]}
    median = np.nanmedian(numbers)
    halves = {f"under {median:g}": numbers < median, f"{median:g} and over": numbers >= median}
    return {name: members for name, members in halves.items() if members.any()}


def _as_numbers(texts: Sequence[str]) -> Floats | None:
    column = InputTable("", {"value": list(texts)}, list(range(len(texts))))
    try:
        return np.array(column.numbers("value"))
    except UserError:
        return None


def case_characteristics(data: ReaderData) -> list[tuple[str, str, int, int]]:
    """For each level of each covariate, its numbers of negative and positive cases."""
    truth, rows = data.ratings.truth, []
    for covariate, texts in data.covariates.items():
        levels = _levels(texts)
        for level, members in levels.items() if len(levels) <= MAX_LEVELS else ():
            rows.append((covariate, level, int(sum(members & ~truth)), int(sum(members & truth))))
    return rows
