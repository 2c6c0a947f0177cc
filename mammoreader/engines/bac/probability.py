"""From a mammogram to the network's probability map, without spending time on air."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mammoreader.engines.bac.contrast import INPUT_MM, OUTPUT_MM, Floats, local_contrast, resample
from mammoreader.engines.runtime import Predictor
from mammoreader.imaging.breast import WORKING_SIZE, extent, find_breast, grow

Spacing = tuple[float, float]
"""Millimetres between rows, then between columns."""

TILE = 3072
HALO = 256
"""Context around a tile, in input pixels: more than the shipped network can see."""

_SKIN_MARGIN = 3  # In the breast mask's own pixels, each about a millimetre.
_BORDER = 4  # Output pixels. A detector's or film's edge is bright, straight and mottled.


@dataclass(frozen=True)
class Maps:
    """Both cover the whole image: `probability` on the output grid, `contrast` twice as fine."""

    probability: Floats
    contrast: Floats


def probability_maps(display: Floats, spacing: Spacing, predict: Predictor, multiple: int) -> Maps:
    """`multiple` is the number that the sides of the network's input must be divisible by."""
    rows, columns = (
        max(round(size * mm / OUTPUT_MM), 1)
        for size, mm in zip(display.shape, spacing, strict=True)
    )
    step = max(max(display.shape) // (2 * WORKING_SIZE), 1)
    outline = grow(find_breast(display[::step, ::step]).mask, _SKIN_MARGIN)
    breast = cv2.resize(outline.astype(np.uint8), (columns, rows))
    top, bottom, left, right = extent(breast > 0)
    cv2.rectangle(breast, (0, 0), (columns - 1, rows - 1), (0,), 2 * _BORDER)
    fine = round(OUTPUT_MM / INPUT_MM)
    box = np.s_[fine * top : fine * bottom, fine * left : fine * right]

    maps = Maps(
        np.zeros((rows, columns), np.float32), np.zeros((fine * rows, fine * columns), np.float32)
    )
    maps.contrast[box] = local_contrast(resample(display, (fine * rows, fine * columns))[box])
    logits = tiled_logits(maps.contrast[box], predict, multiple)
    inside = breast[top:bottom, left:right]
    maps.probability[top:bottom, left:right] = inside * sigmoid(logits)
    return maps


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -30))))


def tiled_logits(contrast: Floats, predict: Predictor, multiple: int, tile: int = TILE) -> Floats:
    """The network's output, in one pass if the image fits in a tile, as nearly all breasts do."""
    rows, columns = contrast.shape
    padded = cv2.copyMakeBorder(
        contrast, 0, -rows % multiple, 0, -columns % multiple, cv2.BORDER_CONSTANT
    )
    logits = np.empty((padded.shape[0] // 2, padded.shape[1] // 2), np.float32)
    for seen_rows, kept_rows, out_rows in _spans(padded.shape[0], tile):
        for seen_columns, kept_columns, out_columns in _spans(padded.shape[1], tile):
            (output,) = predict(padded[None, None, seen_rows, seen_columns])
            logits[out_rows, out_columns] = output[0, 0, kept_rows, kept_columns]
    return logits[: rows // 2, : columns // 2]


def _spans(size: int, tile: int) -> Iterator[tuple[slice, slice, slice]]:
    """For each tile: the input it sees, the part of its output to keep, and where that goes."""
    for start in range(0, size, tile):
        end, first = min(start + tile, size), max(start - HALO, 0)
        yield (
            slice(first, end + HALO),
            slice((start - first) // 2, (end - first) // 2),
            slice(start // 2, end // 2),
        )
