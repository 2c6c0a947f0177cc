"""The pieces of a calcification mask, their size, and which of them lie on one vessel."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import BooleanImage

Points = NDArray[np.float64]

MOST_SEGMENTS = 2000
_TOUCHING_MM = 3.0
_SHORT_GAP_MM = 5.5
_MIDDLE_GAP_MM = 12.0
_LONGEST_GAP_MM = 35.0
_BRIDGING_MM = 4.0  # A shorter segment's direction is too unsure for the longest gaps.
_SHARPEST_TURN = math.cos(math.radians(45))
_SHARPEST_LONG_TURN = math.cos(math.radians(35))
_ROUGHNESS_MM = 0.25
_ENDS_MM = (4.0, 12.0)  # A winding vessel's tip may point elsewhere than its course.


@dataclass(frozen=True, eq=False)
class Segment:
    """One connected piece. `pixels` fills `box`; `outline` is in mm, as (x, y)."""

    box: tuple[slice, slice]
    pixels: BooleanImage
    outline: Points
    area_mm2: float
    length_mm: float


def find_segments(
    mask: BooleanImage, spacing: tuple[float, float], least_mm2: float = 0
) -> list[Segment]:
    image = np.ascontiguousarray(mask).view(np.uint8)
    contours, nesting = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    outer = [contour for index, contour in enumerate(contours) if nesting[0, index, 3] < 0]
    if least_mm2:
        least = least_mm2 / (spacing[0] * spacing[1])
        outer = [each for each in outer if cv2.contourArea(each) + len(each) / 2 + 1 >= least]
    if len(outer) > MOST_SEGMENTS:
        raise UserError(
            f"The mask is in {len(outer):,} pieces, above the limit of {MOST_SEGMENTS:,}: "
            "it is noise, not calcification."
        )
    return [_segment(image, contour[:, 0], spacing) for contour in reversed(outer)]


def _segment(
    image: NDArray[np.uint8], contour: NDArray[Any], spacing: tuple[float, float]
) -> Segment:
    left, top, width, height = cv2.boundingRect(contour)
    box = np.s_[top : top + height, left : left + width]
    own = image[box].copy()
    cv2.floodFill(own, None, (int(contour[0, 0] - left), int(contour[0, 1] - top)), (2,), flags=8)
    pixels = own == 2
    area = float(pixels.sum() * spacing[0] * spacing[1])
    stride = max(round(0.3 / max(spacing)), 1)
    outline = contour[::stride] * np.array(spacing[::-1])
    return Segment(box, pixels, outline, area, _length(pixels, area, spacing))


def _length(pixels: BooleanImage, area: float, spacing: tuple[float, float]) -> float:
    """The length of the round-ended ribbon that has this area and perimeter.

    Unlike a skeleton's length, it grows no spurs from a ragged edge; it follows loops and branches.
    """
    borders, nesting = cv2.findContours(
        pixels.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE
    )
    perimeter = np.pi * np.mean(spacing)  # Contours run half a pixel inside the edge.
    for border, (_, _, _, parent) in zip(borders, nesting[0], strict=True):
        in_mm = (border * spacing[::-1]).astype(np.float32)
        is_lumen = parent >= 0 and cv2.contourArea(in_mm) < 0.5 * cv2.arcLength(in_mm, True)
        if not is_lumen:
            perimeter += cv2.arcLength(cv2.approxPolyDP(in_mm, _ROUGHNESS_MM, True), True)
    straight = np.sqrt(max(perimeter**2 - 4 * np.pi * area, 0)) / 2
    width = 2 / np.pi * (np.sqrt(straight**2 + np.pi * area) - straight)
    return float(straight + width)


def link_vessels(segments: list[Segment]) -> list[int]:
    """Each segment's vessel, numbered from 0: segments that continue each other share one."""
    vessels = np.arange(len(segments))
    lows = np.array([segment.outline.min(axis=0) for segment in segments])
    highs = np.array([segment.outline.max(axis=0) for segment in segments])
    is_long = np.array([segment.length_mm >= _BRIDGING_MM for segment in segments])
    for first, segment in enumerate(segments):
        apart = np.maximum(lows[:first] - highs[first], lows[first] - highs[:first]).max(axis=1)
        reach = np.where(is_long[:first] & is_long[first], _LONGEST_GAP_MM, _MIDDLE_GAP_MM)
        for second in np.flatnonzero(apart < reach):
            is_apart = vessels[first] != vessels[second]
            if is_apart and _continues(segment, segments[second], reach[second]):
                vessels[vessels == vessels[first]] = vessels[second]
    return [int(number) for number in np.unique(vessels, return_inverse=True)[1]]


def _continues(first: Segment, second: Segment, reach_mm: float) -> bool:
    ours, theirs = (each.outline[:: len(each.outline) // 500 + 1] for each in (first, second))
    offsets = (ours @ (1, 1j))[:, None] - theirs @ (1, 1j)
    near, far = np.unravel_index(np.abs(offsets).argmin(), offsets.shape)
    gap = theirs[far] - ours[near]
    distance = float(np.hypot(*gap))
    if not _TOUCHING_MM < distance <= reach_mm:
        return distance <= _TOUCHING_MM
    both = _aim(ours, ours[near], gap / distance), _aim(theirs, theirs[far], gap / distance)
    aims = [aim for aim in both if aim is not None]
    if distance <= _SHORT_GAP_MM:  # A vessel may bend or fork in the gap; dots have no direction.
        return max(aims, default=1) > _SHARPEST_TURN
    if distance <= _MIDDLE_GAP_MM:
        return min(aims, default=0) > _SHARPEST_TURN
    return len(aims) == 2 and min(aims) > _SHARPEST_LONG_TURN


def _aim(outline: Points, place: Points, direction: Points) -> float | None:
    """The cosine between a direction and a segment's course near a place; None for a dot."""
    cosines = []
    for within_mm in _ENDS_MM:
        end = outline[np.hypot(*(outline - place).T) < within_mm]
        if len(end) >= 3:
            spreads, axes = np.linalg.eigh(np.cov(end.T))
            if spreads[1] > 2.5 * spreads[0]:
                cosines.append(abs(float(axes[:, 1] @ direction)))
    return max(cosines, default=None)
