"""The viewer's classifier panel: a score, what stands behind it, and how far to trust it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mammoreader.engines.classify.classifier import Classifier, Opinion, open_classifier
from mammoreader.engines.classify.evaluation import SourceResult, auc_text, main_result
from mammoreader.gui.jobs import Job
from mammoreader.gui.viewer.stage import Shown
from mammoreader.gui.widgets import button, label
from mammoreader.imaging.annotations import (
    AMBER,
)
from mammoreader.progress import Progress, tracked

if TYPE_CHECKING:
    from mammoreader.gui.viewer.window import ViewerWindow

_LAYER = "classifier"
_SHIPPED = {
    "malignancy": "Malignancy",
    "cheat-sheet": "Cheat-sheet CNN",
    "double-distilled": "Double-distilled DNN",
    "shallow-dcnn": "Shallow DCNN",
    "sae": "Stacked autoencoders",
}


@dataclass(frozen=True)
class _Answer:
    classifier: Classifier
    opinions: dict[Shown, Opinion]


class ClassifierPanel(QWidget):
    """While it is open, it follows the viewer from exam to exam."""

    def __init__(self, window: "ViewerWindow") -> None:
        super().__init__()
        self._window = window
        self._job: Job | None = None
        self._answer: _Answer | None = None
        self._hidden: set[str] = set()
        self.setMinimumWidth(310)
        self.models = QComboBox()
        for name, title in _SHIPPED.items():
            self.models.addItem(title, name)
        self.image_name, self.score = label(role="muted"), label(role="title")
        self.meaning, self.reason = label(role="muted"), label(role="alert")
        self.evidence, self.other_evidence = label(), label(role="muted")
        self.unproven = QCheckBox("Show its score anyway")
        self.overlays = QListWidget()
        self.features = QTreeWidget()
        self._lay_out()
        self.models.currentIndexChanged.connect(self._change_model)
        self.unproven.clicked.connect(self._run)
        self.overlays.itemChanged.connect(self._toggle_overlay)
        window.shown_changed.connect(self._follow)
        window.active_changed.connect(self._change_view)

    def activate(self) -> None:
        """The first press of its key runs the model; later ones hide and show its overlays."""
        if self._answer is None:
            self._run()
            return
        self._hidden = set() if self._hidden else set(self._overlay_colours())
        self._draw()
        self._describe()

    def use_model(self, folder: Path) -> None:
        self.models.addItem(folder.name, folder)
        self.models.setCurrentIndex(self.models.count() - 1)

    def _lay_out(self) -> None:
        self.features.setHeaderLabels(["Feature", "Value"])
        self.features.setRootIsDecorated(False)
        self.features.header().setStretchLastSection(False)
        self.features.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.features.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.overlays.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        layout = QVBoxLayout(self)
        for widget in (
            *(self.models, button("Open a model folder…", self._choose_model, "quiet")),
            *(self.image_name, self.score, self.meaning, self.reason, self.unproven),
            *(self.overlays, self.evidence, self.other_evidence),
        ):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Letters stay the viewer's keys.
            layout.addWidget(widget)
        layout.addWidget(self.features, 100)
        layout.addStretch(1)

    def _choose_model(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a classifier's model folder"):
            self.use_model(Path(folder))

    def _change_model(self) -> None:
        self.unproven.setChecked(False)
        self._hidden = set()
        self._run()

    def _change_view(self) -> None:
        if self._answer:  # Otherwise the panel says that it is running, or why it failed.
            self._describe()

    def _follow(self) -> None:
        if self.isVisible():
            self._run()
        else:
            self._forget("Not run")

    def _forget(self, status: str) -> None:
        if self._job:
            self._job.cancel()
            self._job.deleteLater()
        self._job = self._answer = None
        self._describe()
        self.score.setText(status)

    def _run(self) -> None:
        images, model = list(self._window.shown), self.models.currentData()
        unproven = self.unproven.isChecked()
        self._forget("Running…" if images else "No image")
        self._set_status("running")
        _set_text(self.meaning, "A model's very first use takes some seconds." if images else "")

        def work(progress: Progress) -> _Answer:
            classifier = open_classifier(model)
            opinions = {
                shown: classifier.examine(shown.mammogram, unproven)
                for shown in tracked(images, "Classifying", progress)
            }
            return _Answer(classifier, opinions)

        if images:
            self._job = Job(work, self)
            self._job.succeeded.connect(self._show_answer)
            self._job.failed.connect(self._show_failure)
            self._job.start()

    def _set_status(self, status: str) -> None:
        for shown in self._window.shown:
            self._window.set_findings(shown, [], _LAYER, f"Classifier: {status}")

    def _show_answer(self, answer: _Answer) -> None:
        self._answer = answer
        self._draw()
        self._describe()

    def _show_failure(self, error: Exception) -> None:
        self._forget("Failed")
        self._set_status("failed")
        _set_text(self.reason, str(error))

    def _toggle_overlay(self, item: QListWidgetItem) -> None:
        self._hidden.discard(item.text())
        if item.checkState() == Qt.CheckState.Unchecked:
            self._hidden.add(item.text())
        self._draw()

    def _overlay_colours(self) -> dict[str, str]:
        opinions = self._answer.opinions.values() if self._answer else ()
        findings = (finding for opinion in opinions for finding in opinion.steps.findings)
        return {finding.label: getattr(finding, "colour", AMBER) for finding in findings}

    def _draw(self) -> None:
        if self._answer is None:
            return
        for shown, opinion in self._answer.opinions.items():
            findings = [each for each in opinion.steps.findings if each.label not in self._hidden]
            status = "Classifier: no score"
            if opinion.score is not None:
                status = f"Score for {self._answer.classifier.target}: {opinion.score:.2f}"
                status += " (unproven model)" if opinion.reason else ""
            self._window.set_findings(shown, findings, _LAYER, status)

    def _describe(self) -> None:
        """Fill the panel for the active image."""
        answer, active = self._answer, self._window.active
        opinion = answer.opinions.get(active) if answer and active else None
        for widget in (
            self.image_name,
            self.meaning,
            self.reason,
            self.evidence,
            self.other_evidence,
        ):
            _set_text(widget, "")
        self._list_steps(opinion)
        self.unproven.setVisible(bool(answer and answer.classifier.why_unproven))
        if not (answer and active and opinion):
            self.score.clear()
            return
        classifier = answer.classifier
        _set_text(self.image_name, active.source.view_label or active.source.path.name)
        self.score.setText("No score" if opinion.score is None else f"{opinion.score:.2f}")
        if opinion.score is not None and not opinion.reason:
            _set_text(
                self.meaning,
                f"From 0 to 1: the chance that this view is {classifier.target}, in a set where "
                "half are. In screening the chance is far lower.",
            )
        if opinion.reason:
            _set_text(self.reason, f"{opinion.reason[0].upper()}{opinion.reason[1:]}.")
        main = main_result(classifier.test_results)
        others = [r for r in classifier.test_results if r is not main and r.auc is not None]
        _set_text(self.evidence, f"Measured: {_evidence(main)}{_hit_rate(main)}" if main else "")
        _set_text(self.other_evidence, "\n".join(map(_evidence, others)))

    def _list_steps(self, opinion: Opinion | None) -> None:
        self.overlays.clear()
        for name, colour in self._overlay_colours().items():
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(colour))
            item = QListWidgetItem(QIcon(swatch), name)
            item.setCheckState(
                Qt.CheckState.Unchecked if name in self._hidden else Qt.CheckState.Checked
            )
            self.overlays.addItem(item)
        self.overlays.setVisible(self.overlays.count() > 0)
        self.overlays.setFixedHeight(
            self.overlays.count() * max(self.overlays.sizeHintForRow(0), 0) + 12
        )
        self.features.clear()
        for name, value in opinion.steps.features.items() if opinion else ():
            self.features.addTopLevelItem(QTreeWidgetItem([name, f"{value:.4g}"]))
        self.features.setVisible(self.features.topLevelItemCount() > 0)


def _set_text(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def _evidence(result: SourceResult) -> str:
    return (
        f"{auc_text(result)} on {result.images} images of {result.patients} test patients "
        f"from {result.source}."
    )


def _hit_rate(result: SourceResult) -> str:
    if not result.heat_map:
        return ""
    return (
        f" The heat map's peak lay on the lesion in {result.heat_map.hit_rate:.0%} of "
        f"{result.heat_map.masks} marked images. "
        "It marks the likeliest place even in a normal breast."
    )
