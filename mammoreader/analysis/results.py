"""Everything that an analysis finds, as one frozen value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from mammoreader.analysis.answers import Misjudged, Tally
from mammoreader.analysis.assistance import Changes, ModelComparison
from mammoreader.analysis.consistency import Agreement, Repeatability
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.readers import Confusion, ReaderResult
from mammoreader.analysis.subgroups import Subgroup
from mammoreader.stats.orh import Mrmc


@dataclass(frozen=True)
class Counts:
    """Of the reads in the pooled results."""

    readers: int
    modalities: int
    cases: int
    positive: int
    negative: int
    patients: int
    reads: int


@dataclass(frozen=True)
class PostHoc:
    """An analysis that the protocol did not plan."""

    plan: AnalysisPlan
    finding: HypothesisTest
    measure: Mrmc
    statement: str


@dataclass(frozen=True)
class Analysis:
    """`conclusion` rests on `primary` alone, which is None until there are reads to analyse."""

    conclusion: str
    design: str
    practice: bool
    unfinished: Sequence[str]
    plan: AnalysisPlan
    counts: Counts
    per_reader: Sequence[ReaderResult]
    data: ReaderData = field(repr=False)
    notes: Sequence[str] = ()
    primary: HypothesisTest | None = None
    secondary: Sequence[HypothesisTest] = ()
    post_hoc: PostHoc | None = None
    measures: Mapping[str, Mrmc] = field(default_factory=dict)
    confusion: Mapping[str, Confusion] = field(default_factory=dict)
    agreement: Sequence[Agreement] = ()
    repeats: Sequence[Repeatability] = ()
    subgroups: Sequence[Subgroup] = ()
    models: Sequence[ModelComparison] = ()
    changes: Sequence[Changes] = ()
    most_misjudged: Sequence[Misjudged] = ()
    tallies: Sequence[Tally] = ()

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON, at full precision."""
        names = [part.name for part in fields(self) if part.name != "data"]
        return {name: plain(getattr(self, name)) for name in names}


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]
