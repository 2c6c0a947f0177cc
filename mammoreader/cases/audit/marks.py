"""Things in one image that give it away by themselves: text, borders, lines and markers."""

import cv2
import numpy as np

from mammoreader.engines.text.lines import find_text
from mammoreader.imaging.breast import (
    Breast,
    Picture,
    Side,
    distance_from,
    enlarge_mask,
    extent,
    find_breast,
    largest_part,
    shrink,
    to_left,
)
from mammoreader.imaging.harmonise import LINES_SHOW_FROM
from mammoreader.imaging.harmonise_edges import white_rows
from mammoreader.imaging.harmonise_traces import scanner_lines
from mammoreader.study.audit_record import CueKey

_SIZE = 512
_PLAIN_LINE = 4 / 255
_RIM = 8  # pixels along the breast's box, where its own edge runs straight


def find_marks(display: Picture, breast: Breast) -> set[CueKey]:
    """The keys of the cues that this image shows: "text" in the air, "borders" and so on."""
    image = shrink(display, min(_SIZE, max(256, *display.shape)))
    pitch = max(image.shape) / 256
    distance = cv2.resize(distance_from(breast.mask), (image.shape[1], image.shape[0]))
    found = _in_the_air(image, distance, breast.chest_wall, pitch)
    if _ends_in_white(display, breast):
        found.add("borders")
    if max(display.shape) >= LINES_SHOW_FROM and _has_lines(display, breast):
        found.add("lines")

    kernel = np.ones((2 * round(2.5 * pitch) + 1,) * 2, np.uint8)
    raised = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, kernel)
    # The skin line and the nipple stand out too, so markers count only deeper in.
    depth = distance_from(~np.pad(breast.mask, 1))[1:-1, 1:-1]
    deep = enlarge_mask(depth > 7, image.shape)
    usual = float(np.percentile(raised[deep], 90)) if deep.any() else 1.0
    if np.count_nonzero(deep & (raised > max(0.3, 8 * usual))) > 5 * pitch**2:
        found.add("markers")
    return found


def marks_on(shown: Picture) -> frozenset[CueKey]:
    """What `find_marks` finds on a harmonised image of eight bits."""
    display = shown / np.float32(255)
    return frozenset(find_marks(display, find_breast(display)))


def has_lettering(display: Picture) -> bool:
    """Anywhere. Doubts block nothing here: each file has had a closer look at its full size."""
    everywhere = np.ones(shrink(display).shape, bool)
    image = shrink(display, _SIZE) if max(display.shape) > _SIZE else display
    return any(line.sure for line in find_text(image, everywhere, thorough=False))


def _ends_in_white(display: Picture, breast: Breast) -> bool:
    """A film's border that is joined to the breast is not in the air."""
    small = to_left(shrink(display), breast.chest_wall)
    top, bottom, _, _ = extent(small > breast.air + 0.05)
    return any(white_rows(small[top:bottom][::way], breast.air) for way in (1, -1))


def _has_lines(display: Picture, breast: Breast) -> bool:
    top, bottom, left, right = np.multiply(extent(breast.mask), len(display) / len(breast.mask))
    lines = scanner_lines(display[int(top) : int(bottom), int(left) : int(right)])
    inner = np.abs(lines[_RIM:-_RIM, _RIM:-_RIM]) > _PLAIN_LINE
    longest = max(np.count_nonzero(inner, axis=axis).max(initial=0) for axis in (0, 1))
    return bool(longest > max(display.shape) / 8)


def _in_the_air(image: Picture, distance: Picture, chest_wall: Side, pitch: float) -> set[CueKey]:
    image, distance = (
        np.ascontiguousarray(to_left(each, chest_wall)) for each in (image, distance)
    )
    air = distance > 6
    if np.count_nonzero(air) < 100:
        return set()
    level = float(np.median(image[air]))
    # Dim tissue that the mask missed is still joined to the breast.
    tissue = largest_part((distance == 0) | (image > level + 0.02)) & (image < level + 0.5)
    bright = (air & (image > level + 0.12) & ~tissue).astype(np.uint8)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(bright)
    wall = extent(distance == 0)[2]
    found: set[CueKey] = set()
    lettering = 0
    for left, _, width, height, area in boxes[1:]:
        is_fold = abs(left - wall) < 5 * pitch
        if height > 0.35 * image.shape[0] or width > 0.35 * image.shape[1]:
            found.add("borders")
        elif area >= 3 and not is_fold:
            lettering += area
    if lettering > 8 * pitch**2:
        found.add("text")
    return found
