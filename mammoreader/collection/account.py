"""What was understood of a collection, what was left out, and why."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path

from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.phrases import counted, first_few, listed


class Reason(StrEnum):
    """Why something was left out. Studies store these."""

    UNREADABLE = auto()
    MISSING = auto()
    ARCHIVE = auto()
    NO_IMAGES = auto()
    MASK = auto()
    NOT_A_MAMMOGRAM = auto()
    NOT_FOR_READING = auto()
    SPECIAL_VIEW = auto()
    WORK_UP = auto()
    COPY = auto()
    UNLABELLED = auto()
    TOO_SMALL = auto()
    MARKED = auto()
    NEAR_COPY = auto()
    EARLIER_STUDY = auto()
    CONTRADICTED = auto()
    INELIGIBLE = auto()
    NOT_SAMPLED = auto()

    @property
    def words(self) -> str:
        """What follows a count."""
        return _WORDS[self]


_WORDS = {
    Reason.UNREADABLE: "cannot be read",
    Reason.MISSING: "not found",
    Reason.ARCHIVE: "archives, still packed",
    Reason.NO_IMAGES: "patients or exams without images",
    Reason.MASK: "masks or crops",
    Reason.NOT_A_MAMMOGRAM: "not mammograms",
    Reason.NOT_FOR_READING: "raw, biopsy, specimen or test images",
    Reason.SPECIAL_VIEW: "not routine views",
    Reason.WORK_UP: "work-up after the screen",
    Reason.COPY: "copies of other files",
    Reason.UNLABELLED: "not labelled",
    Reason.TOO_SMALL: "too small",
    Reason.MARKED: "with text or marks",
    Reason.NEAR_COPY: "near copies of training images",
    Reason.EARLIER_STUDY: "of patients in an earlier study",
    Reason.CONTRADICTED: "labelled in two ways",
    Reason.INELIGIBLE: "did not meet a rule",
    Reason.NOT_SAMPLED: "had a truth that was not sampled",
}


@dataclass(frozen=True)
class LeftOut:
    path: Path
    reason: Reason
    cause: str
    row: str = ""
    """The table and row that named it, if one did."""

    def __str__(self) -> str:
        if self.reason in (Reason.MISSING, Reason.NO_IMAGES):
            return f"{self.row}: {self.cause}"
        place = f"{self.row}: {self.path.name}" if self.row else self.path
        return f"{place}: {self.cause}"


@dataclass(frozen=True)
class Account:
    patients: int = 0
    exams: int = 0
    patients_with_priors: int = 0
    kinds: Mapping[ImageKind, int] = field(default_factory=dict)
    """The images kept, by kind."""
    truth_words: Mapping[str, int] = field(default_factory=dict)
    """The images of current exams, by truth word."""
    columns: tuple[str, ...] = ()
    """The table's columns that were understood, by their names in the manual."""
    unused_columns: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    nameless: int = 0
    """The images of no known patient."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """The first fault in each column that only some jobs depend on; see `Collection.require`."""
    contradictions: tuple[str, ...] = ()
    """Empty unless the collection was only browsed."""

    @property
    def images(self) -> int:
        return sum(self.kinds.values())

    def remarks(self, of_patients: bool = True) -> list[str]:
        """Synthetic samples are not `of_patients`."""
        images = counted(self.nameless, "image names", "images name")
        nameless = f"{images} no patient; each counts as a patient of its own"
        return [*self.notes, *[nameless] * bool(self.nameless and of_patients)]

    def lines(self) -> list[str]:
        """A few sentences for the user to check. `left_out` has the files by name."""
        counts = {"patient": self.patients, "exam": self.exams, "image": self.images}
        whole = listed([counted(number, noun) for noun, number in counts.items()])
        priors = f"; {self.patients_with_priors:,} with priors" if self.patients_with_priors else ""
        special = {kind.label: count for kind, count in self.kinds.items() if kind.label}
        parts = {
            "Images by truth word": _tally(self.truth_words),
            "Special views": _tally(special),
            "Columns not used": ", ".join(self.unused_columns),
            "Left out": _tally(Counter(each.reason.words for each in self.left_out)),
        }
        details = [f"{title}: {text}." for title, text in parts.items() if text]
        return [f"{whole}{priors}.", *details, *(f"{note}." for note in self.remarks())]


def _tally(counts: Mapping[str, int], most: int = 12) -> str:
    shown = [f"{word} ({count:,})" for word, count in Counter(counts).most_common()]
    return ", ".join(first_few(shown, most))
