"""A study's frozen plan, beside the texts for its report, which can still be written."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QVBoxLayout

from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.reporting_form import ReportingForm
from mammoreader.gui.coordinator.results_blocks import SectionView
from mammoreader.gui.coordinator.study_page import StudyPage
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.saving import choose_output
from mammoreader.gui.widgets import button, label
from mammoreader.gui.windows import open_window
from mammoreader.report.document import Section
from mammoreader.report.writing import FORMATS
from mammoreader.study.protocol_file import protocol_settings
from mammoreader.workflows.study.management import StudyStatus
from mammoreader.workflows.study.protocols import (
    describe_study,
    next_protocol,
    plan_document,
    study_protocol,
    write_plan,
)


class ProtocolPage(StudyPage):
    def __init__(self, path: Path, open_next: Callable[[Path], object]) -> None:
        super().__init__(path)
        self._open_next = open_next
        self.plan = SectionView(Section(""))
        self.form = ReportingForm(
            "The protocol is frozen, but these texts for the report can be written at any time. "
            "Each change is logged. Readers never see them."
        )
        self.status = label("", "muted")
        self.keep_button = button("Keep these texts", self.keep_texts)
        self.keep_button.setEnabled(False)
        self._edited: set[str] = set()
        self.form.edited.connect(self._note_edit)

        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(self.form)
        side = QVBoxLayout()
        side.addWidget(scroll, 1)
        side.addWidget(self.keep_button)
        self._body = QHBoxLayout()
        self._body.addWidget(self.plan, 3)
        self._body.addLayout(side, 2)
        foot = QHBoxLayout()
        foot.addWidget(self.status, 1)
        foot.addWidget(button("Save protocol…", self._save_protocol))
        foot.addWidget(button("Plan for registration…", self._save_plan))
        foot.addWidget(button("Start the next study…", self.start_next, "primary"))
        column = QVBoxLayout(self)
        column.addLayout(self._body, 1)
        column.addLayout(foot)

    def show_status(self, status: StudyStatus) -> None:
        sections = plan_document(self.path).sections
        if list(sections) != list(self.plan.section.subsections):
            old, self.plan = self.plan, SectionView(Section("", subsections=sections))
            self._body.replaceWidget(old, self.plan)
            old.deleteLater()
        settings = protocol_settings(study_protocol(self.path))
        if not self._edited and settings != self.form.settings:
            self.form.load(settings)

    def keep_texts(self) -> None:
        if not self._edited:
            return
        texts = self.form.settings["reporting"]
        try:
            describe_study(self.path, **{name: texts[name] for name in sorted(self._edited)})
        except (UserError, OSError) as error:
            show_error(self, error)
            return
        self._edited.clear()
        self.keep_button.setEnabled(False)
        self.status.setText("The texts are kept in the study.")
        if self.window().isVisible():
            self.changed.emit()

    def start_next(self) -> None:
        from mammoreader.gui.coordinator.wizard import NewStudyWizard

        self.keep_texts()
        try:
            self.wizard = open_window(NewStudyWizard(protocol=next_protocol(self.path)))
        except (UserError, OSError) as error:
            show_error(self, error)
        else:
            self.wizard.created.connect(self._open_next)

    def hideEvent(self, event: QHideEvent) -> None:
        self.keep_texts()  # Leaving the page or closing the window loses nothing that was typed.
        super().hideEvent(event)

    def _note_edit(self, key: str) -> None:
        self._edited.add(key.removeprefix("reporting."))
        self.keep_button.setEnabled(True)

    def _save_protocol(self) -> None:
        self._save("protocol", {"Protocols (*.toml)": ".toml"}, study_protocol)

    def _save_plan(self) -> None:
        self._save("plan", FORMATS, write_plan)

    def _save(
        self, what: str, formats: dict[str, str], write: Callable[[Path, Path, bool], object]
    ) -> None:
        self.keep_texts()
        path = self.path
        if choice := choose_output(self, f"Save the {what}", path, what, formats):
            out, _, replace = choice
            run_with_progress(
                self,
                f"Saving the {what}",
                lambda _: write(path, out, replace),
                lambda _: self.status.setText(f"Saved the {what} as {out.name}."),
            )
