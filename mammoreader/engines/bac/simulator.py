"""Training patches: real tissue, with simulated arteries and look-alikes laid into it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.bac.calcium import calcified_artery
from mammoreader.engines.bac.contrast import (
    INPUT_MM,
    Floats,
    blur,
    fine_detail,
    resample,
    tissue_variation,
)
from mammoreader.engines.bac.look_alikes import look_alike
from mammoreader.engines.bac.tubes import log_uniform

Labels = NDArray[np.uint8]
CLEAR, CALCIFIED, UNSURE = 0, 1, 2
"""The values of a label image. Unsure pixels are left out of the loss."""

PATCH = 256
_COARSEST_MM = 0.2


@dataclass(frozen=True)
class Scene:
    """Display values on the input grid, their labels, and the spacing they were acquired at."""

    display: Floats
    labels: Labels
    acquired_mm: float


def lay_in(rng: Generator, tissue: Scene, arteries: int, look_alikes: int) -> Scene:
    """Add the shadows of simulated structures to real tissue, as the detector would record them."""
    size = len(tissue.display)
    shadow = np.zeros((size, size), np.float32)
    calcified, doubtful = np.zeros((2, size, size), bool)
    for _ in range(arteries):
        artery = calcified_artery(rng, size)
        shadow += artery.attenuation
        calcified |= artery.calcified
        doubtful |= artery.doubtful
    for _ in range(look_alikes):
        shadow += look_alike(rng, size)

    # Coarse film also stands in for a fine scan, with sharp vessels and added grain.
    fine_scan = tissue.acquired_mm > 0.15 and rng.random() < 0.3
    if tissue.acquired_mm > 1.2 * INPUT_MM and not fine_scan:
        shadow = _through_detector(blur(shadow, rng.uniform(0.3, 0.7)), tissue.acquired_mm)
    elif rng.random() < 0.4:  # Digital processing sharpens edges.
        shadow += rng.uniform(0, 0.5) * (shadow - blur(shadow, rng.uniform(2, 10)))

    variation, slope = _variation(tissue.display), _slope(tissue.display)
    room = np.float32(1.1) - tissue.display  # Bright shadows roll off before they clip.
    display = tissue.display + room * np.tanh(shadow * variation * slope / room)
    labels = tissue.labels.copy()
    labels[(calcified | doubtful) & (slope > 0.1) & (labels == CLEAR)] = UNSURE
    labels[calcified & (slope > 0.5)] = CALCIFIED
    display = _reacquire(
        rng, display, float(np.median(variation[::8, ::8])), tissue.acquired_mm, fine_scan
    )
    return Scene(display, labels, tissue.acquired_mm)


def transplant(rng: Generator, tissue: Scene, donor: Scene, boldest: float = 1.6) -> Scene:
    """Lay one image's ligaments, veins and specks over another's, so that they cross anew."""
    detail = fine_detail(donor.display)
    bright = np.maximum(blur(detail, 0.8) / tissue_variation(detail) - rng.uniform(1, 2.5), 0)
    bright *= (donor.labels == CLEAR) * np.float32(rng.uniform(0.7, boldest))
    display = tissue.display + bright * _variation(tissue.display) * _slope(tissue.display)
    return Scene(np.clip(display, 0, 1), tissue.labels, tissue.acquired_mm)


def _variation(display: Floats) -> Floats:
    return tissue_variation(fine_detail(display))


def _slope(display: Floats) -> Floats:
    """Attenuation adds, but the film's curve flattens towards both air and white."""
    smooth = blur(display, 5)
    return np.asarray(np.clip(smooth / 0.08, 0, 1) * np.clip((1.02 - smooth) / 0.1, 0, 1))


def _through_detector(image: Floats, spacing_mm: float) -> Floats:
    side = round(len(image) * INPUT_MM / spacing_mm)
    return resample(resample(image, (side, side)), (len(image), len(image)))


def _reacquire(
    rng: Generator, display: Floats, variation: float, acquired_mm: float, grainy: bool
) -> Floats:
    """Noise, spacing and compression of another system, shared by real and simulated parts."""
    if rng.random() < 0.2:  # Some makers sharpen far more than any of the training images show.
        display = display + rng.uniform(0.2, 1.2) * (display - blur(display, rng.uniform(1.5, 8)))
    if grainy or rng.random() < 0.3:
        grain = blur(rng.standard_normal(display.shape, np.float32), rng.uniform(0.3, 0.9))
        display = display + grain * float(variation * log_uniform(rng, 0.2, 1.1) / grain.std())
    if (grainy or acquired_mm < 0.15) and rng.random() < 0.3:
        display = _through_detector(display, rng.uniform(1.1 * INPUT_MM, _COARSEST_MM))
    if rng.random() < 0.05:  # A window so narrow that fat turns black.
        display = display - np.float32(np.percentile(display, rng.uniform(2, 40)))
    display = np.clip(display, 0, 1)
    if rng.random() < 0.2:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98))]
        _, packed = cv2.imencode(".jpg", np.rint(display * 255).astype(np.uint8), quality)
        display = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.float32) / np.float32(
            255
        )
    return display.astype(np.float32)
