"""How much calcification a mask holds, and the grade that suggests."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

from mammoreader.engines.bac.segments import Segment

CONTINUOUS_MM = 5.0
"""A run this long counts as coarse or tram-track; shorter ones are punctate."""

GRADES = (
    "none",
    "a few punctate calcifications",
    "coarse or tram-track calcification in fewer than three vessels",
    "coarse or tram-track calcification in three or more vessels",
)


@dataclass(frozen=True)
class Burden:
    area_mm2: float = 0.0
    length_mm: float = 0.0
    vessels: int = 0
    coarse_vessels: int = 0

    @property
    def present(self) -> bool:
        return self.vessels > 0

    @property
    def grade(self) -> int:
        if self.coarse_vessels:
            return 3 if self.coarse_vessels >= 3 else 2
        return int(self.present)

    @property
    def reason(self) -> str:
        if not self.present:
            return "no arterial calcification is marked"
        if not self.coarse_vessels:
            return f"only deposits shorter than {CONTINUOUS_MM:g} mm"
        vessels = "1 vessel" if self.coarse_vessels == 1 else f"{self.coarse_vessels} vessels"
        return f"runs of {CONTINUOUS_MM:g} mm or more in {vessels}"


def burden_of(segments: list[Segment], vessels: list[int]) -> Burden:
    pairs = zip(segments, vessels, strict=True)
    coarse = {vessel for segment, vessel in pairs if segment.length_mm >= CONTINUOUS_MM}
    return Burden(
        sum((segment.area_mm2 for segment in segments), 0.0),
        sum((segment.length_mm for segment in segments), 0.0),
        len(set(vessels)),
        len(coarse),
    )


def greatest(burdens: Iterable[Burden]) -> Burden:
    """The maximum of each figure. Views show the same arteries, so a sum would count them twice."""
    views = [Burden(), *burdens]
    return Burden(*(max(getattr(view, each.name) for view in views) for each in fields(Burden)))
