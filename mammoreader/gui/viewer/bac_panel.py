"""The viewer's arterial calcification panel (key B)."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QListWidget,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from mammoreader.engines.bac.model import model_folder
from mammoreader.engines.bac.segments import Segment
from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.viewer.bac_brush import Brush
from mammoreader.gui.viewer.bac_exam import NEEDS_SPACING, Entry, ExamReviews
from mammoreader.gui.viewer.bac_figures import FigureTable, GradeBox
from mammoreader.gui.viewer.bac_review import Point, Review
from mammoreader.gui.viewer.window import Shown, ViewerWindow
from mammoreader.gui.widgets import button, label
from mammoreader.imaging.annotations import (
    Annotation,
    Drawable,
    HeatMap,
)
from mammoreader.imaging.shapes import Shape

_USUAL_OPACITY = {"Outline": 90, "Fill": 40, "Probability": 60}
_CONTEXT_MM = 10


class BacPanel(QScrollArea):
    def __init__(self, window: ViewerWindow) -> None:
        super().__init__()
        self._window = window
        self._on = False
        self._listed: list[tuple[Shown, Review, Segment]] = []
        self._edited: list[Review] = []
        self.exam = ExamReviews(window, self)
        self._make_controls()
        self._lay_out()
        self._connect()
        self.about.setText(model_folder().card.summary)

    def activate(self) -> None:
        """The first press runs the model; each later one hides or shows the overlay."""
        first, self._on = not self.exam.entries, not self._on
        self._follow()
        if first and any(_lacks_spacing(shown) for shown in self._window.shown):
            self._window.ask_spacing()

    def use_model(self, folder: Path) -> None:
        try:
            self.about.setText(model_folder(folder).card.summary)
        except UserError as error:
            show_error(self, error)
            return
        self._on, self._edited = True, []
        self.exam.use_model(folder)

    def hideEvent(self, event: QHideEvent) -> None:
        """With the panel closed a drag must pan: nothing shows the brush, and undo is gone."""
        self._drop_brush()
        super().hideEvent(event)

    def _make_controls(self) -> None:
        self.table, self.grade = FigureTable(), GradeBox(self.exam)
        self.notice, self.about = label(role="alert"), label(role="muted")
        self.spacing = button("Set the pixel spacing…", self._window.ask_spacing, "primary")
        self.look = QComboBox()
        self.look.addItems(list(_USUAL_OPACITY))
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setValue(_USUAL_OPACITY["Outline"])
        self.opacity.setToolTip("Opacity")
        self.segments = QListWidget()
        self.segments.setMinimumHeight(66)
        # On a small screen the list gives way to the buttons below it.
        self.segments.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.paint = self._command("Paint", "D", lambda: self._pick_up(self.paint))
        self.erase = self._command("Erase", "E", lambda: self._pick_up(self.erase))
        for tool in (self.paint, self.erase):
            tool.setCheckable(True)
        self.brush = QDoubleSpinBox(decimals=1, minimum=0.2, maximum=20, singleStep=0.2)
        self.brush.setValue(1.2)
        self.brush.setSuffix(" mm")
        self.brush.setToolTip("Brush width ([ and ])")
        self.brush.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.brush.editingFinished.connect(self._window.stage.setFocus)
        QShortcut(QKeySequence("["), self, self.brush.stepDown)
        QShortcut(QKeySequence("]"), self, self.brush.stepUp)
        self.delete = self._command("Delete", "Backspace", self._delete, "Delete the segment")
        self.undo = self._command("Undo", "Ctrl+Z", self._undo)
        self.revert = button("Revert", self._revert)
        self.revert.setToolTip("Go back to the model's marks on the active image")

    def _command(
        self, text: str, key: str, action: Callable[[], None], hint: str = ""
    ) -> QAbstractButton:
        control = button(text, action)
        control.setToolTip(f"{hint or text} ({key})")
        QShortcut(QKeySequence(key), self, control.click)
        return control

    def _lay_out(self) -> None:
        page = QWidget()
        column = QVBoxLayout(page)
        column.setSpacing(7)
        for row in (
            [self.table],
            [self.notice],
            [self.spacing],
            [self.grade],
            [self.look, self.opacity],
            [self.segments],
            [self.paint, self.erase, self.brush],
            [self.delete, self.undo, self.revert],
            [self.about],
            [button("Use another model…", self._choose_model, "quiet")],
        ):
            line = QHBoxLayout()
            for widget in row:
                line.addWidget(widget)
            column.addLayout(line, int(self.segments in row))
        # Keys stay with the images: Space, Tab and the arrows all mean something there.
        for control in (
            *page.findChildren(QAbstractButton),
            self.look,
            self.opacity,
            self.segments,
        ):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setMinimumWidth(380)

    def _connect(self) -> None:
        self._window.shown_changed.connect(self._follow)
        self._window.exams.chosen.connect(self._follow)  # A scan may add views on other pages.
        self._window.active_changed.connect(self._enable)
        self._window.tool_changed.connect(self._put_down)
        self._window.clicked.connect(self._click)
        self.exam.changed.connect(self._refresh)
        self.look.currentTextChanged.connect(lambda n: self.opacity.setValue(_USUAL_OPACITY[n]))
        self.look.currentTextChanged.connect(self._draw)
        self.opacity.valueChanged.connect(self._draw)
        self.segments.currentRowChanged.connect(self._draw)
        self.segments.itemClicked.connect(self._zoom)

    def _follow(self) -> None:
        if not self._on:
            self._drop_brush()
        self.exam.follow(run=self._on)

    def _refresh(self) -> None:
        self._edited = [review for review in self._edited if review in self.exam.reviews]
        self.table.show_exam(self.exam)
        self.grade.refresh()
        ask = any(_lacks_spacing(shown) for shown in self._window.shown)
        refused: dict[str, list[str]] = {}
        for entry in self.exam.entries:
            if entry.refusal:
                refused.setdefault(entry.refusal, []).append(entry.name)
        lines = [f"{', '.join(names)}: not measured, as {why}." for why, names in refused.items()]
        if NEEDS_SPACING in refused and not ask:
            lines.append("Turn to its page (Left, Right) to set the spacing.")
        self.notice.setText("\n".join(lines))
        self.notice.setVisible(bool(refused))
        self.spacing.setVisible(ask)
        self._list_segments()
        self._draw()

    def _list_segments(self) -> None:
        listed, lines = [], []
        for shown in self._window.shown:
            if (entry := self.exam.entry_of(shown)) and entry.review:
                found = entry.review.current
                pairs = zip(found.vessels, found.segments, strict=True)
                for vessel, segment in sorted(pairs, key=lambda pair: pair[0]):
                    listed.append((shown, entry.review, segment))
                    size = f"{segment.length_mm:.1f} mm, {segment.area_mm2:.1f} mm²"
                    lines.append(f"{entry.name}, vessel {vessel + 1}: {size}")
        if listed != self._listed:
            self.segments.setCurrentRow(-1)
            self.segments.clear()
            self._listed = listed
            self.segments.addItems(lines)

    def _selected(self) -> tuple[Shown, Review, Segment] | None:
        row = self.segments.currentRow()
        return self._listed[row] if 0 <= row < len(self._listed) else None

    def _review_of(self, shown: Shown | None) -> Review | None:
        entry = self.exam.entry_of(shown) if shown and self._on else None
        return entry.review if entry else None

    def _draw(self) -> None:
        for shown in self._window.shown:
            review = self._review_of(shown)
            findings = self._findings(shown, review) if review else []
            status = _status(self.exam.entry_of(shown)) if self._on else "overlay off"
            self._window.set_findings(shown, findings, "bac", f"Calcification: {status}")
        self._enable()

    def _findings(self, shown: Shown, review: Review) -> list[Drawable]:
        found, opacity = review.current, self.opacity.value() / 100
        findings: list[Drawable]
        if self.look.currentText() == "Probability" and found.probability is not None:
            heat = HeatMap(found.probability, opacity=opacity, image_shape=shown.mammogram.shape)
            findings = [heat, Annotation(Shape.mask(found.mask), opacity=opacity)]
        else:
            findings = [
                Annotation(
                    Shape.mask(found.mask),
                    filled=self.look.currentText() == "Fill",
                    opacity=opacity,
                )
            ]
        if (selected := self._selected()) and selected[0] is shown:
            left, top, right, bottom = _surroundings(review, selected[2], 2)
            corners = ((left, top), (right, top), (right, bottom), (left, bottom))
            findings.append(Annotation(Shape.outline(corners), colour="#8fd3ff"))
        return findings

    def _enable(self) -> None:
        active = self._review_of(self._window.active)
        for tool in (self.paint, self.erase):
            tool.setEnabled(self._on and bool(self.exam.reviews))
        self.delete.setEnabled(self._on and self._selected() is not None)
        self.undo.setEnabled(self._on and bool(self._edited))
        self.revert.setEnabled(active is not None and active.corrected)

    def _click(self, shown: Shown, x: float, y: float) -> None:
        review = self._review_of(shown)
        index = review.segment_at(x, y) if review else None
        if review is None or index is None:
            self.segments.setCurrentRow(-1)
            return
        clicked = shown, review, review.current.segments[index]
        self.segments.setCurrentRow(self._listed.index(clicked))
        self._zoom()

    def _zoom(self) -> None:
        if selected := self._selected():
            shown, review, segment = selected
            shown.view.pane.zoom_to(_surroundings(review, segment, _CONTEXT_MM))

    def _pick_up(self, tool: QAbstractButton) -> None:
        (self.erase if tool is self.paint else self.paint).setChecked(False)
        self._window.set_tool(self._brush_for if tool.isChecked() else None)

    def _put_down(self) -> None:
        for tool in (self.paint, self.erase):
            tool.setChecked(False)

    def _drop_brush(self) -> None:
        if self.paint.isChecked() or self.erase.isChecked():
            self._put_down()
            self._window.set_tool(None)

    def _brush_for(self, shown: Shown) -> Brush:
        spacing = max(shown.mammogram.spacing_mm or (1.0,))
        return Brush(
            shown.view, lambda: self.brush.value() / 2 / spacing, partial(self._stroke, shown)
        )

    def _stroke(self, shown: Shown, points: list[Point]) -> None:
        if review := self._review_of(shown):
            width, paint = self.brush.value(), self.paint.isChecked()
            self._edit(review, lambda: review.stroke(points, width, paint))

    def _delete(self) -> None:
        if selected := self._selected():
            _, review, segment = selected
            self._edit(review, lambda: review.delete(segment))

    def _revert(self) -> None:
        if review := self._review_of(self._window.active):
            self._edit(review, review.revert)

    def _edit(self, review: Review, change: Callable[[], None]) -> None:
        before = review.current
        change()
        if review.current is not before:
            self._edited.append(review)
            self.grade.withdraw()
            self._refresh()

    def _undo(self) -> None:
        self._edited[-1].undo()
        self._edited.pop()
        self.grade.withdraw()
        self._refresh()

    def _choose_model(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a model folder"):
            self.use_model(Path(name))


def _lacks_spacing(shown: Shown) -> bool:
    return not shown.mammogram.spacing_mm and not shown.mammogram.unsuitable


def _status(entry: Entry | None) -> str:
    if entry and entry.review:
        burden = entry.review.current.burden
        return f"{burden.area_mm2:.1f} mm²" if burden.present else "none found"
    return "not measured" if entry and entry.refusal else "running…"


def _surroundings(
    review: Review, segment: Segment, margin_mm: float
) -> tuple[float, float, float, float]:
    down, across = (margin_mm / mm for mm in review.current.spacing_mm)
    rows, columns = segment.box
    return columns.start - across, rows.start - down, columns.stop + across, rows.stop + down
