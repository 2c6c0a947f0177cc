"""Shapes that the user has drawn, with undo."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from mammoreader.imaging.shapes import Shape
from mammoreader.workstation.notice import Notice


class Change(NamedTuple):
    """Something done to a shape that its owner keeps, such as a link, to be undone in its turn."""

    identity: int
    undo: Callable[[], object]
    redo: Callable[[], object]


_Edit = Mapping[int, Shape] | Change


class Sketch:
    """Each shape has an id that is never used again, and that undoing a removal brings back."""

    def __init__(self) -> None:
        self.changed: Notice[[]] = Notice()
        """The shapes, or which is selected."""
        self.relabelled: Notice[[]] = Notice()
        self.refused: Notice[[str]] = Notice()
        self.objection: Callable[[Shape], str] = lambda shape: ""
        """Why a shape may not be drawn there; empty if it may."""
        self.shapes: Mapping[int, Shape] = {}
        """In the order drawn."""
        self.labels: Mapping[int, str] = {}
        self.selected: int | None = None
        self._ids = count(1)
        self._past: list[_Edit] = []
        self._undone: list[_Edit] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def load(self, shapes: Iterable[Shape] = ()) -> list[int]:
        """Start again from these shapes, with nothing to undo. Gives their ids."""
        self._past, self._undone, self.labels = [], [], {}
        self._become({next(self._ids): shape for shape in shapes}, None)
        return list(self.shapes)

    def refuses(self, shape: Shape) -> bool:
        """Says why, if it does."""
        if objection := self.objection(shape):
            self.refused(objection)
        return bool(objection)

    def put(self, shape: Shape, replacing: int | None = None) -> int | None:
        """Add a shape, or change one, and select it. Gives its id, or None if it is refused."""
        if self.refuses(shape):
            return None
        identity = replacing or next(self._ids)
        self._edit({**self.shapes, identity: shape}, identity)
        return identity

    def remove(self, *identities: int) -> None:
        self._edit({key: it for key, it in self.shapes.items() if key not in identities}, None)

    def note(self, change: Change) -> None:
        self._past.append(change)
        self._undone = []
        self.changed()

    def select(self, identity: int | None) -> None:
        if identity != self.selected:
            self._become(self.shapes, identity)

    def set_labels(self, labels: Mapping[int, str]) -> None:
        """The text that is drawn beside each shape."""
        self.labels = labels
        self.relabelled()

    def undo(self) -> None:
        self._travel(self._past, self._undone)

    def redo(self) -> None:
        self._travel(self._undone, self._past)

    def retract(self, selected: int | None) -> None:
        """Undo, as if it had never been done, and select what was selected before."""
        self.undo()
        self._undone.pop()
        self._become(self.shapes, selected)

    def _travel(self, to: list[_Edit], back: list[_Edit]) -> None:
        if not to:
            return
        edit = to.pop()
        if isinstance(edit, Change):
            back.append(Change(edit.identity, undo=edit.redo, redo=edit.undo))
            edit.undo()
            self._become(self.shapes, edit.identity)
        else:
            back.append(self.shapes)
            differing = (key for key, shape in edit.items() if self.shapes.get(key) != shape)
            self._become(edit, next(differing, None))

    def _edit(self, shapes: Mapping[int, Shape], selected: int | None) -> None:
        if shapes != self.shapes:
            self._past.append(self.shapes)
            self._undone = []
        self._become(shapes, selected)

    def _become(self, shapes: Mapping[int, Shape], selected: int | None) -> None:
        self.shapes, self.selected = shapes, selected
        self.changed()
