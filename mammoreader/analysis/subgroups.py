"""The primary measure within each kind of case. These results are exploratory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import measured
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.stats.inference import Estimate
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
    cases: tuple[str, ...]


def subgroups(data: ReaderData, plan: AnalysisPlan) -> list[Subgroup]:
    arms = data.design.mixes_arms
    measure = "balanced_accuracy" if arms and plan.measure == "accuracy" else plan.measure
    plan = replace(plan, measure=measure, method="jackknife")
    truth, modalities, found = data.ratings.truth, data.ratings.modalities, []
    for covariate, texts in data.covariates.items():
        levels = levels_of(texts)
        if not 1 < len(levels) <= MAX_LEVELS and not (covariate == "generator" and levels):
            continue
        # A covariate of one class alone, such as the generator, is set against the whole other one.
        described = np.array([bool(text) for text in texts])
        others = np.zeros(len(truth), dtype=bool)
        if data.design.has_classes and np.ptp(truth[described] * 1) == 0:
            others = data.truth_known & (truth != truth[described][0])
        for level, members in levels.items():
            part = data.of_cases(members | others)
            result = measured(part, plan).headlines()
            detected = None
            if arms and part.decisions is not None and truth[members].any():
                detected = measured(part, plan.of_measure("sensitivity")).headline(modalities[:1])
            known = part.ratings.truth[part.truth_known]
            found.append(
                Subgroup(
                    covariate,
                    level,
                    int(known.sum()),
                    len(part.ratings.cases) - int(known.sum()),
                    measure,
                    result.per_modality,
                    result.difference,
                    detected,
                    tuple(compress(data.ratings.cases, members)),
                )
            )
    return found


def levels_of(
    texts: Sequence[str], numbers_past: int = 6, cut: float | None = None
) -> dict[str, Flags]:
    """Who is at each level. A number with many values, such as age, is split at its median."""
    names = sorted(set(texts) - {""}, key=natural_order)
    numbers = _as_numbers(texts) if len(names) > numbers_past or (names and cut) else None
    if numbers is None:
        column = np.array(texts)
        return {name: column == name for name in names[: MAX_LEVELS + 1]}
    cut = cut or float(np.nanmedian(numbers))
    halves = {f"under {cut:g}": numbers < cut, f"{cut:g} and over": numbers >= cut}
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
        levels = levels_of(texts)
        for level, members in levels.items() if len(levels) <= MAX_LEVELS else ():
            rows.append((covariate, level, int(sum(members & ~truth)), int(sum(members & truth))))
    return rows
