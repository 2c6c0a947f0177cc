"""What each command of the key table does, when it applies, and which are switched on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import get_args

from mammoreader.workstation import key_drawing
from mammoreader.workstation.captions import Captions, captions
from mammoreader.workstation.depth import SLABS_MM
from mammoreader.workstation.drawing import Drawing
from mammoreader.workstation.keys import Command, User, commands_for
from mammoreader.workstation.lightbox import Lightbox
from mammoreader.workstation.notice import Notice
from mammoreader.workstation.pane import Pane
from mammoreader.workstation.reshaping import Tool

_ZOOM = 1.25
_PAN_SHARE = 0.08
_KEEP_THE_DRAFT = {"next_frame", "previous_frame", "magnifier", "invert"}


@dataclass(frozen=True)
class Control:
    run: Callable[[], object]
    applies: Callable[[], object] = lambda: True
    is_on: Callable[[], bool] | None = None
    """For a switch."""


class Controls:
    """A whole workstation but for its pixels on the screen. Tests can drive it by `press`."""

    def __init__(self, user: User, taken_keys: Collection[str] = ()) -> None:
        self.user = user
        # The coordinator looks for names in the corners, so she is shown the whole detector.
        self.lightbox = Lightbox(fits_breasts=user != "review", paged=user == "viewer")
        self.drawing = Drawing(self.lightbox)
        self.switched: Notice[[]] = Notice()
        self.told: Notice[[str]] = Notice()
        """Why a command did nothing."""
        self.ran_off: Notice[[int]] = Notice()
        """There is no further step in this direction."""
        self.shows_findings = self.shows_text = True
        self.magnifying = self.playing = False
        self.by_id = self._controls()
        self._table = commands_for(user, taken_keys)
        self.commands = [command for command in self._table if command.id in self.by_id]
        self.lightbox.hung.connect(self._start_case)
        self.lightbox.clear()

    def provide(self, identity: str, control: Control) -> None:
        """Carry out a command of the table that needs the window system."""
        self.by_id[identity] = control
        self.commands = [command for command in self._table if command.id in self.by_id]

    def add(self, command: Command, control: Control) -> None:
        """A command of the host's own."""
        self._table.append(command)
        self.provide(command.id, control)

    def press(self, key: str, repeated: bool = False) -> bool:
        """Act on a key. False if it means nothing here and now."""
        if repeated and key in ("Return", "Esc"):
            return False
        if key_drawing.press(self.drawing, key):
            return True
        command = next((each for each in self.commands if key in each.keys), None)
        if command is None or not self.by_id[command.id].applies():
            # Such as the digit of a rating, which belongs to the shape just drawn.
            if (key[-1:].isalnum() and len(key) == 1) or key == "Tab":
                self.drawing.keep_draft()
            return False
        if command.repeats or not repeated:
            self.run(command.id)
        return True

    def run(self, identity: str) -> None:
        was_editing = self.drawing.draft is not None
        if was_editing and identity not in _KEEP_THE_DRAFT:
            self.drawing.keep_draft()
        if identity == "key_edit":
            key_drawing.edit_next(self.drawing, after_selected=was_editing)
        else:
            self.by_id[identity].run()
        self.switched()

    def put_down(self) -> bool:
        """Put away the ruler, the magnifier and the cine loop. False if none was in use."""
        in_use = self.drawing.measuring or self.magnifying or self.playing
        self.magnifying = self.playing = False
        self.drawing.measure(False)
        self.switched()
        return in_use

    def captions(self, pane: Pane) -> Captions:
        return captions(pane, self.user == "reader", self.shows_text, self.shows_findings)

    def stack(self) -> Pane | None:
        """The stack that keys act on: the active pane's, or else the first on screen."""
        panes = self.lightbox.active, *self.lightbox.cells
        return next((pane for pane in panes if pane.depth.frames > 1), None)

    def play_on(self) -> None:
        """One tick of the cine loop."""
        if pane := self.stack():
            pane.depth.sweep()
            self.lightbox.feed.advance()

    def _controls(self) -> dict[str, Control]:
        box, drawing = self.lightbox, self.drawing

        def on_pane(act: Callable[[Pane], object]) -> Control:
            return Control(lambda: act(box.active))

        def pan(right: int, down: int) -> Control:
            step = _PAN_SHARE
            return on_pane(
                lambda it: it.pan_by(
                    *(round(way * step * min(it.viewport)) for way in (right, down))
                )
            )

        def switch(
            owner: object, name: str, applies: Callable[[], object] = lambda: True
        ) -> Control:
            def is_on() -> bool:
                return bool(getattr(owner, name))

            return Control(lambda: setattr(owner, name, not is_on()), applies, is_on)

        def several() -> bool:
            return len(box.step.images) > 1

        def has_steps() -> bool:
            return len(box.steps) > 1 or self.user == "viewer"

        def editable() -> bool:
            return drawing.is_open(drawing.sketch)

        return {
            "next_step": Control(partial(self._step, 1), has_steps),
            "previous_step": Control(partial(self._step, -1), has_steps),
            "solo": Control(box.toggle_solo, several, lambda: box.is_solo),
            "next_view": Control(box.activate_next, several),
            "link": switch(box, "linked"),
            "fit": Control(box.fit),
            "true_size": Control(self._true_size),
            "actual_pixels": Control(lambda: box.set_scales(dict.fromkeys(box.cells, 1))),
            "next_tile": Control(partial(box.step_tile, 1)),
            "previous_tile": Control(partial(box.step_tile, -1)),
            "zoom_in": on_pane(lambda pane: pane.zoom_by(_ZOOM)),
            "zoom_out": on_pane(lambda pane: pane.zoom_by(1 / _ZOOM)),
            "pan_left": pan(1, 0),
            "pan_right": pan(-1, 0),
            "pan_up": pan(0, 1),
            "pan_down": pan(0, -1),
            "preset": on_pane(lambda pane: pane.set_preset(pane.adjustment.preset + 1)),
            "brighter": on_pane(lambda pane: pane.adjust_window(0, -0.05)),
            "darker": on_pane(lambda pane: pane.adjust_window(0, 0.05)),
            "more_contrast": on_pane(lambda pane: pane.adjust_window(-0.12, 0)),
            "less_contrast": on_pane(lambda pane: pane.adjust_window(0.12, 0)),
            "invert": Control(
                lambda: box.active.toggle_invert(), is_on=lambda: box.active.adjustment.inverted
            ),
            "flip": on_pane(lambda pane: pane.set_pose(pane.pose.flipped())),
            "turn": on_pane(lambda pane: pane.set_pose(pane.pose.turned())),
            "reset": Control(box.reset),
            "findings": switch(self, "shows_findings", self._has_findings),
            "text": switch(self, "shows_text"),
            "next_frame": Control(partial(self._scroll, 1), self.stack),
            "previous_frame": Control(partial(self._scroll, -1), self.stack),
            "cine": switch(self, "playing", self.stack),
            "slab": Control(self._thicken, self.stack, self._is_slab),
            "twin": Control(box.swap_twins, lambda: any(map(box.twin_of, box.cells))),
            "magnifier": switch(self, "magnifying"),
            "ruler": Control(
                lambda: drawing.measure(not drawing.measuring), is_on=lambda: drawing.measuring
            ),
            **{tool: self._tool(tool) for tool in get_args(Tool)},
            "key_draw": on_pane(partial(key_drawing.begin, drawing)),
            "key_edit": Control(lambda: None, lambda: drawing.sketch.shapes and editable()),
            "remove": Control(self._remove, lambda: drawing.sketch.shapes and editable()),
            "undo": Control(
                lambda: drawing.sketch.undo(), lambda: drawing.sketch.can_undo and editable()
            ),
            "redo": Control(
                lambda: drawing.sketch.redo(), lambda: drawing.sketch.can_redo and editable()
            ),
        }

    def _tool(self, tool: Tool) -> Control:
        drawing = self.drawing
        return Control(
            partial(drawing.take, tool),
            lambda: tool in drawing.offered,
            lambda: drawing.in_hand() == (drawing.marks, tool),
        )

    def _start_case(self) -> None:
        self.playing = False
        if self.user == "reader":  # What one case needed must not hide the next one's findings.
            self.shows_findings = True
            self.drawing.measure(False)
        self.switched()

    def _step(self, direction: int) -> None:
        self.playing = False
        if not self.lightbox.step_on(direction):
            self.ran_off(direction)

    def _true_size(self) -> None:
        if self.lightbox.active.prepared and not self.lightbox.true_size():
            way_out = ": press Shift+R" if self.user == "viewer" else ", which is not known"
            self.told(f"True size needs the pixel spacing{way_out}.")

    def _has_findings(self) -> bool:
        return self.user == "viewer" or any(each.findings for each in self.lightbox.pictures)

    def _scroll(self, frames: int) -> None:
        self.playing = False
        if pane := self.stack():
            pane.scroll(frames)

    def _is_slab(self) -> bool:
        return bool((pane := self.stack()) and pane.depth.slab_mm)

    def _thicken(self) -> None:
        if stack := self.stack():
            slab_mm = SLABS_MM[(SLABS_MM.index(stack.depth.slab_mm) + 1) % len(SLABS_MM)]
            panes: Sequence[Pane] = self.lightbox.panes if self.lightbox.linked else [stack]
            for pane in panes:
                pane.depth.slab_mm = slab_mm
            stack.interacted("frame")

    def _remove(self) -> None:
        if self.drawing.sketch is self.drawing.rulers:
            self.drawing.remove_rulers()
        else:
            self.drawing.remove_selected()
