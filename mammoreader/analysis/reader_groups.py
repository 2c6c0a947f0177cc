"""The primary result among more and less experienced readers, and whether it differs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import headline
from mammoreader.analysis.hypotheses import least_p
from mammoreader.analysis.measures import averaged, measure_figures
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.subgroups import MAX_LEVELS, levels_of
from mammoreader.stats.inference import Estimate


@dataclass(frozen=True)
class ReaderGroup:
    """`result` is the planned difference between modalities or, with one modality, its mean."""

    level: str
    readers: Sequence[str]
    result: Estimate


@dataclass(frozen=True)
class ReaderGroups:
    """`interaction` is the first group's result minus the second's, where there are two.

    `p` tests whether the groups differ. It needs two readers in each.
    """

    trait: str
    measure: str
    is_difference: bool
    groups: Sequence[ReaderGroup]
    interaction: Estimate | None
    p: float | None


def reader_groups(data: ReaderData, plan: AnalysisPlan) -> list[ReaderGroups]:
    modalities = plan.compare or data.ratings.modalities
    described = any(len(set(texts.values()) - {""}) > 1 for texts in data.traits.values())
    if not described or plan.measure == "agreement" or len(modalities) > 2:
        return []
    figures, found = measure_figures(data, plan), []
    rows = [figures.modalities.index(name) for name in modalities]
    # A model belongs to no group, so beside one the groups have their own results.
    rows = [row for row in rows if np.isfinite(figures.estimates[row]).sum() > 1] or rows
    modalities, compared = tuple(figures.modalities[row] for row in rows), len(rows) == 2
    present = ~np.isnan(figures.estimates[rows].sum(axis=0))
    for trait, by_reader in data.traits.items():
        pairs = zip(figures.readers, present, strict=True)
        texts = [by_reader.get(reader, "") if has else "" for reader, has in pairs]
        years = any(word in trait.casefold() for word in ("year", "experience"))
        cut = plan.experience_years if years and "mammogram" not in trait.casefold() else None
        levels = levels_of(texts, numbers_past=2, cut=cut)
        if not 1 < len(levels) <= MAX_LEVELS:
            continue
        result = averaged(figures.by_group(modalities, levels), plan.measure, plan)
        # A difference of modalities is not bounded as the measure is.
        shown = replace(plan, scale="plain") if compared else plan
        groups = [
            ReaderGroup(
                level,
                np.array(figures.readers)[members].tolist(),
                replace(headline(result, [level], shown), p=None),
            )
            for level, members in levels.items()
        ]
        gaps = [headline(result, (pair.first, pair.second), plan) for pair in result.differences]
        testable = all(len(group.readers) > 1 for group in groups)
        interaction = gaps[0] if testable and len(gaps) == 1 else None
        p = least_p([each.p for each in gaps]) if testable else None
        found.append(ReaderGroups(trait, plan.measure, compared, groups, interaction, p))
    return found
