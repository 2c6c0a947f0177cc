"""Decoding on other threads: what is on screen first, then what may come next."""

import mmap
import os
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mammoreader.imaging.mammogram import Pixels
from mammoreader.workstation.pictures import Picture
from mammoreader.workstation.pyramid import Prepared, prepare

_LEAST_ROOM = 450_000_000
_MOST_ROOM = 1_300_000_000
"""Holds two stacks of 60 frames at 2457 x 1996, and what opens next."""
_USUAL_BYTES = 20_000_000
_THREADS = min(max((os.cpu_count() or 2) - 1, 2), 6)

_Key = tuple[Hashable, int, bool]
Decoded = Prepared | Exception | None
"""None for a preview that cannot be had."""


class Request(NamedTuple):
    picture: Picture
    frame: int
    preview: bool = False

    @property
    def key(self) -> _Key:
        return self.picture.key, self.frame, self.preview


class FrameStore:
    """Keeps the frames that are wanted, and as many recent ones as there is room for."""

    def __init__(self) -> None:
        self.arrived: Callable[[], object] = lambda: None
        """Called on a decoding thread."""
        self.held_elsewhere = 0
        """Bytes of pixels that the pictures hold themselves, which leave less room here."""
        self._lock = threading.Lock()
        self._kept: dict[_Key, tuple[Decoded, int]] = {}
        """With its size, the least recently used first."""
        self._frame_bytes: dict[Hashable, int] = {}
        self._wanted: dict[_Key, tuple[int, Request]] = {}
        """With its rank: work of one rank waits for all of a lower."""
        self._running: set[_Key] = set()
        self._room = _LEAST_ROOM
        self._era = 0

    @property
    def idle(self) -> bool:
        return not self._running

    def get(self, request: Request) -> Decoded:
        if _is_ready(request):
            return request.picture.ready
        with self._lock:
            if kept := self._kept.pop(request.key, None):
                self._kept[request.key] = kept
            return kept[0] if kept else None

    def want(self, now: Iterable[Request], soon: Iterable[Request] = ()) -> None:
        """Replace all earlier wishes. Of `soon`, only as many are taken as can be kept."""
        # Previews go alone, so that decoding in full does not slow the first picture.
        ranked = [(int(not each.preview), each) for each in now] + [(2, each) for each in soon]
        most = max(_MOST_ROOM - self.held_elsewhere, _LEAST_ROOM)
        with self._lock:
            self._wanted, taken = {}, 0
            for rank, request in sorted(ranked, key=lambda each: each[0]):
                key = request.key
                if key in self._wanted or _is_ready(request):
                    continue
                size = self._frame_bytes.get(key[0], _USUAL_BYTES)
                if rank == 2 and taken + size > most:
                    break
                self._wanted[key], taken = (rank, request), taken + size
            self._room = max(taken, _LEAST_ROOM)
            self._start_work()

    def forget(self) -> None:
        """Drop all that is kept, and all that is under way."""
        with self._lock:
            self._kept, self._frame_bytes, self._wanted, self._running = {}, {}, {}, set()
            self._era += 1

    def _start_work(self) -> None:
        for key, (rank, request) in self._wanted.items():
            ranks = [self._wanted.get(each, (2,))[0] for each in self._running]
            if len(ranks) >= _THREADS or any(other < rank for other in ranks):
                return
            if key not in self._kept and key not in self._running:
                self._running.add(key)
                work = request, self._era
                threading.Thread(target=self._work, args=work, name="mammoreader decoder").start()

    def _work(self, request: Request, era: int) -> None:
        decoded = _decode(request)
        is_2d = request.picture.frames == 1
        size = bytes_of(decoded, is_2d) if isinstance(decoded, Prepared) else 0
        with self._lock:
            if era != self._era:
                return
            self._running.remove(request.key)
            self._kept[request.key] = decoded, size
            if not request.preview:
                self._frame_bytes[request.picture.key] = size
            self._make_room()
            self._start_work()
        self.arrived()

    def _make_room(self) -> None:
        excess = sum(size for _, size in self._kept.values()) - self._room
        for key in [key for key in self._kept if key not in self._wanted]:
            if excess <= 0:
                break
            excess -= self._kept.pop(key)[1]


def bytes_of(prepared: Prepared, with_copies: bool = True) -> int:
    """With its reduced copies, which the frames of a stack do not keep."""
    return prepared.source.pixels.nbytes * (7 if with_copies else 4) // 4


def _is_ready(request: Request) -> bool:
    return request.picture.ready is not None and request.frame == request.picture.opening_frame


def _decode(request: Request) -> Decoded:
    picture, frame, preview = request
    try:
        if preview and picture.preview:
            return picture.preview(frame)
        mammogram = picture.read(frame)
        if picture.frames > 1:
            mammogram = replace(mammogram, pixels=_in_pages_of_its_own(mammogram.pixels))
        return (prepare if frame == picture.opening_frame else Prepared)(mammogram)
    except Exception as error:  # The pane says why, in place of the image.
        return error


def _in_pages_of_its_own(pixels: Pixels) -> Pixels:
    """These go back to the system with the frame. The allocator would keep them for each thread."""
    copy = np.frombuffer(mmap.mmap(-1, pixels.nbytes), pixels.dtype).reshape(pixels.shape)
    copy[:] = pixels
    return copy
