"""Which way up each view is shown, and where it goes among the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from mammoreader.imaging.breast import find_breast
from mammoreader.imaging.display import brightness, coarse_sample
from mammoreader.imaging.mammogram import Mammogram

Side = Literal["left", "right"]

_VIEW_ORDER = {"CC": 0, "MLO": 1}
_TAPER = 1.15


class Labelled(Protocol):
    @property
    def laterality(self) -> str | None: ...
    @property
    def view(self) -> str | None: ...


@dataclass(frozen=True)
class Pose:
    """From stored to shown: first swap rows and columns, then mirror."""

    transposed: bool = False
    mirrored: bool = False
    upended: bool = False
    wall: Side | None = None
    """The edge of the shown picture at which the chest wall lies, if known."""

    def flipped(self) -> "Pose":
        opposite: dict[Side | None, Side] = {"left": "right", "right": "left"}
        return replace(self, mirrored=not self.mirrored, wall=opposite.get(self.wall))

    def turned(self) -> "Pose":
        """A quarter turn clockwise."""
        return Pose(not self.transposed, mirrored=not self.upended, upended=self.mirrored)

    @property
    def is_as_stored(self) -> bool:
        return not (self.transposed or self.mirrored or self.upended)


def standard_pose(mammogram: Mammogram) -> Pose:
    """A right breast has its chest wall at the right, and the axilla or lateral side is up.

    An image of unknown laterality is left as stored.
    """
    if mammogram.laterality not in ("L", "R"):
        return Pose()
    is_right = mammogram.laterality == "R"
    wall: Side = "right" if is_right else "left"
    along, down = mammogram.orientation or ("", "")
    if not along:
        stored_wall = _stored_wall(mammogram)
        return Pose(mirrored=stored_wall != wall, wall=wall) if stored_wall else Pose()
    transposed = down[0] in "AP"
    if transposed:
        along, down = down, along
    if along[0] not in "AP":
        return Pose()  # Neither axis runs from nipple to chest wall, as in a chest radiograph.
    upended = "H" in down or ("F" not in down and mammogram.laterality in down)
    return Pose(transposed, mirrored=(along[0] == "P") != is_right, upended=upended, wall=wall)


def hanging_slots(images: Sequence[Labelled]) -> list[int | None]:
    """Indices in reading order: R CC, L CC, R MLO, L MLO, then other pairs, then the unknown.

    A repeated view starts a further set. None keeps a missing view's place beside its partner.
    """
    seen: Counter[tuple[str | None, str | None]] = Counter()
    pairs: dict[tuple[int, int, str], list[int | None]] = {}
    unknown: list[int | None] = []
    for index, image in enumerate(images):
        if image.laterality not in ("L", "R"):
            unknown.append(index)
            continue
        view = image.view or ""
        key = seen[image.laterality, image.view], _VIEW_ORDER.get(view, len(_VIEW_ORDER)), view
        seen[image.laterality, image.view] += 1
        pairs.setdefault(key, [None, None])[image.laterality == "L"] = index
    slots = [slot for key in sorted(pairs) for slot in pairs[key]]
    if all(None in pair for pair in pairs.values()):
        slots = [slot for slot in slots if slot is not None]
    return slots + unknown


def _stored_wall(mammogram: Mammogram) -> Side | None:
    """The side where the tissue is cut off, if the outline also narrows away from it."""
    coarse = brightness(mammogram, coarse_sample(mammogram.pixels)).astype(np.float32)
    breast = find_breast(coarse)
    heights = np.trim_zeros(breast.mask.sum(axis=0))
    quarter = len(heights) // 4 + 1
    left, right = heights[:quarter].sum(), heights[-quarter:].sum()
    if breast.chest_wall == "left" and left > _TAPER * right:
        return "left"
    return "right" if breast.chest_wall == "right" and right > _TAPER * left else None
