"""Phantom breasts with calcified arteries whose place is known."""

from functools import cache

import cv2
import numpy as np

from mammoreader.engines.bac.simulator import CALCIFIED, Scene, lay_in
from mammoreader.imaging.phantom import phantom
from tests.imaging.dicom_samples import write_dicom

SIZE = 1024
"""Pixels of 0.1 mm."""

ARTERY_BOX = np.s_[400:720, 40:360]


@cache
def clear_breast(seed=0):
    """Smoothed, because a phantom's drawn ligaments and vessels are not what these tests are on."""
    rng = np.random.default_rng(seed)
    image = cv2.GaussianBlur(phantom(rng, SIZE, "CC"), (0, 0), 5)
    return np.clip(image * (1 + 0.02 * rng.standard_normal(image.shape, np.float32)), 0, 1)


@cache
def calcified_breast(seed=0):
    """The image and its true mask."""
    image, truth = clear_breast(seed).copy(), np.zeros((SIZE, SIZE), bool)
    tissue = Scene(image[ARTERY_BOX], np.zeros((320, 320), np.uint8), 0.1)
    tries = (lay_in(np.random.default_rng([seed, n]), tissue, 1, 0) for n in range(12))
    scene = max(tries, key=lambda each: plainness(each, tissue))
    image[ARTERY_BOX], truth[ARTERY_BOX] = scene.display, scene.labels == CALCIFIED
    return image, truth


def plainness(scene, tissue):
    added = scene.display - tissue.display
    untouched = np.median(np.abs(added)) < 1e-3
    return untouched * added[scene.labels == CALCIFIED].sum()


def write_view(path, display, side="L", view="CC", **header):
    facts = {
        "WindowCenter": 2048,
        "WindowWidth": 4096,
        "ImagerPixelSpacing": [0.1, 0.1],
        "ImageLaterality": side,
        "ViewPosition": view,
        "PatientID": "P1",
        "StudyInstanceUID": "1.2.826.0.1.3680043.8.498.1",
        "SeriesInstanceUID": "1.2.826.0.1.3680043.8.498.2",
    }
    stored = display[:, ::-1] if side == "R" else display
    present = {key: value for key, value in (facts | header).items() if value is not None}
    return write_dicom(path, np.rint(stored * 4095).astype(np.uint16), **present)


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())
