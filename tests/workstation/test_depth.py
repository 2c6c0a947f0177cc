from itertools import groupby

import numpy as np
import pytest

from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.workstation import frame_store
from tests.imaging.dicom_samples import breast
from tests.imaging.stacks import stack_pixels
from tests.workstation.desk import Desk, picture

LESION = (40, 120, 15)


def stack(name="L CC"):
    return picture(name, stack_pixels(20, [LESION]), frame_mm=0.5)


def test_a_fast_scroll_skips_no_frame_and_gives_the_depth():
    desk = Desk([stack()])
    desk.lightbox.active.scroll(99)
    desk.paint()
    assert [frame for frame, _ in groupby(desk.frames_drawn)] == list(range(10, 20))
    assert "Frame 20 of 20 · 9.5 mm" in desk.text


def test_the_cine_loop_turns_at_each_end():
    desk = Desk([stack()])
    desk.keys("V")
    for _ in range(30):
        desk.play_on()
        desk.paint()
    frames = [frame for frame, _ in groupby(desk.frames_drawn)]
    assert frames == [*range(10, 19), *range(19, -1, -1), 1, 2] and desk.playing
    desk.keys("Ctrl+Down")
    assert not desk.playing


def test_a_slab_is_the_brightest_of_its_frames():
    desk = Desk([stack()])
    desk.keys("J")
    assert "Slab, frames 7–16 of 20 · 3.0–7.5 mm" in desk.text
    expected = stack_pixels(20, [LESION])[6:16].max(axis=0)
    assert np.array_equal(desk.lightbox.active.mammogram.pixels, expected)
    desk.keys("J J")
    assert "Frame 11" in desk.text


def test_the_toggle_to_2d_keeps_the_place_the_zoom_and_the_frame():
    generated = picture("L CC", breast(200, 150), kinds=(ImageKind.GENERATED_2D,))
    desk = Desk([picture("L CC", mm=0.05), generated, stack()])
    lightbox = desk.lightbox
    lightbox.reveal(lightbox.panes[2])
    desk.keys("Ctrl+Down")
    lightbox.active.look_at(*LESION[:2], 9)
    for slot, fineness in ((0, 2), (1, 1), (2, 1)):
        desk.keys("D")
        placement = lightbox.active.placement()
        assert lightbox.active.picture.slot == slot
        assert placement.scale * fineness == pytest.approx(9, rel=0.01)
        assert np.divide(placement.to_stored(500, 400), fineness) == pytest.approx((40, 120), abs=1)
    assert lightbox.active.depth.frame == 11


def test_a_mark_has_the_frame_that_it_was_drawn_on_and_leads_back_to_it():
    desk = Desk([stack()])
    desk.drawing.offer(["point"])
    desk.keys("Ctrl+Down " * 5)
    desk.lightbox.active.clicked(40, 120)
    desk.keys("Ctrl+Up " * 8 + "E")
    (mark,) = desk.drawing.marks.shapes.values()
    assert (*mark.centre, mark.frame) == LESION and desk.lightbox.active.depth.frame == 15


def test_a_stack_larger_than_the_memory_for_it_is_still_read_whole(monkeypatch):
    frame_bytes = 200 * 150 * 2
    for name in ("_LEAST_ROOM", "_MOST_ROOM"):
        monkeypatch.setattr(frame_store, name, 8 * frame_bytes)
    desk = Desk([stack()])
    for frames in (-20, 20):
        desk.lightbox.active.scroll(frames)
        desk.paint()
    assert set(desk.frames_drawn) == set(range(20))
    assert len(desk.lightbox.feed.store._kept) <= 8


def test_a_mark_on_a_slab_goes_on_the_frame_that_shows_the_lesion():
    desk = Desk([stack()])
    desk.drawing.offer(("point", "circle"))
    desk.keys("J J")
    pane, (x, y, frame) = desk.lightbox.active, LESION
    assert pane.depth.frame == 10 and frame in pane.depth.shown
    pane.clicked(x + 2, y)
    pane.clicked(148, 2)
    desk.drawing.take("circle")
    desk.stroke((x, y + 9), (x + 12, y + 9))
    assert [shape.frame for shape in desk.drawing.marks.shapes.values()] == [frame, 10, frame]
