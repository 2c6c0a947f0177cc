"""Decoding off the GUI thread: what is on screen first, then what may come next."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.camera import Camera, fit_scales, overlap, place
from mammoreader.gui.viewer.pyramid import Prepared
from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.display import UNADJUSTED, byte_table, look_up
from mammoreader.imaging.file_kinds import ImageError, reading
from mammoreader.imaging.loading import load, load_overlay, load_preview
from mammoreader.imaging.sources import ImageSource

THUMBNAIL_SIZE = (112, 136)
_CACHE_BYTES = 450_000_000
_CACHED_THUMBNAILS = 800
_THREADS = 2
_WORTH_A_PREVIEW = 2_000_000

Task = tuple[Literal["preview", "image", "thumbnail"], ImageSource]


@dataclass(frozen=True)
class Loaded:
    prepared: Prepared
    stored_overlay: Annotation | None = None


class Loader(QObject):
    """All bookkeeping is on the GUI thread; the jobs only decode."""

    arrived = Signal(object, object)
    """A wanted source, with its `Loaded` or its `ImageError`."""
    thumbnail_arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._images: OrderedDict[ImageSource, Loaded] = OrderedDict()
        self._thumbnails: OrderedDict[ImageSource, QImage] = OrderedDict()
        self._urgent: list[Task] = []
        self._ahead: list[Task] = []
        self._small: list[Task] = []
        self._running: dict[Task, Job] = {}

    @property
    def idle(self) -> bool:
        return not self._running

    def cached(self, source: ImageSource) -> Loaded | None:
        if source in self._images:
            self._images.move_to_end(source)
        return self._images.get(source)

    def want(
        self, now: Sequence[ImageSource], soon: Sequence[ImageSource], previews: bool = False
    ) -> None:
        """Replace all earlier wishes. What is cached already is not announced."""
        now = [source for source in now if source not in self._images]
        large = [each for each in now if previews and np.prod(each.shape) > _WORTH_A_PREVIEW]
        self._urgent = [("preview", source) for source in large if source.has_preview]
        self._urgent += [("image", source) for source in now]
        self._ahead = [("image", source) for source in soon if source not in self._images]
        self._advance()

    def thumbnail(self, source: ImageSource) -> QImage | None:
        """The thumbnail, or None while it is being made."""
        task: Task = "thumbnail", source
        if source not in self._thumbnails and task not in self._small:
            self._small.append(task)
            self._advance()
        return self._thumbnails.get(source)

    def skip_waiting_thumbnails(self) -> None:
        """For when the list has scrolled. The rows now in sight will ask again."""
        self._small = []

    def forget(self) -> None:
        """Drop all that is kept or under way."""
        for job in self._running.values():
            job.cancel()
        self._urgent, self._ahead, self._small, self._running = [], [], [], {}
        self._images.clear()
        self._thumbnails.clear()

    def _advance(self) -> None:
        # Previews go alone, so that decoding in full does not slow the first picture.
        previews = [task for task in self._urgent if task[0] == "preview"]
        for task in previews or self._urgent:
            busy = sum(each in self._urgent for each in self._running)
            if task not in self._running and busy < _THREADS and len(self._running) < 2 * _THREADS:
                self._start(task)
        if not self._running and (self._ahead or self._small):
            self._start(self._ahead[0] if self._ahead else self._small[0])

    def _start(self, task: Task) -> None:
        known = self._images.get(task[1])
        job = self._running[task] = Job(lambda _: _perform(task, known), self)
        job.succeeded.connect(lambda result: self._finish(task, result))
        job.failed.connect(lambda error: self._finish(task, error))
        job.start()

    def _finish(self, task: Task, result: Any) -> None:
        kind, source = task
        self._running.pop(task).deleteLater()
        wanted = task in self._urgent
        for queue in (self._urgent, self._ahead, self._small):
            if task in queue:
                queue.remove(task)
        if kind == "thumbnail":
            self._thumbnails[source] = result if isinstance(result, QImage) else QImage()
            if len(self._thumbnails) > _CACHED_THUMBNAILS:
                self._thumbnails.popitem(last=False)
            self.thumbnail_arrived.emit()
        elif kind == "image" and isinstance(result, Loaded):
            self._images[source] = result
            while sum(each.prepared.nbytes for each in self._images.values()) > _CACHE_BYTES:
                self._images.popitem(last=False)
        if wanted and (kind == "image" or isinstance(result, Loaded)):
            self.arrived.emit(source, result)
        self._advance()


def _perform(task: Task, known: Loaded | None) -> Loaded | QImage | ImageError | None:
    kind, source = task
    if kind == "preview":
        preview = load_preview(source)
        return Loaded(Prepared(preview, preview_of=source.shape)) if preview else None
    if kind == "thumbnail":
        return _thumbnail(
            known.prepared if known else Prepared(load_preview(source) or load(source))
        )
    try:
        mammogram = load(source)
        overlay = load_overlay(source) if source.has_overlay else None
        with reading(source.path):
            return Loaded(Prepared(mammogram), overlay)
    except ImageError as error:
        return error


def _thumbnail(prepared: Prepared) -> QImage:
    (scale,) = fit_scales([(prepared.mammogram, prepared.pose)], THUMBNAIL_SIZE)
    placement = place(prepared.mammogram, prepared.pose, scale, Camera(), THUMBNAIL_SIZE)
    box = overlap(placement.box, (0, 0, *THUMBNAIL_SIZE)) or (0, 0, 1, 1)
    stored = prepared.sample(placement, box, draft=True)
    width, height = THUMBNAIL_SIZE
    left, top, right, bottom = box
    grey = np.zeros((height, width), np.uint8)
    table = byte_table(prepared.source, UNADJUSTED, prepared.span)
    grey[top:bottom, left:right] = look_up(stored, table)
    return QImage(grey.data, width, height, width, QImage.Format.Format_Grayscale8).copy()
