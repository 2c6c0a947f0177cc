"""The before-and-after pictures kept with an audit."""

import cv2
import numpy as np

from mammoreader.cases.audit.inputs import THUMBNAIL_SIZE, AuditImage, thumbnail
from mammoreader.imaging.breast import Picture, distance_from, find_breast
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.study.audit_record import PictureStage

_DETAIL = 64


def pictures_of(image: AuditImage, options: Harmonising) -> dict[PictureStage, bytes]:
    """Before is the source, after is what readers see, and detail is a few of its pixels.

    If a step is switched off, remedied shows the image with every step on.
    """
    display = image.display()
    pictures: dict[PictureStage, bytes] = {
        "after": _encoded(thumbnail(display), ".jpg"),
        "detail": _encoded(_detail(display), ".png"),
    }
    if image.original is not None:
        pictures["before"] = _encoded(image.original, ".jpg")
    if not (options.remove_labels and options.orient and options.frame and options.levels):
        remedied = harmonise(display, THUMBNAIL_SIZE, Harmonising(patches=options.patches))
        pictures["remedied"] = _encoded(remedied, ".jpg")
    return pictures


def _detail(display: Picture) -> Picture:
    """The middle of the breast, pixel for pixel, with its contrast stretched."""
    mask = find_breast(display).mask
    depth = distance_from(~np.pad(mask, 1))[1:-1, 1:-1]
    centre = np.array(np.unravel_index(np.argmax(depth), depth.shape))
    top, left = np.maximum(centre * display.shape[0] // mask.shape[0] - _DETAIL // 2, 0)
    patch = display[top : top + _DETAIL, left : left + _DETAIL]
    low, high = float(patch.min()), float(patch.max())
    return np.rint((patch - low) / max(high - low, 0.1) * 255).astype(np.uint8)


def _encoded(pixels: Picture, suffix: str) -> bytes:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 88] if suffix == ".jpg" else []
    return cv2.imencode(suffix, pixels, quality)[1].tobytes()
