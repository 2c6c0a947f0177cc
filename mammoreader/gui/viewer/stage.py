"""One page of an exam on screen: its images as they load, their frames, rulers and captions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal

from mammoreader.gui.application import show_error
from mammoreader.gui.viewer.captions import caption
from mammoreader.gui.viewer.image_grid import ImageGrid
from mammoreader.gui.viewer.image_view import ImageView, PointerTool
from mammoreader.gui.viewer.loader import Loaded, Loader
from mammoreader.gui.viewer.ruler import Line, Ruler, measured
from mammoreader.imaging.annotations import (
    Drawable,
)
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource


@dataclass(frozen=True, eq=False)
class Shown:
    """A fully loaded image on screen. It goes stale when its view shows anything else."""

    source: ImageSource
    mammogram: Mammogram
    view: ImageView


ToolMaker = Callable[[Shown], PointerTool]


@dataclass
class _Slot:
    view: ImageView
    source: ImageSource
    """The frame on screen, or the first one awaited."""
    awaited: ImageSource | None
    shown: Shown | None = None
    loaded: Loaded | None = None
    notes: dict[str, str] = field(default_factory=dict)


class Stage(ImageGrid):
    shown_changed = Signal()
    status_changed = Signal()
    """A view has moved, or its window has changed."""

    def __init__(self, loader: Loader) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._loader = loader
        self._page: list[_Slot] = []
        self._coming: Sequence[ImageSource] = ()
        self._rulers: defaultdict[ImageSource, list[Line]] = defaultdict(list)
        self._spacings: dict[Path, float] = {}
        self._make_tool: ToolMaker | None = None
        self._text_visible = self._findings_visible = True
        loader.arrived.connect(self._receive)
        self.view_added.connect(self._adopt)
        self.active_changed.connect(self._caption_all)
        self.interacted.connect(self.status_changed)
        self.double_clicked.connect(self.toggle_solo)

    @property
    def shown(self) -> list[Shown]:
        return [slot.shown for slot in self._page if slot.shown]

    @property
    def active_shown(self) -> Shown | None:
        return next((shown for shown in self.shown if shown.view is self.active), None)

    @property
    def active_source(self) -> ImageSource | None:
        return next((slot.source for slot in self._page if slot.view is self.active), None)

    @property
    def has_tool(self) -> bool:
        return self._make_tool is not None

    @property
    def loading(self) -> bool:
        return any(slot.awaited for slot in self._page)

    def hang(self, sources: Sequence[ImageSource], coming: Sequence[ImageSource] = ()) -> None:
        """Show these images, and get `coming` ready once they are up."""
        self._page, self._coming = [], coming
        self.lay_out(sources)
        pairs = zip(self.views, sources, strict=True)
        self._page = [_Slot(view, source, source) for view, source in pairs]
        for slot in self._page:
            slot.view.set_tool(None)
            slot.view.wheel_steps_frames = slot.source.frames > 1
            slot.view.clear("Loading…")
        self.shown_changed.emit()
        self._request(previews=True)

    def show_message(self, text: str) -> None:
        self.hang(())
        self.lay_out([ImageSource(Path())])
        self.views[0].clear(text)

    def step_frame(self, step: int, view: ImageView | None = None) -> None:
        for slot in self._page:
            if slot.view is (view or self.active) and slot.source.frames > 1 and step:
                latest = slot.awaited or slot.source
                frame = min(max(latest.frame + step, 0), latest.frames - 1)
                if frame == latest.frame:
                    return
                slot.awaited = replace(latest, frame=frame)
                onward = [frame + (1 if step > 0 else -1) * ahead for ahead in (1, 2, 3)]
                self._coming = [replace(latest, frame=n) for n in onward if 0 <= n < latest.frames]
                self._request()

    def set_findings(
        self, shown: Shown, findings: Sequence[Drawable], layer: str, note: str
    ) -> None:
        for slot in self._page:
            if slot.shown is shown:
                slot.view.set_findings(findings, layer)
                slot.notes[layer] = note
                self._caption(slot.view)

    def set_findings_visible(self, visible: bool) -> None:
        self._findings_visible = visible
        for slot in self._page:
            slot.view.set_findings_visible(visible)
        self._caption_all()

    def set_text_visible(self, visible: bool) -> None:
        self._text_visible = visible
        self._caption_all()

    def set_tool(self, make_tool: ToolMaker | None) -> None:
        self._make_tool = make_tool
        for shown in self.shown:
            shown.view.set_tool(make_tool(shown) if make_tool else None)

    def ruler(self, shown: Shown) -> PointerTool:
        return Ruler(self._rulers[shown.source], partial(self._draw_rulers, shown))

    def clear_rulers(self) -> None:
        for shown in self.shown:
            self._rulers[shown.source].clear()
            self._draw_rulers(shown)

    def set_spacing(self, paths: Sequence[Path], spacing_mm: float) -> None:
        self._spacings.update(dict.fromkeys(paths, spacing_mm))
        for slot in self._page:
            if slot.loaded and slot.source.path in paths:
                self._fill(slot, slot.source, slot.loaded)
        self.shown_changed.emit()

    def _adopt(self, view: ImageView) -> None:
        view.changed.connect(partial(self._caption, view))
        view.changed.connect(self.status_changed)
        view.frames_stepped.connect(lambda step: self.step_frame(step, view))

    def _request(self, previews: bool = False) -> None:
        for slot in self._page:
            if slot.awaited and (loaded := self._loader.cached(slot.awaited)):
                self._receive(slot.awaited, loaded)
        awaited = [slot.awaited for slot in self._page if slot.awaited]
        self._loader.want(awaited, self._coming, previews)

    def _receive(self, source: ImageSource, result: Loaded | Exception) -> None:
        for slot in self._page:
            if slot.awaited is None or slot.awaited.path != source.path:
                continue
            if isinstance(result, Loaded) and _lies_between(source, slot.source, slot.awaited):
                done = source == slot.awaited and not result.prepared.is_preview
                slot.awaited = None if done else slot.awaited
                self._fill(slot, source, result)
            elif isinstance(result, Exception) and source == slot.awaited:
                self._fail(slot, source, result)
            else:
                continue
            if not self.loading:
                self.shown_changed.emit()

    def _fill(self, slot: _Slot, source: ImageSource, loaded: Loaded) -> None:
        prepared, view = loaded.prepared, slot.view
        if source.path in self._spacings:
            prepared = prepared.with_spacing(self._spacings[source.path], "the spacing you set")
        for layer in slot.notes:  # Findings belong to the frame that they were made for.
            view.set_findings((), layer)
        slot.source, slot.loaded, slot.notes = source, loaded, {}
        slot.shown = None if prepared.is_preview else Shown(source, prepared.mammogram, view)
        if view.prepared:
            view.swap_image(prepared)
        else:
            view.show_image(prepared)
        view.set_findings_visible(self._findings_visible)
        if slot.shown:
            view.set_findings([loaded.stored_overlay] if loaded.stored_overlay else [], "stored")
            view.set_tool(self._make_tool(slot.shown) if self._make_tool else None)
            self._draw_rulers(slot.shown)

    def _fail(self, slot: _Slot, source: ImageSource, error: Exception) -> None:
        slot.source, slot.awaited, slot.shown, slot.loaded = source, None, None, None
        slot.view.set_tool(None)
        name = source.view_label or "This image"  # A file's name would get into a saved view.
        if isinstance(error, ImageError):
            slot.view.clear(f"{name} cannot be shown: {error.cause}.")
        else:
            slot.view.clear(f"{name} cannot be shown.")
            show_error(self, error)

    def _draw_rulers(self, shown: Shown) -> None:
        lines = self._rulers[shown.source]
        self.set_findings(shown, [measured(line, shown.mammogram) for line in lines], "ruler", "")

    def _caption_all(self) -> None:
        for view in self.views:
            self._caption(view)

    def _caption(self, view: ImageView) -> None:
        view.set_highlighted(self._text_visible and view is self.active and len(self._page) > 1)
        for slot in self._page:
            if slot.view is not view:
                continue
            notes = [note for note in slot.notes.values() if note]
            if not self._findings_visible:
                notes = ["Overlays hidden"]
            caption(view, slot.source, notes, measuring=bool(view.findings("ruler")))
            if not self._text_visible:
                view.set_captions(warnings=view.captions[2])


def _lies_between(source: ImageSource, start: ImageSource, end: ImageSource) -> bool:
    """While the wheel outruns the decoder, frames along the way are worth showing."""
    return min(start.frame, end.frame) <= source.frame <= max(start.frame, end.frame)
