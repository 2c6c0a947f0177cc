"""Keeping the panes on screen supplied with the frames that they ask for."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain

from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.shapes import Shape
from mammoreader.workstation.depth import brightest_at, slab
from mammoreader.workstation.frame_store import FrameStore, Request
from mammoreader.workstation.notice import Notice
from mammoreader.workstation.pane import Pane
from mammoreader.workstation.pictures import Picture
from mammoreader.workstation.pyramid import Prepared

_FRAMES_AHEAD = 4
_FRAMES_NEAR = 12

Chore = tuple[Sequence[Picture], Callable[[], object]]
"""Work for another thread, once these pictures' opening frames are decoded."""


class Feed:
    def __init__(self) -> None:
        self.store = FrameStore()
        self.filled: Notice[[Pane]] = Notice()
        """A pane has other pixels, or has failed to get them."""
        self.failed: Notice[[Exception]] = Notice()
        """For a failure that the pane has no words for."""
        self.spacings: dict[Hashable, float] = {}
        """Set by the user, by picture's key."""
        self._panes: Sequence[Pane] = ()
        self._coming: Sequence[Picture] = ()
        self._undrawn: set[Pane] = set()
        self._chores: list[Chore] = []
        self._has_drawn = False
        self._planned_at: list[int] | None = None
        self._scrolled: Pane | None = None

    @property
    def loading(self) -> bool:
        return any(map(_is_waiting, self._panes))

    def serve(
        self, panes: Sequence[Pane], coming: Sequence[Picture] = (), chores: Sequence[Chore] = ()
    ) -> None:
        """Fill these panes, let go of the others' pixels, and get `coming` ready."""
        for pane in self._panes:
            if pane not in panes and pane.picture:
                pane.depth.shown = range(0)
                pane.show(None)
        self._panes, self._coming, self._undrawn = panes, coming, set()
        self._chores, self._has_drawn, self._planned_at = list(chores), False, None
        self.advance()

    def note_drawn(self, pane: Pane) -> bool:
        """Whether its next frame, or a chore, was waiting for this."""
        self._undrawn.discard(pane)
        is_first, self._has_drawn = not self._has_drawn, True
        return (_is_waiting(pane) and pane.depth.frames > 1) or (is_first and bool(self._chores))

    def opening(self, picture: Picture) -> Prepared | None:
        """The frame that it opens on, if that is decoded. Safe on any thread."""
        decoded = self.store.get(Request(picture, picture.opening_frame))
        return decoded if isinstance(decoded, Prepared) else None

    def frame_under(self, pane: Pane, shape: Shape) -> int:
        """The frame that a shape just drawn on this pane belongs to."""
        picture, depth = pane.picture, pane.depth
        if picture is None or len(depth.shown) < 2:
            return depth.frame
        decoded = {each: self.store.get(Request(picture, each)) for each in depth.shown}
        frames = {key: it.source for key, it in decoded.items() if isinstance(it, Prepared)}
        return brightest_at(shape, frames) if frames else depth.frame

    def set_spacing(self, keys: Sequence[Hashable], spacing_mm: float) -> None:
        self.spacings.update(dict.fromkeys(keys, spacing_mm))
        for pane in self._panes:
            pane.depth.shown = range(0)
        self._undrawn.clear()
        self.advance()

    def advance(self) -> None:
        """Give each pane its next frame, if that is decoded and the last has been drawn."""
        for pane in self._panes:
            if _is_waiting(pane) and pane not in self._undrawn:
                self._fill(pane)
        now = list(chain.from_iterable(map(_urgent, filter(_is_waiting, self._panes))))
        places = [pane.depth.frame // _FRAMES_NEAR for pane in self._panes]
        # Planning for each frame of a stack that is all decoded would slow the scrolling.
        if places != self._planned_at or not (self.store.idle and all(map(self.store.get, now))):
            self._planned_at = places
            self.store.want(now, self._soon())
        if self._has_drawn and not self.loading:
            for chore in [each for each in self._chores if all(map(self.opening, each[0]))]:
                self._chores.remove(chore)
                threading.Thread(target=chore[1], name="mammoreader decoder").start()

    def _fill(self, pane: Pane) -> None:
        picture, depth = pane.picture, pane.depth
        assert picture
        frame = depth.next_frame
        decoded = [self.store.get(Request(picture, each)) for each in depth.slab_at(frame)]
        frames = [each for each in decoded if isinstance(each, Prepared)]
        if error := next((each for each in decoded if isinstance(each, Exception)), None):
            depth.arrive(frame)
            self._fail(pane, picture, error)
        elif len(frames) == len(decoded):
            if depth.frames > 1:
                self._undrawn.add(pane)
            if pane.prepared and frame != depth.frame:
                pane.prepared.release()
                pane.in_motion, self._scrolled = True, pane
            depth.arrive(frame)
            self._show(pane, picture, slab(frames))
        elif pane.prepared is None:
            preview = self.store.get(Request(picture, frame, preview=True))
            pane.message = "Loading…"
            if isinstance(preview, Prepared):
                self._show(pane, picture, preview)

    def _show(self, pane: Pane, picture: Picture, prepared: Prepared) -> None:
        if picture.key in self.spacings:
            prepared = prepared.with_spacing(self.spacings[picture.key], "the spacing you set")
        pane.show(prepared)
        self.filled(pane)

    def _fail(self, pane: Pane, picture: Picture, error: Exception) -> None:
        name = picture.title or "This image"  # A file's name would get into a saved view.
        if isinstance(error, ImageError):
            pane.message = f"{name} cannot be shown: {error.cause}."
        elif isinstance(error, UserError):
            pane.message = f"{name} cannot be shown. {error}"
        else:
            pane.message = f"{name} cannot be shown."
            self.failed(error)
        self._undrawn.add(pane)
        pane.show(None)
        self.filled(pane)

    def _soon(self) -> Iterator[Request]:
        """The nearest frames, what opens next, the rest on screen, and then the coming stacks."""
        ranked = [
            (rank * (1 if pane is self._scrolled else 2), Request(pane.picture, frame))
            for pane in self._panes
            if pane.picture
            for rank, frame in enumerate(pane.depth.soonest_first())
        ]
        on_screen = [request for _, request in sorted(ranked, key=lambda each: each[0])]
        yield from on_screen[:_FRAMES_NEAR]
        yield from (Request(picture, picture.opening_frame) for picture in self._coming)
        yield from on_screen[_FRAMES_NEAR:]
        for picture in self._coming:
            yield from (Request(picture, frame) for frame in range(picture.frames))


def _is_waiting(pane: Pane) -> bool:
    return pane.picture is not None and not pane.depth.has_arrived


def _urgent(pane: Pane) -> Iterator[Request]:
    picture, depth = pane.picture, pane.depth
    assert picture
    if pane.prepared is None and picture.preview:
        yield Request(picture, depth.next_frame, preview=True)
    ahead = depth.soonest_first()[:_FRAMES_AHEAD] if depth.shown else []
    yield from (Request(picture, frame) for frame in (*depth.slab_at(depth.next_frame), *ahead))
