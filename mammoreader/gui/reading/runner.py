"""Takes a reader from case to case: the blank, the commit, the clock and loading ahead."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mammoreader.errors import UserError
from mammoreader.gui.jobs import Job
from mammoreader.gui.reading.case_page import CasePage, ReadyCase
from mammoreader.study.notes import CaseLeft
from mammoreader.study.responses import Response
from mammoreader.study.schedule import Presentation
from mammoreader.study.sitting import Sitting

# A form that arrives filled in could be passed by the second half of a doubled Enter.
PREFILLED_GUARD_SECONDS = 0.6


class CaseRunner(QObject):
    shown = Signal(object)
    """The presentation now on screen."""
    recorded = Signal(object)
    """The presentation whose answer is now on disk. Nothing more shows until `present`."""
    unreadable = Signal(str)

    def __init__(self, sitting: Sitting, page: CasePage) -> None:
        super().__init__(page)
        self.sitting, self.page = sitting, page
        self.current: Presentation | None = None
        """None whenever no case is on screen."""
        self._rules = sitting.script.reading
        self._loader = ThreadPoolExecutor(1, "mammoreader loader")
        self._loading: dict[str, Future[ReadyCase]] = {}
        self._drafts: dict[str, Response] = {}
        self._seconds: dict[str, float] = {}
        self._interactions: dict[str, Counter[str]] = defaultdict(Counter)
        self._shown_at = self._blank_since = self._open_from = 0.0
        self._waiting_for: Presentation | None = None
        self._numbers = list(
            accumulate(not (each.stage or each.warm_up) for each in sitting.schedule)
        )
        self._time_limit = self._timer(
            lambda: page.hide_images("Viewing time is over. Please answer.")
        )
        self._blank = self._timer(self._show_if_ready)
        page.record_asked.connect(self._record)
        page.workstation.interacted.connect(self._count)

    def case_number(self, presentation: Presentation) -> int:
        return int(self._numbers[self.sitting.place(presentation)])

    def present(self, presentation: Presentation, blank_running: bool = False) -> None:
        """Show a case after the blank, which a commit may already have begun."""
        self.leave()
        if not blank_running:
            self._blank_since = time.perf_counter()
        self._waiting_for = presentation
        left = self._rules.blank_ms - 1000 * (time.perf_counter() - self._blank_since)
        self._blank.start(max(0, round(left)))
        ahead = self._loading.get(presentation.id)
        if ahead and ahead.done() and ahead.exception():  # The drive may be back by now.
            del self._loading[presentation.id]
        loading = self.load_ahead(presentation)
        if not loading.done():
            self._run(loading.exception, self._show_if_ready, self._show_if_ready)

    def leave(self) -> Presentation | None:
        """Hide the case and stop its clock, keeping what has been entered. Gives that case."""
        presentation = self.current or self._waiting_for
        if self.current:
            self._seconds[self.current.id] += time.perf_counter() - self._shown_at
            self._drafts[self.current.id] = self.page.sheet.response()
        self.current = self._waiting_for = None
        self._time_limit.stop()
        self.page.set_listening(False)
        self.page.hide_images()
        return presentation

    def forget_draft(self, presentation: Presentation) -> None:
        self._drafts.pop(presentation.id, None)

    def note_time(self, presentation: Presentation | None) -> None:
        """Store the time spent on an unanswered case, so that closing keeps its clock."""
        if (
            presentation
            and presentation.id in self._seconds
            and not self.sitting.standing(presentation)
        ):
            with suppress(UserError, OSError):
                self.sitting.note(CaseLeft(round(self._seconds[presentation.id], 3)), presentation)

    def load_ahead(self, presentation: Presentation) -> Future[ReadyCase]:
        if presentation.id not in self._loading:
            self._loading[presentation.id] = self._loader.submit(
                lambda: self.page.make_ready(self.sitting.show(presentation))
            )
        return self._loading[presentation.id]

    def close(self) -> None:
        self.note_time(self.leave())
        self._loader.shutdown(cancel_futures=True)
        self._loading.clear()

    def _show_if_ready(self, _: object = None) -> None:
        presentation = self._waiting_for
        if not presentation or self._blank.isActive() or not self.load_ahead(presentation).done():
            return
        self._waiting_for = None
        loaded = self._loading[presentation.id]
        if error := loaded.exception():
            self._loading.clear()
            self.unreadable.emit(str(error))
            return
        self._show(presentation, loaded.result())
        upcoming = self.sitting.after(presentation)
        wanted = {presentation.id, upcoming.id if upcoming else None}
        self._loading = {key: future for key, future in self._loading.items() if key in wanted}
        if upcoming:
            # After the paint, which would otherwise share a core with it.
            QTimer.singleShot(1, self, lambda: self.current and self.load_ahead(upcoming))

    def _show(self, presentation: Presentation, case: ReadyCase) -> None:
        sitting, page = self.sitting, self.page
        standing = sitting.standing(presentation)
        if presentation.id not in self._seconds:
            left = None if standing else sitting.latest(CaseLeft, presentation)
            self._seconds[presentation.id] = left.seconds if left else 0.0
        heading = f"Case {self.case_number(presentation)} of {int(self._numbers[-1])}"
        page.set_place(
            "Warm-up case (not analysed)" if presentation.warm_up else heading,
            sitting.place(sitting.pending()),
            len(sitting.schedule),
            self._stage_text(presentation),
        )
        page.back.setEnabled(sitting.before(presentation) is not None)
        page.show_case(case)
        start = self._drafts.get(presentation.id) or sitting.starting_point(presentation)
        page.fill(start or Response())
        self.current, self._shown_at = presentation, time.perf_counter()
        self._open_from = self._shown_at + PREFILLED_GUARD_SECONDS * (not page.sheet.unsettled())
        if self._rules.time_limit_s:
            used = self._seconds[presentation.id] + (standing.seconds if standing else 0)
            self._time_limit.start(max(0, round(1000 * (self._rules.time_limit_s - used))))
            if used >= self._rules.time_limit_s:
                page.hide_images()
        self.shown.emit(presentation)

    def _stage_text(self, presentation: Presentation) -> str:
        following = self.sitting.after(presentation)
        if self.sitting.standing(presentation):
            return "Reopened. Record to keep a correction, or Esc to leave it as it was."
        if presentation.stage:
            return "Second look. Your first answer is locked; keep or change it here."
        return "First look. This answer will be locked." if following and following.stage else ""

    def _record(self) -> None:
        presentation = self.current
        if presentation is None or time.perf_counter() < self._open_from:
            return
        if self.page.sheet.unsettled():
            self.page.point_to_missing()
            return
        self.leave()
        self._blank_since = time.perf_counter()
        response = msgspec.structs.replace(
            self._drafts[presentation.id],
            seconds=round(self._seconds[presentation.id], 3),
            interactions=dict(self._interactions[presentation.id]),
        )

        def stored(_: object) -> None:
            for kept in (self._drafts, self._seconds, self._interactions):
                kept.pop(presentation.id, None)
            self.recorded.emit(presentation)

        def failed(error: Exception) -> None:
            self._show(presentation, self._loading[presentation.id].result())
            self.page.alert.setText(
                f"Not saved: {error} Your answer is still here; record it again."
            )

        self._run(lambda: self.sitting.record(presentation, response), stored, failed)

    def _count(self, kind: str) -> None:
        if self.current:
            self._interactions[self.current.id][kind] += 1

    def _run(
        self, work: Callable[[], object], done: Callable[[Any], None], failed: Callable[[Any], None]
    ) -> None:
        job = Job(lambda _: work(), self)
        for ending, slot in ((job.succeeded, done), (job.failed, failed)):
            ending.connect(slot)
            ending.connect(job.deleteLater)
        job.start()

    def _timer(self, action: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(action)
        return timer
