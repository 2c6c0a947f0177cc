"""The wizard's live preview: the reader's own pages, on the protocol as it stands."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QTabWidget, QVBoxLayout, QWidget

from mammoreader.analysis.study_size import protocol_power
from mammoreader.gui.jobs import Job
from mammoreader.gui.reading.case_page import CasePage
from mammoreader.gui.reading.introduction import WelcomePage
from mammoreader.gui.widgets import label
from mammoreader.study.protocol import Protocol
from mammoreader.workflows.study.preview import Preview, preview_study, stand_in


class PreviewPane(QWidget):
    surveyed = Signal(str, bool)
    """What the source holds, and whether that is a problem."""

    def __init__(self) -> None:
        super().__init__()
        self.case_page: CasePage | None = None
        self.power = label("", "muted")
        self.tabs = QTabWidget()
        self.tabs.setMinimumSize(560, 300)
        self._frames = [
            QVBoxLayout(QFrame(frameShape=QFrame.Shape.StyledPanel, parent=self)) for _ in range(2)
        ]
        for frame, title in zip(
            self._frames, ("What readers see", "Their first page"), strict=True
        ):
            frame.setContentsMargins(0, 0, 0, 0)
            holder = frame.parentWidget()
            assert holder
            self.tabs.addTab(holder, title)
        self._phantom_note = label("A phantom stands in for images not yet known", "muted")
        self._phantom_note.setWordWrap(False)
        self.tabs.setCornerWidget(self._phantom_note)
        self._protocol: Protocol | None = None
        self._preview: Preview | None = None
        self._job: Job | None = None
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.tabs, 1)
        column.addWidget(self.power)

    def show_protocol(self, protocol: Protocol) -> None:
        before, self._protocol = self._protocol, protocol
        script = protocol.script()
        welcome = WelcomePage(script, protocol.readers[:1] or ["Reader"], "", lambda name: None)
        for action in welcome.findChildren(QPushButton):
            action.setEnabled(False)
        welcome.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._place(1, welcome)
        new_source = before is None or _source_of(before) != _source_of(protocol)
        if new_source:
            self._survey(protocol)
        if before is None or before.script() != script:
            self.case_page = CasePage(script)
            self._place(0, self.case_page)
        self._show_case()

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
            self._job.deleteLater()
            self._job = None

    def _survey(self, protocol: Protocol) -> None:
        self.stop()
        self._preview = stand_in(protocol)
        source = protocol.cases.real if protocol.has_arms else protocol.cases.source
        self.surveyed.emit("Looking…" if source else "", False)
        if source:
            job = self._job = Job(partial(preview_study, protocol), self)
            job.succeeded.connect(self._take)
            job.failed.connect(lambda error: self.surveyed.emit(str(error), True))
            job.start()

    def _take(self, preview: Preview) -> None:
        self._preview = preview
        self._show_case()
        self.surveyed.emit(preview.found, False)

    def _show_case(self) -> None:
        assert self._protocol and self._preview and self.case_page
        self.case_page.preview(self._preview.mammograms, self._preview.captions)
        self._phantom_note.setVisible(self._preview.has_phantoms)
        self.power.setText(protocol_power(self._protocol, self._preview.cases) or self._no_power())

    def _no_power(self) -> str:
        assert self._protocol and self._preview
        if self._protocol.readers and (self._protocol.has_arms or self._preview.cases):
            return "There is no power calculation for this endpoint."
        return "Choose the images and name the readers to see what this study could show."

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


def _source_of(protocol: Protocol) -> object:
    """The settings that decide which cases there are, and how they look."""
    names = [modality.name for modality in protocol.modalities]
    rules = protocol.reading.warm_up, protocol.endpoint.measure
    return protocol.design, protocol.cases, protocol.harmonise, names, rules
