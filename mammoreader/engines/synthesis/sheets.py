"""Many small images as one."""

from collections.abc import Sequence

import cv2
import numpy as np

from mammoreader.engines.fingerprints import Image


def resized(images: Sequence[Image] | Image, size: int) -> Image:
    scaled = [cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA) for image in images]
    return np.array(scaled, np.uint8).reshape(-1, size, size)


def sheet(images: Sequence[Image] | Image, columns: int = 8) -> Image:
    """Square images of one size, row by row."""
    size = len(images[0])
    tiles = np.zeros((-(-len(images) // columns) * columns, size, size), np.uint8)
    tiles[: len(images)] = images
    return tiles.reshape(-1, columns, size, size).swapaxes(1, 2).reshape(-1, columns * size)
