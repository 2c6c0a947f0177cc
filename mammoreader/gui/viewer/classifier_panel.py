"""The viewer's classifier panel: a score, what stands behind it, and how far to trust it."""

from dataclasses import dataclass, replace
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

from mammoreader.engines.classify import wording
from mammoreader.engines.classify.breasts import side_scores
from mammoreader.engines.classify.classifier import Classifier, Opinion, open_classifier
from mammoreader.engines.classify.evaluation import main_result
from mammoreader.errors import UserError
from mammoreader.gui.jobs import Job
from mammoreader.gui.widgets import button, label
from mammoreader.imaging.annotations import AMBER, Drawable
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress, tracked
from mammoreader.worklist.views import damaged_views

if TYPE_CHECKING:
    from mammoreader.gui.viewer.window import ViewerWindow

_LAYER, _REGIONS = "classifier", "regions"
_REGION_COLOUR = "#3fe0f0"  # Amber is the calcified arteries', which may be on the same image.
_OTHER_EXAM = "Priors are not scored here. Choose that exam's date above the images to score it."
_SHIPPED = {
    "malignancy": "Malignancy",
    "cheat-sheet": "Cheat-sheet CNN",
    "double-distilled": "Double-distilled DNN",
    "shallow-dcnn": "Shallow DCNN",
    "sae": "Stacked autoencoders",
}


@dataclass(frozen=True)
class _Answer:
    """For every routine view of an exam, on screen or not, since they make the breasts' scores."""

    classifier: Classifier
    opinions: dict[ImageSource, Opinion]


