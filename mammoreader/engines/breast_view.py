"""The breast as every classifier sees it, and the way back to the stored pixels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mammoreader.engines.runtime import Floats
from mammoreader.imaging.annotations import (
    Annotation,
    HeatMap,
)
from mammoreader.imaging.breast import (
    Picture,
    Side,
    extent,
    find_breast,
    from_left,
    shrink,
    to_left,
)
from mammoreader.imaging.pectoral import pectoral_mask
from mammoreader.imaging.shapes import BooleanImage, Shape

WORKING_SIZE = 512


@dataclass(frozen=True, eq=False)
class BreastView:
    """The breast alone: 8-bit, cropped, chest wall at the left, labels and air black."""

    pixels: Picture
    inside: BooleanImage
    stored_shape: tuple[int, int]
    working_shape: tuple[int, int]
    chest_wall: Side
    box: tuple[slice, slice]

    @cached_property
    def muscle(self) -> BooleanImage:
        # The search needs air beyond the nipple to tell where the chest wall is.
        columns = self.pixels.shape[1]
        padded = np.pad(self.pixels / np.float32(255), ((0, 0), (0, columns // 2)))
        return pectoral_mask(padded)[:, :columns] & self.inside

    @property
    def tissue(self) -> BooleanImage:
        """The breast without the pectoral muscle."""
        rest = self.inside & ~self.muscle
        return rest if rest.any() else self.inside

    def from_stored(self, mask: BooleanImage) -> Picture:
        """A mask on the stored pixels as this view's uint8 coverage, 0 to 255."""
        small = resized(mask.astype(np.uint8) * 255, self.working_shape)
        return np.ascontiguousarray(to_left(small, self.chest_wall)[self.box])

    def heat_map(self, values: Picture, label: str) -> HeatMap:
        return HeatMap(self._uncropped(values), label, image_shape=self.stored_shape)

    def outlines(self, mask: BooleanImage, label: str, colour: str) -> list[Annotation]:
        whole = self._uncropped(mask.astype(np.uint8))
        contours, _ = cv2.findContours(whole, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_L1)
        scale = np.divide(self.stored_shape, self.working_shape)[::-1]
        return [
            Annotation(Shape.outline((points[:, 0] + 0.5) * scale - 0.5), label, colour)
            for points in contours
            if len(points) > 2
        ]

    def _uncropped(self, values: Picture) -> Picture:
        turned = to_left(np.zeros(self.working_shape, values.dtype), self.chest_wall)
        turned[self.box] = values
        return np.ascontiguousarray(from_left(turned, self.chest_wall))


def breast_view(display: Picture, size: int = WORKING_SIZE) -> BreastView:
    """From 8-bit display values, in any orientation and with any labels.

    An image whose longer side is above `size` is first reduced to that.
    """
    if max(display.shape) > size:
        small = resized(display, fitted(display.shape, (size, size)))
    else:
        small = display
    breast = find_breast(shrink(small / np.float32(255)))
    inside = to_left(breast.mask_at(small.shape), breast.chest_wall)
    if not inside.any():
        inside = np.ones_like(inside)
    top, bottom, left, right = extent(inside)
    box = (slice(top, bottom), slice(left, right))
    pixels = to_left(small, breast.chest_wall)[box] * inside[box]
    return BreastView(
        np.ascontiguousarray(pixels),
        np.ascontiguousarray(inside[box]),
        (display.shape[0], display.shape[1]),
        (small.shape[0], small.shape[1]),
        breast.chest_wall,
        box,
    )


def fitted(shape: tuple[int, ...], limit: tuple[int, int]) -> tuple[int, int]:
    """The largest shape of the same proportions within `limit`."""
    scale = min(limit[0] / shape[0], limit[1] / shape[1])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resized(image: Picture, shape: tuple[int, ...]) -> Picture:
    method = cv2.INTER_AREA if shape[0] * shape[1] <= image.size else cv2.INTER_CUBIC
    return cv2.resize(np.ascontiguousarray(image), (shape[1], shape[0]), interpolation=method)


def as_input(image: Picture) -> Floats:
    """An 8-bit image as one channel in 0..1."""
    return np.asarray(image[None] / np.float32(255), np.float32)
