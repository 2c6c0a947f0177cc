"""The one path that both arms of a study take, so that only the tissue can tell them apart.

An image that has been through it comes through again all but unchanged: it is then neither
resampled nor stretched, so a generator trained on this output gets no blur that real images lack.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoreader.imaging.breast import Breast, Picture, Side, extent, find_breast, grow, to_left
from mammoreader.imaging.harmonise_options import Harmonising as Harmonising

_LEAST_FILL = 0.85  # a breast that spans this much of the output is left at its own scale
_NIPPLE_MARGIN = 0.03
LEAST_WHITE = 0.85  # where a dim image's brightest tissue is lifted to
WHITE_PERCENTILE = 99.7
_EDGE_STEP = 0.1


DEFAULT = Harmonising()


@dataclass(frozen=True)
class FramedPicture:
    """The part of an image that is kept, turned as it will be shown, at its own scale."""

    pixels: Picture
    keep: Picture | None  # 1 on the breast, fading to 0 just outside it; any scale
    air: float
    side: int  # of the smallest square that holds it
    largest_size: int
    share_above: float  # of the spare rows
    share_left: float  # of the spare columns
    wall: Side  # the side that was turned to the left
    corner: tuple[int, int]  # the row and column of the first pixel kept, after turning

    def side_at(self, size: int) -> int:
        """How many of the image's own pixels span the output."""
        return size if self.side <= size <= self.largest_size else self.side


def harmonise(
    display: Picture, size: int, options: Harmonising = DEFAULT, breast: Breast | None = None
) -> Picture:
    """A square uint8 or uint16 image from display values in 0..1. Give the breast if known."""
    return render(framing(display, options, breast), size, options)


def native_size(display: Picture, options: Harmonising = DEFAULT) -> int:
    """The largest size at which `harmonise` does not enlarge this image."""
    return framing(display, options).largest_size


def common_size(sides: Sequence[int], largest_sizes: Sequence[int]) -> int:
    """The largest size that enlarges no image and lets both arms fill the frame alike.

    It takes each `FramedPicture`'s `side` and `largest_size`.
    """
    size = min(largest_sizes)
    loose = sum(side < 0.92 * size for side in sides)
    return min(sides) if loose > len(sides) / 4 else size


