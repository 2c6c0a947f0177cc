"""The cues that the audit looks for, what measures each, and how to remove it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["format", "content"]


@dataclass(frozen=True)
class Measure:
    """One number an image. Arms whose means differ by less than `floor` look alike to a reader."""

    key: str
    wording: str
    floor: float
    pattern: str = "{:.2f}"


@dataclass(frozen=True)
class Cue:
    key: str
    title: str
    kind: Kind
    remedy: str
    measures: tuple[Measure, ...] = ()
    fine: bool = False  # seen only in a magnified detail


_SHARE = "{:.0%}"
_BLANK = "Black out the region, withdraw the case, or build again with remove_labels on."
_SMALLER = "Use the images as first made, or choose a smaller size, which averages this away."
_CONTENT = "Harmonising leaves this alone. Match the real images to the generator, or report it."

MEASURED = (
    Cue(
        "size",
        "Size",
        "format",
        "Give both arms one size.",
        (Measure("rows", "rows", 1, "{:.0f}"), Measure("columns", "columns", 1, "{:.0f}")),
    ),
    Cue(
        "framing",
        "Framing",
        "format",
        "Build again with frame on, or with a smaller size.",
        (
            Measure("fill", "share of the frame that the breast spans", 0.08, _SHARE),
            Measure("wall_gap", "gap behind the chest wall", 0.02, _SHARE),
        ),
    ),
    Cue(
        "orientation",
        "Orientation",
        "format",
        "Build again with orient on.",
        (
            Measure("mirrored", "chest wall at the right", 0.1, _SHARE),
            Measure("turned", "chest wall at the top or bottom", 0.1, _SHARE),
        ),
    ),
    Cue(
        "background",
        "Background level",
        "format",
        "Build again with remove_labels and levels on.",
        (
            Measure("air", "grey level of the air (of 255)", 1.5, "{:.1f}"),
            Measure("air_spread", "unevenness of the air (of 255)", 1.0, "{:.1f}"),
        ),
    ),
    Cue(
        "grey_levels",
        "Grey levels in use",
        "format",
        "Use the images at their first bit depth, or lower bit_depth or size.",
        (Measure("level_gap", "step between the grey levels in use (of 255)", 0.3),),
        fine=True,
    ),
    Cue(
        "compression",
        "Compression blocks",
        "format",
        _SMALLER,
        (Measure("blockiness", "extra contrast on the 8-pixel grid", 0.12, _SHARE),),
        fine=True,
    ),
    Cue(
        "resampling",
        "Resampling blur",
        "format",
        "Use the images as first made, and leave size unset so that nothing is enlarged.",
        (Measure("interpolation", "strength of the traces of enlarging", 0.08),),
        fine=True,
    ),
    Cue(
        "window",
        "Default window",
        "format",
        "Build again with levels on.",
        (Measure("dimness", "shortfall of the brightest tissue from white", 0.04, _SHARE),),
    ),
    Cue(
        "softness",
        "Sharpness of the tissue",
        "content",
        "This is the generator's own softness or grain. Report it, or train a better generator.",
        (Measure("sharpness", "finest detail against coarser detail", 0.04),),
        fine=True,
    ),
    Cue(
        "tone",
        "Tissue brightness and contrast (film or digital)",
        "content",
        _CONTENT,
        (
            Measure("brightness", "grey level of typical tissue (of 255)", 10, "{:.0f}"),
            Measure("contrast", "local contrast (of 255)", 0.8, "{:.1f}"),
        ),
    ),
    Cue(
        "outline",
        "Outline and skin edge",
        "content",
        _CONTENT,
        (
            Measure("slenderness", "depth of the breast over its height", 0.06),
            Measure("edge", "brightness just under the skin, as a share of tissue", 0.08, _SHARE),
        ),
    ),
)

TEXT = Cue("text", "Burned-in text", "format", _BLANK)
BORDERS = Cue("borders", "Borders", "format", _BLANK)
MARKERS = Cue(
    "markers",
    "Markers and clips on the breast",
    "content",
    "Look at these images, and withdraw any that a reader could tell by the mark alone.",
)
DUPLICATES = Cue("duplicates", "Duplicates", "format", "Withdraw or replace one of each pair.")
SOURCE = Cue(
    "source",
    "A sample beside its source",
    "format",
    "Withdraw one of each pair, or name the source in the samples' labels.csv and build again.",
)
TRAINING = Cue(
    "training",
    "Real images that the generator trained on",
    "content",
    "Supply real images that the generator never saw.",
)
