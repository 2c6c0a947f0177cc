"""Pictures of the text queue's items, for clearing it without the window."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.shapes import Shape
from mammoreader.study.pictures import CaseImage

_AMBER = (0, 176, 255)


def pictures_of(image: CaseImage, places: Sequence[Shape | None]) -> Iterator[bytes]:
    """PNG files of the whole image in its stored pixels, so that a box can be measured on them."""
    for place in places:
        mammogram = image.mammogram
        if place and image.stack:
            mammogram = replace(mammogram, pixels=image.stack.frame(place.frame))
        picture = display_bytes(mammogram)
        if place:
            picture = np.dstack([picture] * 3)
            corners = np.rint(place.points).astype(np.int32)
            cv2.polylines(picture, [corners], True, _AMBER, max(picture.shape) // 1000 + 1)
        yield cv2.imencode(".png", picture)[1].tobytes()
