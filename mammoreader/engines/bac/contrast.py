"""What the network sees: local contrast on a 0.1 mm grid, whatever the detector or its window."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

INPUT_MM = 0.1
OUTPUT_MM = 0.2
_BACKGROUND_MM = 1.6
_NEIGHBOURHOOD_MM = 5.0
_LEAST_VARIATION = 0.4 / 255  # Keeps rounding noise in flat or clipped areas from being amplified.
_SOFT_LIMIT = 12.0


def resample(image: NDArray[np.generic], shape: tuple[int, int]) -> Floats:
    """Resize to (rows, columns), averaging when reducing so that no speck is dropped."""
    result = np.asarray(image, np.float32)
    if result.shape == shape:
        return result
    if shape[0] > result.shape[0]:
        return np.asarray(cv2.resize(result, shape[::-1], interpolation=cv2.INTER_CUBIC))
    return np.asarray(cv2.resize(result, shape[::-1], interpolation=cv2.INTER_AREA))


def blur(image: NDArray[np.generic], sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), sigma))


def local_contrast(display: Floats) -> Floats:
    """Fine detail in units of the surrounding tissue's own variation, softly limited to ±6."""
    detail = fine_detail(display)
    detail /= tissue_variation(detail)
    limiter = np.abs(detail)
    limiter *= 2 / _SOFT_LIMIT
    limiter += 2
    detail /= limiter
    return detail


def fine_detail(display: Floats) -> Floats:
    return display - _wide_blur(display, _BACKGROUND_MM / INPUT_MM, step=4)


def tissue_variation(detail: Floats) -> Floats:
    # Averaging square roots lets a bright vessel or the skin line count for little.
    roots = np.sqrt(np.abs(detail[::2, ::2]))
    coarse = resample(roots, (max(roots.shape[0] // 8, 1), max(roots.shape[1] // 8, 1)))
    variation = blur(coarse, _NEIGHBOURHOOD_MM / INPUT_MM / 16) ** 2 + _LEAST_VARIATION
    return np.asarray(cv2.resize(variation, detail.shape[::-1]))


def _wide_blur(image: Floats, sigma: float, step: int) -> Floats:
    coarse = resample(image, (max(image.shape[0] // step, 1), max(image.shape[1] // step, 1)))
    return np.asarray(cv2.resize(blur(coarse, sigma / step), image.shape[::-1]))
