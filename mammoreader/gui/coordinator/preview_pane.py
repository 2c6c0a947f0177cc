"""The wizard's live preview: the reader's own pages, and what was understood of the source."""

from functools import partial

import imagecodecs
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from mammoreader.analysis.study_size import protocol_power
from mammoreader.cases.planning import CasePlan, plan_cases
from mammoreader.cases.previews import Preview, stand_in
from mammoreader.cases.survey import Survey
from mammoreader.gui.coordinator.power_page import PowerPage
from mammoreader.gui.jobs import LatestJob
from mammoreader.gui.reading.case_page import CasePage
from mammoreader.gui.reading.introduction import WelcomePage
from mammoreader.gui.widgets import label
from mammoreader.phrases import counted, listed
from mammoreader.progress import Progress
from mammoreader.study.instructions import read_pictures
from mammoreader.study.protocol import Protocol

_FOUND_TAB = "What was found"
_FILES_A_REPORT = 200
_NOT_KNOWN = "A phantom stands in"
_OPENING = "Opening a case…"
_NO_SOURCE = "Choose the images to see what is found there."


def steady_label(lines: int, role: str) -> QLabel:
    """Its size never follows its text, so that nothing moves under the pointer."""
    widget = label("", role)
    widget.ensurePolished()
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    widget.setFixedHeight(lines * widget.fontMetrics().lineSpacing() + 2)
    widget.setAlignment(Qt.AlignmentFlag.AlignTop)
    return widget


class PreviewPane(QWidget):
    surveyed = Signal(str, bool)
    """What the source holds, in brief, and whether that is a problem."""

    def __init__(self) -> None:
        super().__init__()
        self.case_page: CasePage | None = None
        self.power = label("", "muted")
        """For the wizard to place, since it needs the whole width."""
        self.account = QPlainTextEdit(readOnly=True)
        self.tabs = QTabWidget()
        self.tabs.setMinimumSize(560, 300)
        self._frames = []
        for title in ("What readers see", "Their first page"):
            holder = QFrame(frameShape=QFrame.Shape.StyledPanel)
            self._frames.append(QVBoxLayout(holder))
            self._frames[-1].setContentsMargins(0, 0, 0, 0)
            self.tabs.addTab(holder, title)
        self.tabs.addTab(self.account, _FOUND_TAB)
        self.power_page = PowerPage()
        self.tabs.addTab(self.power_page, "Power")
        self._phantom_note = label(_NOT_KNOWN, "muted")
        self._phantom_note.setWordWrap(False)
        self.tabs.setCornerWidget(self._phantom_note)
        self._protocol: Protocol | None = None
        self._preview = Preview(())
        self._survey: Survey | None = None
        self._job = LatestJob(self)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.tabs)

    def show_protocol(self, protocol: Protocol) -> None:
        pictures = read_pictures(protocol.instructions).items()
        before, self._protocol = self._protocol, protocol
        script = protocol.script()
        stored = {name: bytes(imagecodecs.png_encode(pixels, 1)) for name, pixels in pictures}
        readers = protocol.readers[:1] or ["Reader"]
        welcome = WelcomePage(script, readers, "", lambda name: None, pictures=stored)
        for action in welcome.findChildren(QPushButton):
            action.setEnabled(False)
        welcome.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._place(1, welcome)
        if before is None or _source_of(before) != _source_of(protocol):
            self._look(protocol)
        if before is None or before.script() != script:
            self.case_page = CasePage(script)
            self._place(0, self.case_page)
        self._show_case()

    def look_again(self) -> None:
        """The source has changed on disk."""
        if self._protocol:
            self._look(self._protocol)

    def stop(self) -> None:
        self._job.cancel()

    def _look(self, protocol: Protocol) -> None:
        self.stop()
        self._preview, self._survey = stand_in(protocol), None
        self._phantom_note.setText(_NOT_KNOWN)
        self._say("Looking…" if protocol.source else _NO_SOURCE)
        if protocol.source:
            job = self._job.start(partial(_planned, protocol), self._take, self._complain)
            job.progressed.connect(self._count)

    def _complain(self, error: Exception) -> None:
        self._say(str(error), is_problem=True)

    def _say(self, words: str, is_problem: bool = False) -> None:
        self.account.setPlainText(words)
        self.surveyed.emit(words, is_problem)

    def _count(self, stage: str, done: int, total: int) -> None:
        self._say(f"{stage}: {done:,} of {total:,}…")

    def _take(self, plan: CasePlan) -> None:
        """The counts come first, since opening a case can take seconds."""
        survey = self._survey = plan.survey
        self._phantom_note.setText(_OPENING)
        self._show_case()
        self._job.start(lambda progress: plan.preview(), self._take_preview, self._complain)
        left_out = ["Left out:\n" + "\n".join(survey.left_out)] if survey.left_out else []
        self.account.setPlainText("\n\n".join([*survey.lines(), *left_out]))
        self.surveyed.emit(_in_brief(survey), bool(survey.shortfall))

    def _take_preview(self, preview: Preview) -> None:
        self._preview = preview
        self._phantom_note.setText(_NOT_KNOWN)
        self._show_case()

    def _show_case(self) -> None:
        assert self._protocol and self.case_page
        images = self._preview.images
        self.case_page.preview(
            [each.mammogram for each in images],
            [each.caption for each in images],
            self._preview.clinical,
        )
        self._phantom_note.setVisible(self._preview.has_phantoms)
        self.power.setText(self._power(self._protocol))

    def _power(self, protocol: Protocol) -> str:
        has_arms, survey = protocol.study_design.has_arms, self._survey
        size = (survey.cases, survey.positive) if survey and not has_arms else ()
        self.power_page.show_study(protocol, *size)
        if not (protocol.readers and (has_arms or survey)):
            return "Choose the images and name the readers to see what this study could show."
        return protocol_power(protocol, *size) or "There is no power calculation for this endpoint."

    def _place(self, tab: int, page: QWidget) -> None:
        """Swap a page in, leaving the keyboard with whatever the user is typing in."""
        typing = self.window().focusWidget()
        if (item := self._frames[tab].takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self._frames[tab].addWidget(page)
        page.show()
        if typing and not self.isAncestorOf(typing):
            typing.setFocus()


def _planned(protocol: Protocol, progress: Progress) -> CasePlan:
    def now_and_then(stage: str, done: int, total: int) -> None:
        if done % _FILES_A_REPORT == _FILES_A_REPORT - 1:
            progress(stage, done + 1, total)

    return plan_cases(protocol, now_and_then)


def _in_brief(survey: Survey) -> str:
    counts = {
        "caution": survey.cautions,
        "unused column": survey.unused_columns,
        "left-out file": survey.left_out,
    }
    more = listed([counted(len(items), noun) for noun, items in counts.items() if items])
    pointer = f"“{_FOUND_TAB}” names {more}." if more else ""
    return " ".join(filter(None, (survey.headline, survey.shortfall or pointer)))


def _source_of(protocol: Protocol) -> object:
    """The settings that decide which cases there are, and how they look."""
    rules = protocol.reading
    return (
        (protocol.design, protocol.cases, protocol.harmonise, protocol.modalities, protocol.seed),
        (rules.warm_up, rules.groups, rules.repeats),
        (protocol.endpoint.measure, protocol.takes_marks),
    )
