import cv2
import numpy as np

from mammoreader.cases.arm_harmonising import harmonise_arms
from mammoreader.cases.arm_images import ArmImage
from mammoreader.imaging.breast import extent
from mammoreader.imaging.harmonise import DEFAULT
from mammoreader.progress import silent
from tests.imaging.planting import phantoms

SPANS = (300, 290, 280, 270, 260, 250, 240, 130)


def arm(name, side, spans):
    """Breasts that span so many pixels of a square picture."""
    pictures = [
        cv2.resize(each, (span, span)) for each, span in zip(phantoms(8), spans, strict=True)
    ]
    return [
        ArmImage(f"{name} {n}", side, name, preview=np.pad(each, (0, side - len(each))))
        for n, each in enumerate(pictures)
    ]


def harmonised(*arms):
    images = harmonise_arms([image for each in arms for image in each], DEFAULT, silent)
    return [image.audited for image in images[:8]], [image.audited for image in images[8:]]


def heights(images):
    return sorted(np.ptp(extent(image.shown > 0)[:2]) for image in images)


def test_arms_of_one_size_keep_their_pixels_however_small_one_breast_is():
    real, synthetic = harmonised(arm("real", 300, SPANS), arm("gan", 300, [265] * 7 + [200]))
    assert {(image.shown.shape, image.scale) for image in real + synthetic} == {((300, 300), 1)}


def test_larger_images_leave_as_much_of_the_frame_empty_as_the_other_arm_does():
    real, synthetic = harmonised(arm("real", 700, range(700, 620, -10)), arm("gan", 300, SPANS))
    assert {image.scale for image in synthetic} == {1}
    assert np.allclose(heights(real), heights(synthetic), atol=6)


def test_an_arm_that_always_fills_its_frame_gives_way_to_one_that_does_not():
    real, synthetic = harmonised(arm("real", 300, SPANS), arm("gan", 300, [300] * 8))
    assert {image.scale for image in real} == {1}
    assert np.allclose(heights(real), heights(synthetic), atol=12)
