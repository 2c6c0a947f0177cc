import cv2
import numpy as np
import pytest

from mammoreader.imaging.redaction import without_text
from tests.imaging.planting import image_files, lettering, overwritten, phantoms, read


@pytest.mark.parametrize("size", [256, 1024, 3000])
@pytest.mark.parametrize("ink", [0.05, 0.75, 1.0])
@pytest.mark.parametrize("upright", [False, True])
def test_lines_over_the_breast_are_blacked_out_and_little_else(size, ink, upright):
    clean = cv2.resize(np.minimum(phantoms(1, 512)[0], 0.55), (size, size))
    letters = lettering(clean.shape, 0.05, 0.5) | lettering(clean.shape, 0.05, 0.55, "Id 004829")
    written = overwritten(clean, letters, ink)
    if upright:
        clean, letters, written = clean.T, letters.T, written.T
    cleaned, lines = without_text(written, written)
    assert lines
    assert not cleaned[letters].any()
    assert (cleaned != clean).mean() < 0.07


def test_no_real_calcification_or_tissue_is_taken_for_text(shared_data):
    for path in image_files(shared_data / "bac" / "images"):
        display = read(path)
        assert not without_text(display, display)[1], path.name
