"""The viewer's workstation, which knows the file behind each picture and serves the panels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs
from PySide6.QtCore import Qt, Signal

from mammoreader.gui.viewer.exam_pictures import source_of
from mammoreader.gui.workstation.image_view import ImageView
from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.annotations import Annotation, Drawable
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from mammoreader.workstation.pane import Pane, PointerTool


@dataclass(frozen=True, eq=False)
class Shown:
    """A fully loaded image on screen. It goes stale when its view shows anything else."""

    source: ImageSource
    mammogram: Mammogram
    view: ImageView
    prior: bool = False


ToolMaker = Callable[[Shown], PointerTool]


class Stage(Workstation):
    shown_changed = Signal()
    active_changed = Signal()
    clicked = Signal(object, float, float)
    """A `Shown`, and where in its stored pixels."""

    def __init__(self) -> None:
        super().__init__("viewer")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._shown: dict[Pane, Shown] = {}
        self._announced: list[Shown] | None = None
        self._announced_active = self.lightbox.active
        self._panel_layers: set[str] = set()
        self._make_tool: ToolMaker | None = None
        self.lightbox.feed.filled.connect(self._follow_filling)
        self.lightbox.arranged.connect(self._announce)
        self.lightbox.pane_added.connect(self._adopt)
        self._adopt(self.lightbox.active)

    @property
    def shown(self) -> list[Shown]:
        """Of the present step, in reading order."""
        panes = (pane for pane in self.lightbox.step_panes if pane in self._shown)
        return [self._shown[it] for it in panes if self._shown[it].mammogram is it.mammogram]

    @property
    def loading(self) -> bool:
        return self.lightbox.feed.loading

    @property
    def has_tool(self) -> bool:
        return self._make_tool is not None

    def set_findings(
        self, shown: Shown, findings: Sequence[Drawable], layer: str, note: str
    ) -> None:
        if shown in self.shown:
            self._panel_layers.add(layer)
            frame = shown.source.frame
            shown.view.pane.set_findings([_on(frame, each) for each in findings], layer, note)

    def set_tool(self, make_tool: ToolMaker | None) -> None:
        self._make_tool = make_tool
        if make_tool:
            self.drawing.measure(False)
        for shown in self.shown:
            self._give_tool(shown)

    def _give_tool(self, shown: Shown) -> None:
        pane = shown.view.pane
        pane.tool = self._make_tool(shown) if self._make_tool and not shown.prior else None
        pane.changed()

    def _adopt(self, pane: Pane) -> None:
        pane.clicked.connect(partial(self._pass_click, pane))

    def _pass_click(self, pane: Pane, x: float, y: float) -> None:
        if self._shown.get(pane) in self.shown:
            self.clicked.emit(self._shown[pane], x, y)

    def _follow_filling(self, pane: Pane) -> None:
        for layer in self._panel_layers & pane.layers.keys():
            pane.set_findings((), layer)  # Findings belong to the frame that they were made for.
        if pane.picture and pane.prepared and not pane.prepared.is_preview:
            source = replace(source_of(pane.picture), frame=pane.depth.frame)
            view, prior = self.area.views[pane], bool(pane.picture.prior)
            self._shown[pane] = Shown(source, pane.prepared.mammogram, view, prior)
            self._give_tool(self._shown[pane])
        self._announce()

    def _announce(self) -> None:
        self._shown = {shown.view.pane: shown for shown in self._shown.values() if _holds(shown)}
        emptied = self._announced and not self.shown
        if self.shown != self._announced and (emptied or not self.loading):
            self._announced = self.shown
            self.shown_changed.emit()
        if self.lightbox.active is not self._announced_active:
            self._announced_active = self.lightbox.active
            self.active_changed.emit()


def _on(frame: int, finding: Drawable) -> Drawable:
    if isinstance(finding, Annotation) and finding.shape.frame != frame:
        return replace(finding, shape=structs.replace(finding.shape, frame=frame))
    return finding


def _holds(shown: Shown) -> bool:
    return shown.mammogram is shown.view.pane.mammogram
