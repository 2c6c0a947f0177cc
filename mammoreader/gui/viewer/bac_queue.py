"""Measuring the viewer's exams in the background, the one on screen first."""

from collections import deque
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import Exam
from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import Job, Work, run_job
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress
from mammoreader.worklist.examples import save_example, upgrade_examples
from mammoreader.worklist.review import Review
from mammoreader.worklist.worklist import Worklist


class ExamQueue(QObject):
    """`review` is always of the exam on screen, so a late answer cannot land on another."""

    changed = Signal()

    def __init__(self, window: ViewerWindow, parent: QObject) -> None:
        super().__init__(parent)
        self.worklist = Worklist()
        self.review: Review | None = None
        self._window = window
        self._listed: Collection | None = None
        self._coming: deque[Exam] = deque()
        self._job: Job | None = None
        self._running = self._upgraded = self._has_failed = False

    def use_model(self, model: Path | None) -> None:
        self.worklist = Worklist(model, self.worklist.spacing_mm)
        self.review, self._listed, self._has_failed = None, None, False
        self.follow()

    def stop(self) -> None:
        self._running = False

    def follow(self) -> None:
        """Catch up with the window's list, its exam and any spacing that was entered there."""
        exams, exam = self._window.exams, self._window.exam
        if exams.collection and exams.collection is not self._listed:
            self._listed = exams.collection
            self.worklist.take(exams.collection)
        if exam is None:
            self.review = None
        elif self.worklist.forget_changed(exam.sources) or not self._is_reviewed(exam):
            self.review = Review(self.worklist, exam, self._save_example)
        listed = [] if exams.scanning else exams.in_order()
        place = next((n for n, each in enumerate(listed) if exam and each.key == exam.key), 0)
        first = [exam, *self.worklist.earlier_exams(exam)[:1]] if exam else []
        rest = () if exams.scanning else self.worklist.exams
        self._coming = deque([*first, *listed[place:], *listed[:place], *rest])
        self._running = True
        self._go_on()

    def _is_reviewed(self, exam: Exam) -> bool:
        return self.review is not None and self.review.exam == exam

    def _go_on(self) -> None:
        self._share_spacings()
        while self._coming and not self.worklist.waiting(self._coming[0]):
            self._coming.popleft()
        if self._running and self._coming and self._job is None:
            exam = self._coming[0]
            source = self.worklist.waiting(exam)[0]
            measure = partial(_measure, self.worklist, exam, source)
            failed = partial(self._fail, self.worklist, source)
            self._job = run_job(self, measure, lambda _: self._finish(), failed)
        elif self._running and not self._coming and not self._upgraded:
            self._upgraded = True
            self._aside(upgrade_examples)
        self.changed.emit()

    def _share_spacings(self) -> None:
        """The ruler and the figures must use one spacing, whether just entered or remembered."""
        feed = self._window.stage.lightbox.feed
        for source in self.review.exam.sources if self.review else ():
            assert self.review
            if measured := self.worklist.measured(source):
                if source in feed.spacings:
                    self.worklist.set_spacing(self.review.exam, source, feed.spacings[source])
                elif measured.spacing_mm and measured.spacing_mm != measured.stated_mm:
                    feed.set_spacing([source], measured.spacing_mm[0])
        if self.review and self.worklist.waiting(self.review.exam):
            self._coming.appendleft(self.review.exam)

    def _finish(self) -> None:
        self._job = None
        self._go_on()

    def _fail(self, worklist: Worklist, source: ImageSource, error: Exception) -> None:
        worklist.refuse(source, "the model could not be run")
        if not self._has_failed:
            self._has_failed = True
            self._show_error(error)
        self._finish()

    def _save_example(self, key: str, source: ImageSource) -> None:
        self._aside(lambda _: save_example(key, source))

    def _aside(self, work: Work) -> None:
        run_job(self, work, lambda _: None, self._show_error)

    def _show_error(self, error: Exception) -> None:
        show_error(self._window, error)


def _measure(worklist: Worklist, exam: Exam, source: ImageSource, _: Progress) -> None:
    worklist.measure_view(source)
    view = worklist.result(exam).view_of(source)  # Reads the store here, and not in a paint.
    if view and view.marks and view.marks.corrected:
        save_example(view.marks.key, source)  # In case a crash came between mask and picture.
