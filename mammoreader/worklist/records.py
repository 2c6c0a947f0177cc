"""What is known of an exam's arterial calcification. The structs are stored: keep their fields."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from mammoreader.collection.patients import Exam
from mammoreader.engines.bac.grading import Burden
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import ImageSource
from mammoreader.worklist.figures import BREASTS, Figures, by_breast, of_patient, regraded

FORMAT = 1


class ImageOutlines(Struct, frozen=True, kw_only=True):
    """The outlines that count on one image."""

    key: str
    """The hash of its pixels."""
    laterality: str | None
    view: str | None
    spacing_mm: tuple[float, float]
    mask: Shape
    burden: Burden
    corrected: bool = False


class Subject(Struct, frozen=True, kw_only=True):
    """Whose exam it is, and which."""

    patient: str
    """The Patient ID; failing that, what a table, a folder or the file's name calls her."""
    in_header: bool
    name: str = ""
    birth_date: str | None = None
    date: str | None = None
    accession: str = ""
    study_uid: str | None = None

    def is_same_woman(self, other: "Subject") -> bool:
        """For two exams under one Patient ID."""
        names = {each.name.casefold() for each in (self, other) if each.name}
        births = {each.birth_date for each in (self, other) if each.birth_date}
        # A name may change between exams; a date of birth may not.
        return len(births) == 1 if self.birth_date and other.birth_date else len(names) <= 1


class Confirmation(Struct, frozen=True, kw_only=True):
    """All that a clinician saw and confirmed, so that no later model can change it."""

    format: int = FORMAT
    subject: Subject
    grade: int
    sentence: str
    views: tuple[ImageOutlines, ...]
    by: str = ""
    time: datetime | None = None
    """None for a grade from release 0.1.0, which kept no name, time or figures: its `views` are
    of the day that it was first opened again, and no clinician has confirmed them."""

    @property
    def breasts(self) -> dict[str | None, Figures]:
        measured = by_breast((marks.laterality, marks.burden) for marks in self.views)
        return regraded(measured, self.grade)

    def views_beyond(self, others: Sequence[ImageOutlines]) -> list[ImageOutlines]:
        """Those for which `others` have neither the image nor another of its side and view."""
        keys = {marks.key for marks in others}
        named = {(marks.laterality, marks.view) for marks in others if marks.view}
        return [
            marks
            for marks in self.views
            if marks.key not in keys and (marks.laterality, marks.view) not in named
        ]

    @property
    def status(self) -> str:
        return "confirmed" if self.time else "only grade confirmed"

    @property
    def statement(self) -> str:
        if self.time is None:
            return "Grade confirmed in release 0.1.0; the outlines and figures are unconfirmed"
        return f"Confirmed by {self.by} on {self.time:%Y-%m-%d at %H:%M}"


@dataclass(frozen=True)
class View:
    """An image of the exam. With neither marks nor a refusal it is still waiting."""

    source: ImageSource
    marks: ImageOutlines | None = None
    doubts: tuple[Shape, ...] = ()
    """Segments of doubtful evidence that nobody has yet accepted or dismissed."""
    refusal: str = ""
    needs_spacing: bool = False
    counts: bool = True
    """False for such as a colour screenshot, without which the exam is whole."""

    @property
    def waiting(self) -> bool:
        return not (self.marks or self.refusal)

    @property
    def refusal_with_way_out(self) -> str:
        """For the command line, where an option can mend it."""
        return self.refusal + "; give it in mm with --spacing" * self.needs_spacing

    @property
    def name(self) -> str:
        return self.source.view_label or self.source.path.name


@dataclass(frozen=True)
class Gap:
    """Something that might have raised the grade, and was not measured. No side means either."""

    laterality: str | None
    cause: str


@dataclass(frozen=True)
class ExamResult:
    exam: Exam
    subject: Subject
    views: tuple[View, ...]
    gaps: tuple[Gap, ...] = ()
    confirmation: Confirmation | None = None

    @property
    def waiting(self) -> bool:
        return any(view.waiting for view in self.views)

    @property
    def marks(self) -> list[ImageOutlines]:
        return [view.marks for view in self.views if view.marks]

    @property
    def doubts(self) -> int:
        return sum(len(view.doubts) for view in self.views)

    @property
    def is_dicom(self) -> bool:
        return all(view.source.instance_uid for view in self.views if view.marks)

    @property
    def whole(self) -> bool:
        """Only a whole exam has a grade."""
        return bool(self.marks) and not (self.waiting or self.gaps)

    @cached_property
    def breasts(self) -> dict[str | None, Figures]:
        """Those whose every view was measured."""
        if self.confirmation:
            return self.confirmation.breasts
        lost = {gap.laterality for gap in self.gaps}
        if self.waiting or None in lost:
            return {}
        measured = by_breast((marks.laterality, marks.burden) for marks in self.marks)
        return {side: each for side, each in measured.items() if side not in lost}

    @cached_property
    def figures(self) -> dict[ImageSource, Figures]:
        """Of each measured view."""
        measured = {each.source: Figures.of(each.marks.burden) for each in self.views if each.marks}
        return regraded(measured, self.confirmation.grade if self.confirmation else None)

    @property
    def suggested(self) -> int | None:
        """The grade that follows from the outlines."""
        return max(marks.burden.grade for marks in self.marks) if self.whole else None

    @property
    def grade(self) -> int | None:
        return self.confirmation.grade if self.confirmation else self.suggested

    @property
    def total(self) -> Figures | None:
        if not self.whole:
            return None
        return replace(of_patient(self.breasts), grade=self.grade)

    @property
    def status(self) -> str:
        if self.confirmation:
            return self.confirmation.status
        if self.waiting:
            return "waiting"
        return "unconfirmed" if self.whole else "incomplete" if self.marks else "not measured"

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that a file made from this result would say."""
        views = [
            (each.marks.key, each.marks.laterality, each.marks.mask.points, each.marks.mask.bits)
            for each in self.views
            if each.marks
        ]
        figures = [marks.burden for marks in self.marks], self.doubts, self.gaps
        confirmed = self.confirmation and (self.confirmation.statement, self.confirmation.sentence)
        told = ascii((self.subject, views, figures, self.grade, confirmed))
        return hashlib.sha256(told.encode()).hexdigest()[:24]

    def view_of(self, source: ImageSource) -> View | None:
        return next((view for view in self.views if view.source.path == source.path), None)

    def totals(self) -> dict[str, Figures]:
        """The rows that follow the views in a table."""
        rows = {BREASTS[side]: each for side, each in self.breasts.items() if side}
        return rows | {"Patient": self.total} if self.total else rows
