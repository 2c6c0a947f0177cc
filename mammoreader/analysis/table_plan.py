"""The plan for a table of reads, which has no protocol to say what to find."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.study.measures import MODEL


def table_plan(data: ReaderData, asked: Mapping[str, Any]) -> AnalysisPlan:
    on_ratings = asked.keys() & {"fit", "method"}
    plan = AnalysisPlan(**{**({} if on_ratings else data.usual), **asked})
    if "fixed" in asked and "test" not in asked:
        plan = replace(plan, test=AnalysisPlan.test)
    alone = len(data.ratings.modalities) == 1 and not plan.compare and plan.null is None
    if alone and data.models and plan.hypothesis != "difference" and "test" not in asked:
        # Beside a model's scores, a one-sided question or a margin is about that model.
        return replace(plan, compare=(MODEL, data.ratings.modalities[0]))
    return plan
