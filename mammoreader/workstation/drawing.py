"""Drawing and editing with the mouse: a reader's marks, and anyone's rulers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.shapes import Point, Shape
from mammoreader.workstation import reshaping
from mammoreader.workstation.lightbox import Lightbox
from mammoreader.workstation.notice import Notice
from mammoreader.workstation.pane import Pane, PointerTool
from mammoreader.workstation.reshaping import Tool
from mammoreader.workstation.sketch import Sketch

DRAWN_LAYERS = ("marks", "ruler")
"""The user's own, which hiding the findings leaves in view."""
_COLOURS = {"marks": "#6cd4ff", "ruler": "#b8e986"}
_SELECTED = "#fff3a8"
# In device pixels:
_REACH = 9
_LEAST_SIZE = 4
_SMOOTHING = 1.5


@dataclass
class Draft:
    """A shape in the middle of being drawn or changed, which its sketch does not know of yet."""

    sketch: Sketch
    pane: Pane
    shape: Shape
    replacing: int | None = None
    handle: int = 0
    by_keys: bool = False


class Drawing:
    def __init__(self, lightbox: Lightbox) -> None:
        self.changed: Notice[[]] = Notice()
        self.marks, self.rulers = Sketch(), Sketch()
        self.offered: Sequence[Tool] = ()
        """The kinds of mark that may be drawn. With none, marks cannot be changed either."""
        self.tool: Tool | None = None
        self.measuring = False
        """The ruler is in hand, in place of `tool`."""
        self.draft: Draft | None = None
        self.sketch = self.marks
        """The one last worked on."""
        self._lightbox = lightbox
        self._just_clicked: int | None = None
        self._selected_before_click: int | None = None
        for notice in (self.marks.changed, self.marks.relabelled, self.rulers.changed):
            notice.connect(self.redraw)
        lightbox.pane_added.connect(self._adopt)
        lightbox.hung.connect(self._start_afresh)
        lightbox.feed.filled.connect(self._redraw_pane)

    @property
    def is_by_keys(self) -> bool:
        return self.draft is not None and self.draft.by_keys

    def offer(self, tools: Sequence[Tool]) -> None:
        if tuple(tools) != self.offered:
            self.offered = tuple(tools)
            self.take(tools[0] if tools else None)

    def take(self, tool: Tool | None) -> None:
        self.tool, self.measuring, self.draft, self.sketch = tool, False, None, self.marks
        self.redraw()

    def measure(self, on: bool) -> None:
        self.measuring, self.draft = on, None
        self.sketch = self.rulers if on or not self.offered else self.marks
        self.redraw()

    def in_hand(self) -> tuple[Sketch, Tool] | None:
        if self.measuring:
            return self.rulers, "line"
        return (self.marks, self.tool) if self.tool else None

    def is_open(self, sketch: Sketch) -> bool:
        return sketch is self.rulers or bool(self.offered)

    def pane_of(self, shape: Shape) -> Pane | None:
        panes = self._lightbox.panes
        return next((it for it in panes if it.picture and it.picture.slot == shape.slot), None)

    def bring_into_view(self, shape: Shape) -> None:
        if pane := self.pane_of(shape):
            self._lightbox.reveal(pane)
            if shape.frame not in pane.depth.shown:
                pane.show_frame(shape.frame)

    def remove_selected(self) -> None:
        if self.sketch.selected and self.is_open(self.sketch):
            self.sketch.remove(self.sketch.selected)

    def remove_rulers(self) -> None:
        """The selected one, or else all that are on screen."""
        shapes, cells = self.rulers.shapes, self._lightbox.cells
        on_screen = [key for key, shape in shapes.items() if self.pane_of(shape) in cells]
        selected = self.rulers.selected
        self.rulers.remove(*([selected] if selected in on_screen and selected else on_screen))

    def show_draft(self, draft: Draft | None) -> None:
        self.draft = draft
        self.redraw()

    def keep_draft(self) -> int | None:
        """Put the draft into its sketch, unless it is too small to have been meant."""
        if self.draft is None:
            return None
        draft, self.draft, identity = self.draft, None, None
        if (placement := draft.pane.placement()) and draft.pane.picture:
            shape = reshaping.rounded(reshaping.within(draft.shape, placement.shape))
            if shape.kind == "point" or reshaping.size(shape) * placement.scale >= _LEAST_SIZE:
                stays = draft.replacing and shape.frame in draft.pane.depth.shown
                frame = shape.frame if stays else self._lightbox.feed.frame_under(draft.pane, shape)
                placed = replace(shape, slot=draft.pane.picture.slot, frame=frame)
                self.sketch, identity = draft.sketch, draft.sketch.put(placed, draft.replacing)
                if draft.sketch is self.rulers and not draft.replacing:
                    self.rulers.select(None)
        self.redraw()
        return identity

    def redraw(self) -> None:
        for pane in self._lightbox.panes:
            self._redraw_pane(pane)
        self.changed()

    def _start_afresh(self) -> None:
        self.draft = None
        self.rulers.load()

    def _adopt(self, pane: Pane) -> None:
        pane.grasp = partial(self._grasp, pane)
        pane.clicked.connect(partial(self._click, pane))
        pane.double_clicked.connect(self._take_back_click)

    def _grasp(self, pane: Pane, x: float, y: float) -> PointerTool | None:
        """A handle of the selected shape, else any shape's edge, else the tool in hand."""
        self._just_clicked, placement = None, pane.placement()
        self.keep_draft()
        if placement is None:
            return None
        reach, here = _REACH / placement.scale, (x, y)
        within_reach = [
            (identity != sketch.selected, distance, sketch, identity)
            for sketch in (self.marks, self.rulers)
            if self.is_open(sketch) and (sketch is self.rulers or not self.measuring)
            for identity, shape in sketch.shapes.items()
            if self.pane_of(shape) is pane and shape.frame in pane.depth.shown
            if (distance := self._distance(sketch, identity, here)) <= reach
        ]
        if within_reach:
            *_, sketch, identity = min(within_reach, key=lambda each: each[:2])
            shape, self.sketch = sketch.shapes[identity], sketch
            sketch.select(identity)
            draft = Draft(sketch, pane, shape, identity)
            gaps = [math.dist(handle, here) for handle in reshaping.handles(shape)]
            if gaps and min(gaps) <= reach:
                handle = gaps.index(min(gaps))
                return _Drag(
                    self, draft, lambda path: reshaping.with_handle(shape, handle, path[-1])
                )
            return _Drag(self, draft, partial(_dragged_along, shape, placement.shape))
        in_hand = self.in_hand()
        if in_hand is None or in_hand[1] == "point":  # Then a drag pans, and a click marks.
            return None
        sketch, tool = in_hand
        draw = partial(reshaping.from_stroke, tool, tolerance=_SMOOTHING / placement.scale)
        return _Drag(self, Draft(sketch, pane, draw([here])), draw)

    def _distance(self, sketch: Sketch, identity: int, place: Point) -> float:
        shape = sketch.shapes[identity]
        is_inside = identity == sketch.selected and shape.contains(*place)
        return 0 if is_inside else reshaping.distance_to_edge(shape, place)

    def _click(self, pane: Pane, x: float, y: float) -> None:
        if self.in_hand() == (self.marks, "point"):
            self.draft = Draft(self.marks, pane, Shape.point(x, y))
            self._selected_before_click = self.marks.selected
            self._just_clicked = self.keep_draft()
        else:
            self.rulers.select(None)

    def _take_back_click(self) -> None:
        """A double click enlarges a view, and its first half was not meant as a mark."""
        if self._just_clicked and self._just_clicked == self.marks.selected:
            self.marks.retract(self._selected_before_click)
        self._just_clicked = None

    def _redraw_pane(self, pane: Pane) -> None:
        if pane.picture is None:
            return
        pane.handles, pane.draws = (), self.in_hand() is not None
        draft = self.draft if self.draft and self.draft.pane is pane else None
        for layer, sketch in zip(DRAWN_LAYERS, (self.marks, self.rulers), strict=True):
            shapes = {key: it for key, it in sketch.shapes.items() if it.slot == pane.picture.slot}
            selected = sketch.selected if self.is_open(sketch) and sketch is self.sketch else None
            if draft and draft.sketch is sketch:
                selected = draft.replacing or 0
                shapes[selected] = replace(draft.shape, frame=pane.depth.frame)
            if selected in shapes and shapes[selected].frame in pane.depth.shown:
                handles, first = reshaping.handles(shapes[selected]), draft.handle if draft else 0
                pane.handles = handles[first:] + handles[:first]
            drawn = [
                Annotation(
                    shape,
                    _label(shape, sketch.labels.get(key, ""), pane),
                    _SELECTED if key == selected else _COLOURS[layer],
                )
                for key, shape in shapes.items()
            ]
            if drawn or pane.findings(layer):
                pane.layers[layer] = tuple(drawn)
        pane.changed()


