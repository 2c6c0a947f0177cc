"""The reading window. It draws whatever the sitting says comes now."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QStackedLayout, QVBoxLayout, QWidget

from mammoreader.errors import UserError, plain_message
from mammoreader.gui.help import close_help, show_help
from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.reading.answers_file import AnswersFile
from mammoreader.gui.reading.case_page import CasePage
from mammoreader.gui.reading.endings import break_page, finished_page, paused_page, washout_page
from mammoreader.gui.reading.introduction import DisplayCheckPage, ExperiencePage, WelcomePage
from mammoreader.gui.reading.offer_page import offer_page
from mammoreader.gui.reading.read_only_page import read_only_page
from mammoreader.gui.reading.runner import CaseRunner
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.recent import remember
from mammoreader.gui.widgets import label
from mammoreader.gui.workstation.monitors import is_portrait, monitor_pair
from mammoreader.phrases import counted
from mammoreader.study import interludes
from mammoreader.study.audit_gate import require_fair
from mammoreader.study.notes import Screen
from mammoreader.study.pictures import instruction_pictures
from mammoreader.study.schedule import Presentation
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import StudyFile, open_study_file

_TRIAL = "Trial: nothing is recorded"


class ReadingWindow(QWidget):
    """Reads a study or a packet. With no `reader`, it asks who is there."""

    results_asked = Signal()
    """A study's only reader has finished, and wants its results."""

    def __init__(self, path: str | Path, reader: str | None = None, trial: bool = False) -> None:
        super().__init__()
        self._study, self._trial = open_study_file(path, "study", "packet"), trial
        require_fair(self._study)
        script = self._study.script
        self._pictures = instruction_pictures(self._study)
        self.case_page = CasePage(script)
        self.text_page: TextPage | None = None
        """The page of words on show, if it is not the case page."""
        self.runner: CaseRunner | None = None
        self._pages = QStackedLayout()
        self._pages.addWidget(self.case_page)
        self._lay_out()
        self._welcome(reader)
        self.case_page.back_asked.connect(self._go_back)
        self.case_page.pause_asked.connect(self._pause)
        self.case_page.keep_asked.connect(self._keep_as_it_was)
        self.case_page.full_screen_asked.connect(self._toggle_full_screen)
        self.case_page.help_asked.connect(self._help)
        KeyFilter(self, self._press)
        close_help()  # The coordinator may have left it open on how the cases are made.
        self.setWindowTitle(f"{f'{_TRIAL} – ' * trial}{script.title} – mammoreader")
        self._portrait_pair = pair if (pair := monitor_pair()) and is_portrait(pair) else None
        if self._portrait_pair:  # The display check belongs on a monitor that will show images.
            self.setScreen(QGuiApplication.screenAt(self._portrait_pair.topLeft()) or self.screen())
        self.setGeometry(self.screen().availableGeometry())

    @property
    def _running(self) -> CaseRunner:
        assert self.runner
        return self.runner

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.runner and self.runner.is_presenting:
            self._pause()
            if self.runner.unrecorded():  # The pause page says so, and a second close goes through.
                event.ignore()
                return
        if self.runner:
            if self.runner.is_presenting:
                self.runner.sitting.pause()
            self.runner.close()
            self.runner = None
        super().closeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange and self.isMinimized():
            self._pause()
        super().changeEvent(event)

    def _lay_out(self) -> None:
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        if self._trial:
            banner = label(_TRIAL)
            banner.setIndent(12)
            banner.setStyleSheet("background: #e8b765; color: #16181c; font-weight: 600")
            column.addWidget(banner)
        column.addLayout(self._pages, 1)

    def _welcome(self, reader: str | None) -> None:
        study, trial = self._study, self._trial
        if not trial:
            if page := read_only_page(study, partial(self._read_in_copy, reader)):
                self._show_text(page)
                return
            remember(study.path)
            if page := offer_page(study, partial(self._welcome, reader)):
                self._show_text(page)
                return
        readers, place = [reader] if reader else study.readers(), ""
        if len(readers) == 1:
            sitting = self._sit(readers[0])
            readers, place = [sitting.reader], _place_text(sitting)
        begin = self._taking(self._begin)
        self._show_text(WelcomePage(study.script, readers, place, begin, trial, self._pictures))

    def _read_in_copy(self, reader: str | None, copy: StudyFile) -> None:
        self._study = copy
        self._welcome(reader)

    def _sit(self, reader: str) -> Sitting:
        if self.runner and self.runner.sitting.reader != reader:
            self.runner.close()
            self.runner = None
        if self.runner is None:
            self.runner = CaseRunner(Sitting(self._study, reader, self._trial), self.case_page)
            self._answers_file = AnswersFile(self.runner.sitting)
            self.runner.recorded.connect(self._answers_file.note_an_answer)
            self.runner.recorded.connect(self._draw)
            self.runner.unreadable.connect(partial(self._tell, "This case cannot be shown"))
        return self.runner.sitting

    def _begin(self, reader: str) -> None:
        self._sit(reader).begin(self._screen())

    def _taking(self, act: Callable[..., object]) -> Callable[..., None]:
        """A page's action: do this, then draw what follows, or say on the page what went wrong."""

        def take(*given: object) -> None:
            try:
                act(*given)
            except (UserError, OSError) as error:
                assert self.text_page
                self.text_page.alert.setText(plain_message(error) or "")
            else:
                self._draw()

        return take

    def _draw(self) -> None:
        sitting, answers_file = self._running.sitting, self._answers_file
        go_on = self._taking(sitting.go_on)
        match now := sitting.now():
            case Presentation():
                close_help()  # The clock is about to run.
                self._show_text(None)
                self._use_both_monitors()
                self._running.present(now)
                if self.isMinimized():  # It was put away while the last answer was being stored.
                    self._pause()
            case interludes.AskExperience():
                self._show_text(ExperiencePage(self._taking(sitting.give_experience)))
            case interludes.CheckDisplay():
                self._show_text(DisplayCheckPage(now, self._taking(sitting.check_display)))
            case interludes.Feedback():
                self._tell("Warm-up", now.text)
            case interludes.Break():
                self._show_text(break_page(sitting, go_on))
            case interludes.Paused():
                begun = self._running.unrecorded()
                self._show_text(paused_page(sitting, begun, self._pictures, answers_file, go_on))
            case interludes.Washout():
                self._show_text(washout_page(sitting, now, answers_file, go_on))
            case interludes.Finished():
                self._show_text(
                    finished_page(sitting, answers_file, self._go_back, self._see_results)
                )

    def _see_results(self) -> None:
        self.results_asked.emit()
        self.close()

    def _use_both_monitors(self) -> None:
        """Once, so that the reader can gather the images again."""
        if self._portrait_pair and not self.case_page.workstation.spread.is_on:
            self.case_page.workstation.controls.run("monitors")
        self._portrait_pair = None

    def _go_back(self) -> None:
        if self._running.sitting.go_back():
            self._draw()
        else:
            self.case_page.panel.alert.setText("No earlier case can be reopened.")

    def _keep_as_it_was(self) -> None:
        runner = self._running
        if (presentation := runner.current) and runner.sitting.final_answer(presentation):
            runner.leave()
            runner.forget_draft(presentation)
            runner.sitting.keep_as_it_was()
            self._draw()

    def _pause(self) -> None:
        if self.runner and self.runner.is_presenting:
            self.runner.leave()
            self.runner.sitting.pause()
            self._draw()

    def _help(self) -> None:
        self._pause()
        show_help(self, "readers", for_reader=True)

    def _tell(self, title: str, text: str) -> None:
        page = TextPage(title, text)
        page.add_action("Go on", self._taking(self._running.sitting.go_on))
        self._show_text(page)

    def _show_text(self, page: TextPage | None) -> None:
        old, self.text_page = self.text_page, page
        if page:
            page.offer_help(self._help)
            self._pages.addWidget(page)
            self._pages.setCurrentWidget(page)
            page.take_focus()
        else:
            self._pages.setCurrentWidget(self.case_page)
        if old:
            self._pages.removeWidget(old)
            old.deleteLater()

    def _press(self, key: str, repeated: bool) -> bool:
        """The keys of the pages of words. The case page has its own."""
        if self.text_page and key == "F11" and not repeated:
            self._toggle_full_screen()
            return True
        return bool(self.text_page and self.text_page.press(key, repeated))

    def _screen(self) -> Screen:
        screen = self.screen()
        scaling, size, physical = screen.devicePixelRatio(), screen.size(), screen.physicalSize()
        return Screen(
            width=round(size.width() * scaling),
            height=round(size.height() * scaling),
            scaling=scaling,
            width_mm=round(physical.width()),
            height_mm=round(physical.height()),
        )

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)


def _place_text(sitting: Sitting) -> str:
    done, total = sitting.progress()
    text = (
        f"You have done {done} of {total}."
        if done
        else f"You have {counted(total, 'case')} to read."
    )
    if sitting.restored:
        text += f" {sitting.restored} answers that this copy of the file lacked have been restored."
    return text
