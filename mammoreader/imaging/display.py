"""From stored values to brightness: the one path for the viewer, `render`, reports and models."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.imaging.transforms import Transform, Window

_OUTLIER_SHARE = 0.001
_LABEL_SHARE = 0.05
_HEADROOM = 0.15
_SAMPLE_SIDE = 400
_GREY_LEVEL = 1 / 255
_FEW_VALUES = 16
_NEXT_TO_NOTHING = 0.005
AUTOMATIC = "Automatic"


@dataclass(frozen=True)
class Adjustment:
    """A user's change to the display. It bends the chosen curve, so a table never jumps."""

    preset: int = 0
    """Which of the mammogram's transforms is applied."""
    shift: float = 0.0
    """How far the centre has moved, in widths of the preset. Positive is darker."""
    stretch: float = 1.0
    """The width as a multiple of the preset's."""
    inverted: bool = False

    def dragged(self, wider: float, darker: float) -> "Adjustment":
        """Widen by a factor of 2**wider, and move the centre by `darker` current widths."""
        stretch = min(max(self.stretch * 2**wider, 1 / 256), 64)
        return replace(self, stretch=stretch, shift=self.shift + darker * stretch)

    def transform(self, mammogram: Mammogram) -> Transform:
        known = self.preset < len(mammogram.transforms)
        return mammogram.transforms[self.preset if known else 0]

    def center_and_width(self, mammogram: Mammogram) -> tuple[float, float]:
        transform = self.transform(mammogram)
        shift = -self.shift if mammogram.inverted else self.shift
        return transform.center + shift * transform.width, transform.width * self.stretch


UNADJUSTED = Adjustment()


def brightness(
    mammogram: Mammogram, stored: Pixels, adjustment: Adjustment = UNADJUSTED
) -> NDArray[np.float64]:
    """The brightness, in 0..1, of each of these stored values."""
    transform = adjustment.transform(mammogram)
    values = mammogram.modality_values(stored.astype(np.float64))
    if adjustment.shift or adjustment.stretch != 1:
        center, _ = adjustment.center_and_width(mammogram)
        values = transform.center + (values - center) / adjustment.stretch
    shown = transform.brightness(values)
    if mammogram.inverted != adjustment.inverted:
        shown = 1 - shown
    if mammogram.padding:
        low, high = mammogram.padding
        shown[(stored >= low) & (stored <= high)] = 0
    return shown


def display_values(
    mammogram: Mammogram, adjustment: Adjustment = UNADJUSTED
) -> NDArray[np.float32]:
    """The picture in 0..1, in stored orientation. Models always take the default adjustment."""
    table = brightness(mammogram, _every_value(mammogram.pixels.dtype), adjustment)
    return _shuttered(mammogram, look_up(mammogram.pixels, table.astype(np.float32)))


def display_bytes(mammogram: Mammogram, adjustment: Adjustment = UNADJUSTED) -> NDArray[np.uint8]:
    """`display_values` rounded to 0..255."""
    return _shuttered(mammogram, look_up(mammogram.pixels, byte_table(mammogram, adjustment)))


def byte_table(
    mammogram: Mammogram, adjustment: Adjustment, span: tuple[int, int] | None = None
) -> NDArray[np.uint8]:
    """The grey level of each stored value, for `look_up`; only those in `span`, if given."""
    every = _every_value(mammogram.pixels.dtype)
    stored = np.arange(span[0], span[1] + 1) if span else every
    table = np.zeros(len(every), np.uint8)
    table[stored] = np.rint(brightness(mammogram, stored, adjustment) * 255)
    return table


def look_up(pixels: Pixels, table: NDArray[Any]) -> NDArray[Any]:
    """Apply a table that has one entry for each bit pattern of the pixels' type."""
    return cv2.LUT(pixels.view(f"u{pixels.itemsize}"), table)


def with_automatic_window(mammogram: Mammogram) -> Mammogram:
    """For an image that brings no transform: put first a window from the breast's own values.

    Air, labels and hot pixels sit at the two extremes, so those values do not vote. The headroom
    keeps calcifications, which are too few to move a percentile, from being clipped.
    """
    sample = coarse_sample(mammogram.pixels).ravel()
    if mammogram.padding:
        low, high = mammogram.padding
        sample = sample[(sample < low) | (sample > high)]
    if not sample.size:
        return mammogram
    inner = sample[(sample > sample.min()) & (sample < sample.max())]
    if not inner.size or inner.min() == inner.max():
        inner = sample
    ordered = np.sort(inner).astype(np.float64)
    dark, bright = -_robust_top(-ordered[::-1]), _robust_top(ordered)
    lowest, highest = float(mammogram.pixels.min()), float(mammogram.pixels.max())
    margin = _HEADROOM * (bright - dark) or highest - lowest
    if lowest == highest:
        return mammogram
    ends = np.array([max(dark - margin, lowest), min(bright + margin, highest)])
    window = Window.between(AUTOMATIC, *sorted(mammogram.modality_values(ends).tolist()))
    return replace(mammogram, transforms=(window, *mammogram.transforms))


def with_usable_window(mammogram: Mammogram) -> Mammogram:
    """Offer the automatic window too if the file's own shows the tissue as one flat grey.

    It comes first where the file's own shows nothing but black and white.
    """
    sample = coarse_sample(mammogram.pixels)[::4, ::4].ravel()
    if mammogram.padding:
        sample = sample[(sample < mammogram.padding[0]) | (sample > mammogram.padding[1])]
    if len(np.unique(sample)) <= _FEW_VALUES:
        return mammogram
    values = mammogram.modality_values(sample.astype(np.float64))
    values = -values if mammogram.inverted else values
    dark, bright = np.percentile(values, (1, 99))
    in_tissue, shown = values >= dark + (bright - dark) / 4, brightness(mammogram, sample)
    is_flat = np.ptp(np.percentile(shown[in_tissue], (5, 95))) < _GREY_LEVEL
    if not is_flat or len(np.unique(sample[in_tissue])) <= _FEW_VALUES:
        return mammogram
    first, *rest = with_automatic_window(mammogram).transforms
    has_greys = np.mean(np.abs(shown - 0.5) < 0.5 - _GREY_LEVEL) > _NEXT_TO_NOTHING
    return replace(mammogram, transforms=(*rest, first) if has_greys else (first, *rest))


def coarse_sample(pixels: Pixels) -> Pixels:
    """Evenly spread pixels, for statistics and never for display."""
    row_step, column_step = (max(1, side // _SAMPLE_SIDE) for side in pixels.shape[:2])
    return pixels[::row_step, ::column_step]


def _robust_top(ordered: NDArray[np.float64]) -> float:
    """A high percentile, ignoring a small cluster that lies further off than the rest is wide."""
    start = int(len(ordered) * (1 - _LABEL_SHARE))
    tail = ordered[start:]
    leaps = np.flatnonzero(np.diff(tail) > tail[:-1] - ordered[0])
    kept = ordered[: start + leaps[0] + 1] if leaps.size and tail[0] > ordered[0] else ordered
    return float(kept[round((len(kept) - 1) * (1 - _OUTLIER_SHARE))])


def _every_value(dtype: np.dtype[Any]) -> Pixels:
    return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)


def _shuttered(mammogram: Mammogram, shown: NDArray[Any]) -> NDArray[Any]:
    for polygon in mammogram.shutters:
        inside = np.zeros(shown.shape, np.uint8)
        cv2.fillPoly(inside, [np.rint(polygon).astype(np.int32)], (1,))
        shown *= inside
    return shown
