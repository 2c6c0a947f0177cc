"""The user's own masks and heat maps, from picture files and DICOM Segmentations."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from mammoreader.collection.assembly import Collection
from mammoreader.collection.files import absolute, folders_of, mirrored
from mammoreader.gui.application import show_error
from mammoreader.gui.jobs import run_job
from mammoreader.gui.viewer.exam_pictures import source_of
from mammoreader.gui.viewer.stage import Shown, Stage
from mammoreader.imaging.annotations import Annotation, Drawable
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.loading import load_overlay
from mammoreader.imaging.overlay_files import read_overlay
from mammoreader.imaging.sources import ImageSource
from mammoreader.workstation.pane import Pane
from mammoreader.workstation.pictures import Picture

_LAYER = "user"
_COLOUR = "#7ee0a0"


class UserOverlays(QObject):
    """Keeps each overlay with its image as pages come and go."""

    def __init__(self, stage: Stage, collection: Callable[[], Collection | None]) -> None:
        super().__init__(stage)
        self._stage, self._collection = stage, collection
        stage.lightbox.hung.connect(self._read_segmentations)
        self.reset((), None)
        stage.shown_changed.connect(self._draw_all)

    def reset(self, opened: Sequence[Path], overlay: Path | None) -> None:
        self._opened = opened
        self._folder = overlay if overlay and overlay.is_dir() else None
        self._files = {opened[0]: overlay} if overlay and not self._folder else {}

    def add(self, shown: Shown, path: Path) -> None:
        self._files[shown.source.path] = path
        self._draw(shown, path, announce_failure=True)

    def _read_segmentations(self) -> None:
        """Once for a case and not for each frame, as their shapes know their frames."""
        collection = self._collection()
        images = collection.images if collection else ()
        segmentations = [image.source for image in images if image.source.segments_of]
        for pane in self._stage.lightbox.panes if segmentations else ():
            assert pane.picture
            image = source_of(pane.picture)
            for each in segmentations:
                if image.instance_uid in (each.segments_of or ()):
                    draw = partial(_draw_segments, pane, pane.picture, f"segments of {each.path}")
                    self._start(partial(_segments, each.path, image), draw)

    def _draw_all(self) -> None:
        for shown in self._stage.shown:
            image = shown.source.path
            if shown.source.has_overlay:
                self._start(partial(load_overlay, shown.source), partial(self._draw_stored, shown))
            if image in self._files:
                self._draw(shown, self._files[image])
            elif self._folder and (path := mirrored_overlay(image, self._opened, self._folder)):
                self._draw(shown, path)
            elif self._folder:
                self._stage.set_findings(shown, [], _LAYER, "Overlay: no file for this image")

    def _draw(self, shown: Shown, path: Path, announce_failure: bool = False) -> None:
        def draw(overlay: Drawable) -> None:
            empty = isinstance(overlay, Annotation) and overlay.shape.is_empty
            self._stage.set_findings(shown, [overlay], _LAYER, "Overlay: empty" if empty else "")

        def refuse(error: Exception) -> None:
            cause = error.cause if isinstance(error, ImageError) else error
            self._stage.set_findings(shown, [], _LAYER, f"Overlay refused: {cause}")
            if announce_failure:
                show_error(self._stage, error)

        self._start(partial(read_overlay, path, shown.mammogram.shape, _COLOUR), draw, refuse)

    def _draw_stored(self, shown: Shown, graphics: Annotation | None) -> None:
        self._stage.set_findings(shown, [graphics] if graphics else [], "stored", "")

    def _start(
        self,
        read: Callable[[], object],
        draw: Callable[[Any], None],
        refuse: Callable[[Exception], None] | None = None,
    ) -> None:
        run_job(self, lambda _: read(), draw, refuse or partial(show_error, self._stage))


def _segments(path: Path, image: ImageSource) -> tuple[list[Drawable], str]:
    from mammoreader.imaging.segmentation_files import read_segments  # pydicom is slow to import.

    try:
        segments = read_segments(path, image)
    except ImageError as error:
        return [], f"Segmentation refused: {error.cause}"
    return segments, "DICOM Segmentation" if segments else "DICOM Segmentation: empty"


def _draw_segments(
    pane: Pane, picture: Picture, layer: str, found: tuple[list[Drawable], str]
) -> None:
    if pane.picture is picture:
        pane.layers = {layer: (), **pane.layers}  # Under a panel's, which are what is confirmed.
        pane.set_findings(found[0], layer, found[1])


def mirrored_overlay(image: Path, opened: Sequence[Path], folder: Path) -> Path | None:
    """The image's `<stem>.png`, placed under `folder` as the image is under what was opened."""
    place = folder / mirrored(absolute(image), folders_of(opened))
    names = (place.with_name(f"{place.name}.png"), place.with_suffix(".png"))
    return next((name for name in names if name.is_file()), None)
