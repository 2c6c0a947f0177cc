"""An exam beside the same woman's previous one."""

from collections.abc import Mapping
from dataclasses import dataclass

from mammoreader.worklist.figures import BREASTS, Figures


@dataclass(frozen=True)
class Prior:
    date: str
    grade: int
    breasts: Mapping[str | None, Figures]
    confirmed: bool
    views: int

    @property
    def only_side(self) -> str | None:
        """If its grade is of one breast."""
        return next(iter(self.breasts)) if len(self.breasts) == 1 else None

    def areas(self, now: Mapping[str | None, Figures]) -> dict[str, tuple[float, float]]:
        """Then and now, for each breast that has measurements in both exams."""
        return {
            side: (self.breasts[side].area_mm2, now[side].area_mm2)
            for side in BREASTS
            if all(side in exam and exam[side].is_outlined for exam in (self.breasts, now))
        }

    def lines(self, now: Mapping[str | None, Figures], grade: int | None) -> list[str]:
        state = "confirmed" if self.confirmed else "unconfirmed"
        # Grades of different breasts are no change.
        alike = self.only_side == (next(iter(now)) if len(now) == 1 else None) or not self.breasts
        if self.only_side and not alike:
            state += f", {BREASTS[self.only_side].lower()} only"
        today = f" → {grade}" if alike and grade is not None else ""
        return [
            f"Prior {self.date} ({state}): grade {self.grade}{today}.",
            *(
                f"{BREASTS[side]}: {then:.1f} → {area:.1f} mm² ({difference(then, area)})."
                for side, (then, area) in self.areas(now).items()
            ),
        ]


def difference(then: float, now: float) -> str:
    """Of the figures as they are printed, so that the three agree."""
    return f"{round(now, 1) - round(then, 1):+.1f}"
