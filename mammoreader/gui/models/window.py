"""The window for training, and its twin for assessing: a tab for each kind of model."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from mammoreader.gui.application import room_for
from mammoreader.gui.help import HelpButton
from mammoreader.gui.models.forms import ASSESSING, TRAINING, JobKind
from mammoreader.gui.models.job_page import JobPage
from mammoreader.gui.widgets import label
from mammoreader.gui.windows import open_window, shown_windows
from mammoreader.workflows.models.requests import (
    ClassifierAssessment,
    GeneratorAssessment,
    GeneratorTraining,
    Request,
    Training,
    unfinished_training,
)


class ModelWindow(QWidget):
    """Closing it stops its jobs. A training run can be resumed later."""

    def __init__(self, title: str, kinds: Sequence[JobKind]) -> None:
        super().__init__()
        self.setWindowTitle(f"{title} – mammoreader")
        self.kinds, self.pages, self.tabs = kinds, [JobPage(each) for each in kinds], QTabWidget()
        for page in self.pages:
            self.tabs.addTab(page, page.kind.tab)
            page.next_asked.connect(lambda trained: open_assessing(_assessment_of(trained)))
        self.tabs.setCornerWidget(HelpButton(self, lambda: kinds[self.tabs.currentIndex()].topic))
        column = QVBoxLayout(self)
        column.setContentsMargins(18, 12, 18, 8)
        column.addWidget(label(title, "title"))
        column.addWidget(self.tabs, 1)
        self.resize(room_for(self).boundedTo(QSize(1320, 720)))

    def show_request(self, request: Request) -> None:
        page = next(page for page in self.pages if isinstance(request, page.kind.request))
        self.tabs.setCurrentWidget(page)
        if not page.running:
            page.fill(request)

    def closeEvent(self, event: QCloseEvent) -> None:
        for page in self.pages:
            page.abandon()
        super().closeEvent(event)


def open_training() -> ModelWindow:
    """There is only one. It opens on the latest run that is unfinished."""
    for window in shown_windows(ModelWindow):
        if window.kinds is TRAINING:
            window.showNormal()
            window.activateWindow()
            return window
    window = open_window(ModelWindow("Train a model", TRAINING))
    for request in unfinished_training()[:1]:
        window.show_request(request)
    return window


def open_assessing(request: Request | None = None) -> ModelWindow:
    window = open_window(ModelWindow("Assess a model", ASSESSING))
    if request:
        window.show_request(request)
    return window


def _assessment_of(trained: Training) -> Request:
    if isinstance(trained, GeneratorTraining):
        return GeneratorAssessment(generator=trained.out, training=trained.data)
    return ClassifierAssessment(model=trained.out)
