"""What a study has found so far, as plain values for the statistics and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mammoreader.study.acts import LogEntry, Purpose
from mammoreader.study.audit_record import Audit
from mammoreader.study.build_record import Build
from mammoreader.study.notes import Experience, Screen
from mammoreader.study.protocol import Protocol
from mammoreader.study.questions import Answers


@dataclass(frozen=True, slots=True)
class ScoredMark:
    """A rated mark. `lesion` counts from 1 within the case; 0 is a mark on no lesion."""

    lesion: int
    rating: float


@dataclass(frozen=True, slots=True)
class Read:
    """The analysed version of one reader's answer to one case in one modality.

    `rating` and `decision` are None where the reader could not assess, or the answer has no rank.
    `repeat` is 1 for a hidden second showing, which serves only intra-reader agreement.
    """

    reader: str
    modality: str
    case: int
    repeat: int
    position: int
    answers: Answers
    rating: float | None
    decision: int | None
    marks: tuple[ScoredMark, ...] = ()
    cannot_assess: bool = False
    recognised: bool = False
    seconds: float = 0.0
    versions: int = 1
    conflicting: bool = False
    recorded_at: str = ""
    hits: tuple[int, ...] = ()
    """The lesion under each mark in `answers`, or 0."""
    revised: bool = False
    """Whether the reader corrected it; `versions` also counts answers in other copies."""
    unseen_steps: tuple[str, ...] = ()
    """The hanging steps that the reader had not seen in full."""


@dataclass(frozen=True)
class CaseFacts:
    """`truth` 1 is positive: diseased, synthetic, or in a forced choice, synthetic on the right.

    Cases with the same `patient` number come from one patient. Studies with a synthetic arm have
    the covariates generator, class and view, where known.
    """

    number: int
    truth: int | None
    patient: int
    covariates: Mapping[str, str] = field(default_factory=dict)
    lesions: int = 0
    model_scores: Mapping[str, float] = field(default_factory=dict)
    seen_in_training: bool = False
    withdrawn: bool = False
    breasts: Mapping[str, int] = field(default_factory=dict)
    """The truth of side R and of side L, where it is known and readers rate each breast."""
    has_priors: bool = False
    text_blacked_out: bool = False
    """Whether the build hid part of a breast to remove burned-in text."""


@dataclass(frozen=True)
class ReaderStatus:
    """One reader's progress. It says nothing of the truth."""

    name: str
    done: int
    total: int
    seconds: float = 0.0
    last_answer_at: str = ""
    withdrawn: bool = False
    experience: Experience = field(default_factory=Experience)
    display_check: str = "not done"
    screen: Screen = field(default_factory=Screen)

    @property
    def finished(self) -> bool:
        return self.done == self.total


@dataclass(frozen=True)
class Round:
    """Reads of arbitration or consensus, which were given with the earlier answers in view."""

    number: int
    purpose: Purpose
    reads: tuple[Read, ...]


@dataclass(frozen=True)
class StudyResults:
    """Warm-up cases are left out, as are reads of withdrawn cases and by withdrawn readers.

    Reads by unfinished readers are here: `protocol.endpoint.unfinished` says what to do with them.
    """

    protocol: Protocol
    cases: tuple[CaseFacts, ...]
    readers: tuple[ReaderStatus, ...]
    reads: tuple[Read, ...]
    log: tuple[LogEntry, ...] = ()
    build: Build = field(default_factory=Build)
    audit: Audit | None = None
    hashes: Mapping[str, str] = field(default_factory=dict)
    rounds: tuple[Round, ...] = ()
    round_readers: tuple[str, ...] = ()
    """Those who read only in a round. They are not among `readers`."""
    corrected_cases: tuple[int, ...] = ()
    """Those whose truth or lesions are not what they were when the study opened."""
    before_correction: "StudyResults | None" = None
    """If there are such cases: the same reads, set beside the truth as it was then."""
