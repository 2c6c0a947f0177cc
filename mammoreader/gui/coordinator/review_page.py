"""A study's cases on the workstation, with the truth, the model's findings and each read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.layer_list import LayerList
from mammoreader.gui.coordinator.review_list import ReviewList, Selection
from mammoreader.gui.coordinator.study_page import button_row
from mammoreader.gui.coordinator.truth_editor import TruthEditor
from mammoreader.gui.jobs import LatestJob, run_with_progress
from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.saving import choose_output
from mammoreader.gui.widgets import button, label
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.shapes import Shape
from mammoreader.progress import Progress
from mammoreader.study.pictures import CaseImage, case_numbered, clinical_information
from mammoreader.study.recording import open_restored
from mammoreader.study.review import ReviewedCase, StudyReview, review_of
from mammoreader.study.review_layers import Layer, case_layers, drawn_on, reviewed_images
from mammoreader.study.status import has_opened
from mammoreader.workflows.study.management import correct_truth
from mammoreader.workflows.study.review import FIGURE_FORMATS, mend_lesions, save_views
from mammoreader.workstation.pictures import Picture

_Loaded = tuple[list[CaseImage], list[Picture], list[Layer], dict[str, str]]
_CASE_STEPS = {"PgUp": -1, "PgDown": 1}
_CORRECTION = (
    "This corrects the truth of case {} by an amendment. Its reason appears in the report, which "
    "gives the result both ways if readers already had the study."
)


class ReviewPage(QWidget):
    """Shows a review, which is already past the unblinding step."""

    changed = Signal()
    settled = Signal(bool)

    def __init__(self, review: StudyReview) -> None:
        super().__init__()
        self.review = review
        self.shown: ReviewedCase | None = None
        self._images: Sequence[CaseImage] = ()
        self._job = LatestJob(self)
        self._turn = count()
        self.cases, self.layers = ReviewList(review), LayerList()
        self.workstation = Workstation("truth")
        self.editor = TruthEditor(self.workstation)
        self.heading = label("", "heading")
        self.facts, self.note = label("", "muted"), label("", "muted")
        self.edit = button("Edit the truth", self.edit_truth)
        self.figure = button("Save a figure…", self.choose_figure)
        self.figure.setToolTip("The views on screen with what is ticked, and no names")
        self.cases.chosen.connect(self._load)
        self.layers.toggled.connect(self._draw)
        self.layers.sought.connect(self._seek)
        self.editor.save_asked.connect(self.save_truth)
        self.editor.discard_asked.connect(partial(self._set_editing, False))
        KeyFilter(self, self._press)

        side = QWidget()
        side.setFixedWidth(275)
        column = QVBoxLayout(side)
        column.setContentsMargins(4, 0, 0, 0)
        for widget in (self.heading, self.facts, self.editor, self.layers, self.note):
            column.addWidget(widget, int(widget is self.layers))
        column.addLayout(button_row(self.edit, self.figure))
        body = QHBoxLayout(self)
        body.setContentsMargins(0, 9, 0, 0)
        for part in (self.cases, self.workstation, side):
            body.addWidget(part, int(part is self.workstation))
        self.editor.hide()
        self.edit.setVisible(not review.protocol.study_design.has_arms)
        self.setFocusProxy(self.cases)
        self.cases.choose(Selection())

    @property
    def is_editing(self) -> bool:
        return not self.editor.isHidden()

    def reload(self) -> None:
        """After an amendment. It shows nothing that the step already passed did not."""
        path, answers = self.review.study.path, self.review.answers
        self._wait()
        self._job.start(lambda _: review_of(open_restored(path, "study"), answers), self._take)

    def edit_truth(self) -> None:
        self._set_editing(True)

    def save_truth(self) -> None:
        assert self.shown
        review, case = self.review, self.shown
        truth, lesions = self.editor.truth, self.editor.lesions

        def correct(reason: str) -> None:
            work = partial(correct_truth, review.study.path, case.number, truth == 1, reason)
            run_with_progress(self, "Correcting the truth", lambda _: work(lesions), self._saved)

        if truth != case.facts.truth or has_opened(review.study):
            Prompt(self, "Correct the truth", _CORRECTION.format(case.number), ["Reason"], correct)
        else:
            mend = partial(mend_lesions, review, case.number, lesions)
            run_with_progress(self, "Saving the lesions", lambda _: mend(), self._saved)

    def choose_figure(self) -> None:
        assert self.shown
        name, path = f"case-{self.shown.number}", self.review.study.path
        if choice := choose_output(self, "Save a figure", path, name, FIGURE_FORMATS):
            self.save_figure(choice[0], choice[2])

    def save_figure(self, out: Path, force: bool = False) -> None:
        panes = self.workstation.lightbox.cells
        frames = {pane.picture.slot: pane.depth.frame for pane in panes if pane.picture}
        images = [image for image in self._images if image.slot in frames]
        save = partial(save_views, self.review, images, self.layers.ticked, out, force, frames)
        saved = f"Saved {out.name}. Look it over before you publish it."
        run_with_progress(self, "Drawing", lambda _: save(), lambda _: self.note.setText(saved))

    def _press(self, key: str, repeated: bool) -> bool:
        """In a stack the arrows go through the frames, so the page keys also step through cases."""
        if key in _CASE_STEPS and not self.is_editing:
            rows = self.cases.rows
            rows.setCurrentRow(min(max(rows.currentRow() + _CASE_STEPS[key], 0), rows.count() - 1))
            return True
        return self.workstation.press(key, repeated)

    def _wait(self) -> None:
        """Nothing of the last case may stand beside the next one's number."""
        self._job.cancel()
        self.shown, self._images = None, ()
        self.workstation.clear()
        self.layers.fill(())
        self.facts.clear()
        for widget in (self.edit, self.figure):
            widget.setEnabled(False)

    def _take(self, review: StudyReview) -> None:
        self.review = review
        self.cases.choose(self.cases.selection, review)

    def _load(self) -> None:
        self._wait()
        case, review, modality = self.cases.case, self.review, self.cases.selection.modality or None
        self.heading.setText(f"Case {case.number}" if case else "")
        self.note.clear()
        if case is None:
            self.workstation.clear("No case passes this filter.")
            return
        make_ready, steps = self.workstation.make_ready, review.protocol.reading.steps

        def load(progress: Progress) -> _Loaded:
            images = reviewed_images(review, case.number, modality)
            progress("Opening", 0, 0)  # Stops here, if the list has moved on.
            told = clinical_information(review.study, case_numbered(review.study, case.number))
            return images, make_ready(images, steps), case_layers(review, case, modality), told

        self._job.start(load, partial(self._show, case))

    def _show(self, case: ReviewedCase, loaded: _Loaded) -> None:
        images, pictures, layers, told = loaded
        self.shown, self._images, self._turn = case, images, count()
        facts = {name.capitalize(): it for name, it in {**case.facts.covariates, **told}.items()}
        self.facts.setText("  ·  ".join(f"{name}: {value}" for name, value in facts.items()))
        self.facts.setVisible(bool(facts))
        self.layers.fill(layers)
        drawn = [replace(each, findings=tuple(drawn_on(each.slot, layers))) for each in pictures]
        # Every kind of view gets a step, as a lesion may lie in one that readers were not led to.
        steps = (*self.review.protocol.reading.steps, "priors", "special", "stacks")
        self.workstation.hang(drawn, tuple(dict.fromkeys(steps)))
        self._draw()
        for widget in (self.edit, self.figure):
            widget.setEnabled(True)

    def _draw(self) -> None:
        layers = [it for it in self.layers.ticked if not (self.is_editing and it.kind == "truth")]
        for pane in self.workstation.lightbox.panes:
            if pane.picture:
                pane.set_findings(
                    drawn_on(pane.picture.slot, layers[::-1]), "model"
                )  # Truth on top.

    def _seek(self, layer: Layer) -> None:
        slot, drawn = layer.drawn[next(self._turn) % len(layer.drawn)]
        frame = drawn.shape.frame if isinstance(drawn, Annotation) else 0
        self.workstation.drawing.bring_into_view(Shape.point(0, 0, slot=slot, frame=frame))

    def _set_editing(self, editing: bool) -> None:
        if editing and self.shown:
            # A lesion may lie in an image that the chosen modality does not show.
            slots = {image.slot for image in self._images}
            if not slots >= {each.shape.slot for each in self.shown.lesions}:
                self.note.setText("Choose “All modalities” first: a lesion is in another’s image.")
                return
            self.editor.begin(self.shown, self._images)
        else:
            self.editor.end()
        self.editor.setVisible(editing)
        self.editor.save.setText("Save…" if has_opened(self.review.study) else "Save")
        for widget in (self.cases, self.edit, self.figure):
            widget.setEnabled(not editing)
        self.note.clear()
        self._draw()
        (self.editor if editing else self.cases).setFocus()
        self.settled.emit(not editing)

    def _saved(self, _: object) -> None:
        self._set_editing(False)
        self.reload()
        self.changed.emit()
