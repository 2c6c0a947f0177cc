"""Keeping the panes on screen supplied with the frames that they ask for."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.workstation.depth import slab
from mammoreader.workstation.frame_store import FrameStore, Request
from mammoreader.workstation.notice import Notice
from mammoreader.workstation.pane import Pane
from mammoreader.workstation.pictures import Picture
from mammoreader.workstation.pyramid import Prepared

_FRAMES_AHEAD = 4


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

    @property
    def loading(self) -> bool:
        return any(map(_is_waiting, self._panes))

    def serve(self, panes: Sequence[Pane], coming: Sequence[Picture] = ()) -> None:
        """Fill these panes, let go of the others' pixels, and get `coming` ready."""
        for pane in self._panes:
            if pane not in panes and pane.picture:
                pane.depth.shown = range(0)
                pane.show(None)
        self._panes, self._coming, self._undrawn = panes, coming, set()
        self.advance()

    def note_drawn(self, pane: Pane) -> bool:
        """Whether the pane was waiting for this before it went on to its next frame."""
        self._undrawn.discard(pane)
        return _is_waiting(pane) and pane.depth.frames > 1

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
        now = chain.from_iterable(map(_urgent, filter(_is_waiting, self._panes)))
        self.store.want(now, self._soon())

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
                pane.in_motion = True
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
        """The stacks on screen, in turns; then what opens next; then the coming stacks."""
        on_screen = [
            (rank, Request(pane.picture, frame))
            for pane in self._panes
            if pane.picture
            for rank, frame in enumerate(pane.depth.soonest_first())
        ]
        yield from (request for _, request in sorted(on_screen, key=lambda each: each[0]))
        yield from (Request(picture, picture.opening_frame) for picture in self._coming)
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
