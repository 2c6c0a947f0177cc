"""The numbers that describe one image, for comparing the arms."""

import cv2
import numpy as np

from mammoreader.cases.audit.inputs import AuditImage
from mammoreader.cases.audit.outline import outline_measures
from mammoreader.imaging.breast import Breast, Picture, distance_from, extent, shrink, to_left
from mammoreader.imaging.harmonise import LEAST_WHITE, WHITE_PERCENTILE
from mammoreader.imaging.shapes import BooleanImage

_DETAIL_SIZE = 512  # fine structure is measured in a window of at most this many shown pixels


def measure(image: AuditImage, display: Picture, breast: Breast) -> dict[str, float]:
    small = shrink(display)
    depth = distance_from(~breast.mask)
    interior = depth > min(8.0, float(depth.max()) / 2)
    window, inside = _detail_window(display, breast, interior)
    traces = _interpolation(window, inside, image.scale)
    tissue = window[inside]
    fine = cv2.GaussianBlur(window, (0, 0), 1)
    coarse = cv2.GaussianBlur(window, (0, 0), 3)
    contrast = float(np.abs(fine - coarse)[inside].mean())
    typical = float(np.median(small[interior]))
    rim = small[(depth > 1) & (depth < 5)]
    white = np.percentile(display[breast.mask_at(display.shape)][::3], WHITE_PERCENTILE)
    return {
        "rows": display.shape[0],
        "columns": display.shape[1],
        **_placement(breast),
        **_air(small, breast),
        **outline_measures(display, breast),
        "level_gap": _level_gap(tissue),
        "blockiness": _blockiness(window, inside, 8 * image.scale),
        "interpolation": max(traces, min(image.scale - 1, 1.0)),
        "tartan": _tartan(window, inside),
        "grain": 255 * _grain(window, inside),
        "dimness": max(0.0, LEAST_WHITE - float(white)),
        "sharpness": float(np.abs(window - fine)[inside].mean()) / (contrast + 1e-6),
        "brightness": 255 * typical,
        "contrast": 255 * contrast,
        "edge": float(np.median(rim)) / (typical + 1e-6) if rim.size else 1.0,
    }


def _placement(breast: Breast) -> dict[str, float]:
    mask = to_left(breast.mask, breast.chest_wall)
    top, bottom, left, right = extent(mask)
    return {
        "fill": max((bottom - top) / mask.shape[0], (right - left) / mask.shape[1]),
        "wall_gap": left / mask.shape[1],
        "mirrored": float(breast.chest_wall == "right"),
        "turned": float(breast.chest_wall in ("top", "bottom")),
        "slenderness": (right - left) / (bottom - top),
    }


def _air(small: Picture, breast: Breast) -> dict[str, float]:
    air = small[distance_from(breast.mask) > 10]
    if air.size < 100:
        return {"air": 0.0, "air_spread": 0.0}
    low, high = 255 * np.percentile(air, [15, 85])
    return {"air": float(high), "air_spread": float(high - low)}


def _detail_window(
    display: Picture, breast: Breast, interior: BooleanImage
) -> tuple[Picture, BooleanImage]:
    inside = Breast(interior, breast.air, breast.chest_wall).mask_at(display.shape)
    if np.count_nonzero(inside) < 64:
        inside = np.ones(display.shape, bool)
    top, bottom, left, right = extent(inside)
    top += max(0, bottom - top - _DETAIL_SIZE) // 2
    left += max(0, right - left - _DETAIL_SIZE) // 2
    box = slice(top, min(bottom, top + _DETAIL_SIZE)), slice(left, min(right, left + _DETAIL_SIZE))
    inside = inside[box]
    return np.ascontiguousarray(display[box]), inside if inside.any() else ~inside


