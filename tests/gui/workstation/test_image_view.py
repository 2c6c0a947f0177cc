import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.transforms import Window
from tests.gui.viewer.screen import RIGHT, centre_of, drag, greys, lone_view, show_afresh, wheel
from tests.imaging.dicom_samples import breast, texture


@pytest.fixture
def shown(qtbot):
    return lambda image, size=(300, 200): lone_view(qtbot, image, size)


def twelve_bit(pixels, **facts):
    return Mammogram(pixels, (Window.between("All", 0, 4095),), **facts)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16])
def test_at_full_resolution_the_screen_equals_render(shown, dtype):
    pixels = (texture(200, 300, bits=8).astype(int) - 100 * (dtype == np.int16)).astype(dtype)
    image = Mammogram(pixels, (Window("Test", 60, 150, "SIGMOID"),), inverted=True)
    view = shown(image)
    assert np.array_equal(greys(view), display_bytes(image))
    view.pane.adjust_window(-1, 0.1)
    view.pane.toggle_invert()
    assert np.array_equal(greys(view), display_bytes(image, view.pane.adjustment))


def test_a_narrow_window_finds_the_full_depth_of_a_reduced_image(shown):
    pixels = np.repeat(np.uint16([[2000, 2001]]), 600, axis=1).repeat(800, axis=0)
    view = shown(Mammogram(pixels, (Window.between("Narrow", 2000, 2001),)))
    assert greys(view)[100, [50, 250]].tolist() == [0, 255]


@pytest.mark.parametrize("size", [(1920, 1080), (2048, 2560), (700, 531)])
def test_no_2x2_speck_is_dropped_whether_settled_or_zooming(shown, size):
    pixels = np.zeros((4096, 3328), np.uint16)
    specks = [(x, y) for x in range(50, 3300, 201) for y in range(50, 4050, 203)]
    for x, y in specks:
        pixels[y : y + 2, x : x + 2] = 4095
    view = shown(twelve_bit(pixels), size)
    for draft in (False, True):
        screen, placement = greys(view).astype(int), view.pane.placement()
        places = [np.int_(placement.to_viewport(x + 0.5, y + 0.5)) for x, y in specks]
        light = np.array([screen[y - 3 : y + 4, x - 3 : x + 4].sum() for x, y in places])
        share = light / (4 * 255 * placement.scale**2)
        assert np.abs(share - 1).max() < (0.7 if draft else 0.12)
        view.pane.zoom_by(1.001)


@pytest.mark.parametrize("padding", [0, 4095])
def test_padding_stays_black_and_draws_no_bright_skin_line(shown, padding):
    pixels = np.where(breast(1201, 903) > 0, 1000, padding).astype(np.uint16)
    view = shown(twelve_bit(pixels, padding=(padding, padding)))
    assert greys(view).max() == 62
    view.pane.toggle_invert()
    assert greys(view)[5, 200] == 0 and greys(view)[100, 100] == 193


def test_a_shutter_hides_the_same_pixels_as_in_render(shown):
    image = twelve_bit(np.full((200, 300), 4095, np.uint16))
    image = replace(image, shutters=(((20, 30), (100, 30), (100, 90), (20, 90)),))
    difference = greys(shown(image)) != display_bytes(image)
    assert np.count_nonzero(difference) <= 81 + 61  # The polygon's own edge may fall either way.


def test_oblong_pixels_are_shown_in_proportion(shown):
    view = shown(twelve_bit(texture(100, 100), spacing_mm=(0.2, 0.1)))
    assert (view.pane.placement().width, view.pane.placement().height) == (100, 200)


def test_the_wheel_zooms_about_the_pointer_and_zooming_out_ends_at_fit(shown):
    view = shown(twelve_bit(texture(400, 600)))
    fitted, before = greys(view), view.to_stored(QPointF(70, 50))
    wheel(view, (70, 50), 5)
    assert view.pane.camera.zoom == pytest.approx(1.25**5)
    assert view.to_stored(QPointF(70, 50)) == pytest.approx(before, abs=0.5)
    wheel(view, (250, 20), -30)
    view.pane.settle()
    assert np.array_equal(greys(view), fitted)


def test_dragging_pans_or_windows_and_only_a_still_press_clicks(shown):
    view = shown(twelve_bit(breast(200, 300)))
    fitted, kinds, clicks = greys(view), [], []
    view.pane.interacted.connect(kinds.append)
    view.pane.clicked.connect(lambda *place: clicks.append(place))
    drag(view, (100, 100), (130, 120))
    assert np.array_equal(greys(view)[20:, 30:], fitted[:-20, :-30])
    drag(view, (40.5, 60.5), (40.5, 60.5))
    drag(view, (5, 5), (5, 5))
    drag(view, (100, 100), (100, 160), RIGHT)
    assert greys(view)[120, 60] < fitted[100, 30]
    assert (kinds, clicks) == (["pan", "window"], [pytest.approx((10, 40))])
    view.pane.reset()
    assert np.array_equal(greys(view), fitted)


def test_the_image_cannot_be_panned_out_of_sight(shown):
    view = shown(twelve_bit(np.full((200, 100), 4095, np.uint16)))
    view.pane.zoom_by(3)
    view.pane.pan_by(10_000, -10_000)
    assert greys(view).any()


def test_each_image_starts_from_the_same_view_and_clear_is_black(shown):
    view = shown(twelve_bit(texture(400, 300)))
    first = greys(view)
    view.pane.zoom_by(3)
    view.pane.toggle_invert()
    show_afresh(view, view.pane.mammogram)
    assert np.array_equal(greys(view), first)
    view.pane.assign(None)
    assert not greys(view).any()


def test_one_to_one_outlasts_resizing_until_the_next_zoom(shown):
    view = shown(twelve_bit(texture(900, 700)))
    view.pane.set_scale(1)
    view.pane.pan_by(5, 5)
    view.resize(500, 450)
    assert view.pane.placement().scale == 1
    view.pane.zoom_by(2)
    assert view.pane.placement().scale == 2
    view.pane.fit()
    assert view.pane.placement().height == 450


def test_zoom_to_centres_the_box(shown):
    pixels = np.zeros((2000, 1500), np.uint16)
    pixels[300:340, 1200:1260] = 4095
    view = shown(twelve_bit(pixels, laterality="R", orientation=("A", "R")))
    view.pane.zoom_to((1200, 300, 1259, 339))
    assert centre_of(greys(view)) == pytest.approx((150, 100), abs=1)
    assert view.pane.placement().scale > 1


def test_the_magnifier_shows_stored_pixels_one_to_one(shown):
    image = twelve_bit(texture(2000, 2000))
    view = shown(image, (400, 400))
    view.pane.lens = 200, 200
    assert np.array_equal(greys(view)[100:300, 100:300], display_bytes(image)[900:1100, 900:1100])


@pytest.mark.parametrize("factor", ["1.5", "2"])
def test_on_a_scaled_screen_one_image_pixel_is_one_device_pixel(factor):
    script = """
import numpy as np
from mammoreader.gui.application import themed_application
application = themed_application()
from mammoreader.imaging.mammogram import Mammogram
from tests.gui.viewer.screen import greys, lone_view
pixels = np.random.default_rng(0).integers(0, 256, (900, 900), np.uint8)
view = lone_view(None, Mammogram.from_display(pixels), (200, 200))
view.pane.set_scale(1)
screen = greys(view)
edge = (900 - len(screen)) // 2
print(len(screen), np.array_equal(screen, pixels[edge:-edge, edge:-edge]))
"""
    environment = os.environ | {"QT_SCALE_FACTOR": factor}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == [str(round(200 * float(factor))), "True"]
