"""Zoom, pan, window and invert for the reader, by key or by button."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.viewer.image_grid import ImageGrid
from mammoreader.gui.widgets import label
from mammoreader.study.pictures import CaseImage

_ZOOM = 1.25
_PAN_PIXELS = 60
_ARROWS = {
    "Left": (-1, 0),
    "Right": (1, 0),
    "Up": (0, -1),
    "Down": (0, 1),
}


class ViewTools(QWidget):
    def __init__(self, grid: ImageGrid) -> None:
        super().__init__()
        self._grid = grid
        self.findings = key_button("O", "Findings", self._show_findings, "quiet")
        self.findings.setCheckable(True)
        self.preset = key_button("", "Next preset", self._next_preset, "quiet")
        zoom_in, zoom_out = partial(grid.zoom_by, _ZOOM), partial(grid.zoom_by, 1 / _ZOOM)
        self._repeating = {
            "+": zoom_in,
            "=": zoom_in,
            "-": zoom_out,
        }
        self._single: dict[str, Callable[[], object]] = {
            "I": grid.toggle_invert,
            "F": grid.reset_view,
            "O": self.findings.click,
            "Home": self._next_preset,
            "Space": grid.toggle_solo,
            "PgDown": partial(grid.step_tile, 1),
            "PgUp": partial(grid.step_tile, -1),
        }
        grid.double_clicked.connect(grid.toggle_solo)
        hint = label("Pan: drag or arrows    Window: right-drag or Shift+arrows", "muted")
        hint.setWordWrap(False)
        hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 4, 12, 4)
        row.setSpacing(0)
        for key, text, action in (
            ("+", "Zoom in", zoom_in),
            ("−", "Zoom out", zoom_out),
            ("I", "Invert", grid.toggle_invert),
            ("F", "Reset view", grid.reset_view),
        ):
            row.addWidget(key_button(key, text, action, "quiet"))
        for optional in (self.findings, self.preset):
            row.addWidget(optional)
            optional.hide()
        row.addWidget(hint, 1)

    def offer_for(self, images: Sequence[CaseImage]) -> None:
        self.findings.setVisible(any(image.findings for image in images))
        self.findings.setChecked(True)
        self._show_findings()
        self.preset.setVisible(any(len(image.mammogram.transforms) > 1 for image in images))

    def press(self, key: str, repeated: bool) -> bool:
        """Act on a key that changes the view. False if it is not one."""
        if arrow := _ARROWS.get(key.removeprefix("Shift+")):
            right, down = arrow
            if key.startswith("Shift+"):
                self._grid.adjust_window(0.1 * right, 0.05 * down)
            else:
                self._grid.pan_by(-_PAN_PIXELS * right, -_PAN_PIXELS * down)
        elif key in self._repeating:
            self._repeating[key]()
        elif key in self._single and not repeated:
            self._single[key]()
        else:
            return False
        return True

    def _show_findings(self) -> None:
        for view in self._grid.views:
            view.set_findings_visible(self.findings.isChecked() or self.findings.isHidden())

    def _next_preset(self) -> None:
        for view in self._grid.views:
            if view.prepared:
                offered = len(view.prepared.mammogram.transforms)
                view.set_preset((view.adjustment.preset + 1) % offered)
        self._grid.interacted.emit("window")