class _Drag:
    """Turns the pointer's path into a draft. A press that does not move changes nothing."""

    def __init__(
        self, drawing: Drawing, draft: Draft, shape_from: Callable[[Sequence[Point]], Shape]
    ) -> None:
        self._drawing, self._draft, self._shape_from = drawing, draft, shape_from
        self._path: list[Point] = []

    def press(self, x: float, y: float) -> None:
        self._path = [(x, y)]

    def drag(self, x: float, y: float) -> None:
        abandoned = len(self._path) > 1 and self._drawing.draft is not self._draft
        if (x, y) != self._path[-1] and not abandoned:
            self._path.append((x, y))
            self._draft.shape = self._shape_from(self._path)
            self._drawing.show_draft(self._draft)

    def release(self, x: float, y: float) -> None:
        self.drag(x, y)
        self._drawing.keep_draft()


def _dragged_along(shape: Shape, image_shape: tuple[int, int], path: Sequence[Point]) -> Shape:
    (x0, y0), (x1, y1) = path[0], path[-1]
    return reshaping.moved(shape, x1 - x0, y1 - y0, image_shape)


def _label(shape: Shape, text: str, pane: Pane) -> str:
    measured = shape.kind == "line" and pane.mammogram
    length = reshaping.length_text(shape, measured) if measured else ""
    return ": ".join(filter(None, (text, length)))
