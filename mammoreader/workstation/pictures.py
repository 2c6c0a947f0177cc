"""An image as the workstation knows it, whether it lies in a file or in a study."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from mammoreader.imaging.annotations import Drawable
from mammoreader.imaging.hanging_steps import HangingGroup
from mammoreader.imaging.image_kinds import ImageKind, Kinds, view_label
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.phrases import counted
from mammoreader.workstation.pyramid import Prepared, prepare

_DAYS_A_MONTH = 365.25 / 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Picture:
    """It names neither a file nor a patient."""

    read: Callable[[int], Mammogram]
    """Decodes one frame, on any thread."""
    key: Hashable = field(default_factory=object)
    """Equal for pictures of the same pixels, which then share what is decoded."""
    slot: int = 0
    laterality: str | None = None
    view: str | None = None
    kinds: Kinds = ()
    caption: str = ""
    """What a study calls it: "A", "Reference"."""
    prior: int = 0
    """0 in the current exam, 1 in the one before it, and so on; -1 in one after it."""
    age: str = ""
    """How long before the current exam a prior was taken: "2 years earlier"."""
    frames: int = 1
    frame_mm: float | None = None
    """From one frame to the next."""
    findings: tuple[Drawable, ...] = ()
    ready: Prepared | None = None
    """The opening frame, if it is decoded already."""
    preview: Callable[[int], Prepared | None] | None = None
    """Gives a reduced frame much sooner than `read` gives the whole."""

    @classmethod
    def of(cls, mammogram: Mammogram, **facts: Any) -> "Picture":
        """A 2D image that is in memory. This does the slow part of showing it, on any thread."""
        return cls(
            read=lambda _: mammogram,
            ready=prepare(mammogram),
            laterality=mammogram.laterality,
            view=mammogram.view,
            kinds=mammogram.kinds,
            **facts,
        )

    @property
    def label(self) -> str:
        """What kind of view it is, such as "Spot, magnified"; empty for a routine one."""
        words = view_label(None, None, self.kinds)
        return words[:1].upper() + words[1:]

    @property
    def group(self) -> HangingGroup:
        if ImageKind.RAW in self.kinds:
            return "raw"
        if self.frames > 1:
            return "stack" if set(self.kinds) <= {ImageKind.TOMOSYNTHESIS} else "special"
        if self.kinds == (ImageKind.GENERATED_2D,):
            return "generated"
        return "special" if self.kinds else "routine"

    @property
    def opening_frame(self) -> int:
        """A stack opens at its middle, where the tissue is in focus."""
        return self.frames // 2

    @property
    def title(self) -> str:
        """Such as "Prior R MLO"; empty if nothing is known."""
        called = self.caption or ("Prior" if self.prior else "")
        return " ".join(filter(None, (called, self.laterality, self.view)))


def age_words(days: int | None) -> str:
    """Such as "2 years 3 months earlier"; empty if it is not known."""
    if days is None:
        return ""
    way, days = "earlier" if days > 0 else "later", abs(days)
    if days < 2 * _DAYS_A_MONTH:
        return f"{counted(days, 'day')} {way}" if days else "the same day"
    years, months = divmod(round(days / _DAYS_A_MONTH), 12)
    parts = [counted(count, unit) for count, unit in ((years, "year"), (months, "month")) if count]
    return f"{' '.join(parts)} {way}"
