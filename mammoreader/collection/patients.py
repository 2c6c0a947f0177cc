"""Patients, their exams in time, and what the user told us of each image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path

from mammoreader.collection.account import LeftOut
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import ImageSource


@dataclass(frozen=True)
class TruthLesion:
    """A shape or a mask file; `masks.lesion_shapes` gives shapes for both. Frames count from 0."""

    shape: Shape | None = None
    mask: Path | None = None
    frame: int | None = None
    name: str = ""
    """Ties one lesion's views together."""
    truth: str = ""
    where: str = ""


@dataclass(frozen=True)
class ModelFinding:
    """A region that the user's own model marks: a circle, or a file with a mask or a heat map."""

    region: Shape | Path
    score: float | None = None
    frame: int | None = None


class Role(StrEnum):
    CURRENT = "current"
    PRIOR = "prior"
    WORK_UP = "work_up"
    OTHER = "other"
    """An exam with no image that can be used, such as an ultrasound."""


@dataclass(frozen=True, kw_only=True)
class Labels:
    """What a table or a folder says of an image."""

    where: str = ""
    """Its table row, or its path, for messages."""
    truth: str = ""
    """A word in lower case, of that breast; `tables.words` says what it means."""
    lesions: tuple[TruthLesion, ...] = ()
    split: str | None = None
    case: str = ""
    modality: str = ""
    spacing_mm: float | None = None
    findings: tuple[ModelFinding, ...] = ()
    score: float | None = None
    warm_up: bool = False
    made_from: str = ""
    """The real image that a synthetic one was made from."""
    covariates: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CollectedImage(Labels):
    """`source` has the settled patient, exam, date, side, view and kinds."""

    source: ImageSource
    key: str = ""
    """The path within its set, which stays the same when the set is moved."""
    set_name: str = ""
    role: Role = Role.CURRENT
    left_out: LeftOut | None = None
    """Only in a collection that is browsed, which keeps every image."""
    number: int = 0
    """Its place in the order of listing."""
    public: bool = False
    """Whether it is named as in a public set, whose truth is of each film and not each breast."""

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def patient(self) -> str | None:
        return self.source.patient_key

    @property
    def owner(self) -> str:
        """Its patient, or the image itself where none is known."""
        return self.patient or str(self.path)

    @property
    def prior(self) -> bool:
        return self.role is Role.PRIOR


@dataclass(frozen=True)
class Exam:
    key: str
    images: tuple[CollectedImage, ...]

    @property
    def sources(self) -> tuple[ImageSource, ...]:
        return tuple(image.source for image in self.images)

    @property
    def patient_key(self) -> str | None:
        return self.images[0].patient

    @property
    def role(self) -> Role:
        return self.images[0].role

    @property
    def day(self) -> date | None:
        return self.images[0].source.day


@dataclass(frozen=True)
class Patient:
    """An image that names no patient is a patient of its own, whose key is its path."""

    key: str
    exams: tuple[Exam, ...]
    """The latest first."""
    in_order: bool = True
    """False if she has one view in two exams, and nothing says which came first."""

    @property
    def current(self) -> Exam:
        return next((exam for exam in self.exams if exam.role is Role.CURRENT), self.exams[0])

    @property
    def priors(self) -> tuple[Exam, ...]:
        return tuple(exam for exam in self.exams if exam.role is Role.PRIOR)

    @property
    def images(self) -> tuple[CollectedImage, ...]:
        return tuple(image for exam in self.exams for image in exam.images)