class ClassifierPanel(QWidget):
    """While it is open, it follows the viewer from exam to exam."""

    def __init__(self, window: "ViewerWindow") -> None:
        super().__init__()
        self._window = window
        self._job: Job | None = None
        self._answer: _Answer | None = None
        self._ticked: dict[str, bool] = {}
        self.setMinimumWidth(310)
        self.models = QComboBox()
        for name, title in _SHIPPED.items():
            self.models.addItem(title, name)
        self.image_name, self.score = label(role="muted"), label(role="heading")
        self.meaning, self.reason = label(role="muted"), label(role="alert")
        self.regions, self.breasts, self.caution = label(), label(role="heading"), label()
        self.evidence, self.other_evidence = label(role="muted"), label(role="muted")
        self.unproven = QCheckBox("Show its score anyway")
        self.overlays = QListWidget()
        self.features = QTreeWidget()
        self.overlays.setObjectName("overlays")
        self._lay_out()
        self.models.currentIndexChanged.connect(self._change_model)
        self.unproven.clicked.connect(self._run)
        self.overlays.itemChanged.connect(self._toggle_overlay)
        window.shown_changed.connect(self._follow)
        window.active_changed.connect(self._change_view)
        window.flow.details_toggled.connect(self._change_view)

    def activate(self) -> None:
        """The first press of its key runs the model; later ones hide and show its overlays."""
        if self._answer is None:
            self._run()
            return
        names = self._overlay_colours()
        self._ticked = dict.fromkeys(names, False) if any(map(self._is_shown, names)) else {}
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
        # Both breasts come first: one view's low score must not pass for the exam's.
        self.breasts.setStyleSheet("font-size: 17px")
        self.overlays.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        layout = QVBoxLayout(self)
        for widget in (
            *(self.models, button("Open a model folder…", self._choose_model, "quiet")),
            *(self.breasts, self.image_name, self.score, self.regions, self.reason, self.unproven),
            *(self.overlays, self.meaning, self.caution, self.evidence, self.other_evidence),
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
        self._ticked = {}
        self._run()

    def _change_view(self) -> None:
        if self._answer:  # Otherwise the panel says that it is running, or why it failed.
            self._describe()

    def _follow(self) -> None:
        shown = {each.source for each in self._window.shown}
        if self.isVisible() and self._answer and shown and shown <= self._answer.opinions.keys():
            self._show_answer(self._answer)  # Another hanging step of the same exam.
        elif self.isVisible():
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
        images = {shown.source: shown.mammogram for shown in self._window.shown}
        exam = self._window.exam
        routine = [each for each in exam.sources if not each.kinds] if exam else []
        model, unproven = self.models.currentData(), self.unproven.isChecked()
        self._forget("Running…" if images else "No image")
        self._set_status("running")
        _set_text(self.meaning, "A model's very first use takes some seconds." if images else "")

        def work(progress: Progress) -> _Answer:
            classifier = open_classifier(model)
            opinions = {
                source: _opinion(classifier, source, images.get(source), unproven)
                for source in tracked(list({*images, *routine}), "Classifying", progress)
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
        self._ticked[item.text()] = item.checkState() == Qt.CheckState.Checked
        self._draw()

    def _overlay_colours(self) -> dict[str, str]:
        opinions = self._answer.opinions.values() if self._answer else ()
        overlays = (each for opinion in opinions for each in _overlays(opinion))
        colours = {name: getattr(finding, "colour", AMBER) for name, finding in overlays}
        return dict(sorted(colours.items(), key=lambda item: item[0] != _REGIONS))

    def _is_shown(self, overlay: str) -> bool:
        """Beside regions, a model's other overlays are shown only on request."""
        opinions = self._answer.opinions.values() if self._answer else ()
        outlines = any(opinion.regions is not None for opinion in opinions)
        return self._ticked.get(overlay, overlay == _REGIONS or not outlines)

    def _draw(self) -> None:
        if self._answer is None:
            return
        for shown in self._window.stage.shown:
            if (opinion := self._answer.opinions.get(shown.source)) is None:
                self._window.set_findings(shown, [], _LAYER, "Classifier: not run")
                continue
            findings = [each for name, each in _overlays(opinion) if self._is_shown(name)]
            status = "Classifier: no score"
            if opinion.score is not None:
                target = wording.target_words(self._answer.classifier.target)
                status = f"Score for {target}: {opinion.score:.2f}"
                status += " (unproven model)" if opinion.reason else ""
                status += f" · {wording.NO_REGION}" if opinion.regions == [] else ""
            self._window.set_findings(shown, findings, _LAYER, status)

    def _describe(self) -> None:
        """Fill the panel for the active image."""
        answer, active = self._answer, self._window.active
        opinion = answer.opinions.get(active.source) if answer and active else None
        for widget in (
            *(self.image_name, self.regions, self.breasts, self.meaning, self.reason),
            *(self.caution, self.evidence, self.other_evidence),
        ):
            _set_text(widget, "")
        self._list_steps(opinion)
        self.unproven.setVisible(bool(answer and answer.classifier.why_unproven))
        if not (answer and active and opinion):
            self.score.setText("Not run" if answer else "")
            _set_text(self.reason, _OTHER_EXAM if answer else "")
            return
        discreet = self._window.flow.discreet
        _set_text(self.image_name, discreet(active.source.view_label or active.source.path.name))
        self.score.setText("No score" if opinion.score is None else f"{opinion.score:.2f}")
        if opinion.regions is not None:
            scores = ", ".join(f"{region.score:.2f}" for region in opinion.regions)
            text = f"Regions: {scores}" if scores else f"{wording.NO_REGION} in this view"
            others = sorted(
                discreet(source.view_label or source.path.name)
                for source, each in answer.opinions.items()
                if each.regions and source != active.source
            )
            _set_text(self.regions, f"{text}. Outlined in {', '.join(others)}" if others else text)
        if opinion.reason:
            _set_text(self.reason, f"{opinion.reason[0].upper()}{opinion.reason[1:]}.")
        _set_text(self.breasts, discreet(self._breasts_text(answer)))
        self._explain(answer.classifier, opinion.score is not None and not opinion.reason)

    def _breasts_text(self, answer: _Answer) -> str:
        exam, listing = self._window.exam, self._window.exams.collection
        if exam and listing and (causes := damaged_views(listing).get(exam.key)):
            return f"This exam has no breast scores: {causes[0]}."
        sides = side_scores((source, each.score) for source, each in answer.opinions.items())
        return wording.breasts_text(sides).capitalize()

    def _explain(self, classifier: Classifier, is_scored: bool) -> None:
        if is_scored:
            _set_text(
                self.meaning,
                f"From 0 to 1: the chance of {wording.target_words(classifier.target)}, in a set "
                "where half the views have it. In screening the chance is far lower.",
            )
            _set_text(self.caution, wording.CAUTION)
        if main := main_result(classifier.test_results):
            failures = wording.misses(main, classifier.target), wording.false_alarms(main)
            _set_text(self.evidence, " ".join(filter(None, (wording.tested_on(main), *failures))))
        others = [r for r in classifier.test_results if r is not main and r.auc is not None]
        lines = (f"{wording.tested_on(r)} {wording.false_alarms(r)}".strip() for r in others)
        _set_text(self.other_evidence, "\n".join(lines))

    def _list_steps(self, opinion: Opinion | None) -> None:
        self.overlays.clear()
        for name, colour in self._overlay_colours().items():
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(colour))
            item = QListWidgetItem(QIcon(swatch), name)
            item.setCheckState(
                Qt.CheckState.Checked if self._is_shown(name) else Qt.CheckState.Unchecked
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


def _opinion(
    classifier: Classifier, source: ImageSource, loaded: Mammogram | None, unproven: bool
) -> Opinion:
    try:
        mammogram = loaded or load(source)
    except (UserError, OSError):
        return Opinion(None, "it cannot be read")
    return classifier.examine(mammogram, unproven)


def _overlays(opinion: Opinion) -> list[tuple[str, Drawable]]:
    """Each with the name under which it is listed."""
    regions: list[tuple[str, Drawable]] = [
        (_REGIONS, replace(each, label=f"{each.score:.2f}", score=None, colour=_REGION_COLOUR))
        for each in opinion.regions or ()
    ]
    return regions + [(each.label, each) for each in opinion.steps.findings]
