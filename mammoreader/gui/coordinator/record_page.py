"""Everything the coordinator has done to a study, and checking that nothing else has."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QVBoxLayout

from mammoreader.gui.coordinator.study_page import Listing, StudyPage, local_time
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.widgets import button, label
from mammoreader.phrases import itemised
from mammoreader.study.verification import Verification
from mammoreader.workflows.study.management import StudyStatus, verify_study


class RecordPage(StudyPage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.table = Listing(("When", "What", "Details"), stretch=2)
        self.verdict = label("Checks every image and every sitting's chain of events.", "muted")
        self.findings = QPlainTextEdit(readOnly=True)
        self.findings.hide()
        foot = QHBoxLayout()
        foot.setSpacing(12)
        foot.addWidget(button("Verify the study", self.verify))
        foot.addWidget(self.verdict, 1)
        column = QVBoxLayout(self)
        column.addWidget(self.table, 3)
        column.addWidget(self.findings, 1)
        column.addLayout(foot)

    def show_status(self, status: StudyStatus) -> None:
        newest_first = reversed(status.log)
        self.table.fill(
            [
                (local_time(each.at), each.kind.capitalize(), itemised(each.detail))
                for each in newest_first
            ]
        )

    def verify(self) -> None:
        run_with_progress(self, "Verifying", partial(verify_study, self.path), self._verified)

    def _verified(self, result: Verification) -> None:
        counts = (
            f"images {result.images:,}, sittings {result.sittings:,}, answers {result.answers:,}"
        )
        damaged = f"The study is damaged or was edited. Faults: {len(result.faults)}."
        self.verdict.setText(damaged if result.faults else f"The study is intact: {counts}.")
        self.verdict.setProperty("role", "alert" if result.faults else "heading")
        self.verdict.style().polish(self.verdict)
        self.findings.setPlainText("\n".join([*result.faults, *result.notes]))
        self.findings.setVisible(bool(result.faults or result.notes))
