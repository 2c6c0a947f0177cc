"""The cues that the audit looks for, what measures each, and how to remove it."""

from dataclasses import dataclass

from mammoreader.study.audit_record import CueKey, CueKind


@dataclass(frozen=True)
class Gauge:
    """One number an image. Arms whose means differ by less than `floor` look alike to a reader."""

    key: str
    wording: str
    floor: float
    pattern: str = "{:.2f}"


@dataclass(frozen=True)
class Cue:
    key: CueKey
    title: str
    kind: CueKind
    remedy: str
    gauges: tuple[Gauge, ...] = ()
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
        (Gauge("rows", "rows", 1, "{:.0f}"), Gauge("columns", "columns", 1, "{:.0f}")),
    ),
    Cue(
        "framing",
        "Framing",
        "format",
        "Build again with frame on, or with a smaller size.",
        (
            Gauge("fill", "share of the frame that the breast spans", 0.08, _SHARE),
            Gauge("wall_gap", "gap behind the chest wall", 0.02, _SHARE),
        ),
    ),
    Cue(
        "orientation",
        "Orientation",
        "format",
        "Build again with orient on.",
        (
            Gauge("mirrored", "chest wall at the right", 0.1, _SHARE),
            Gauge("turned", "chest wall at the top or bottom", 0.1, _SHARE),
        ),
    ),
    Cue(
        "background",
        "Background level",
        "format",
        "Build again with remove_labels and levels on.",
        (
            Gauge("air", "grey level of the air (of 255)", 1.5, "{:.1f}"),
            Gauge("air_spread", "unevenness of the air (of 255)", 1.0, "{:.1f}"),
            Gauge("specks", "share of the air that has specks", 0.005, "{:.1%}"),
        ),
    ),
    Cue(
        "blanking",
        "Ragged edge of the air",
        "format",
        "Build again with remove_labels on.",
        (Gauge("ragged_air", "pixels by which the air's edge strays from a smooth line", 0.15),),
    ),
    Cue(
        "grey_levels",
        "Grey levels in use",
        "format",
        "Use the images at their first bit depth, or lower bit_depth or size.",
        (Gauge("level_gap", "step between the grey levels in use (of 255)", 0.3),),
        fine=True,
    ),
    Cue(
        "compression",
        "Compression blocks",
        "format",
        _SMALLER,
        (Gauge("blockiness", "extra contrast on the 8-pixel grid", 0.12, _SHARE),),
        fine=True,
    ),
    Cue(
        "resampling",
        "Resampling blur",
        "format",
        "Use the images as first made, and leave size unset so that nothing is enlarged.",
        (Gauge("interpolation", "strength of the traces of enlarging", 0.08),),
        fine=True,
    ),
    Cue(
        "tartan",
        "Uneven grain",
        "format",
        "Use the images as first made: these were shrunk a little by another program.",
        (Gauge("tartan", "rise and fall of the grain in bands", 0.08, _SHARE),),
        fine=True,
    ),
    Cue(
        "window",
        "Default window",
        "format",
        "Build again with levels on.",
        (Gauge("dimness", "shortfall of the brightest tissue from white", 0.04, _SHARE),),
    ),
    Cue(
        "softness",
        "Sharpness of the tissue",
        "content",
        "This is the generator's own softness or grain. Report it, or train a better generator.",
        (
            Gauge("sharpness", "finest detail against coarser detail", 0.04),
            Gauge("grain", "grain from pixel to pixel (of 255)", 0.25),
        ),
        fine=True,
    ),
    Cue(
        "tone",
        "Tissue brightness and contrast (film or digital)",
        "content",
        _CONTENT,
        (
            Gauge("brightness", "grey level of typical tissue (of 255)", 10, "{:.0f}"),
            Gauge("contrast", "local contrast (of 255)", 0.8, "{:.1f}"),
        ),
    ),
    Cue(
        "outline",
        "Outline and skin edge",
        "content",
        _CONTENT,
        (
            Gauge("slenderness", "depth of the breast over its height", 0.06),
            Gauge("edge", "brightness just under the skin, as a share of tissue", 0.08, _SHARE),
            Gauge("fade", "share of the frame over which the skin fades out", 0.005, "{:.1%}"),
            Gauge("ragged_skin", "wobble of the outline under a narrow window (of 1024)", 0.3),
        ),
    ),
)

TEXT = Cue("text", "Burned-in text", "format", _BLANK)
BORDERS = Cue("borders", "Borders", "format", _BLANK)
LINES = Cue(
    "lines",
    "Scanner lines",
    "format",
    "Withdraw the case, or build again with remove_labels on.",
)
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
