"""Drawing and editing without a mouse. A shape starts in the middle of the view, to be nudged."""

import numpy as np
from msgspec.structs import replace

from mammoreader.imaging.shapes import Shape
from mammoreader.workstation import reshaping
from mammoreader.workstation.drawing import Draft, Drawing
from mammoreader.workstation.keys import DRAFT_COMMANDS
from mammoreader.workstation.pane import Pane

# In device pixels:
_NUDGE = 6
_FIRST_RADIUS = 40
_GROWTH = 1.15
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_BY_KEY = {key: command.id for command in DRAFT_COMMANDS for key in command.keys}


def begin(drawing: Drawing, pane: Pane) -> None:
    """Start a shape of the tool in hand; with none in hand, a ruler."""
    if (placement := pane.placement()) is None or pane.picture is None:
        return
    sketch, tool = drawing.in_hand() or (drawing.rulers, "line")
    x, y = pane.middle()
    radius = _FIRST_RADIUS / placement.scale
    turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    shapes = {
        "point": Shape.point(x, y),
        "circle": Shape.circle(x, y, radius),
        "box": Shape.box(x - radius, y - radius, 2 * radius, 2 * radius),
        "outline": Shape.outline(
            zip(x + radius * np.cos(turns), y + radius * np.sin(turns), strict=True)
        ),
        "line": Shape.line([(x - radius, y), (x + radius, y)]),
    }
    shape = reshaping.within(shapes[tool], placement.shape)
    if not sketch.refuses(replace(shape, slot=pane.picture.slot)):
        drawing.show_draft(Draft(sketch, pane, shape, by_keys=True))


def edit_next(drawing: Drawing, after_selected: bool) -> None:
    """Take up the selected shape or the one after it, on whichever view and frame it lies."""
    sketch = drawing.sketch if drawing.offered else drawing.rulers
    identities = list(sketch.shapes)
    if not identities:
        return
    place = identities.index(sketch.selected) + after_selected if sketch.selected else 0
    identity = identities[place % len(identities)]
    shape, drawing.sketch = sketch.shapes[identity], sketch
    sketch.select(identity)
    drawing.bring_into_view(shape)
    if pane := drawing.pane_of(shape):
        drawing.show_draft(Draft(sketch, pane, shape, identity, by_keys=True))


def press(drawing: Drawing, key: str) -> bool:
    """Act on a key while there is a draft. False if it means nothing to a draft."""
    draft, command = drawing.draft, _BY_KEY.get(key)
    if draft is None or command is None or (placement := draft.pane.placement()) is None:
        return False
    action, _, direction = command.partition(" ")
    handles = reshaping.handles(draft.shape)
    if action == "keep":
        drawing.keep_draft()
        return True
    if action == "discard":
        drawing.show_draft(None)
        return True
    if action == "handle":
        draft.handle = (draft.handle + 1) % max(len(handles), 1)
    elif action in ("larger", "smaller"):
        draft.shape = reshaping.scaled(draft.shape, _GROWTH ** (1 if action == "larger" else -1))
    else:
        on_screen = np.multiply(_DIRECTIONS[direction], _NUDGE if action == "move" else _NUDGE / 2)
        right, down = np.subtract(placement.to_stored(*on_screen), placement.to_stored(0, 0))
        if action == "reshape" and draft.shape.kind == "circle":
            draft.shape = reshaping.scaled(draft.shape, 1.05 ** np.sign(on_screen @ (1, -1)).item())
        elif action == "reshape" and handles:
            x, y = handles[draft.handle]
            place = float(x + right), float(y + down)
            draft.shape = reshaping.with_handle(draft.shape, draft.handle, place)
        else:
            draft.shape = reshaping.moved(draft.shape, right, down, placement.shape)
        draft.pane.keep_in_view(*draft.shape.centre)
    drawing.redraw()
    return True