def _level_gap(tissue: Picture) -> float:
    # Finer than 10 bits nobody sees, and a small image could not fill the levels.
    low, high = np.percentile(tissue, [10, 90])
    levels = np.rint(tissue[(tissue >= low) & (tissue <= high)] * 1020).astype(np.intp)
    used = np.count_nonzero(np.bincount(levels))
    return float(high - low) * 255 / (used - 1) if used > 1 else 0.0


def _profile(window: Picture, inside: BooleanImage, order: int) -> tuple[Picture, Picture]:
    """The mean size of a horizontal difference in each column, and the pixels behind it."""
    weight = inside[:, order:]
    count = weight.sum(axis=0)
    total = (np.abs(np.diff(window, order, axis=1)) * weight).sum(axis=0)
    return total / np.maximum(count, 1), count


def _blockiness(window: Picture, inside: BooleanImage, period: float) -> float:
    """How much larger steps are on a block's edge than at its middle, in both directions."""
    if period < 4 or min(window.shape) < 4 * period:
        return 0.0
    excess = []
    for pixels, where in ((window, inside), (window.T, inside.T)):
        profile, count = _profile(pixels, where, 1)
        bins = 2 * int(min(period, 8) / 2)
        phase = (np.arange(profile.size) % period / period * bins + 1e-6).astype(int) % bins
        mean = np.bincount(phase, profile * count, bins) / (np.bincount(phase, count, bins) + 1)
        edge = int(np.argmax(mean))
        rival = max(float(mean[edge - bins // 2]), float(np.median(mean)))
        excess.append(float(mean[edge]) / (rival + 1e-6) - 1)
    return float(np.clip(min(excess), 0, 2))


def _interpolation(window: Picture, inside: BooleanImage, scale: float) -> float:
    """Enlarging makes the size of the differences between pixels rise and fall periodically."""
    if min(window.shape) < 32:
        return 0.0
    frequency = np.fft.rfftfreq(2048)
    allowed = frequency > 0.09
    if scale != 1:  # harmonising's own shrinking beats against the pixel grid, unseen
        for harmonic in (1, 2, 3):
            beat = abs((harmonic / scale + 0.5) % 1 - 0.5)
            allowed &= np.abs(frequency - beat) > 2 / min(window.shape)
    depth = np.maximum.reduce(
        [
            np.minimum(_modulation(window, inside, order), _modulation(window.T, inside.T, order))
            for order in (1, 2, 3)  # each kernel and factor shows best in a different order
        ]
    )
    strongest = float(np.max(depth, where=allowed, initial=0))
    # JPEG's grid is periodic too, and one fault should get one name.
    on_grid = np.abs(frequency - 1 / (8 * scale)) < 0.5 / min(window.shape)
    return 0.0 if np.max(depth, where=on_grid, initial=0) > max(0.05, strongest / 2) else strongest


def _tartan(window: Picture, inside: BooleanImage) -> float:
    """A slight shrink by averaging blurs the grain in broad bands, both down and across."""
    if min(window.shape) < 128:
        return 0.0
    frequency = np.fft.rfftfreq(2048)
    across, down = _modulation(window, inside, 3, 65), _modulation(window.T, inside.T, 3, 65)
    return float(np.minimum(across, down)[(frequency > 0.015) & (frequency <= 0.09)].max())


def _grain(window: Picture, inside: BooleanImage) -> float:
    """The usual size of the finest chequered detail, which little anatomy has."""
    finest = np.abs(np.diff(np.diff(window, axis=0), axis=1))[inside[1:, 1:]] / 2
    return float(finest[finest <= np.percentile(finest, 90)].mean()) if finest.size else 0.0


def _modulation(window: Picture, inside: BooleanImage, order: int, span: int = 17) -> Picture:
    profile, count = _profile(window, inside, order)
    trend = np.convolve(np.pad(profile, span // 2, "edge"), np.ones(span) / span, "valid")
    ripple = (profile - trend) / (trend + 1e-6)
    return np.asarray(2 * np.abs(np.fft.rfft(ripple * count, 2048)) / max(int(count.sum()), 1))
