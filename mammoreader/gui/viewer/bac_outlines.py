"""The outlines on the images: their look, their list, and the tools that correct them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDoubleSpinBox,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QSlider,
    QWidget,
)

from mammoreader.gui.viewer.bac_brush import Brush
from mammoreader.gui.viewer.bac_queue import ExamQueue
from mammoreader.gui.viewer.exam_pictures import source_of
from mammoreader.gui.viewer.window import Shown, ViewerWindow
from mammoreader.gui.widgets import button, stacked
from mammoreader.imaging.annotations import Annotation, Drawable, HeatMap
from mammoreader.imaging.shapes import Point, Shape
from mammoreader.imaging.sources import ImageSource
from mammoreader.worklist.pictures import DOUBT_COLOUR
from mammoreader.worklist.records import Confirmation, View
from mammoreader.worklist.review import ListedOutline, Review
from mammoreader.workstation.pane import Pane

_CONTEXT_MM, _FRAME_MM = 4, 2


class _Look(NamedTuple):
    name: str
    usual_opacity: int


_LOOKS = _OUTLINE, _FILL, _PROBABILITY = (
    _Look("Outline", 100),
    _Look("Fill", 40),
    _Look("Probability", 60),
)


class Outlines(QWidget):
    edited = Signal()

    def __init__(self, window: ViewerWindow, queue: ExamQueue) -> None:
        super().__init__()
        self._window, self._queue = window, queue
        self.on = False
        self._listed: list[ListedOutline] = []
        self._lines: list[str] = []
        self._zoom_when_shown: ListedOutline | None = None
        self._drawn: dict[Shown, object] = {}
        self._make_controls()
        rows = (
            [self.findings],
            [self.accept, self.delete, self.undo, self.revert],
            [self.paint, self.erase, self.brush],
            [self.look, self.opacity],
        )
        self.setLayout(stacked(rows, stretching=self.findings))
        window.active_changed.connect(self._enable)
        window.tool_changed.connect(self._put_down)
        window.stage.lightbox.hung.connect(self._drawn.clear)
        window.clicked.connect(self._click)
        self.look.currentIndexChanged.connect(
            lambda index: self.opacity.setValue(_LOOKS[index].usual_opacity)
        )
        for signal in (self.look.currentIndexChanged, self.opacity.valueChanged):
            signal.connect(self._draw)
        self.findings.currentRowChanged.connect(self._draw)
        self.findings.itemClicked.connect(self._zoom)

    @property
    def selected(self) -> ListedOutline | None:
        row = self.findings.currentRow()
        return self._listed[row] if 0 <= row < len(self._listed) else None

    def refresh(self) -> None:
        review = self._queue.review
        listed = review.findings() if review else []
        lines = list(map(self._window.flow.discreet, _lines(listed)))
        if (listed, lines) != (self._listed, self._lines):
            selected, self._listed, self._lines = self.selected, [], lines
            self.findings.clear()
            for finding, line in zip(listed, lines, strict=True):
                item = QListWidgetItem(line, self.findings)
                if finding.doubtful:
                    item.setForeground(QColor(DOUBT_COLOUR))
            self._listed = listed
            self.findings.setCurrentRow(listed.index(selected) if selected in listed else -1)
        if self._zoom_when_shown and self._zoom_when_shown == self.selected:
            self._zoom(reveal=False)
        self._draw()

    def step(self, direction: int) -> None:
        """Select the next finding and zoom to it. Past the last, show the whole images again."""
        row, count = self.findings.currentRow(), len(self._listed)
        row = (row + 1 + direction) % (count + 1) - 1
        self.select(row)

    def select(self, row: int) -> None:
        """Its image gets all the room: a vessel cannot be judged in a quarter of it."""
        self._show_whole_images()
        self.findings.setCurrentRow(row)
        lightbox = self._window.stage.lightbox
        if self.selected and self.reveal(self.selected.source):
            lightbox.toggle_solo()
        self._zoom()

    def reveal(self, source: ImageSource) -> Pane | None:
        lightbox = self._window.stage.lightbox
        for pane in lightbox.panes:
            if pane.picture and source_of(pane.picture).path == source.path:
                lightbox.reveal(pane)
                return pane
        return None

    def drop_brush(self) -> None:
        if self.paint.isChecked() or self.erase.isChecked():
            self._put_down()
            self._window.set_tool(None)

    def _make_controls(self) -> None:
        self.look = QComboBox()
        self.look.addItems([look.name for look in _LOOKS])
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setValue(_OUTLINE.usual_opacity)
        self.opacity.setToolTip("Opacity")
        self.findings = QListWidget()
        self.findings.setMinimumHeight(92)
        self.findings.setToolTip("Tab steps through these")
        # On a small screen the list gives way to the buttons below it.
        self.findings.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.paint = _button("Paint", "Paint (D)", lambda: self._pick_up(self.paint))
        self.erase = _button("Erase", "Erase (E)", lambda: self._pick_up(self.erase))
        for tool in (self.paint, self.erase):
            tool.setCheckable(True)
        self.brush = QDoubleSpinBox(decimals=1, minimum=0.2, maximum=20, singleStep=0.2)
        self.brush.setValue(1.2)
        self.brush.setSuffix(" mm")
        self.brush.setToolTip("Brush width ([ and ])")
        self.brush.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        hint = "Count the doubtful segment as an artery (Y)"
        self.accept = _button("Accept", hint, partial(self._decide, Review.accept))
        hint = "Delete the whole vessel, or dismiss the doubtful segment (Backspace)"
        self.delete = _button("Delete", hint, partial(self._decide, Review.remove))
        self.undo = _button("Undo", "Undo (Ctrl+Z)", partial(self._edit, Review.undo))
        hint = "Go back to the model's outlines on the active image"
        self.revert = _button("Revert", hint, self._revert)

    def _view_of(self, shown: Shown | None) -> View | None:
        review = self._queue.review
        if not (review and shown and self.on):
            return None
        exams = review.worklist.earlier_exams(review.exam) if shown.prior else [review.exam]
        own = (exam for exam in exams if exam.key == shown.source.exam_key)
        return next((review.worklist.result(exam).view_of(shown.source) for exam in own), None)

    def _draw(self) -> None:
        look = self.look.currentIndex(), self.opacity.value(), self.selected
        drawn = self._drawn.copy()
        self._drawn.clear()
        for shown in self._window.stage.shown:
            view = self._view_of(shown)
            self._drawn[shown] = view, look, self.on
            if self._drawn[shown] != drawn.get(shown):
                status = _status(view) if self.on else "outlines off"
                drawables = self._drawables(view) if view else []
                self._window.set_findings(
                    shown, drawables, "bac", f"Arterial calcification: {status}"
                )
        self._enable()

    def _drawables(self, view: View) -> list[Drawable]:
        if not view.marks:
            return []
        look, opacity = _LOOKS[self.look.currentIndex()], self.opacity.value() / 100
        drawn: list[Drawable] = [Annotation(view.marks.mask, filled=look is _FILL, opacity=opacity)]
        measured = self._queue.worklist.measured(view.source)
        if look is _PROBABILITY and measured and (chances := measured.probability()) is not None:
            drawn.insert(0, HeatMap(chances, opacity=opacity, image_shape=view.source.shape))
        drawn += [Annotation(doubt, "?", DOUBT_COLOUR) for doubt in view.doubts]
        if (selected := self.selected) and selected.source == view.source:
            left, top, right, bottom = self._surroundings(selected, _FRAME_MM)
            drawn.append(
                Annotation(Shape.box(left, top, right - left, bottom - top), "", "#8fd3ff")
            )
        return drawn

    def _enable(self) -> None:
        review, selected = self._queue.review, self.selected if self.on else None
        active = self._view_of(self._window.active)
        for tool in (self.paint, self.erase):
            tool.setEnabled(self.on and bool(review and review.result.marks))
        self.accept.setEnabled(bool(selected and selected.doubtful))
        self.delete.setEnabled(selected is not None)
        self.delete.setText("Dismiss" if selected and selected.doubtful else "Delete")
        self.undo.setEnabled(self.on and bool(review and review.can_undo))
        self.revert.setEnabled(bool(active and review and review.can_revert(active.source)))

    def _click(self, shown: Shown, x: float, y: float) -> None:
        review = self._queue.review
        found = review.finding_at(shown.source, x, y) if review and self.on else None
        self.findings.setCurrentRow(self._listed.index(found) if found in self._listed else -1)
        self._zoom()

    def _zoom(self, *_: object, reveal: bool = True) -> None:
        """An image of another step has first to be loaded."""
        self._zoom_when_shown = selected = self.selected
        if selected is None:
            return
        if reveal:
            self.reveal(selected.source)
        for shown in self._window.shown:
            if shown.source.path == selected.source.path:
                self._zoom_when_shown = None
                shown.view.pane.zoom_to(self._surroundings(selected, _CONTEXT_MM))

    def _show_whole_images(self) -> None:
        lightbox = self._window.stage.lightbox
        if lightbox.is_solo:
            lightbox.toggle_solo()
        elif self._window.shown:
            lightbox.fit()

    def _surroundings(
        self, finding: ListedOutline, margin_mm: float
    ) -> tuple[float, float, float, float]:
        down, across = (margin_mm / mm for mm in finding.spacing_mm)
        left, top, right, bottom = finding.mask.extent
        return left - across, top - down, right + across, bottom + down

    def _pick_up(self, tool: QAbstractButton) -> None:
        (self.erase if tool is self.paint else self.paint).setChecked(False)
        self._window.set_tool(self._brush_for if tool.isChecked() else None)

    def _put_down(self) -> None:
        for tool in (self.paint, self.erase):
            tool.setChecked(False)

    def _brush_for(self, shown: Shown) -> Brush:
        spacing = max(shown.mammogram.spacing_mm or (1.0,))
        return Brush(
            shown.view, lambda: self.brush.value() / 2 / spacing, partial(self._stroke, shown)
        )

    def _stroke(self, shown: Shown, points: list[Point]) -> None:
        width, paint = self.brush.value(), self.paint.isChecked()
        self._edit(lambda review: review.stroke(shown.source, points, width, paint))

    def _decide(self, decision: Callable[[Review, ListedOutline], None]) -> None:
        """One doubtful segment leads to the next. What is out of sight is first brought back."""
        if not (selected := self.selected):
            return
        if all(shown.source.path != selected.source.path for shown in self._window.shown):
            self.select(self.findings.currentRow())
            self._window.stage.steps.tell("This is the selected one. Look, and press again")
            return
        self._edit(lambda review: decision(review, selected))
        if selected.doubtful:
            self.select(0 if self._listed and self._listed[0].doubtful else -1)

    def _revert(self) -> None:
        if active := self._window.active:
            self._edit(lambda review: review.revert(active.source))

    def _edit(self, change: Callable[[Review], None]) -> None:
        try:
            if review := self._queue.review:
                before = review.result.confirmation
                change(review)
                self._window.stage.steps.tell(_news(before, review.result.confirmation))
        finally:  # A change that could not be saved must not look made.
            self.edited.emit()


def _button(text: str, hint: str, action: Callable[[], None]) -> QAbstractButton:
    control = button(text, action)
    control.setToolTip(hint)
    return control


def _news(before: Confirmation | None, now: Confirmation | None) -> str:
    if before == now:
        return ""
    return f"Grade {now.grade} is confirmed again" if now else "This exam is no longer confirmed"


def _lines(findings: list[ListedOutline]) -> list[str]:
    lines, number, last = [], 0, None
    for finding in findings:
        number = number + 1 if (finding.source, finding.doubtful) == last else 1
        last = finding.source, finding.doubtful
        kind = "doubtful" if finding.doubtful else f"vessel {number}"
        size = f"{finding.length_mm:.0f} mm, {finding.area_mm2:.1f} mm²"
        lines.append(f"{View(finding.source).name}, {kind}: {size}")
    return lines


def _status(view: View | None) -> str:
    if view is None or view.refusal:
        return "not measured"
    if not view.marks:
        return "running…"
    burden = view.marks.burden
    if view.doubts:
        return f"{burden.area_mm2:.1f} mm², {len(view.doubts)} doubtful"
    return f"{burden.area_mm2:.1f} mm²" if burden.present else "none found"
