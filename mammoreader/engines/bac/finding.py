"""Finding and measuring breast arterial calcification in one image."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoreader.engines.bac.contrast import Floats
from mammoreader.engines.bac.grading import Burden, burden_of
from mammoreader.engines.bac.model import load_model
from mammoreader.engines.bac.probability import Spacing
from mammoreader.engines.bac.segments import Segment, find_segments, link_vessels
from mammoreader.errors import UserError
from mammoreader.imaging.display import coarse_sample, display_values
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.imaging.sources import ImageSource

SPACINGS_MM = (0.03, 0.25)
SIDES_MM = (10, 500)


class Declined(UserError):
    """The model gives no answer for this image, because `reason`."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Arterial calcification is not measured, because {reason}.")
        self.reason = reason


@dataclass(frozen=True, eq=False)
class Calcification:
    """A mask at the image's stored size, and what it measures."""

    mask: BooleanImage
    spacing_mm: Spacing
    segments: list[Segment]
    vessels: list[int]
    """The vessel, numbered from 0, that each segment lies on."""
    burden: Burden
    probability: Floats | None = None
    """The network's output for the whole image, on a 0.2 mm grid."""
    doubtful: BooleanImage | None = None
    """Segments of doubtful evidence, if there are any. They are not in `mask`, and count only once
    a clinician has accepted them."""


def find_bac(
    image: Mammogram | ImageSource | str | Path,
    *,
    spacing_mm: float | None = None,
    model: str | Path | None = None,
) -> Calcification:
    """Run the shipped model, or the one in the folder `model`. It may be called from any thread.

    `spacing_mm` serves only where the image states none. Raises `Declined` for an image that the
    model cannot judge.
    """
    mammogram = image if isinstance(image, Mammogram) else load(image)
    spacing = usable_spacing(mammogram, spacing_mm)
    segmenter, display = load_model(model), display_values(mammogram)
    if not segmenter.recognises(display):
        raise Declined("it does not look like a whole mammogram with dark air")
    mask, doubtful, probability = segmenter.segment(display, spacing)
    measured = measure_bac(mask, spacing, probability)
    return replace(measured, doubtful=doubtful) if doubtful.any() else measured


def measure_bac(
    mask: BooleanImage, spacing_mm: Spacing | float, probability: Floats | None = None
) -> Calcification:
    """Measure any mask, such as a corrected one. Two spacings are for rows, then columns."""
    mask = np.asarray(mask)
    if mask.ndim != 2 or (mask.dtype.kind == "f" and (mask % 1).any()):
        raise UserError("A mask is rows by columns of whole numbers. Threshold a probability.")
    row_mm, column_mm = map(float, np.broadcast_to(spacing_mm, 2))
    if not (row_mm > 0 and column_mm > 0):
        raise UserError(f"The spacing must be above zero, not {spacing_mm}.")
    mask, spacing_mm = np.asarray(mask, bool), (row_mm, column_mm)
    segments = find_segments(mask, spacing_mm)
    vessels = link_vessels(segments)
    return Calcification(
        mask, spacing_mm, segments, vessels, burden_of(segments, vessels), probability
    )


def usable_spacing(mammogram: Mammogram, fallback_mm: float | None = None) -> Spacing:
    """The image's spacing, if it is one that the model can be run on."""
    if mammogram.unsuitable:
        raise Declined(mammogram.unsuitable)
    spacing = mammogram.spacing_mm
    if spacing is None:
        if fallback_mm is None:
            raise Declined("its pixel spacing is unknown; give it in mm with --spacing")
        spacing = fallback_mm, fallback_mm
    if not all(SPACINGS_MM[0] <= mm <= SPACINGS_MM[1] for mm in spacing):
        raise Declined(
            f"its pixels are {max(spacing):g} mm apart, and the model needs "
            f"{SPACINGS_MM[0]} to {SPACINGS_MM[1]} mm"
        )
    height, width = (size * mm for size, mm in zip(mammogram.shape, spacing, strict=True))
    if min(height, width) < SIDES_MM[0] or max(height, width) > SIDES_MM[1]:
        raise Declined(
            f"at {max(spacing):g} mm a pixel it would be {width:.0f} × {height:.0f} mm, "
            "which is not the size of a mammogram"
        )
    if not np.ptp(coarse_sample(mammogram.pixels)):
        raise Declined("it is blank")
    return spacing
