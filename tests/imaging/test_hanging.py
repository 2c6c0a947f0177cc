from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mammoreader.imaging.hanging import Pose, hanging_slots, standard_pose
from mammoreader.imaging.hanging_steps import hanging_steps
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from tests.imaging.dicom_samples import breast
from tests.workstation.desk import picture

OPPOSITE = str.maketrans("APLRHF", "PARLFH")


def source(label, **more):
    side, _, view = label.partition(" ")
    return ImageSource(Path(label), laterality=side.strip("?") or None, view=view or None, **more)


def posed(pixels, pose):
    pixels = pixels.T if pose.transposed else pixels
    return pixels[:: -1 if pose.upended else 1, :: -1 if pose.mirrored else 1]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("upended", [False, True])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("side", "along", "down"),
    [("R", "P", "L"), ("L", "A", "R"), ("R", "P", "FL"), ("L", "A", "FR")],
)
def test_every_stored_orientation_is_hung_the_standard_way(
    side, along, down, mirrored, upended, transposed
):
    wall = "right" if side == "R" else "left"
    standard = stored = breast(wall=wall)
    if mirrored:
        stored, along = stored[:, ::-1], along.translate(OPPOSITE)
    if upended:
        stored, down = stored[::-1], down.translate(OPPOSITE)
    if transposed:
        stored, along, down = stored.T, down, along
    image = replace(Mammogram.from_display(stored), laterality=side, orientation=(along, down))
    pose = standard_pose(image)
    assert np.array_equal(posed(stored, pose), standard)
    assert pose.wall == wall


def test_without_an_orientation_the_pixels_show_where_the_chest_wall_is():
    image = Mammogram.from_display(breast(wall="left", level=40_000))
    assert standard_pose(replace(image, laterality="L")) == Pose(wall="left")
    assert standard_pose(replace(image, laterality="R")) == Pose(mirrored=True, wall="right")
    assert standard_pose(image) == Pose()


def test_neither_padding_nor_a_picture_without_a_breast_causes_a_flip():
    padded = np.pad(breast(level=40_000)[:, :190], ((0, 0), (200, 10)))
    for pixels, side, wall in (
        (padded, "L", "left"),
        (padded * 0 + 30_000, "R", None),
        (padded * 0, "R", None),
    ):
        image = replace(Mammogram.from_display(pixels), laterality=side)
        assert standard_pose(image) == Pose(wall=wall)


def test_turning_is_clockwise_from_any_pose():
    pixels, pose = breast(), Pose(mirrored=True)
    for _ in range(4):
        assert np.array_equal(posed(pixels, pose.turned()), np.rot90(posed(pixels, pose), -1))
        pose = pose.turned()


@pytest.mark.parametrize(
    ("labels", "slots"),
    [
        (["L MLO", "R CC", "L CC", "R MLO"], [1, 2, 3, 0]),
        (["L MLO", "R MLO", "L CC"], [None, 2, 1, 0]),
        (["L MLO", "L CC"], [1, 0]),
        (["?", "L", "R"], [2, 1, 0]),
        (["?", "?"], [0, 1]),
        (["L CC", "R CC", "L CC", "R CC"], [1, 0, 3, 2]),
    ],
)
def test_hanging_order(labels, slots):
    assert hanging_slots([source(label) for label in labels]) == slots


def test_for_presentation_twins_come_first_and_no_image_is_left_out():
    views = ("R CC", "L CC", "R MLO", "L MLO")
    raw = tuple(picture(view, kinds=(ImageKind.RAW,)) for view in views)
    standard = tuple(picture(view) for view in views)
    stack, extra = replace(picture("R CC"), frames=50), picture("L ML")
    unknown = replace(extra, laterality=None, view=None)
    images = (*raw, stack, unknown, extra, *standard)
    steps = hanging_steps(images, ["overview"], paged=True)
    pages = [tuple(images[index] for index in step.images) for step in steps]
    assert pages == [standard, (extra,), (unknown,), (stack,), raw]
