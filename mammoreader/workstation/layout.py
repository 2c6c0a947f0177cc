"""Where the cells of a step go, on one monitor or across two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mammoreader.imaging.hanging_steps import Cells, Step
from mammoreader.imaging.shapes import Box
from mammoreader.workstation.camera import Size
from mammoreader.workstation.pictures import Picture

_GAP = 2
_USUAL_ASPECT = 0.5
"""A breast's width to its height."""


@dataclass(frozen=True)
class Room:
    """The space for images, in the window system's pixels."""

    width: int = 1
    height: int = 1
    ratio: float = 1.0
    """Device pixels to one of those."""
    bezel: int | None = None
    """How far from the left edge one monitor ends and the next begins."""

    def viewport(self, box: Box) -> Size:
        return max(round(box[2] * self.ratio), 1), max(round(box[3] * self.ratio), 1)


def lay_out(step: Step, pictures: Sequence[Picture], room: Room) -> dict[int, Box]:
    """Each picture's cell. All have one size, so that one camera suits them all."""
    if room.bezel is not None:
        return _across_bezel(step, pictures, room, room.bezel)
    cells = step.cells
    # An even number of columns parts no pair.
    choices = [max(len(cells), 1), *range(2, len(cells), 2)]
    columns, (width, height) = _largest(len(cells), choices, (room.width, room.height))
    if step.nested and columns == len(cells):
        cells = (*cells[::2], *cells[::-2])
    return {
        index: (place % columns * (width + _GAP), place // columns * (height + _GAP), width, height)
        for place, index in enumerate(cells)
        if index is not None
    }


def _across_bezel(
    step: Step, pictures: Sequence[Picture], room: Room, bezel: int
) -> dict[int, Box]:
    """Each breast on its own monitor, in mirror image about the bezel."""
    halves: Sequence[Cells] = step.cells[::2], step.cells[1::2]
    if len(step.cells) == 1 and pictures[step.images[0]].laterality == "L":
        halves = halves[::-1]
    count = max(map(len, halves))
    half_room = min(bezel, room.width - bezel), room.height
    columns, (width, height) = _largest(count, range(max(count, 1), 0, -1), half_room)
    boxes = {}
    for on_the_right, cells in enumerate(halves):
        for place, index in enumerate(cells):
            row, column = divmod(place, columns)
            from_bezel = (columns - 1 - column) * (width + _GAP)
            left = bezel + from_bezel if on_the_right else bezel - from_bezel - width
            if index is not None:
                boxes[index] = left, row * (height + _GAP), width, height
    return boxes


def _largest(count: int, choices: Sequence[int], room: Size) -> tuple[int, Size]:
    """The number of columns that shows the images largest, and the size of a cell."""

    def cell(columns: int) -> Size:
        rows = math.ceil(max(count, 1) / columns)
        return (room[0] + _GAP) // columns - _GAP, (room[1] + _GAP) // rows - _GAP

    best = max(choices, key=lambda each: min(cell(each)[0] / _USUAL_ASPECT, cell(each)[1]))
    return best, cell(best)
