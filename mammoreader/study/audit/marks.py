"""Things in one image that give it away by themselves: text, borders and markers."""

import cv2
import numpy as np

from mammoreader.imaging.breast import Breast, Mask, Picture, distance_from, shrink

_SIZE = 512


def find_marks(display: Picture, breast: Breast) -> set[str]:
    """The keys of the cues that this image shows: "text", "borders" and "markers"."""
    image = shrink(display, min(_SIZE, max(256, *display.shape)))
    pitch = max(image.shape) / 256
    distance = cv2.resize(distance_from(breast.mask), (image.shape[1], image.shape[0]))
    found = _in_the_air(image, distance > 6, pitch)

    kernel = np.ones((2 * round(2.5 * pitch) + 1,) * 2, np.uint8)
    raised = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, kernel)
    sunken = cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, kernel)
    if _has_line_of_text(raised > 0.12, image, pitch) or _has_line_of_text(
        sunken > 0.2, 1 - image, pitch
    ):
        found.add("text")
    on_breast = distance == 0
    usual = float(np.percentile(raised[on_breast], 90)) if on_breast.any() else 1.0
    if np.count_nonzero(on_breast & (raised > max(0.25, 6 * usual))) > 5 * pitch**2:
        found.add("markers")
    return found


def _in_the_air(image: Picture, air: Mask, pitch: float) -> set[str]:
    if np.count_nonzero(air) < 100:
        return set()
    level = float(np.median(image[air]))
    bright = (air & (image > level + 0.12)).astype(np.uint8)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(bright)
    found = set()
    lettering = 0
    for _, _, width, height, area in boxes[1:]:
        if height > 0.35 * image.shape[0] or width > 0.35 * image.shape[1]:
            found.add("borders")
        elif area >= 3:
            lettering += area
    if lettering > 8 * pitch**2:
        found.add("text")
    return found


def _has_line_of_text(strokes: Mask, image: Picture, pitch: float) -> bool:
    """Overlaid text is one flat, extreme grey, in strokes that share a top and a base line."""
    ink = strokes & (image > 0.9)
    if np.count_nonzero(ink) < 20:
        return False
    for turned in (ink, ink.T):
        letters = np.ascontiguousarray(turned, np.uint8)
        joined = cv2.morphologyEx(
            letters, cv2.MORPH_CLOSE, np.ones((1, round(7 * pitch)), np.uint8)
        )
        _, _, boxes, _ = cv2.connectedComponentsWithStats(joined)
        for left, top, width, height, area in boxes[1:]:
            if height < 5 or width < 2 * height or area < 0.55 * width * height:
                continue
            line = letters[top : top + height, left : left + width].astype(np.int8)
            strokes_a_row = (np.diff(line, axis=1, prepend=0) == 1).sum(axis=1)
            if np.percentile(strokes_a_row, 25) >= 3 and np.median(strokes_a_row) >= 4:
                return True
    return False
