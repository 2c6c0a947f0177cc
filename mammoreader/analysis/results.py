"""Everything that an analysis finds, as one frozen value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from mammoreader.analysis.amounts import MEASURE_NAMES
from mammoreader.analysis.answers import Misjudged, Tally
from mammoreader.analysis.assistance import Changes, ModelComparison
from mammoreader.analysis.consistency import Agreement, Repeatability
from mammoreader.analysis.curves import Curve
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.double_reading import Strategy
from mammoreader.analysis.endpoints import EndpointResult
from mammoreader.analysis.headline import Headlines
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.missing import Missing
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.prevalence import AtPrevalence
from mammoreader.analysis.reader_groups import ReaderGroups
from mammoreader.analysis.readers import Confusion, ReaderResult
from mammoreader.analysis.rounds import RoundResult
from mammoreader.analysis.subgroups import Subgroup
from mammoreader.stats.orh import Mrmc


@dataclass(frozen=True)
class Counts:
    """Of the reads that the primary measure used."""

    readers: int
    modalities: int
    cases: int
    positive: int
    negative: int
    patients: int
    reads: int


@dataclass(frozen=True)
class PostHoc:
    """An analysis that the protocol did not plan. The other fields are its first endpoint's."""

    plan: AnalysisPlan
    finding: HypothesisTest
    measure: Mrmc
    statement: str
    endpoints: Sequence[EndpointResult]


@dataclass(frozen=True)
class BeforeCorrection:
    """The endpoints with the truth as it was before amendments corrected that of `cases`."""

    cases: Sequence[str]
    endpoints: Sequence[EndpointResult]
    same_claims: bool
    statement: str


@dataclass(frozen=True)
class Analysis:
    """`conclusion` rests on `endpoints` alone. `primary` is the first one's test, and None until
    there are reads to analyse.

    `headlines` has the interval to show for each of `measures`, which hold the R tools' own.
    Where the model is compared, `data` has it as one more modality and reader.
    """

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
    endpoints: Sequence[EndpointResult] = ()
    headlines: Mapping[str, Headlines] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[Missing] = ()
    curves: Mapping[str, Sequence[Curve]] = field(default_factory=dict, repr=False)
    reader_groups: Sequence[ReaderGroups] = ()
    at_prevalence: AtPrevalence | None = None
    double_reading: Sequence[Strategy] = ()
    before_correction: BeforeCorrection | None = None
    rounds: Sequence[RoundResult] = ()

    def name_of(self, measure: str) -> str:
        """In full, such as "sensitivity at 90% specificity"."""
        return self.names.get(measure) or MEASURE_NAMES[measure]

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON, at full precision."""
        names = [part.name for part in fields(self) if part.name != "data"]
        return {name: plain(getattr(self, name)) for name in names}


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]
