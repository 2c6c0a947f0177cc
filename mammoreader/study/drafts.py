"""Cases on their way into a study. Names and paths stop here, or go to the linkage file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mammoreader.collection.account import LeftOut
from mammoreader.imaging.annotations import Drawable
from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.imaging.shapes import Shape
from mammoreader.study.audit_record import Audit, Examinations, ImageFacts
from mammoreader.study.build_record import Build
from mammoreader.study.linkage import Origin


@dataclass(frozen=True)
class Stack:
    """The frames of a tomosynthesis image. `frame` gives one's pixels, on any thread."""

    positions_mm: tuple[float, ...]
    frame: Callable[[int], Pixels]

    @property
    def middle(self) -> int:
        """The frame that stands for the stack as its `mammogram`."""
        return len(self.positions_mm) // 2


@dataclass(frozen=True)
class DraftImage:
    """`modality` limits the image to one modality. `origin` is for the linkage file.

    `facts` are kept among the study's secrets, for the audit and the build's cautions.
    """

    mammogram: Mammogram
    caption: str = ""
    modality: str | None = None
    origin: Origin | None = None
    facts: ImageFacts | None = None
    prior: int = 0
    """0 in the current exam, 1 in the latest one before it, and so on."""
    prior_days: int | None = None
    stack: Stack | None = None


@dataclass(frozen=True)
class Lesion:
    """Where a mark is a hit in one image. One lesion in several views has one `number`, from 1."""

    number: int
    shape: Shape


@dataclass(frozen=True)
class Aid:
    """What a model shows the reader in one modality: a line of text, a finding, or both."""

    modality: str
    note: str = ""
    slot: int | None = None
    finding: Drawable | None = None


@dataclass(frozen=True)
class CaseContent:
    images: Sequence[DraftImage]
    lesions: Sequence[Lesion] = ()
    aids: Sequence[Aid] = ()
    model_scores: Mapping[str, float] = field(default_factory=dict)
    seen_in_training: bool = False


@dataclass(frozen=True)
class DraftCase:
    """`content` is called once, when the case is written, so only a few are ever in memory.

    `key` identifies the case from one build to the next; with the seed, it fixes the case's number.
    """

    key: str
    content: Callable[[], CaseContent]
    truth: int | None
    patient: str | None = None
    name: str = ""
    covariates: Mapping[str, str] = field(default_factory=dict)
    warm_up: bool = False
    feedback: str = ""
    seen_in_training: bool = False
    pixel_count: int = 0
    clinical: Mapping[str, str] = field(default_factory=dict)
    """What readers are told of the case, by label."""
    breast_truth: Mapping[str, int] = field(default_factory=dict)
    """By side, L or R, for each breast whose truth is known."""


@dataclass(frozen=True)
class DraftStudy:
    """`build` records how the cases were made. `left_out` names files, so it is never stored."""

    cases: Sequence[DraftCase]
    build: Build
    audit: Audit | None = None
    examinations: Examinations = field(default_factory=dict)
    left_out: Sequence[LeftOut] = ()
