"""The time that a reader spends on each case."""

import time
from collections import defaultdict
from collections.abc import Iterable

from mammoreader.study.events import Event, note_of
from mammoreader.study.notes import CaseLeft


class CaseClock:
    """Runs for one presentation at a time, and counts from its last recorded answer."""

    def __init__(self, earlier: Iterable[Event]) -> None:
        self._spent: dict[str, float] = defaultdict(float)
        self.running: str | None = None
        self._since = 0.0
        for event in earlier:
            if event.presentation_id and (left := note_of(event, CaseLeft)):
                self._spent[event.presentation_id] = left.seconds
            elif event.presentation_id and event.kind == "answer":
                self.reset(event.presentation_id)

    def start(self, presentation_id: str) -> None:
        self.stop()
        self.running, self._since = presentation_id, time.perf_counter()

    def stop(self) -> None:
        if self.running:
            self._spent[self.running] += time.perf_counter() - self._since
        self.running = None

    def seconds(self, presentation_id: str) -> float:
        """Up to the last start or stop."""
        return round(self._spent.get(presentation_id, 0.0), 3)

    def reset(self, presentation_id: str) -> None:
        self._spent.pop(presentation_id, None)
