"""Painting and erasing calcification with the pointer."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mammoreader.gui.workstation.image_view import ImageView
from mammoreader.imaging.annotations import (
    Annotation,
)
from mammoreader.imaging.shapes import Point, Shape

_LAYER = "bac stroke"
_COLOUR = "#8fd3ff"


@dataclass
class Brush:
    """Shows its path and its tip while it moves, and hands over the stroke when it is lifted."""

    view: ImageView
    radius: Callable[[], float]
    finish: Callable[[list[Point]], None]
    points: list[Point] = field(default_factory=list)

    def press(self, x: float, y: float) -> None:
        self.points = []
        self.drag(x, y)

    def drag(self, x: float, y: float) -> None:
        self.points.append((x, y))
        path = Annotation(Shape.line(self.points), colour=_COLOUR)
        self.view.pane.set_findings(
            [path, Annotation(Shape.circle(x, y, self.radius()), colour=_COLOUR)], _LAYER
        )

    def release(self, x: float, y: float) -> None:
        self.view.pane.set_findings([], _LAYER)
        self.finish([*self.points, (x, y)])