def framing(
    display: Picture, options: Harmonising = DEFAULT, breast: Breast | None = None
) -> FramedPicture:
    """The costly half of `harmonise`, which does not depend on the size."""
    display = np.asarray(display, np.float32)
    if options.patches:
        side = min(display.shape)
        top, left = ((length - side) // 2 for length in display.shape)
        return FramedPicture(
            display[top : top + side, left : left + side],
            None,
            0.0,
            side,
            side,
            0,
            0,
            "left",
            (top, left),
        )

    breast = breast or find_breast(display)
    keep = _feathered(breast, display.shape)
    wall = breast.chest_wall if options.orient else "left"
    pixels, keep = to_left(display, wall), to_left(keep, wall)
    faces_right = options.orient or breast.chest_wall == "left"
    share_above, share_left = 0.5, 0.0 if faces_right else 0.5
    side = largest = max(pixels.shape)
    corner = (0, 0)
    if options.frame:
        rows, columns = _crop(pixels, keep, breast.air, trim_wall=faces_right)
        pixels, keep = pixels[rows, columns], keep[rows, columns]
        corner = (rows.start or 0, columns.start or 0)
        height, width = pixels.shape
        side = min(largest, max(height, round(width * (1 + _NIPPLE_MARGIN))))
        largest = min(largest, int(side / _LEAST_FILL))
        # Spare rows go where the outline is free, so that a film's cut edge stays on the frame.
        top, bottom = (float(row.mean()) ** 4 + 1e-9 for row in (keep[0], keep[-1]))
        share_above = bottom / (top + bottom)
    return FramedPicture(
        pixels, keep, breast.air, side, largest, share_above, share_left, wall, corner
    )


def render(framed: FramedPicture, size: int, options: Harmonising = DEFAULT) -> Picture:
    scale = size / framed.side_at(size)
    image = _scaled(framed.pixels, scale, size)
    keep = None if framed.keep is None else _scaled(framed.keep, scale, size) / 255
    if options.levels:
        image = _levelled(image, keep, framed.air, averaged=scale < 0.8)
    if options.remove_labels and keep is not None:
        image = image * keep

    top = round((size - image.shape[0]) * framed.share_above)
    left = round((size - image.shape[1]) * framed.share_left)
    square = np.zeros((size, size), np.float32)
    square[top : top + image.shape[0], left : left + image.shape[1]] = np.clip(image, 0, 1)
    steps = 2**options.bit_depth - 1
    if options.bit_depth == 8:
        return np.asarray(np.rint(square * steps), np.uint8)
    return np.asarray(np.rint(np.rint(square * steps) * (65535 / steps)), np.uint16)


def render_mask(framed: FramedPicture, mask: Picture, size: int) -> Picture:
    """Where a mask of the original image lies in the rendered one."""
    (top, left), (rows, columns) = framed.corner, framed.pixels.shape
    kept = to_left(mask.astype(np.float32), framed.wall)[top : top + rows, left : left + columns]
    plain = Harmonising(remove_labels=False, levels=False)
    return np.asarray(render(replace(framed, pixels=kept, keep=None), size, plain) > 127)


def _feathered(breast: Breast, shape: tuple[int, ...]) -> Picture:
    """255 on the breast and its skin line, fading out in the air, so that no cut edge shows."""
    soft = cv2.GaussianBlur(grow(breast.mask, 3).astype(np.uint8) * 255, (7, 7), 1.2)
    return cv2.resize(soft, (shape[1], shape[0]))


def _crop(pixels: Picture, keep: Picture, air: float, trim_wall: bool) -> tuple[slice, slice]:
    top, bottom, left, right = extent(keep > 0)
    inside = pixels[top:bottom, left:right]
    lit = (inside > air + 0.006) & (keep[top:bottom, left:right] > 127)
    if not lit.any():
        return slice(None), slice(None)
    first_row, last_row, first_column, last_column = extent(lit)
    top, bottom = top + first_row, top + last_row
    left, right = left + first_column, left + last_column
    if trim_wall:
        breast = pixels[top:bottom, left:right]
        span = max(breast.shape)
        left += _edge_width(breast, reach=span // 30, least_length=span // 3, pitch=span // 256)
        if lit[first_row + (last_row - first_row) // 100].sum() > span // 8:
            top += _edge_width(breast.T, span // 12, least_length=span // 6, pitch=span // 256)
    return slice(top, bottom), slice(left, right)


def _edge_width(pixels: Picture, reach: int, least_length: int, pitch: int) -> int:
    """How many of the first columns lie before a long, straight step: a film's edge, or tape."""
    gap = max(1, pitch)
    reach = min(reach, pixels.shape[1] // 4)
    if reach < 2 or pixels.shape[1] < reach + 2 * gap:
        return 0
    strip = cv2.blur(np.ascontiguousarray(pixels[:, : reach + 2 * gap]), (1, 9 * gap))
    step = strip[:, 2 * gap :] - strip[:, : -2 * gap]
    length = np.maximum((step > _EDGE_STEP).sum(axis=0), (step < -_EDGE_STEP).sum(axis=0))
    edges = np.flatnonzero(length > least_length)
    return int(edges[-1]) + 2 * gap if edges.size else 0


def _scaled(image: Picture, scale: float, limit: int) -> Picture:
    width, height = (min(limit, max(1, round(side * scale))) for side in image.shape[::-1])
    method = cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC
    resized = cv2.resize(np.ascontiguousarray(image), (width, height), interpolation=method)
    return resized.astype(np.float32)


def _levelled(image: Picture, keep: Picture | None, air: float, averaged: bool) -> Picture:
    tissue = image if keep is None or keep.max() < 0.5 else image[keep > 0.5]
    white = float(np.percentile(tissue, WHITE_PERCENTILE))
    if white - air < 1e-3:
        return image
    gain = max(white, LEAST_WHITE) / (white - air)
    if gain < 1.02:
        return image - air
    if not averaged:
        # Stretching whole grey levels would leave gaps between them, which only one arm might have.
        steps = np.diff(np.unique(tissue))
        step = min(float(np.median(steps)), 1 / 255) if steps.size else 0.0
        dither = np.random.default_rng(0).random(image.shape, np.float32) - 0.5
        image = image + step * dither * (image > air)
    return np.asarray((image - air) * gain)
