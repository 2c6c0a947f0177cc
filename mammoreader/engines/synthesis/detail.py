"""Features at full resolution, of the whole breast and of patches of its tissue."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from mammoreader.engines import backbone
from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.measures import Features
from mammoreader.engines.training import best_device
from mammoreader.imaging.breast import extent, filled

LEAST_SIZE = 512
MOST_IMAGES = 100
"""Of each set, as one image costs as much as ten at 256 pixels."""
PATCH = 128
PATCHES_AN_IMAGE = 4


@dataclass(frozen=True)
class Detail:
    """Of one image."""

    patient: str
    whole: Features
    patches: Features


def spread_over(count: int) -> set[int]:
    """Which of so many images to measure. At random, as even steps could meet only one view."""
    return set(np.random.default_rng(0).permutation(count)[:MOST_IMAGES].tolist())


def detail_of(image: Image, patient: str) -> Detail:
    patches = backbone.features(list(_patches(image)), PATCH)
    return Detail(patient, _breast_features(image), patches)


def patches_of(details: Sequence[Detail]) -> tuple[Features, list[str]]:
    """All their patches' features, and whose each is."""
    patients = [each.patient for each in details for _ in each.patches]
    return np.concatenate([each.patches for each in details]), patients


def _breast_features(image: Image) -> Features:
    top, bottom, left, right = extent(image > 0)
    box = image[top:bottom, left:right] if min(bottom - top, right - left) >= 32 else image
    grey = torch.from_numpy(box / np.float32(255))[None, None]
    with torch.inference_mode():
        return np.asarray(backbone.frozen_backbone()(grey.to(best_device()))[0].cpu().numpy())


def _patches(image: Image) -> Iterable[Image]:
    """At random within the breast, or as deep within it as a patch can lie."""
    step, half = 8, PATCH // 2
    breast = np.pad(filled(image[::step, ::step] > 2), 1).view(np.uint8)
    depth = cv2.distanceTransform(breast, cv2.DIST_C, 3)[1:-1, 1:-1]
    places = np.argwhere(depth >= min(half / step + 1, depth.max())) * step
    rng = np.random.default_rng(int(image.sum()))
    for top, left in np.clip(rng.choice(places, PATCHES_AN_IMAGE) - half, 0, len(image) - PATCH):
        yield image[top : top + PATCH, left : left + PATCH]
