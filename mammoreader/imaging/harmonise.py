"""The one path that both arms of a study take, so that only the tissue can tell them apart.

An image that has been through it comes through again all but unchanged: it is then neither
resampled nor stretched, so a generator trained on this output gets no blur that real images lack.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mammoreader.imaging.breast import Breast, Picture, Side, find_breast, grow, to_left
from mammoreader.imaging.harmonise_edges import breast_box, with_even_outline
from mammoreader.imaging.harmonise_options import Harmonising as Harmonising
from mammoreader.imaging.harmonise_traces import resampled, scanner_lines, without_blocks

_LOOSE = 0.8  # a breast that spans less of the frame than this is loosely framed
_CUT_EDGE = 0.25 * 255  # the mean of `keep` along a row where the film cuts the breast off
_FILM_END = 0.99  # a scan often ends a few rows short of its frame, so every tall breast does
_AVERAGES_BLOCKS = 0.55  # shrunk to this or less, JPEG's grid is gone
LINES_SHOW_FROM = 512  # pixels a side
_NIPPLE_MARGIN = 0.03
LEAST_WHITE = 0.85  # where a dim image's brightest tissue is lifted to
WHITE_PERCENTILE = 99.7


DEFAULT = Harmonising()


@dataclass(frozen=True)
class FramedPicture:
    """The part of an image that is kept, turned as it will be shown, at its own scale."""

    pixels: Picture
    keep: Picture | None  # 1 on the breast, fading to 0 just outside it; any scale
    air: float
    side: int  # of the smallest square that holds it
    largest_size: int  # the whole image's side: up to this, a small breast keeps its own scale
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


def common_size(sides: Sequence[int], largest_sizes: Sequence[int]) -> int:
    """The largest size that enlarges no image, unless over a quarter would be loosely framed.

    It takes each `FramedPicture`'s `side` and `largest_size`.
    """
    size, small_breast = min(largest_sizes), sorted(sides)[len(sides) // 4]
    return small_breast if small_breast < _LOOSE * size else size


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
        rows, columns = breast_box(pixels, keep, breast.air, trim_wall=faces_right)
        pixels, keep = pixels[rows, columns], keep[rows, columns]
        corner = (rows.start or 0, columns.start or 0)
        height, width = pixels.shape
        side = min(largest, max(height, round(width * (1 + _NIPPLE_MARGIN))))
        share_above = _share_above(keep)
    return FramedPicture(
        pixels, keep, breast.air, side, largest, share_above, share_left, wall, corner
    )


def render(framed: FramedPicture, size: int, options: Harmonising = DEFAULT) -> Picture:
    scale = size / framed.side_at(size)
    width, height = _shown_shape(framed, size)
    pixels, keep = framed.pixels, None
    if framed.keep is not None:
        keep = cv2.resize(np.ascontiguousarray(framed.keep), (width, height)) / np.float32(255)
        if options.remove_labels and scale > _AVERAGES_BLOCKS:
            pixels = without_blocks(pixels, (framed.keep > 127) & (pixels > framed.air + 0.05))
            if scale != 1 and size >= LINES_SHOW_FROM:  # Resampling would smear a line too wide.
                pixels = pixels - scanner_lines(pixels)
    image = resampled(pixels, width, height)
    if options.levels:
        image = _levelled(image, keep, framed.air, averaged=scale < 0.8)
    if options.remove_labels and keep is not None:
        if size >= LINES_SHOW_FROM:
            image = image - scanner_lines(image)
        image = with_even_outline(image * keep, keep, size)

    square = _in_square(np.clip(image, 0, 1), framed, size)
    if keep is not None and framed.share_above == 0 and size >= LINES_SHOW_FROM:
        square[int(_FILM_END * size) :] = 0
    steps = 2**options.bit_depth - 1
    if options.bit_depth == 8:
        return np.asarray(np.rint(square * steps), np.uint8)
    return np.asarray(np.rint(np.rint(square * steps) * (65535 / steps)), np.uint16)


def render_mask(framed: FramedPicture, mask: Picture, size: int) -> Picture:
    """Where a mask of the original image lies in the rendered one."""
    (top, left), (rows, columns) = framed.corner, framed.pixels.shape
    kept = to_left(mask.astype(np.float32), framed.wall)[top : top + rows, left : left + columns]
    return np.asarray(_in_square(resampled(kept, *_shown_shape(framed, size)), framed, size) > 0.5)


def _shown_shape(framed: FramedPicture, size: int) -> tuple[int, int]:
    """Width and height."""
    scale = size / framed.side_at(size)
    height, width = (min(size, max(1, round(side * scale))) for side in framed.pixels.shape)
    return width, height


def _in_square(image: Picture, framed: FramedPicture, size: int) -> Picture:
    top = round((size - image.shape[0]) * framed.share_above)
    # A second pass may end the outline elsewhere, and should not move the breast for that.
    slack = size / 16 if framed.share_above else 1
    if framed.largest_size == size and abs(framed.corner[0] - top) <= slack:
        top = min(framed.corner[0], size - image.shape[0])
    left = round((size - image.shape[1]) * framed.share_left)
    square = np.zeros((size, size), np.float32)
    square[top : top + image.shape[0], left : left + image.shape[1]] = image
    return square


def _feathered(breast: Breast, shape: tuple[int, ...]) -> Picture:
    """255 on the breast and its skin line, fading out in the air, so that no cut edge shows."""
    soft = cv2.GaussianBlur(grow(breast.mask, 3).astype(np.uint8) * 255, (7, 7), 1.2)
    return cv2.resize(soft, (shape[1], shape[0]))


def _share_above(keep: Picture) -> float:
    """Spare rows go where the outline is free, so that a film's cut edge stays on the frame."""
    if keep[0].mean() > _CUT_EDGE:
        return 0.0
    return 1.0 if keep[-1].mean() > _CUT_EDGE else 0.5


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
