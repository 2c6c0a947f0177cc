"""A clinician's work on one exam: its vessels, the changes to them, and the confirming."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoreader.collection.patients import Exam
from mammoreader.engines.bac import corrections
from mammoreader.imaging.shapes import BooleanImage, Point, Shape
from mammoreader.imaging.sources import ImageSource
from mammoreader.worklist import store
from mammoreader.worklist.examples import save_example
from mammoreader.worklist.measuring import NOTHING, vessels_in
from mammoreader.worklist.records import Confirmation, ExamResult, ImageOutlines
from mammoreader.worklist.results import burden_in
from mammoreader.worklist.wording import ReportPhrases
from mammoreader.worklist.worklist import Worklist

_NEAR_MM = 2.0


@dataclass(frozen=True)
class ListedOutline:
    """A whole vessel, with its gaps, or one doubtful segment."""

    source: ImageSource
    mask: Shape
    spacing_mm: tuple[float, float]
    area_mm2: float
    length_mm: float
    doubtful: bool = False


@dataclass(frozen=True)
class _State:
    source: ImageSource
    mask: Shape
    decided: tuple[Shape, ...]


@dataclass(frozen=True)
class _Before:
    """What a change replaced, and the confirmation that it withdrew."""

    states: list[_State]
    confirmation: Confirmation | None


class Review:
    """Every change is saved before it is shown, and withdraws the exam's confirmation.

    `corrected` is called with each image whose correction still needs its picture.
    """

    def __init__(
        self,
        worklist: Worklist,
        exam: Exam,
        corrected: Callable[[str, ImageSource], object] = save_example,
    ) -> None:
        self.worklist, self.exam, self._corrected = worklist, exam, corrected
        self._history: list[_Before] = []

    @property
    def result(self) -> ExamResult:
        return self.worklist.result(self.exam)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def can_revert(self, source: ImageSource) -> bool:
        view, measured = self.result.view_of(source), self.worklist.measured(source)
        if not (view and view.marks and measured):
            return False
        return self._state(source) != _State(source, measured.mask, ())

    def findings(self) -> list[ListedOutline]:
        """The doubtful segments, which await a decision, and then the vessels."""
        found = [
            ListedOutline(
                view.source, mask, marks.spacing_mm, area, length, shape is not marks.mask
            )
            for view in self.result.views
            if (marks := view.marks)
            for shape in (*view.doubts, marks.mask)
            for mask, area, length in vessels_in(shape, marks.spacing_mm)
        ]
        return sorted(found, key=lambda finding: not finding.doubtful)

    def finding_at(self, source: ImageSource, x: float, y: float) -> ListedOutline | None:
        """The one under a point in stored pixels, or the nearest if one is close."""
        view = self.result.view_of(source)
        if not (view and view.marks):
            return None
        row_mm, column_mm = view.marks.spacing_mm

        def distance(finding: ListedOutline) -> float:
            left, top, _, _ = finding.mask.pixel_box
            rows, columns = np.nonzero(finding.mask.crop())
            return float(
                np.hypot((rows + top - y) * row_mm, (columns + left - x) * column_mm).min()
            )

        own = [finding for finding in self.findings() if finding.source == view.source]
        nearest = min(own, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= _NEAR_MM else None

    def doubts_could_raise_the_grade(self) -> bool:
        result = self.result
        for view in result.views:
            if view.marks and view.doubts:
                shapes = (view.marks.mask, *view.doubts)
                mask = np.logical_or.reduce([each.pixels(view.source.shape) for each in shapes])
                if burden_in(Shape.mask(mask), view.marks.spacing_mm).grade > (result.grade or 0):
                    return True
        return False

    def accept(self, doubt: ListedOutline) -> None:
        before = self._state(doubt.source)
        mask = _pixels(before) | doubt.mask.pixels(doubt.source.shape)
        self._change(_State(doubt.source, Shape.mask(mask), (*before.decided, doubt.mask)))

    def remove(self, finding: ListedOutline) -> None:
        """Delete a vessel, or dismiss a doubtful segment."""
        before = self._state(finding.source)
        if finding.doubtful:
            self._change(_State(finding.source, before.mask, (*before.decided, finding.mask)))
        else:
            mask = _pixels(before) & ~finding.mask.pixels(finding.source.shape)
            self._change(_State(finding.source, Shape.mask(mask), before.decided))

    def stroke(
        self, source: ImageSource, points: list[Point], width_mm: float, paint: bool
    ) -> None:
        view = self.result.view_of(source)
        if view and view.marks:
            before = self._state(view.source)
            mask = _pixels(before)
            draw_stroke(mask, points, width_mm / max(view.marks.spacing_mm), paint)
            self._change(_State(view.source, Shape.mask(mask), before.decided))

    def revert(self, source: ImageSource) -> None:
        """Go back to the model's own outlines and doubts."""
        if self.can_revert(source) and (measured := self.worklist.measured(source)):
            self._change(_State(source, measured.mask, ()))

    def undo(self) -> None:
        """A confirmation comes back with its outlines, since its grade may be her own."""
        self._adopt(self._history[-1].states)
        confirmation = self._history.pop().confirmation
        if confirmation and _outlines(confirmation.views) == _outlines(self.result.marks):
            store.save_confirmation(confirmation)

    def confirm(self, by: str, grade: int | None = None) -> ExamResult:
        """Confirm this grade, or the suggested one. Undecided doubts go uncounted.

        Grade 0 says that the outlines are not arteries, so it deletes them.
        """
        grade = (self.result.suggested or 0) if grade is None else grade
        result = self.worklist.confirmable(self.exam, grade, by)
        ReportPhrases()  # A fault in the site's template must stop us before anything is deleted.
        self._history = [replace(each, confirmation=None) for each in self._history]
        if grade == 0:
            marked = [view for view in result.views if view.marks and view.marks.burden.present]
            decided = {view.source: self._state(view.source).decided for view in marked}
            self._change(*(_State(source, NOTHING, each) for source, each in decided.items()))
        return self.worklist.confirm(self.exam, grade, by)

    def _state(self, source: ImageSource) -> _State:
        view = self.result.view_of(source)
        assert view and view.marks
        return _State(source, view.marks.mask, store.image_notes(view.marks.key).decided)

    def _change(self, *states: _State) -> None:
        before = [self._state(state.source) for state in states]
        if before != list(states):
            confirmation = self.result.confirmation
            self._adopt(states)
            self._history.append(_Before(before, confirmation))

    def _adopt(self, states: Sequence[_State]) -> None:
        # What was confirmed on the other views must not give way to a newer model's outlines.
        confirmed = self.result.views if self.result.confirmation else ()
        kept = [self._state(view.source) for view in confirmed if view.marks]
        self.worklist.withdraw(self.exam)
        for state in {each.source: each for each in (*kept, *states)}.values():
            self._save(state)

    def _save(self, state: _State) -> None:
        measured = self.worklist.measured(state.source)
        assert measured and measured.spacing_mm
        try:
            store.note(measured.key, decided=state.decided)
            if state.mask == measured.mask:
                corrections.discard_correction(measured.key)
            else:
                mask = _pixels(state)
                corrections.save_correction(measured.key, state.source, mask, measured.spacing_mm)
                self._corrected(measured.key, state.source)
        finally:
            self.worklist.read_again(state.source)


def draw_stroke(mask: BooleanImage, points: list[Point], width: float, paint: bool) -> None:
    line = np.rint([points[0], *points]).astype(np.int32)
    cv2.polylines(mask.view(np.uint8), [line], False, (int(paint),), max(round(width), 1))


def _outlines(views: Sequence[ImageOutlines]) -> dict[str, tuple[Shape, tuple[float, float]]]:
    return {each.key: (each.mask, each.spacing_mm) for each in views}


def _pixels(state: _State) -> BooleanImage:
    return state.mask.pixels(state.source.shape)
