"""Asking how the readers' labels are to be made, and where they go."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QWidget

from mammoreader.gui.coordinator.dialogs import Prompt, threshold_line, typed_threshold
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.saving import free_path
from mammoreader.study.thresholds import needs_threshold
from mammoreader.workflows.study.results import planned_cases
from mammoreader.workflows.study.rounds import write_labels

_EXPLANATION = (
    "Writes the images with the readers’ classes and masks into a new folder, as a set that the "
    "classifier, the calcification model and the generator train on, and as COCO."
)
_BY = {
    "The arbiter where there was one, or else the majority": None,
    "The majority, whatever a round decided": "majority",
    "The arbiter, or else all readers agreeing": "arbiter",
}


class LabelsPrompt(Prompt):
    def __init__(self, parent: QWidget, study: Path, report: Callable[[list[str]], None]) -> None:
        super().__init__(parent, "Save labels", _EXPLANATION, [], self._write)
        self._page, self._study, self._report = parent, study, report
        self.by, self.modality = QComboBox(), QComboBox()
        self.by.addItems(list(_BY))
        protocol = planned_cases(study)[0]
        self.modality.addItems([each.name for each in protocol.modalities])
        self.modality.setCurrentIndex(self.modality.count() - 1)
        self.classes = QLineEdit(placeholderText="optional, such as: normal, malignant")
        self.both = QCheckBox("Both breasts get a positive case’s class if the side is not known")
        self.form.addRow("Decided by", self.by)
        self.form.addRow("Modality", self.modality)
        self.form.setRowVisible(self.modality, self.modality.count() > 1)
        self.threshold = threshold_line("such as 50; a scale can keep its grades instead")
        self.form.addRow("Positive from rating", self.threshold)
        self.form.setRowVisible(self.threshold, needs_threshold(protocol))
        self.form.addRow("Class names", self.classes)
        self.form.addRow(self.both)

    def _write(self) -> None:
        page, study, report = self._page, self._study, self._report
        write = partial(
            write_labels,
            study,
            by=_BY[self.by.currentText()],
            modality=self.modality.currentText(),
            classes=self.classes.text().strip() or None,
            both_breasts=self.both.isChecked(),
            threshold=typed_threshold(self.threshold),
        )
        if folder := QFileDialog.getExistingDirectory(page, "Save it in", str(study.parent)):
            out = free_path(Path(folder), f"{study.stem} labels", "")
            run_with_progress(
                page, "Saving labels", lambda progress: write(out, progress=progress).lines, report
            )
