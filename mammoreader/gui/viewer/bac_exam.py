"""The calcification of the exam on screen: one review an image, made off the GUI thread."""

import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mammoreader.engines.bac.finding import Declined
from mammoreader.engines.bac.grading import Burden, greatest
from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.bac_review import Review
from mammoreader.gui.viewer.window import Shown, ViewerWindow
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.hanging import exam_pages
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress

NEEDS_SPACING = "its pixel spacing is unknown"
_ONE_AT_A_TIME = threading.Lock()


@dataclass
class Entry:
    """An image of the exam. With neither a review nor a refusal it is still waiting."""

    source: ImageSource
    spacing_mm: tuple[float, float] | None = None
    review: Review | None = None
    refusal: str = ""

    @property
    def waiting(self) -> bool:
        return not (self.review or self.refusal)

    @property
    def name(self) -> str:
        kind = " raw" if self.source.for_processing else " stack" if self.source.frames > 1 else ""
        return (self.source.view_label or self.source.path.name) + kind


class ExamReviews(QObject):
    """Covers the exam's other pages too, so that a grade never rests on part of it."""

    changed = Signal()

    def __init__(self, window: ViewerWindow, parent: QObject) -> None:
        super().__init__(parent)
        self._window = window
        self._entries: dict[Path, Entry] = {}
        self._job: Job | None = None
        self.model: Path | None = None

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    @property
    def reviews(self) -> list[Review]:
        return [entry.review for entry in self.entries if entry.review]

    @property
    def settled(self) -> bool:
        """Whether every image that can be measured has been."""
        pending = (entry.waiting or entry.refusal == NEEDS_SPACING for entry in self.entries)
        return bool(self.reviews) and not any(pending)

    def entry_of(self, shown: Shown) -> Entry | None:
        entry = self._entries.get(shown.source.path)
        return entry if entry and entry.spacing_mm == shown.mammogram.spacing_mm else None

    def by_breast(self) -> dict[str | None, Burden]:
        sides: dict[str | None, list[Burden]] = {}
        for entry in self.entries:
            if entry.review:
                sides.setdefault(entry.source.laterality, []).append(entry.review.current.burden)
        return {side: greatest(views) for side, views in sides.items()}

    def use_model(self, model: Path | None) -> None:
        self.model, self._entries = model, {}
        self.follow(run=True)

    def follow(self, run: bool) -> None:
        """Catch up with what the window shows, and if `run`, measure what is missing."""
        self._stop()
        sources = self._sources()
        self._entries = {each.path: self._entries.get(each.path) or Entry(each) for each in sources}
        for shown in self._window.shown:
            if shown.source.path in self._entries and not self.entry_of(shown):
                self._entries[shown.source.path] = Entry(shown.source, shown.mammogram.spacing_mm)
        if run and not self._window.stage.loading:
            self._start_next()
        self.changed.emit()

    def _sources(self) -> list[ImageSource]:
        """In hanging order. Stacks and For Processing twins are declined only while on screen."""
        pages = exam_pages(self._window.exam) if self._window.exam else []
        on_screen = {shown.source.path for shown in self._window.shown}
        return [
            source
            for page in pages
            for source in page
            if source.path in on_screen or not (source.for_processing or source.frames > 1)
        ]

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()
            self._job.deleteLater()
        self._job = None

    def _start_next(self) -> None:
        loaded = {shown.source.path: shown.mammogram for shown in self._window.shown}
        waiting = [entry for entry in self.entries if entry.waiting]
        if not waiting:
            return
        entry = min(waiting, key=lambda each: each.source.path not in loaded)
        work = partial(_reviewed, entry.source, loaded.get(entry.source.path), self.model)
        self._job = Job(work, self)
        self._job.succeeded.connect(self._finish)
        self._job.failed.connect(self._fail)
        self._job.start()

    def _finish(self, entry: Entry) -> None:
        self._entries[entry.source.path] = entry
        self.follow(run=True)

    def _fail(self, error: Exception) -> None:
        for each in self.entries:
            if each.waiting:
                each.refusal = "the model could not be run"
        self.follow(run=False)
        show_error(self._window, error)


def _reviewed(
    source: ImageSource, mammogram: Mammogram | None, model: Path | None, progress: Progress
) -> Entry:
    try:
        mammogram = mammogram or load(source)
    except ImageError as error:
        return Entry(source, refusal=error.cause)
    if not mammogram.spacing_mm and not mammogram.unsuitable:
        return Entry(source, refusal=NEEDS_SPACING)
    try:
        with _ONE_AT_A_TIME:
            progress("Finding calcification", 0, 0)  # Ends here if the user has moved on.
            return Entry(source, mammogram.spacing_mm, Review(source, mammogram, model))
    except Declined as declined:
        return Entry(source, mammogram.spacing_mm, refusal=declined.reason)
