"""Small pictures for the list, made one at a time while no image is being decoded."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from mammoreader.gui.jobs import Job
from mammoreader.imaging.display import UNADJUSTED, byte_table, look_up
from mammoreader.imaging.loading import load, load_preview
from mammoreader.imaging.sources import ImageSource
from mammoreader.workstation.camera import Camera, overlap
from mammoreader.workstation.pane import framing_of
from mammoreader.workstation.pyramid import Prepared

THUMBNAIL_SIZE = (68, 120)
_KEPT = 800
_RETRY_MS = 100


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, may_work: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._may_work = may_work
        self._made: dict[ImageSource, QImage] = {}
        self._waiting: list[ImageSource] = []
        self._job: Job | None = None
        self._later = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._later.timeout.connect(self._advance)

    def get(self, source: ImageSource) -> QImage | None:
        """The thumbnail, or None while it is being made."""
        if source not in self._made and source not in self._waiting:
            self._waiting.append(source)
            self._later.start()
        return self._made.get(source)

    def skip_waiting(self) -> None:
        """For when the list has scrolled. The rows now in sight will ask again."""
        self._waiting = []

    def forget(self) -> None:
        self._made, self._waiting = {}, []

    def _advance(self) -> None:
        self._waiting = [source for source in self._waiting if source not in self._made]
        if self._job or not self._waiting:
            return
        if not self._may_work():
            self._later.start()
            return
        source = self._waiting[0]
        job = self._job = Job(lambda _: _thumbnail(source), self)
        job.succeeded.connect(lambda image: self._keep(source, image))
        job.failed.connect(lambda _: self._keep(source, QImage()))  # Its pane will say why.
        job.start()

    def _keep(self, source: ImageSource, image: QImage) -> None:
        assert self._job
        self._job.deleteLater()
        self._job, self._made[source] = None, image
        if len(self._made) > _KEPT:
            del self._made[next(iter(self._made))]
        self.arrived.emit()
        self._advance()


def _thumbnail(source: ImageSource) -> QImage:
    prepared = Prepared(load_preview(source) or load(source))
    framing, (width, height) = framing_of(prepared, fits_breast=True), THUMBNAIL_SIZE
    placement = framing.placed(framing.largest_scale(THUMBNAIL_SIZE), Camera(), THUMBNAIL_SIZE)
    patch = overlap(placement.patch, (0, 0, width, height)) or (0, 0, 1, 1)
    left, top, right, bottom = patch
    grey = np.zeros((height, width), np.uint8)
    table = byte_table(prepared.source, UNADJUSTED, prepared.span)
    grey[top:bottom, left:right] = look_up(prepared.sample(placement, patch, draft=True), table)
    return QImage(grey.data, width, height, width, QImage.Format.Format_Grayscale8).copy()
