"""The paper's two denoisers. They run at 256x256, before the images are reduced to 64x64."""

import cv2
import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Image

_HAAR = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32) / 2
_LEVELS = 2
_MEDIAN_OF_ABSOLUTE_NORMAL = 0.6745


def denoise(image: Image, method: str) -> Image:
    if method == "median":
        return np.asarray(cv2.medianBlur(image, 3), np.uint8)
    if method == "wavelet":
        return np.asarray(
            np.rint(_shrink(image.astype(np.float32), _LEVELS).clip(0, 255)), np.uint8
        )
    return image


def _shrink(
    image: npt.NDArray[np.float32], levels: int, noise: float | None = None
) -> npt.NDArray[np.float32]:
    """BayesShrink (Chang et al., 2000) on Haar coefficients, estimated on the breast alone."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    bands = image.reshape(rows, 2, columns, 2).swapaxes(1, 2).reshape(rows, columns, 4) @ _HAAR
    details = bands[bands[..., 0] > 0, 1:]
    if not len(details):
        return image
    if noise is None:
        noise = float(np.median(np.abs(details[:, 2]))) / _MEDIAN_OF_ABSOLUTE_NORMAL
    signal = np.sqrt(np.maximum(np.mean(details**2, axis=0) - noise**2, 1e-9))
    kept = np.maximum(np.abs(bands[..., 1:]) - noise**2 / signal, 0)
    bands[..., 1:] = np.sign(bands[..., 1:]) * kept
    if levels > 1:
        bands[..., 0] = _shrink(np.asarray(bands[..., 0], np.float32), levels - 1, noise)
    blocks = (bands @ _HAAR).reshape(rows, columns, 2, 2)
    return np.asarray(blocks.swapaxes(1, 2).reshape(image.shape), np.float32)
