"""What a mask file marks."""

from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from mammoreader.collection.patients import TruthLesion
from mammoreader.errors import UserError
from mammoreader.imaging.annotations import require_size
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Pixels
from mammoreader.imaging.shapes import BooleanImage, Shape

_MOST_LABELS = 32
_LEAST_LESION_SHARE = 0.02  # Smaller specks of a mask are not lesions of their own.


def read_mask(path: Path, image_shape: tuple[int, int]) -> BooleanImage:
    return _labels(path, image_shape) > 0


def lesion_shapes(lesion: TruthLesion, image_shape: tuple[int, int]) -> list[Shape]:
    """Its shape, or each piece of each label in its mask."""
    if lesion.mask is None:
        return [replace(lesion.shape, frame=lesion.frame or 0)] if lesion.shape else []
    labels = _labels(lesion.mask, image_shape)
    shapes = []
    for label in np.flatnonzero(np.bincount(labels[labels > 0])):
        _, pieces, boxes, _ = cv2.connectedComponentsWithStats((labels == label).astype(np.uint8))
        least = _LEAST_LESION_SHARE * boxes[1:, cv2.CC_STAT_AREA].max()
        for number, (left, top, width, height, area) in enumerate(boxes.tolist()):
            if number and area >= least:
                piece = pieces[top : top + height, left : left + width] == number
                shapes.append(Shape.mask(piece, left, top, frame=lesion.frame or 0))
    return shapes


def _labels(path: Path, image_shape: tuple[int, int]) -> Pixels:
    """Every value above 0 is a label. A mask at another scale is brought to the image's."""
    mask = load(path)
    labels = np.maximum(mask.pixels, 0)
    if mask.lossy or len(np.unique(labels[labels > 0])) > _MOST_LABELS:
        # Compression and smoothing leave faint values around the edge.
        labels = (labels > labels.max() / 2).astype(np.uint8)
    down, across = (ours / theirs for ours, theirs in zip(mask.shape, image_shape, strict=True))
    if abs(down / across - 1) < 0.01 and mask.shape != image_shape:
        labels = cv2.resize(labels, image_shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    try:
        require_size("mask", labels.shape, image_shape)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return labels
