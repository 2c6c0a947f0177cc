"""What kind of picture an image is, beyond its side and view."""

from collections.abc import Iterable
from enum import StrEnum


class ImageKind(StrEnum):
    """An image may be of several kinds; the earliest here decides its use. Studies store these."""

    MASK = "mask"
    CROP = "crop"
    OTHER = "other"
    QUALITY_CONTROL = "quality_control"
    SPECIMEN = "specimen"
    RAW = "raw"
    BIOPSY = "biopsy"
    PROJECTION = "projection"
    TOMOSYNTHESIS = "tomosynthesis"
    CONTRAST = "contrast"
    SPOT = "spot"
    MAGNIFIED = "magnified"
    IMPLANT_DISPLACED = "implant_displaced"
    PARTIAL = "partial"
    ROLLED = "rolled"
    TANGENTIAL = "tangential"
    CLEAVAGE = "cleavage"
    AXILLARY = "axillary"
    GENERATED_2D = "generated_2d"
    ROUTINE = "routine"

    @property
    def label(self) -> str:
        """What follows the side and view on the screen."""
        return _WORDS[self][0]

    @property
    def cause(self) -> str:
        """Why it is kept from a job that takes routine views."""
        return f"it is {_WORDS[self][1]}"

    @property
    def is_for_reading(self) -> bool:
        """Whether a reader of a study may be shown it, under its label."""
        return self not in _NOT_FOR_READING

    @property
    def is_close_up(self) -> bool:
        """Whether it may show other than one whole breast with air around it."""
        return self in _CLOSE_UPS


_CLOSE_UPS = {
    *(ImageKind.SPOT, ImageKind.MAGNIFIED, ImageKind.PARTIAL),
    *(ImageKind.TANGENTIAL, ImageKind.CLEAVAGE, ImageKind.AXILLARY),
}
_WORDS = {
    ImageKind.MASK: ("mask", "a mask, not a mammogram"),
    ImageKind.CROP: ("crop", "a crop of a lesion, not a whole mammogram"),
    ImageKind.OTHER: ("not a mammogram", "not a mammogram"),
    ImageKind.QUALITY_CONTROL: ("quality control", "a test exposure, made for quality control"),
    ImageKind.SPECIMEN: ("specimen", "a picture of a specimen"),
    ImageKind.RAW: ("For Processing", "a For Processing image, which is not meant to be read"),
    ImageKind.BIOPSY: ("biopsy", "a biopsy view"),
    ImageKind.PROJECTION: ("projection", "a projection from a tomosynthesis sweep"),
    ImageKind.TOMOSYNTHESIS: (
        "tomosynthesis",
        "one frame of a tomosynthesis or other multi-frame series",
    ),
    ImageKind.CONTRAST: ("contrast", "a contrast-enhanced image"),
    ImageKind.SPOT: ("spot", "a spot compression view"),
    ImageKind.MAGNIFIED: ("magnified", "a magnified view"),
    ImageKind.IMPLANT_DISPLACED: ("implant displaced", "an implant-displaced view"),
    ImageKind.PARTIAL: ("partial", "a partial view of the breast"),
    ImageKind.ROLLED: ("rolled", "a rolled view"),
    ImageKind.TANGENTIAL: ("tangential", "a tangential view"),
    ImageKind.CLEAVAGE: ("cleavage", "a cleavage view"),
    ImageKind.AXILLARY: ("axillary", "a view of the axilla or the axillary tail"),
    ImageKind.GENERATED_2D: ("generated 2D", "a 2D view generated from tomosynthesis"),
    ImageKind.ROUTINE: ("", "a routine view"),
}
_ORDER = list(ImageKind)
_NOT_FOR_READING = frozenset(_ORDER[: _ORDER.index(ImageKind.TOMOSYNTHESIS)])
WHOLE_BREAST = frozenset(
    {
        *(ImageKind.TOMOSYNTHESIS, ImageKind.GENERATED_2D, ImageKind.CONTRAST),
        *(ImageKind.IMPLANT_DISPLACED, ImageKind.PARTIAL),
    }
)
"""The kinds that a screening exam has. The others are added to look at something."""

Kinds = tuple[ImageKind, ...]
"""In the order of `ImageKind`; empty for a routine view."""


def in_order(kinds: Iterable[ImageKind]) -> Kinds:
    return tuple(sorted(set(kinds) - {ImageKind.ROUTINE}, key=_ORDER.index))


def view_label(laterality: str | None, view: str | None, kinds: Kinds = ()) -> str:
    """Such as "R MLO" or "L CC spot, magnified"; empty if nothing is known."""
    return " ".join(filter(None, (laterality, view, ", ".join(kind.label for kind in kinds))))
