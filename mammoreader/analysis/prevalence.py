"""What the readers' decisions would give where the disease is as rare as in screening."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import Headlines, MeasuredPlan
from mammoreader.analysis.measures import averaged
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.stats.screening import screening_figures


@dataclass(frozen=True)
class AtPrevalence:
    """`measures` holds ppv, npv, recall_rate and detection_rate, all as fractions."""

    prevalence: float
    measures: Mapping[str, Headlines]


def at_prevalence(data: ReaderData, plan: AnalysisPlan) -> AtPrevalence | None:
    if plan.prevalence is None:
        return None
    decisions = data.with_truth().decisions
    if decisions is None or not data.design.has_classes:
        raise UserError(
            "Predictive values need yes-or-no decisions on positive and negative cases. Give "
            "--threshold, the lowest rating that counts as positive."
        )
    if len(np.unique(decisions.truth)) < 2:
        return None
    return AtPrevalence(
        plan.prevalence,
        {
            name: MeasuredPlan(plan.of_measure(name), averaged(figures, name, plan)).headlines()
            for name, figures in screening_figures(decisions, plan.prevalence).items()
        },
    )
