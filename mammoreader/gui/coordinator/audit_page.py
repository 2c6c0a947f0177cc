"""The fairness audit: each cue with its evidence, and accepting a cue on the record."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QStackedWidget, QVBoxLayout

from mammoreader.cases.audit import summary
from mammoreader.gui.coordinator.audit_pictures import AuditPictures
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.study_page import Listing, StudyPage
from mammoreader.gui.coordinator.unblinding import Gate
from mammoreader.gui.widgets import button, label
from mammoreader.phrases import sentence
from mammoreader.study.audit_record import Audit, CueVerdict
from mammoreader.workflows.study.audit import AuditState, accept_audit, audit_state, cases_of_images
from mammoreader.workflows.study.management import StudyStatus
from mammoreader.workflows.study.results import unblind_study

_COLOURS = {
    "blocks": "#f08a7e",
    "accepted": "#e8b765",
    "reported": "#e8b765",
    "too few": "#e8b765",
    "clear": "#86c79b",
}


class AuditPage(StudyPage):
    """The table says nothing of any one case. Pictures and flagged cases do, so they are gated."""

    case_asked = Signal(int)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.headline, self.notes = label("", "heading"), label("", "muted")
        self.accept_button = button("Accept on the record…", self.accept_cues)
        self.table = Listing(("Cue", "AUC", "Result"), stretch=0)
        self.table.setFixedWidth(540)
        self.table.verticalHeader().setDefaultSectionSize(26)
        self.title, self.detail, self.remedy = label("", "heading"), label(), label("", "alert")
        self.gate = Gate(path, "pictures", partial(_unblinded_cases, path))
        self.pictures, self.flagged = AuditPictures(), QListWidget()
        self.flagged.setFlow(QListWidget.Flow.LeftToRight)
        self.flagged.setWrapping(True)
        self.flagged.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.flagged.setSpacing(3)
        self.flagged.setFixedHeight(56)
        self.flagged.setToolTip("Click a case to look at it, black out a region or withdraw it")
        self._evidence = QStackedWidget()
        self._evidence.addWidget(self.gate)
        self._evidence.addWidget(self.pictures)
        self._audit = Audit(0, {}, None, ())
        self._cues: list[CueVerdict] = []
        self._cases: dict[str, int] = {}
        self._flagged_cases: list[int] = []
        self._blocking: tuple[str, ...] = ()
        self._lay_out()
        self.table.itemSelectionChanged.connect(self._show_cue)
        self.gate.passed.connect(self._unlock)
        self.flagged.itemClicked.connect(
            lambda item: self.case_asked.emit(self._flagged_cases[self.flagged.row(item)])
        )

    def show_status(self, status: StudyStatus) -> None:
        state = audit_state(self.path)
        assert state is not None
        audit = self._audit = state.audit
        self._cues, self._blocking = summary.ordered_cues(audit), status.blocked_by
        accepted = " Accepted on the record." if audit.blocking and not state.unaccepted else ""
        self.headline.setText(summary.headline(audit) + accepted)
        self.notes.setText(" ".join(summary.caveats(audit)))
        self.accept_button.setVisible(bool(state.unaccepted))
        results = [_result(state, cue) for cue in self._cues]
        self.table.fill(
            [
                (summary.cue_title(audit, cue), summary.cue_auc(cue), result.capitalize())
                for cue, result in zip(self._cues, results, strict=True)
            ]
        )
        for row, result in enumerate(results):
            if item := self.table.item(row, 2):
                item.setForeground(QColor(_COLOURS[result]))
        self.table.selectRow(max(self.table.currentRow(), 0))
        self._show_cue()
        if not self._cases:
            self.gate.show_status(status)

    def lock(self) -> None:
        self.gate.stop()
        self._cases = {}
        self.pictures.clear()
        self.flagged.clear()
        self._evidence.setCurrentWidget(self.gate)

    def accept_cues(self) -> None:
        words = (
            f"Readers may be able to tell the arms apart by: {', '.join(self._blocking).lower()}. "
            "The study opens all the same, and the report gives these cues with your reason."
        )
        Prompt(self, "Accept", words, ["Reason"], partial(self.amend, "Accepting", accept_audit))

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.headline, 1)
        top.addWidget(self.accept_button)
        right = QVBoxLayout()
        for words in (self.title, self.detail, self.remedy):
            right.addWidget(words)
        right.addWidget(self._evidence, 1)
        right.addWidget(self.flagged)
        body = QHBoxLayout()
        body.setSpacing(18)
        body.addWidget(self.table)
        body.addLayout(right, 1)
        right.setSpacing(6)
        column = QVBoxLayout(self)
        column.addLayout(top)
        column.addLayout(body, 1)
        column.addWidget(self.notes)

    def _unlock(self, cases: dict[str, int]) -> None:
        self._cases = cases
        self._evidence.setCurrentWidget(self.pictures)
        self._show_cue()
        self.changed.emit()

    def _show_cue(self) -> None:
        cue = self._cues[max(self.table.currentRow(), 0)]
        self.title.setText(summary.cue_title(self._audit, cue))
        self.detail.setText(sentence(cue.detail))
        self.remedy.setText(cue.remedy)
        self.remedy.setVisible(cue.found)
        self.flagged.clear()
        if self._cases:
            self.pictures.show_cue(self._audit, cue, self._cases)
            numbers = [self._cases[name] for name in cue.flagged]
            in_pairs = cue.arm is None and cue.blocks
            self._flagged_cases = numbers if in_pairs else sorted(numbers)
            self.flagged.addItems([f"Case {number}" for number in self._flagged_cases])
        self.flagged.setVisible(self.flagged.count() > 0)


def _result(state: AuditState, cue: CueVerdict) -> str:
    accepted = cue.blocks and cue.key not in state.unaccepted
    return "accepted" if accepted else summary.cue_status(state.audit, cue)


def _unblinded_cases(path: Path, **credentials: Any) -> dict[str, int]:
    unblind_study(path, "audit pictures", **credentials)
    return cases_of_images(path)
