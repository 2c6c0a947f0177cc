"""OpenCV's own functions of these names cannot open a non-Latin path on Windows."""

from pathlib import Path

import cv2
import numpy as np


def imread(path, flags=cv2.IMREAD_COLOR):
    return cv2.imdecode(np.fromfile(path, np.uint8), flags)


def imwrite(path, pixels):
    Path(path).write_bytes(cv2.imencode(Path(path).suffix, pixels)[1])
