"""What a table says, a row for each image or lesion, before it meets the files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mammoreader.collection.account import LeftOut
from mammoreader.collection.patients import Labels
from mammoreader.imaging.image_kinds import Kinds
from mammoreader.tables.words import class_name, is_not_known, is_plain_negative

SPLITS = {
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("validation", "valid", "val"), "validation"),
    **dict.fromkeys(("train", "training"), "train"),
}
"""The most held out first."""
GRAVE = 3
"""The severity of a word that is neither plainly negative nor a gap."""


@dataclass(frozen=True)
class LabelRow(Labels):
    """With no `path`, it labels a patient's images: all, or those of one side, view or exam."""

    path: Path | None = None
    patient: str = ""
    side: str | None = None
    view: str | None = None
    kinds: Kinds = ()
    exam: str = ""
    date: str | None = None
    prior: bool | None = None


@dataclass
class Told:
    """The rows of a set's tables. `root` is the folder that its files lie under."""

    root: Path
    rows: list[LabelRow] = field(default_factory=list)
    names_files: bool = True
    columns: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = ()
    left_out: list[LeftOut] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def most_held_out(splits: set[str | None]) -> str | None:
    return next((split for split in SPLITS.values() if split in splits), None)


def severity(word: str) -> int:
    """Which of an image's truth words stands. One that is not known must not be hidden."""
    if not word or is_plain_negative(word):
        return bool(word) + (class_name(word) == "benign")
    return GRAVE + is_not_known(word)


def contradiction(rows: Sequence[LabelRow]) -> str | None:
    """An image may have a benign and a malignant lesion, but is not both normal and diseased."""
    words = {class_name(row.truth): severity(row.truth) for row in rows if row.truth}
    if {1, GRAVE} <= set(words.values()) or {"normal", "benign"} <= words.keys():
        return f"labelled both {' and '.join(sorted(words))}"
    return None


def merged(rows: Sequence[LabelRow]) -> LabelRow:
    """One row for an image, with the gravest truth of its lesions."""
    if len(rows) == 1:
        return rows[0]
    ordered = sorted(rows, key=lambda row: -severity(row.truth))
    return replace(
        ordered[0],
        lesions=tuple(lesion for row in rows for lesion in row.lesions),
        split=most_held_out({row.split for row in rows}),
        spacing_mm=next((row.spacing_mm for row in ordered if row.spacing_mm), None),
        findings=tuple(dict.fromkeys(finding for row in rows for finding in row.findings)),
        score=max((row.score for row in rows if row.score is not None), default=None),
        warm_up=any(row.warm_up for row in rows),
        covariates={name: cell for row in ordered[::-1] for name, cell in row.covariates.items()},
    )
