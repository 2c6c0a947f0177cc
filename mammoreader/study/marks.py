"""What a reader draws on an image, and the plain form in which an answer holds it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec

from mammoreader.imaging.shapes import Shape


class Mark(msgspec.Struct, frozen=True):
    """`answers` are to the mark's own questions. Marks that share a `link` above 0 are one lesion.

    A mark is scored at its shape's centre.
    """

    shape: Shape
    rating: float | None = None
    answers: dict[str, Any] = {}
    link: int = 0

    @property
    def values(self) -> dict[str, Any]:
        """The answers to all its questions, of which the rating is one."""
        return {**self.answers, "rating": self.rating}

    def plain(self) -> dict[str, Any]:
        """`slot`, `x`, `y` and `rating`, and whatever else the mark has."""
        shape, (x, y) = self.shape, self.shape.centre
        drawn = msgspec.structs.replace(shape, slot=0, frame=0) if shape.kind != "point" else None
        plain = _Plain(shape.slot, x, y, self.rating, shape.frame, drawn, self.answers, self.link)
        return dict(msgspec.json.decode(msgspec.json.encode(plain)))


class _Plain(msgspec.Struct, omit_defaults=True):
    slot: int
    x: float
    y: float
    rating: float | None
    frame: int = 0
    shape: Shape | None = None
    answers: dict[str, Any] = {}
    link: Annotated[int, msgspec.Meta(ge=0)] = 0


def marks_of(answer: Iterable[Mark | Mapping[str, Any]] | None) -> list[Mark]:
    """The marks in the answer to a marks question. ValueError if it holds anything else."""
    return [each if isinstance(each, Mark) else _typed(each) for each in answer or ()]


def _typed(given: Mapping[str, Any]) -> Mark:
    try:
        # Programs give NumPy's floats, which msgspec takes only as Python's own.
        told = {"rating": None, **msgspec.to_builtins(given, enc_hook=float)}
        if shape := msgspec.convert(told.get("shape"), Shape | None):
            x, y = shape.centre
            told = {"slot": shape.slot, "frame": shape.frame, "x": x, "y": y, **told}
        plain = msgspec.convert(told, _Plain)
    except (msgspec.ValidationError, TypeError) as error:
        raise ValueError(f"{given!r} is not a mark ({error})") from error
    drawn = plain.shape or Shape.point(plain.x, plain.y)
    placed = msgspec.structs.replace(drawn, slot=plain.slot, frame=plain.frame)
    return Mark(placed, plain.rating, plain.answers, plain.link)
