"""Measuring distances."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from mammoreader.gui.viewer.camera import Point
from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape

Line = tuple[Point, Point]
_COLOUR = "#8fd3ff"


@dataclass
class Ruler:
    """A pointer tool that adds to `lines`. A click that draws nothing leaves nothing."""

    lines: list[Line]
    redraw: Callable[[], None]

    def press(self, x: float, y: float) -> None:
        self.lines.append(((x, y), (x, y)))

    def drag(self, x: float, y: float) -> None:
        if self.lines:
            self.lines[-1] = self.lines[-1][0], (x, y)
            self.redraw()

    def release(self, x: float, y: float) -> None:
        self.drag(x, y)
        if self.lines and self.lines[-1][0] == (x, y):
            self.lines.pop()
            self.redraw()


def measured(line: Line, mammogram: Mammogram) -> Annotation:
    """The line with its length, in millimetres only if the spacing is known."""
    (x0, y0), (x1, y1) = line
    row_mm, column_mm = mammogram.spacing_mm or (1.0, 1.0)
    length = math.hypot((x1 - x0) * column_mm, (y1 - y0) * row_mm)
    text = f"{length:.1f} mm" if mammogram.spacing_mm else f"{length:.0f} pixels"
    return Annotation(Shape.line(line), text, _COLOUR)
