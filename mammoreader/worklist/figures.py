"""From the views' burdens to the figures of each breast and of the patient."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from mammoreader.engines.bac.grading import Burden, greatest

Key = TypeVar("Key")

BREASTS = {"R": "Right breast", "L": "Left breast"}
HEADINGS = ("Area, mm²", "Length, mm", "Vessels", "Grade")


@dataclass(frozen=True)
class Figures:
    area_mm2: float = 0.0
    length_mm: float = 0.0
    vessels: int = 0
    grade: int | None = 0
    """None where the grade that was confirmed for the exam does not say what this part's is."""

    @classmethod
    def of(cls, burden: Burden) -> "Figures":
        return cls(burden.area_mm2, burden.length_mm, burden.vessels, burden.grade)

    @property
    def present(self) -> bool:
        return self.vessels > 0

    @property
    def is_outlined(self) -> bool:
        """A grade that was given without outlines has no measurements: zero would deny it."""
        return self.present or self.grade == 0

    def cells(self) -> tuple[str, ...]:
        """As every table shows them, under `HEADINGS`."""
        grade = "–" if self.grade is None else str(self.grade)
        if not self.present:
            return ("none", "–", "0", grade) if self.is_outlined else ("–", "–", "–", grade)
        return f"{self.area_mm2:.1f}", f"{self.length_mm:.0f}", str(self.vessels), grade


def by_breast(views: Iterable[tuple[str | None, Burden]]) -> dict[str | None, Figures]:
    """The right breast, the left, and then the views of unknown side, as far as there are any."""
    sides: dict[str | None, list[Burden]] = {"R": [], "L": [], None: []}
    for side, burden in views:
        sides[side].append(burden)
    return {side: Figures.of(greatest(burdens)) for side, burdens in sides.items() if burdens}


def of_patient(breasts: Mapping[str | None, Figures]) -> Figures:
    """The two breasts summed, and the worse one's grade.

    A view of unknown side may repeat either breast, so it is never added to them.
    """
    right, left, unknown = (breasts.get(side, Figures()) for side in ("R", "L", None))
    return Figures(
        max(right.area_mm2 + left.area_mm2, unknown.area_mm2),
        max(right.length_mm + left.length_mm, unknown.length_mm),
        max(right.vessels + left.vessels, unknown.vessels),
        max(each.grade or 0 for each in (right, left, unknown)),
    )


def regraded(parts: Mapping[Key, Figures], confirmed: int | None) -> dict[Key, Figures]:
    """An exam's views or breasts, with no grade that contradicts the one a clinician gave it."""
    if confirmed is None or confirmed == max(part.grade or 0 for part in parts.values()):
        return dict(parts)
    marked = [key for key, part in parts.items() if part.present]
    if not marked:
        grade = confirmed if len(parts) == 1 else None
        return {key: replace(part, grade=grade) for key, part in parts.items()}
    grade = confirmed if len(marked) == 1 or confirmed == 1 else None
    return {**parts, **{key: replace(parts[key], grade=grade) for key in marked}}
