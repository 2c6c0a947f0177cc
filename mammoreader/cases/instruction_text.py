"""Keeping burned-in text out of the pictures in a study's instructions."""

from pathlib import Path

import cv2
import numpy as np

from mammoreader.engines.text.lines import find_text
from mammoreader.imaging.mammogram import Pixels
from mammoreader.phrases import listed
from mammoreader.study.instructions import KEEP_TEXT, pictures_to_search, read_pictures


def screened_pictures(instructions: str) -> tuple[dict[str, Pixels], list[str]]:
    """The pictures by their stored names, and a caution if any lost its text."""
    pictures, changed = read_pictures(instructions), []
    for name, file in pictures_to_search(instructions).items():
        cleaned = _without_text(pictures[name])
        if not np.array_equal(cleaned, pictures[name]):
            pictures[name] = cleaned
            changed.append(Path(file).name)
    if not changed:
        return pictures, []
    return pictures, [
        f"In the instructions, text was blacked out of {listed(changed)}. If a picture's words "
        f"name nobody, write ![caption]({changed[0]} {KEEP_TEXT}) and build again."
    ]


def _without_text(picture: Pixels) -> Pixels:
    """There is no queue for these, so what may be text goes too."""
    cleaned, everywhere = picture.copy(), np.ones(picture.shape[:2], bool)
    # A viewer's coloured lettering can be just as bright as the tissue under it.
    for plane in (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.ptp(picture, axis=2)):
        for line in find_text(plane, everywhere):
            cleaned[line.cover.outline().pixels(plane.shape)] = 0
    return cleaned
