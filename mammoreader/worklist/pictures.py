"""A view with its outlines, as it hangs, small enough for a page."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.bac.corrections import image_key
from mammoreader.errors import UserError
from mammoreader.imaging.annotations import AMBER
from mammoreader.imaging.breast import enlarge_mask, find_breast, shrink
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.hanging import standard_pose
from mammoreader.imaging.loading import load
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.worklist.records import View

PIXEL_MM = 0.2
DOUBT_COLOUR = "#e879f9"
_MARGIN_MM = 8


def outlined(view: View) -> NDArray[np.uint8]:
    """In RGB at `PIXEL_MM`, cut to the breast."""
    assert view.marks
    mammogram = load(view.source)
    if image_key(mammogram) != view.marks.key:
        raise UserError(f"{view.source.path} has changed since it was measured. Open it again.")
    sides = zip(mammogram.shape, view.marks.spacing_mm, strict=True)
    rows, columns = (round(pixels * mm / PIXEL_MM) for pixels, mm in sides)
    grey = cv2.resize(display_bytes(mammogram), (columns, rows), interpolation=cv2.INTER_AREA)
    picture = np.repeat(grey[..., None], 3, axis=2)
    shown = enlarge_mask(find_breast(shrink(grey.astype(np.float32) / 255)).mask, grey.shape)
    for shape, colour in (*((it, DOUBT_COLOUR) for it in view.doubts), (view.marks.mask, AMBER)):
        if not shape.is_empty:
            whole = shape.pixels(mammogram.shape).view(np.uint8) * np.uint8(255)
            mask = cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA) > 0
            picture[_grown(mask, 7) & ~_grown(mask, 2)] = 0
            picture[_grown(mask, 5) & ~_grown(mask, 2)] = tuple(bytes.fromhex(colour[1:]))
            shown |= mask
    left, top, width, height = cv2.boundingRect(shown.view(np.uint8))
    if width:
        margin = round(_MARGIN_MM / PIXEL_MM)
        picture = picture[max(top - margin, 0) : top + height + margin]
        picture = picture[:, max(left - margin, 0) : left + width + margin]
    pose = standard_pose(mammogram)
    picture = picture.swapaxes(0, 1) if pose.transposed else picture
    return np.ascontiguousarray(
        picture[:: -1 if pose.upended else 1, :: -1 if pose.mirrored else 1]
    )


def _grown(mask: BooleanImage, radius: int) -> BooleanImage:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return np.asarray(cv2.dilate(mask.view(np.uint8), disc) > 0)
