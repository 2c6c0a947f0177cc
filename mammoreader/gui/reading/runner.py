"""Puts a sitting's cases on the case page: the blank, loading ahead, and the commit."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mammoreader.gui.jobs import Job, run_job
from mammoreader.gui.reading.case_page import CasePage
from mammoreader.study.questions import is_given
from mammoreader.study.responses import Response
from mammoreader.study.schedule import Presentation
from mammoreader.study.sitting import LoadedCase, Sitting
from mammoreader.workstation.lightbox import Snapshot
from mammoreader.workstation.pictures import Picture

# A form that arrives filled in, or a query, could be passed by the second half of a doubled Enter.
PREFILLED_GUARD_SECONDS = 0.6


class CaseRunner(QObject):
    recorded = Signal()
    """An answer is on disk. Nothing more shows until `present`."""
    unreadable = Signal(str)

    def __init__(self, sitting: Sitting, page: CasePage) -> None:
        super().__init__(page)
        self.sitting, self.page = sitting, page
        self.current: Presentation | None = None
        """None whenever no case is on screen."""
        self._loader = ThreadPoolExecutor(1, "mammoreader loader")
        self._loading: dict[Presentation, Future[LoadedCase[list[Picture]]]] = {}
        self._drafts: dict[Presentation, Response] = {}
        self._interactions: dict[Presentation, Counter[str]] = defaultdict(Counter)
        self._views: dict[tuple[str, int], Snapshot] = {}
        """How each case was left, for a second look, a correction or the end of a pause."""
        self._open_from = 0.0
        self._waiting_for: Presentation | None = None
        self._time_limit = self._timer(page.time_is_over)
        self._blank = self._timer(self._show_if_ready)
        page.record_asked.connect(self._record)
        page.workstation.interacted.connect(self._count)

    @property
    def is_presenting(self) -> bool:
        """Whether a case is on screen or about to be."""
        return bool(self.current or self._waiting_for)

    def present(self, presentation: Presentation) -> None:
        """Show a case once it has loaded and the blank is over."""
        self.leave()
        self._waiting_for = presentation
        ahead = self._loading.get(presentation)
        if ahead and ahead.done() and ahead.exception():  # The drive may be back by now.
            del self._loading[presentation]
        loading = self.load_ahead(presentation)
        if loading.done():
            self._show_if_ready()
        else:
            self._run(loading.exception, self._show_if_ready, self._show_if_ready)

    def leave(self) -> None:
        """Hide the case, keeping what has been entered. The blank begins."""
        if self.current:
            self.sitting.hide()
            self.page.workstation.drawing.keep_draft()
            self._views[_reading_of(self.current)] = self.page.workstation.lightbox.snapshot()
            self._drafts[self.current] = self.page.response()
            self._blank.start(self.sitting.script.reading.blank_ms)
        self.current = self._waiting_for = None
        self._time_limit.stop()
        self.page.hide_case()

    def unrecorded(self) -> list[Presentation]:
        """The cases that were left with something entered, or changed, and not recorded."""
        return [
            presentation
            for presentation, draft in self._drafts.items()
            if _entered(draft) != _entered(self.sitting.starting_point(presentation) or Response())
        ]

    def forget_draft(self, presentation: Presentation) -> None:
        self._drafts.pop(presentation, None)

    def load_ahead(self, presentation: Presentation) -> Future[LoadedCase[list[Picture]]]:
        if presentation not in self._loading:
            self._loading[presentation] = self._loader.submit(
                self.sitting.load_ahead, presentation, self.page.make_ready
            )
        return self._loading[presentation]

    def close(self) -> None:
        self.leave()
        self._loader.shutdown(cancel_futures=True)
        self._loading.clear()
        self.sitting.close()
        for job in self.findChildren(Job):
            job.cancel()  # A commit goes on to its end, but its reply has nowhere to go.
        self.deleteLater()

    def _show_if_ready(self, _: object = None) -> None:
        presentation = self._waiting_for
        if not presentation or self._blank.isActive() or not self.load_ahead(presentation).done():
            return
        self._waiting_for = None
        if error := self._loading[presentation].exception():
            self._loading.clear()
            self.unreadable.emit(str(error))
            return
        self._show(presentation)
        upcoming = self.sitting.after(presentation)
        wanted = (presentation, upcoming)
        self._loading = {key: future for key, future in self._loading.items() if key in wanted}
        if upcoming:
            # After the paint, which would otherwise share a core with it.
            QTimer.singleShot(1, self, lambda: self.current and self.load_ahead(upcoming))

    def _show(self, presentation: Presentation) -> None:
        sitting, page, loaded = self.sitting, self.page, self._loading[presentation].result()
        case = sitting.show(presentation, loaded)
        done, total = sitting.progress()
        heading = f"Case {sitting.case_number(presentation)} of {total}"
        heading = "Warm-up case (not analysed)" if presentation.warm_up else heading
        page.panel.set_place(heading, done, total, self._stage_text(presentation))
        page.panel.back.setEnabled(sitting.before(presentation) is not None)
        page.panel.keep.setVisible(sitting.final_answer(presentation) is not None)
        start = self._drafts.get(presentation) or sitting.starting_point(presentation)
        view = self._views.get(_reading_of(presentation))
        page.show_case(case, loaded.prepared, start or Response(), view)
        self.current = presentation
        self._guard_enter(not page.sheet.unsettled())
        if case.seconds_left:
            self._time_limit.start(round(1000 * case.seconds_left))

    def _stage_text(self, presentation: Presentation) -> str:
        following = self.sitting.after(presentation)
        if self.sitting.final_answer(presentation):
            return "Reopened. Record to keep a correction; both versions are stored."
        if presentation.round:
            return "The earlier readers' answers are above the images. Yours settles the case."
        if presentation.stage:
            return "Second look. Your first answer is locked; keep or change it here."
        return "First look. This answer will be locked." if following and following.stage else ""

    def _guard_enter(self, guarded: bool = True) -> None:
        self._open_from = time.perf_counter() + PREFILLED_GUARD_SECONDS * guarded

    def _record(self) -> None:
        presentation, page = self.current, self.page
        if presentation is None or time.perf_counter() < self._open_from:
            return
        counts = dict(self._interactions[presentation])
        response = structs.replace(page.response(), interactions=counts)
        if owed := self.sitting.steps_owed(presentation, response):
            page.point_to_unseen(owed)
            self._guard_enter()
            return
        if page.sheet.unsettled():
            page.point_to_missing()
            return
        if query := self.sitting.query(presentation, response):
            page.panel.alert.setText(f"{query} Change one, or record again if you mean both.")
            self._guard_enter()
            return
        self.leave()
        self._run(
            partial(self.sitting.record, presentation, response),
            lambda _: self._stored(presentation),
            partial(self._not_stored, presentation),
        )

    def _stored(self, presentation: Presentation) -> None:
        del self._drafts[presentation], self._interactions[presentation]
        self.recorded.emit()

    def _not_stored(self, presentation: Presentation, error: Exception) -> None:
        self._show(presentation)
        self.page.panel.alert.setText(
            f"Not saved: {error} Your answer is still here; record it again."
        )

    def _count(self, kind: str) -> None:
        if self.current:
            self._interactions[self.current][kind] += 1

    def _run(
        self, work: Callable[[], object], done: Callable[[Any], None], failed: Callable[[Any], None]
    ) -> None:
        run_job(self, lambda _: work(), done, failed)

    def _timer(self, action: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(action)
        return timer


def _entered(response: Response) -> tuple[dict[str, Any], bool, bool]:
    given = {question: value for question, value in response.answers.items() if is_given(value)}
    return given, response.cannot_assess, response.recognised


def _reading_of(presentation: Presentation) -> tuple[str, int]:
    """Equal for the looks that follow each other on one case, and for nothing else."""
    return presentation.case_id, presentation.position - presentation.stage
