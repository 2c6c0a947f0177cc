"""The two distillations of Shaikh et al. (2023): peripheral equalisation, then the tumour."""

import cv2
import numpy as np

from mammoreader.engines.breast_view import BreastView, fitted, resized
from mammoreader.imaging.breast import Picture, distance_from, filled, grow, opened
from mammoreader.imaging.shapes import BooleanImage

SIZE = 256
"""The breast's longer side while it is distilled, so that features mean the same at any size."""

# The paper's sigmas are 0.1 to 0.5 pixels, which would do nothing; here they are tenths of the
# breast's longer side.
_BLURS = (0.1, 0.2, 0.3, 0.4, 0.5)
_THRESHOLDS = (0.8, 0.9, 1.0, 1.1, 1.2)  # of the breast's mean
_THINNEST = 0.15
_LARGEST_SHARE = 0.08  # of the breast: anything larger is parenchyma, and is split again
_SMALLEST_AREA = 20


def distil(view: BreastView) -> tuple[Picture, BooleanImage, BooleanImage]:
    """The equalised breast in 0..1, its tissue and its tumour, all at `SIZE`."""
    shape = fitted(view.pixels.shape, (SIZE, SIZE))
    inside, tissue = (
        resized(mask.astype(np.uint8) * 255, shape) > 127 for mask in (view.inside, view.tissue)
    )
    if not tissue.any():
        inside = tissue = np.ones(shape, bool)
    equalised = equalise(resized(view.pixels, shape) / np.float32(255), inside)
    return equalised, tissue, find_tumour(equalised, tissue)


def equalise(image: Picture, inside: BooleanImage) -> Picture:
    """Divide by the normalised thickness profile (equations 2-4), which lifts the thin rim."""
    weight = inside.astype(np.float32)
    mean = max(float(image[inside].mean()), 1e-3)
    profile = np.zeros_like(weight)
    for blur, threshold in zip(_BLURS, _THRESHOLDS, strict=True):
        sigma = blur * max(image.shape) / 10
        total, share = (cv2.GaussianBlur(part, (0, 0), sigma) for part in (image * weight, weight))
        profile += np.minimum(total / np.maximum(share, 1e-3) / (threshold * mean), 1)
    thickness = np.maximum(profile / len(_BLURS), _THINNEST)
    return np.asarray(np.clip(image / thickness, 0, 1) * inside)


def find_tumour(equalised: Picture, tissue: BooleanImage) -> BooleanImage:
    """Otsu, erosion, dilation and the removal of stray regions (equations 5-9). Never empty."""
    levels = (cv2.GaussianBlur(equalised, (0, 0), 1) * 255).astype(np.uint8)
    # The skin line and the film's edge at the chest wall are bright, and are not tumours.
    interior = distance_from(~np.pad(tissue, 1))[1:-1, 1:-1] > 5
    bright = interior if interior.any() else tissue
    while bright.sum() > _LARGEST_SHARE * tissue.sum():
        threshold, _ = cv2.threshold(levels[bright], 0, 255, cv2.THRESH_OTSU)
        brighter = bright & (levels > threshold)
        if not 0 < brighter.sum() < bright.sum():
            break
        bright = brighter
    solid = opened(bright, 2)
    regions = filled(grow(solid if solid.any() else bright, 1)) & tissue
    count, parts = cv2.connectedComponents(regions.astype(np.uint8))
    candidates: list[BooleanImage] = [parts == part for part in range(1, min(count, 200))]
    return max(candidates, key=lambda region: _prominence(levels, region, tissue))


def _prominence(levels: Picture, region: BooleanImage, tissue: BooleanImage) -> tuple[bool, float]:
    """How far a region stands above its surroundings, weighted towards the larger."""
    ring = grow(region, 5) & ~region & tissue
    contrast = levels[region].mean() - (levels[ring].mean() if ring.any() else 0)
    area = int(region.sum())
    return area >= _SMALLEST_AREA, float(contrast * area**0.25)
