"""The reading window: which page the reader is on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedLayout, QWidget

from mammoreader.errors import UserError
from mammoreader.gui.reading.case_page import CasePage
from mammoreader.gui.reading.endings import finished_page, offer_answers_file
from mammoreader.gui.reading.introduction import DisplayCheckPage, ExperiencePage, WelcomePage
from mammoreader.gui.reading.runner import CaseRunner
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.recent import remember
from mammoreader.gui.widgets import label
from mammoreader.study.audit_gate import require_fair
from mammoreader.study.notes import DisplayChecked, Experience, Note, Screen, SittingStarted
from mammoreader.study.schedule import Presentation
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file


class ReadingWindow(QWidget):
    """Reads a study or a packet. With no `reader`, it asks who is there."""

    def __init__(self, path: str | Path, reader: str | None = None) -> None:
        super().__init__()
        self._study = open_study_file(path, "study", "packet")
        require_fair(self._study)
        self._script = self._study.script
        self.case_page = CasePage(self._script)
        self.text_page: TextPage | None = None
        """The page of words on show, if it is not the case page."""
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.case_page)
        self.runner: CaseRunner | None = None
        readers = [reader] if reader else self._study.readers()
        place = ""
        if len(readers) == 1:
            sitting = self._sit(readers[0]).sitting
            readers, place = [sitting.reader], _place_text(sitting)
        self._show_text(WelcomePage(self._script, readers, place, self._start))
        self.case_page.back_asked.connect(self._go_back)
        self.case_page.pause_asked.connect(self._pause)
        self.case_page.escaped.connect(self._leave_correction)
        QShortcut(QKeySequence(Qt.Key.Key_F11), self, self._toggle_full_screen)
        self.setWindowTitle(f"{self._script.title} – mammoreader")
        self.resize(self.screen().availableSize())
        remember(path)

    @property
    def _running(self) -> CaseRunner:
        assert self.runner
        return self.runner

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.runner:
            self.runner.close()
            self.runner.recorded.disconnect()
            self.runner.sitting.close()
            self.runner = None
        super().closeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange and self.isMinimized():
            self._pause()
        super().changeEvent(event)

    def _sit(self, reader: str) -> CaseRunner:
        if self.runner and self.runner.sitting.reader != reader:
            self.runner.sitting.close()
            self.runner = None
        if self.runner is None:
            self.runner = CaseRunner(Sitting(self._study, reader), self.case_page)
            self.runner.recorded.connect(self._after_answer)
            self.runner.unreadable.connect(self._show_failure)
        return self.runner

    def _start(self, reader: str) -> None:
        def begin() -> None:
            sitting = self._sit(reader).sitting
            if sitting.pending():
                # This first write also finds a read-only file before any case is read.
                sitting.note(SittingStarted(Screen(**self._screen_facts())))

        self._then_introduce(begin)

    def _then_introduce(self, write: Callable[[], None]) -> None:
        try:
            write()
        except (UserError, OSError) as error:
            assert self.text_page
            self.text_page.alert.setText(str(error))
            return
        sitting, rules, screen = self._running.sitting, self._script.reading, self._screen_facts()
        check = sitting.latest(DisplayChecked)

        def noting(kind: type[Note], **more: Any) -> Callable[[dict[str, Any]], None]:
            return lambda detail: self._then_introduce(
                partial(sitting.note, kind(**detail, **more))
            )

        if not sitting.pending():
            self._go_on()
        elif rules.ask_experience and sitting.latest(Experience) is None:
            self._show_text(ExperiencePage(noting(Experience)))
        elif rules.display_check != "off" and not (check and check.screen == Screen(**screen)):
            required = rules.display_check == "required"
            self._show_text(
                DisplayCheckPage(required, noting(DisplayChecked, screen=Screen(**screen)))
            )
        else:
            self._go_on()

    def _go_on(self, blank_running: bool = False) -> None:
        sitting = self._running.sitting
        pending = sitting.pending()
        if pending is None:
            self._show_text(finished_page(self, sitting, self._go_back))
        elif due := sitting.washout_until(pending):
            text = f"Thank you. The next one opens on {due.astimezone():%d %B %Y at %H:%M}."
            page = TextPage("This session is complete", text)
            page.add_action("Close", self.close)
            offer_answers_file(page, sitting)
            self._show_text(page)
        else:
            self._present(pending, blank_running)

    def _present(self, presentation: Presentation, blank_running: bool = False) -> None:
        self._show_text(None)
        self._running.present(presentation, blank_running)

    def _after_answer(self, presentation: Presentation) -> None:
        sitting, every = self._running.sitting, self._script.reading.break_every
        pending, standing = sitting.pending(), sitting.standing(presentation)
        fresh = standing is not None and standing.response.version == 1 and not presentation.warm_up
        number = self._running.case_number(presentation)
        if presentation.feedback:
            self._interlude("Warm-up", presentation.feedback, self._go_on)
        elif every and fresh and pending and not pending.stage and number % every == 0:
            self._interlude(
                "Time for a break", "Rest your eyes. The clock is stopped.", self._go_on
            )
        else:
            self._go_on(blank_running=True)

    def _go_back(self) -> None:
        runner = self._running
        if earlier := runner.sitting.before(runner.current):
            self._present(earlier)
        else:
            self.case_page.alert.setText("No earlier case can be reopened.")

    def _leave_correction(self) -> None:
        runner = self._running
        if (presentation := runner.current) and runner.sitting.standing(presentation):
            runner.leave()
            runner.forget_draft(presentation)
            self._go_on()

    def _pause(self) -> None:
        if self.runner and (presentation := self.runner.leave()):
            self.runner.note_time(presentation)
            text = "The clock is stopped and your answers are saved. You can close this window."
            page = self._interlude(
                "Paused", text, partial(self._present, presentation), Qt.Key.Key_P
            )
            page.body.addWidget(label(self._script.instructions, "muted"))
            offer_answers_file(page, self.runner.sitting)

    def _show_failure(self, cause: str) -> None:
        self._interlude("This case cannot be shown", cause, self._go_on)

    def _interlude(
        self, title: str, text: str, then: Callable[[], None], *keys: Qt.Key
    ) -> TextPage:
        page = TextPage(title, text)
        page.add_action("Go on", then, *keys)
        self._show_text(page)
        return page

    def _show_text(self, page: TextPage | None) -> None:
        old, self.text_page = self.text_page, page
        if page:
            self._pages.addWidget(page)
            self._pages.setCurrentWidget(page)
            page.take_focus()
        else:
            self._pages.setCurrentWidget(self.case_page)
        if old:
            self._pages.removeWidget(old)
            old.deleteLater()

    def _screen_facts(self) -> dict[str, Any]:
        screen = self.screen()
        scaling, size, physical = screen.devicePixelRatio(), screen.size(), screen.physicalSize()
        return {
            "width": round(size.width() * scaling),
            "height": round(size.height() * scaling),
            "scaling": scaling,
            "width_mm": round(physical.width()),
            "height_mm": round(physical.height()),
        }

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)


def _place_text(sitting: Sitting) -> str:
    counted = [not (each.stage or each.warm_up) for each in sitting.schedule]
    pending = sitting.pending()
    done = sum(counted[: sitting.place(pending) - (pending.stage if pending else 0)])
    text = f"You have done {done} of {sum(counted)}." if done else ""
    if sitting.restored:
        text += f" {sitting.restored} answers that this copy of the file lacked have been restored."
    return text
