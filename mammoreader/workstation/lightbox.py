"""A case's pictures, hung step by step in linked panes."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

from mammoreader.imaging.hanging_steps import DEFAULT_STEPS, Step, StepKind, hanging_steps
from mammoreader.imaging.shapes import Box
from mammoreader.workstation.camera import covering_cameras
from mammoreader.workstation.coverage import Coverage
from mammoreader.workstation.feed import Feed
from mammoreader.workstation.frame_store import bytes_of
from mammoreader.workstation.layout import Room, lay_out
from mammoreader.workstation.notice import Notice
from mammoreader.workstation.pane import Interaction, Look, Pane, reduce_to_fit, refit
from mammoreader.workstation.pictures import Picture

_NO_STEP = Step("", (0,))
_STEPS_AHEAD = 12
_TWIN_ORDER = ("stack", "routine", "generated")


@dataclass(frozen=True)
class Snapshot:
    """Where the user was in a case, to come back to."""

    step: str
    tile: tuple[int, int] | None
    solo: bool
    active_slot: int
    looks: dict[int, Look]
    coverage: Coverage


class Lightbox:
    """Zoom, pan and window follow across the panes, mirrored about the chest wall."""

    def __init__(self, fits_breasts: bool = True, paged: bool = False) -> None:
        self.pane_added: Notice[[Pane]] = Notice()
        """Panes are reused from case to case."""
        self.hung: Notice[[]] = Notice()
        self.arranged: Notice[[]] = Notice()
        """The step, the part, the cells or the active pane is another."""
        self.step_seen: Notice[[]] = Notice()
        self.interacted: Notice[[Interaction]] = Notice()
        self.advance_due: Notice[[]] = Notice()
        """`feed.advance` should be called soon, though not from within a paint."""
        self.feed = Feed()
        self.pictures: Sequence[Picture] = ()
        self.panes: list[Pane] = []
        """One for each picture, in the order given, wherever and whenever it hangs."""
        self.steps: list[Step] = []
        self.step = _NO_STEP
        self.cells: dict[Pane, Box] = {}
        """The panes on screen, in reading order."""
        self.tile: tuple[int, int] | None = None
        """While stepping at full resolution: the part shown, from 0, and the number of parts."""
        self.linked = True
        self.is_solo = False
        self.coverage = Coverage()
        self._fits_breasts, self._paged = fits_breasts, paged
        self._room = Room()
        self._pool: list[Pane] = []
        self._hanging = _NO_STEP
        """The step, with any stacks swapped for their 2D views."""
        self._active = 0
        self._coming: Sequence[Picture] = ()
        self._first_tile: int | None = None
        self.feed.filled.connect(lambda _: self._show_first_tile())

    @property
    def active(self) -> Pane:
        """The pane last touched."""
        return self._pool[self._active]

    @property
    def step_panes(self) -> list[Pane]:
        """The panes of the present step, even while one of them is shown alone."""
        return [self._pool[index] for index in self._hanging.images]

    def unseen(self) -> list[Step]:
        return [step for step in self.steps if step.name not in self.coverage.seen]

    def lacks_frames(self, pane: Pane) -> bool:
        """Whether it is a stack that has yet to be scrolled through."""
        picture = pane.picture
        return bool(picture and picture.frames > 1 and not self.coverage.has_frames(picture))

    def hang(
        self,
        pictures: Sequence[Picture],
        kinds: Sequence[StepKind] = DEFAULT_STEPS,
        restore: Snapshot | None = None,
        coming: Sequence[Picture] = (),
    ) -> None:
        """Show a case afresh or as it was left, and get `coming` ready once it is up."""
        self.feed.serve(())
        while len(self._pool) < max(len(pictures), 1):
            self._add_pane()
        for index, pane in enumerate(self._pool):
            pane.assign(pictures[index] if index < len(pictures) else None)
            if pane.picture:
                pane.set_findings(pane.picture.findings, "model")
        self.pictures, self.panes, self._coming = pictures, self._pool[: len(pictures)], coming
        # Whoever decodes a case beforehand is holding the next one too.
        self.feed.store.held_elsewhere = 2 * sum(bytes_of(it.ready) for it in pictures if it.ready)
        self.steps = hanging_steps(pictures, kinds, self._paged)
        self.coverage = deepcopy(restore.coverage) if restore else Coverage()
        left_at = [step for step in self.steps if restore and step.name == restore.step]
        self.go_to((left_at or self.steps or [_NO_STEP])[0])
        if restore and left_at:
            self._restore(restore)
        self.hung()

    def clear(self, message: str = "") -> None:
        """Let go of the pictures, and go black or show a message."""
        self.hang(())
        self.active.assign(None, message)

    def snapshot(self) -> Snapshot:
        looks = {pane.picture.slot: pane.look for pane in self.panes if pane.picture}
        slot = self.active.picture.slot if self.active.picture else 0
        return Snapshot(
            self.step.name, self.tile, self.is_solo, slot, looks, deepcopy(self.coverage)
        )

    def reduce_ahead(self, pictures: Sequence[Picture], step: Step) -> None:
        """Reduce decoded pictures to the size that a step gives them. Safe on any thread."""
        frames = [self.feed.opening(pictures[index]) for index in step.images]
        if all(frames) and not step.in_parts:
            room = self._room
            viewport = room.viewport(lay_out(step, pictures, room)[step.images[0]])
            reduce_to_fit(list(filter(None, frames)), viewport, self._fits_breasts)

    def resize(self, room: Room) -> None:
        self._room = room
        self._arrange()

    def go_to(self, step: Step, from_the_end: bool = False) -> None:
        self.step = self._hanging = step
        current = (
            index for index in step.images if self.pictures and not self.pictures[index].prior
        )
        self._active, self.is_solo, self.tile = next(current, step.images[0]), False, None
        self._first_tile = -from_the_end if step.in_parts else None
        for index in step.images:
            self._pool[index].fit()
        self._arrange()

    def step_on(self, direction: int = 1) -> bool:
        """The next part, or else the next step. False, and no change, past either end."""
        if self.step.in_parts and self._tile_on(direction):
            return True
        place = self.steps.index(self.step) + direction if self.steps else -1
        if 0 <= place < len(self.steps):
            self.go_to(self.steps[place], from_the_end=direction < 0)
        return 0 <= place < len(self.steps)

    def activate(self, pane: Pane) -> None:
        if pane is not self.active:
            self._active = self._pool.index(pane)
            self.tile = None if self.is_solo else self.tile
            self._arrange()

    def reveal(self, pane: Pane) -> None:
        """Bring a pane on screen, by the first step that has it."""
        index = self._pool.index(pane)
        if index not in self._hanging.images:
            self.go_to(next(step for step in self.steps if index in step.images))
        self.activate(pane)

    def activate_next(self) -> None:
        order = self._hanging.images
        self.activate(self._pool[order[(order.index(self._active) + 1) % len(order)]])

    def toggle_solo(self) -> None:
        """Give all the room to the active pane, or go back to all."""
        self.is_solo = not self.is_solo and len(self._hanging.images) > 1
        self.fit()

    def fit(self) -> None:
        self.tile = None
        for pane in self.panes:
            pane.fit()
        self._arrange()

    def reset(self) -> None:
        for pane in self.panes:
            pane.reset()
        self.fit()

    def set_scales(self, scales: dict[Pane, float]) -> None:
        self.tile = None
        for pane, scale in scales.items():
            pane.set_scale(scale)
        self.arranged()
        self.interacted("zoom")

    def true_size(self) -> bool:
        """Life size. False, and no change, unless every image's spacing is known."""
        scales = {pane: pane.true_scale() or 0 for pane in self.cells if pane.prepared}
        if known := bool(scales) and all(scales.values()):
            self.set_scales(scales)
        return known

    def step_tile(self, direction: int = 1) -> None:
        """Step through each view in turn, alone and at full resolution; after the last, fit."""
        if self.step.in_parts and self.tile and not self.is_solo:
            self.step_on(direction)
        elif self.active.prepared and not self._tile_on(direction):
            order = self._hanging.images
            place = order.index(self._active) + (direction if self.tile else 0)
            inside = 0 <= place < len(order)
            self._active, self.is_solo = order[place % len(order)], inside and len(order) > 1
            self.fit()
            if inside:
                self._show_tile(0 if direction > 0 else -1)

    def twin_of(self, pane: Pane) -> Pane | None:
        """The same view's next form: the stack, the 2D image, the generated 2D image."""
        place = _place_of(pane)
        alike = [other for other in self.panes if _place_of(other) == place]
        forms = [
            it for group in _TWIN_ORDER for it in alike if it.picture and it.picture.group == group
        ]
        groups = {other.picture.group for other in forms if other.picture}
        if pane not in forms or len(groups) < 2:
            return None
        return forms[(forms.index(pane) + 1) % len(forms)]

    def swap_twins(self) -> None:
        """Change between stacks and their 2D views, at the same place and zoom."""
        swaps = {}
        for index in self._hanging.images:
            pane = self._pool[index]
            if twin := self.twin_of(pane):
                swaps[index] = self._pool.index(twin)
                twin.stand_in_for(pane)
        cells = tuple(
            cell if cell is None else swaps.get(cell, cell) for cell in self._hanging.cells
        )
        self._hanging = replace(self._hanging, cells=cells)
        self._active = swaps.get(self._active, self._active)
        self._arrange()

    def _restore(self, snapshot: Snapshot) -> None:
        for index, picture in enumerate(self.pictures):
            if picture.slot in snapshot.looks:
                self.panes[index].restore(snapshot.looks[picture.slot])
            if picture.slot == snapshot.active_slot and index in self.step.images:
                self._active = index
        self.is_solo, self.tile, self._first_tile = snapshot.solo, snapshot.tile, None
        self._arrange()

    def _tile_on(self, direction: int) -> bool:
        if inside := bool(self.tile and 0 <= self.tile[0] + direction < self.tile[1]):
            assert self.tile
            self._show_tile(self.tile[0] + direction)
        return inside

    def _show_tile(self, index: int) -> None:
        """One part of every pane on screen, the finest of them at full resolution."""
        panes = [pane for pane in self.cells if pane.prepared]
        if not panes:
            return
        regions = []
        for pane in panes:
            assert pane.prepared
            left, top, right, bottom = pane.fitted(pane.prepared.tissue)
            mirrored = pane.pose.wall == "right"
            regions.append(
                (1 - right, top, 1 - left, bottom) if mirrored else (left, top, right, bottom)
            )
        zoom = max(1 / pane.fit_scale() for pane in panes)
        cameras = covering_cameras(regions, max(zoom, 1) if self.step.in_parts else zoom)
        camera, self.tile = cameras[index], (index % len(cameras), len(cameras))
        for pane in panes:
            scale = camera.zoom * pane.fit_scale()
            pane.jump(camera.mirrored() if pane.pose.wall == "right" else camera, scale)
        self.arranged()
        self.interacted("zoom")

    def _add_pane(self) -> None:
        pane = Pane()
        pane.fits_breast = self._fits_breasts
        pane.pressed.connect(partial(self.activate, pane))
        pane.double_clicked.connect(self.toggle_solo)
        pane.interacted.connect(partial(self._follow, pane))
        pane.drawn.connect(partial(self._note_drawn, pane))
        self._pool.append(pane)
        self.pane_added(pane)

    def _arrange(self) -> None:
        step = Step("", (self._active,)) if self.is_solo else self._hanging
        room = self._room if self.pictures else replace(self._room, bezel=None)
        boxes = lay_out(step, self.pictures, room)
        self.cells = {self._pool[index]: boxes[index] for index in step.images}
        on_screen = list(self.cells)
        for pane in self._pool:
            pane.companions = on_screen if pane in self.cells else ()
        for pane, box in self.cells.items():
            pane.viewport = room.viewport(box)
        refit(on_screen)
        later = self.steps[self.steps.index(self.step) + 1 :][:_STEPS_AHEAD] if self.steps else []
        coming = [self.pictures[index] for each in later for index in each.images]
        next_steps = [(self.pictures, step) for step in later[:1]]
        next_steps += [(self._coming, step) for step in hanging_steps(self._coming)[:1]]
        chores = [
            ([pictures[index] for index in step.images], partial(self.reduce_ahead, pictures, step))
            for pictures, step in next_steps
        ]
        self.feed.serve(self.step_panes, [*coming, *self._coming], chores)
        self._show_first_tile()
        self.arranged()

    def _show_first_tile(self) -> None:
        """A step in parts must wait for its images, whose sizes decide the parts."""
        if self._first_tile is not None and not self.feed.loading:
            index, self._first_tile = self._first_tile, None
            self._show_tile(index)

    def _note_drawn(self, pane: Pane) -> None:
        if pane.picture and pane.prepared and not pane.prepared.is_preview:
            in_parts = self.step.in_parts
            part, parts = self.tile if in_parts and self.tile else (None if in_parts else 0, 1)
            part = None if in_parts and self.is_solo else part
            self.coverage.note(self.step, pane.picture, pane.depth.shown, part)
            if part is not None and self.coverage.completes(self.step, self.pictures, parts):
                self.step_seen()
        if self.feed.note_drawn(pane):
            self.advance_due()

    def _follow(self, leader: Pane, kind: Interaction) -> None:
        self.activate(leader)
        if kind == "frame":
            self.feed.advance()
        elif kind in ("zoom", "pan") and self.tile and not self.step.in_parts:
            self.tile = None
            self.arranged()
        for pane in self.panes if self.linked and kind != "frame" else ():
            if pane is leader:
                continue
            if kind in ("window", "invert"):
                pane.adjustment = leader.adjustment
                pane.changed()
            elif pane.prepared:
                opposite = {pane.pose.wall, leader.pose.wall} == {"left", "right"}
                camera = leader.camera.mirrored() if opposite else leader.camera
                pane.set_camera(
                    camera if kind == "zoom" else replace(camera, zoom=pane.camera.zoom)
                )
        self.interacted(kind)


def _place_of(pane: Pane) -> tuple[object, ...]:
    picture = pane.picture
    return (picture.laterality, picture.view, picture.prior) if picture else ()
