"""The one table of the workstation's commands. It makes the keys, buttons, menus and key sheet.

Keys are spelt as `gui.keys.key_name` gives them. A reader's differ from the viewer's, because her
letters and digits are answers first.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

User = Literal["viewer", "reader", "review", "truth"]
"""The coordinator is "review" while looking for text, and "truth" while looking at lesions."""
_COORDINATORS_TOOLS = {"review": ("box",), "truth": ("circle", "box", "outline")}


@dataclass(frozen=True)
class Command:
    id: str
    name: str
    section: str
    keys: tuple[str, ...]
    repeats: bool = False
    """Whether holding the key down does it again and again."""


MOUSE = (
    ("Pan", "Drag"),
    ("Window and level", "Right drag, or Shift+drag"),
    ("Zoom, or a stack's frames", "Wheel"),
    ("Zoom", "Ctrl+wheel, or pinch"),
    ("A stack's frames", "Middle drag, or Ctrl+drag"),
    ("One view, or all", "Double click"),
)

# The id, the name, the viewer's keys and the reader's. A star marks those that repeat.
_TABLE = {
    "Hanging": (
        ("next_step", "Next step", "Right Space", "H Ctrl+Right"),
        ("previous_step", "Previous step", "Left", "Shift+H Ctrl+Left"),
        ("solo", "One view, or all", "S", "Space"),
        ("next_view", "Next view", "N", "Ctrl+N"),
        ("link", "Link views", "L", "Ctrl+L"),
        ("monitors", "Two monitors", "F12", "F12"),
    ),
    "Size": (
        ("fit", "Fit", "F", "Ctrl+F"),
        ("true_size", "True size", "T", "Ctrl+T"),
        ("actual_pixels", "1:1", "1", "Ctrl+1"),
        ("next_tile", "Quadrants", "Q", "PgDown"),
        ("previous_tile", "Previous quadrant", "Shift+Q", "PgUp"),
        ("zoom_in*", "Zoom in", "+ =", "+ ="),
        ("zoom_out*", "Zoom out", "-", "-"),
        ("pan_left*", "Pan left", "Shift+Left", "Left"),
        ("pan_right*", "Pan right", "Shift+Right", "Right"),
        ("pan_up*", "Pan up", "Shift+Up", "Up"),
        ("pan_down*", "Pan down", "Shift+Down", "Down"),
    ),
    "Image": (
        ("preset", "Next preset", "P", "Home"),
        ("brighter*", "Brighter", "Ctrl+Up", "Shift+Up"),
        ("darker*", "Darker", "Ctrl+Down", "Shift+Down"),
        ("more_contrast*", "More contrast", "Ctrl+Left", "Shift+Left"),
        ("less_contrast*", "Less contrast", "Ctrl+Right", "Shift+Right"),
        ("invert", "Invert", "I", "I"),
        ("flip", "Flip", "X", ""),
        ("turn", "Turn", "Shift+X", ""),
        ("reset", "Reset view", "0", "F"),
        ("findings", "Findings", "O", "O"),
        ("text", "Text", "H", ""),
    ),
    "Tomosynthesis": (
        ("next_frame*", "Next frame", "Down", "Ctrl+Down"),
        ("previous_frame*", "Previous frame", "Up", "Ctrl+Up"),
        ("cine", "Cine", "V", "V Ctrl+V"),
        ("slab", "Slab thickness", "J", "J Ctrl+J"),
        ("twin", "Stack or 2D", "D", "D Ctrl+D"),
    ),
    "Tools": (
        ("magnifier", "Magnifier", "M", "M Ctrl+M"),
        ("ruler", "Ruler", "R", "Ctrl+R"),
        ("point", "Point", "", "F2"),
        ("circle", "Circle", "", "F3"),
        ("box", "Box", "", "F4"),
        ("outline", "Outline", "", "F5"),
        ("line", "Length", "", "F6"),
        ("key_draw", "Draw with the keys", "Ins K", "Ins Ctrl+K"),
        ("key_edit", "Edit the next shape", "E", "E Ctrl+E"),
        ("remove", "Remove", "Del", "Del"),
        ("undo", "Undo", "Ctrl+Z", "Ctrl+Z"),
        ("redo", "Redo", "Ctrl+Y Ctrl+Shift+Z", "Ctrl+Y Ctrl+Shift+Z"),
    ),
}

_WHILE_DRAWING = "While drawing with the keys"
_ARROWS = ("Left", "Right", "Up", "Down")
DRAFT_COMMANDS = (
    *(Command(f"move {key.lower()}", "Move", _WHILE_DRAWING, (key,), True) for key in _ARROWS),
    *(
        Command(
            f"reshape {key.lower()}", "Move the handle", _WHILE_DRAWING, (f"Shift+{key}",), True
        )
        for key in _ARROWS
    ),
    Command("handle", "Next handle", _WHILE_DRAWING, ("Space",)),
    Command("larger", "Larger", _WHILE_DRAWING, ("+", "="), True),
    Command("smaller", "Smaller", _WHILE_DRAWING, ("-",), True),
    Command("keep", "Keep", _WHILE_DRAWING, ("Return",)),
    Command("discard", "Discard", _WHILE_DRAWING, ("Esc",)),
)


def commands_for(user: User, taken_keys: Collection[str] = ()) -> list[Command]:
    """That user's commands, less any key that a study has given to an answer."""
    commands = []
    for section, rows in _TABLE.items():
        for starred, name, in_viewer, for_reader in rows:
            as_reader = user == "reader" or starred in _COORDINATORS_TOOLS.get(user, ())
            spelt = for_reader if as_reader else in_viewer
            keys = tuple(
                key for key in spelt.split() if key.removeprefix("Shift+") not in taken_keys
            )
            if keys:
                commands.append(Command(starred.rstrip("*"), name, section, keys, "*" in starred))
    return commands
