"""The picture beside each corrected mask, which `bac train` learns from. It shows no text."""

import threading

from mammoreader.cases.text_screening import screen_text
from mammoreader.engines.bac import corrections
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress, silent, tracked

_ONE_AT_A_TIME = threading.Lock()


def save_example(key: str, source: ImageSource) -> None:
    """Finding text takes a moment, so the window does this after the mask is safe."""
    with _ONE_AT_A_TIME:
        if corrections.lacks_picture(key):
            mammogram = load(source)
            if corrections.image_key(mammogram) == key:
                _save_screened(key, mammogram)


def upgrade_examples(progress: Progress = silent) -> None:
    """Release 0.1.0 kept the burned-in text, and a hash that anyone could make of a Patient ID."""
    for key in tracked(corrections.unscreened(), "Removing text from corrections", progress):
        with _ONE_AT_A_TIME:
            if (picture := corrections.picture_path(key)).exists():
                _save_screened(key, load(picture))
            corrections.mark_screened(key)


def _save_screened(key: str, mammogram: Mammogram) -> None:
    corrections.save_picture(key, display_bytes(screen_text(mammogram, unattended=True).mammogram))
