"""Going from patient to patient in the viewer, never in silence."""

import re

from PySide6.QtCore import QObject, Signal

from mammoreader.gui.application import show_error
from mammoreader.gui.viewer.banner import Banner
from mammoreader.gui.viewer.exam_pictures import opening_pictures, patient_pictures
from mammoreader.gui.viewer.patient_list import PatientList
from mammoreader.gui.viewer.patient_rows import PatientRow
from mammoreader.gui.viewer.stage import Stage
from mammoreader.gui.viewer.step_editor import StepEditor, keep_steps, own_steps
from mammoreader.workstation.pictures import Picture

_NEIGHBOURS = {1: "next", -1: "previous"}


class PatientFlow(QObject):
    """Hangs the patient whom the list has chosen, and keeps the banner true."""

    details_toggled = Signal()

    def __init__(self, patients: PatientList, stage: Stage) -> None:
        super().__init__(stage)
        self.hides_details = False
        self.banner = Banner(stage.area)
        self._patients, self._stage = patients, stage
        self._steps = own_steps()
        self._hung: tuple[PatientRow, str] | None = None
        self._warned_of = 0
        patients.chosen.connect(self._hang)
        self.banner.exam_chosen.connect(self._choose_exam)
        stage.controls.ran_off.connect(self._run_on)
        stage.lightbox.arranged.connect(self._forget_warning)

    def toggle_details(self) -> None:
        self.hides_details = not self.hides_details
        self._patients.hide_details(self.hides_details)
        self.banner.announce()
        self.name_patient()
        self._stage.steps.tell("")
        self.details_toggled.emit()

    def discreet(self, text: str) -> str:
        """A panel's words, without her dates and her files' names while her details are hidden."""
        row, listing = self._patients.row, self._patients.collection
        if not (self.hides_details and row and listing):
            return text
        names = {path.name for path in (*row.files, *(each.path for each in listing.unreadable))}
        # Files called 1, 2 and 3 name nobody, and must not take the figures with them.
        named = (each for each in names if each in text and not each.isdigit())
        for name in sorted(named, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "A file", text)
        return re.sub(r"\d{4}-\d\d-\d\d", "[date]", text)

    def name_patient(self) -> None:
        row = self._patients.row
        self.banner.show_patient(row, self._patients.exam, self.hides_details)
        whose = f"{row.identifier} – " if row and not self.hides_details else ""
        self._stage.window().setWindowTitle(f"{whose}mammoreader")

    def step_patient(self, direction: int) -> bool:
        if not (moved := self._patients.step(direction)) and self._patients.listed:
            self._stage.steps.tell(f"The list has no {_NEIGHBOURS[direction]} patient.")
        return moved

    def edit_steps(self) -> None:
        editor = StepEditor(self._stage, self._steps)

        def use() -> None:
            self._steps = editor.steps
            self._hang(afresh=True)
            try:
                keep_steps(self._steps)
            except OSError as error:
                show_error(self._stage, error)

        editor.accepted.connect(use)
        editor.open()

    def _hang(self, afresh: bool = False) -> None:
        row, exam, lightbox = self._patients.row, self._patients.exam, self._stage.lightbox
        if row is None:
            return
        before, self._hung = self._hung, (row, exam.key if exam else "")
        self.name_patient()
        self._stage.steps.tell("")
        if row.patient and exam:
            stays = before and before[1] == exam.key and lightbox.pictures and not afresh
            restore = lightbox.snapshot() if stays else None
            lightbox.hang(patient_pictures(row.patient, exam), self._steps, restore, self._next())
        elif row.failure:
            self._stage.clear(f"This file cannot be shown: {row.failure.cause}.")
        if before and row.patient and before[0].files[0] not in row.files:
            self.banner.announce(": ".join(filter(None, ("Another patient", self.banner.name))))
        elif before and exam and before[1] != exam.key:
            self.banner.announce("Another exam")

    def _next(self) -> list[Picture]:
        row = self._patients.neighbour(1)
        if row is None or row.patient is None:
            return []
        return opening_pictures(patient_pictures(row.patient, row.patient.current), self._steps)

    def _choose_exam(self, place: int) -> None:
        if (row := self._patients.row) and row.patient:
            self._patients.choose(row, row.patient.exams[place])

    def _run_on(self, direction: int) -> None:
        """Someone who taps through the steps is stopped once before she leaves the patient."""
        lightbox, way = self._stage.lightbox, _NEIGHBOURS[direction]
        stops = len(lightbox.steps) > 1 and self._patients.neighbour(direction)
        if stops and self._warned_of != direction:
            self._warned_of = direction
            self.banner.announce(f"No further step. Press again for the {way} patient")
        elif self.step_patient(direction) and direction < 0 and lightbox.steps:
            lightbox.go_to(lightbox.steps[-1], from_the_end=True)

    def _forget_warning(self) -> None:
        self._warned_of = 0
