"""What files and scanners leave in the tissue: JPEG's blocks, straight lines, and uneven grain."""

import cv2
import numpy as np

from mammoreader.imaging.breast import Picture
from mammoreader.imaging.shapes import BooleanImage

_BLOCK = 8
_FAINTEST_BLOCKS = 1.04  # steps on the grid, against those between
_MOST_SMOOTHING = 0.6  # heavier compression has lost the tissue's grain, and the audit must see it
_LINE_LENGTH = 65
_ALONG = np.ones((1, _LINE_LENGTH), np.uint8)
_FAINTEST_LINE = 2 / 255
_SLIGHT_SHRINK = 2 / 3


def resampled(image: Picture, width: int, height: int) -> Picture:
    """Averaging over less than two pixels blurs some and spares others, in a visible tartan.

    A slight shrink therefore drops the finest cosines, which treats every pixel alike.
    """
    image = np.ascontiguousarray(image, np.float32)
    scale = max(width, height) / max(image.shape)
    if (height, width) == image.shape:
        return image
    if not _SLIGHT_SHRINK < scale < 1:
        method = cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC
        return cv2.resize(image, (width, height), interpolation=method)
    from scipy.fft import dctn, idctn

    return np.asarray(idctn(dctn(image, norm="forward"), s=(height, width), norm="forward"))


def without_blocks(image: Picture, tissue: BooleanImage) -> Picture:
    """With the steps on JPEG's grid eased until they are no larger than those between."""
    if min(image.shape) < 8 * _BLOCK:
        return image
    (across, first_column), (down, first_row) = _grid(image, tissue), _grid(image.T, tissue.T)
    if min(across, down) < _FAINTEST_BLOCKS:
        return image
    eased = np.array(image, np.float32)
    _ease_columns(eased, tissue, first_column, across)
    _ease_columns(eased.T, tissue.T, first_row, down)
    return eased


def _grid(image: Picture, tissue: BooleanImage) -> tuple[float, int]:
    """How much larger the steps after each eighth column are at most, and the first such column."""
    steps = np.abs(np.diff(image[::3], axis=1))
    weight = tissue[::3, 1:]
    phase = np.arange(steps.shape[1]) % _BLOCK
    total = np.bincount(phase, (np.minimum(steps, 0.05) * weight).sum(axis=0))
    means = total / (np.bincount(phase, weight.sum(axis=0)) + 1)
    return float(means.max() / (np.median(means) + 1e-6)), int(means.argmax())


def _ease_columns(image: Picture, tissue: BooleanImage, first: int, excess: float) -> None:
    edges = np.arange(first or _BLOCK, image.shape[1] - 2, _BLOCK)
    outer_left, left, right, outer_right = (image[:, edges + shift] for shift in (-1, 0, 1, 2))
    inside = tissue[:, edges]
    step = right - left
    usual = float(np.abs(step)[inside].mean()) if inside.any() else 0.0
    # What the slopes on either side do not explain is the grid's, unless it is a true edge.
    jump = np.clip(step - (left - outer_left + outer_right - right) / 2, -3 * usual, 3 * usual)
    shares = np.linspace(0, _MOST_SMOOTHING, 13)
    steps, jumps = step[inside][::5], jump[inside][::5]
    left_over = [np.minimum(np.abs(steps - share * jumps), 0.05).sum() for share in shares]
    share = shares[np.abs(np.multiply(left_over, excess) - left_over[0]).argmin()]
    for shift, weight in ((-1, 0.2), (0, 0.5), (1, -0.5), (2, -0.2)):
        image[:, edges + shift] += np.float32(weight * share) * jump


def scanner_lines(image: Picture) -> Picture:
    """What long, thin lines along rows or columns add to each pixel. No vessel is so straight."""
    image = np.ascontiguousarray(image, np.float32)
    return np.asarray(_row_lines(image) + cv2.transpose(_row_lines(cv2.transpose(image))))


def _row_lines(image: Picture) -> Picture:
    along = cv2.blur(image, (9, 1))
    across = np.ones((3, 1), np.uint8)
    found = np.zeros(image.shape, bool)
    for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        ridge = cv2.morphologyEx(along, operation, across)
        # Few rows hold a line, and bytes find them far sooner than the ridge's own values.
        faint = _least_along((ridge > _FAINTEST_LINE).view(np.uint8)).view(bool)
        if (rows := faint.any(axis=1)).any():
            usual = cv2.blur(ridge, (_LINE_LENGTH, 41))[rows]
            found[rows] |= faint[rows] & (_least_along(ridge[rows]) > 7 * usual)
    lines = np.zeros_like(image)
    has_line = found.sum(axis=1, dtype=np.int32) > 8
    for row in np.flatnonzero(has_line[2:-2]) + 2:
        above, below = image[row - 1 - has_line[row - 1]], image[row + 1 + has_line[row + 1]]
        # The skin line can be as straight, but has air on one side.
        if np.minimum(above, below)[found[row]].mean() > 0.25 * (above + below)[found[row]].mean():
            # A line goes on, more faintly, past the stretch where it is certain.
            reach = cv2.dilate(found[row : row + 1].view(np.uint8), _ALONG, iterations=4)[0]
            lines[row] = (image[row] - (above + below) / 2) * reach
    return lines


def _least_along(image: Picture) -> Picture:
    return cv2.erode(image, _ALONG, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
